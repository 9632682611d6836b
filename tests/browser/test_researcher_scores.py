"""A researcher with admixed genomes and three scores from pgsc_calc."""

import io
import shutil

import pandas as pd
import pytest

from analysis.study.study import DEMO
from tests.browser.driver import serving

TRAINED_IN = {"PGS_A": "EUR", "PGS_B": "AFR", "PGS_C": "EAS1"}


@pytest.fixture(scope="module")
def study_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("researcher")
    for name in (
        "phenotypes.tsv",
        "samples.tsv",
        "pca/demo.eigenvec",
        "pca/demo.eigenval",
        "local_ancestry/admixed.bp.gz",
    ):
        shutil.copy(DEMO / name, folder)
    for name, group in TRAINED_IN.items():
        own = pd.read_csv(DEMO / f"scores/quantitative_{group}.sscore", sep="\t")
        table = pd.DataFrame({"sampleset": "cohort", "IID": own["IID"], "PGS": name, "SUM": own.iloc[:, -1]})
        table.to_csv(folder / f"{name}_pgs.txt.gz", sep="\t", index=False)
    (folder / "cohort_summary.csv").write_text(
        "dataset,accession,score_pass,match_status,count,percent\n"
        "cohort,PGS_A,true,matched,920,92\ncohort,PGS_A,true,unmatched,80,8\ncohort,PGS_B,true,matched,50,100\n"
    )
    (folder / "study.toml").write_text(
        "".join(
            f'[[file]]\npath = "{name}*"\nlabel = "{name}"\ngroup = "{group}"\n'
            for name, group in TRAINED_IN.items()
        )
    )
    with serving(folder) as url:
        yield url


@pytest.fixture
def dashboard(open_browser, study_url):
    opened = open_browser(study_url)
    opened.follow("Scores")
    opened.says("accuracy", "Accuracy of PGS_A")
    return opened


def numbers(dashboard, card):
    dashboard.settle()
    return pd.read_csv(io.BytesIO(dashboard.download(card, "Numbers")), sep="\t")


def test_match_rates_training_groups_and_distributions(dashboard):
    dashboard.tab("Distributions")
    for text in ("92.0%", "EAS1", "not provided", "the match rate for 2"):
        dashboard.says("score-cards", text)
    for card in ("raw", "adjusted"):
        dashboard.says(card, "Differences in mean score are not differences in the trait")
    assert numbers(dashboard, "raw")["above"].std() > 3 * numbers(dashboard, "adjusted")["above"].std()


def test_accuracy_by_group_by_fraction_and_by_distance(dashboard):
    dashboard.says("accuracy", "Incremental R² for quantitative falls from 0.193 in EUR")
    dashboard.tab("Continuum")
    dashboard.says("continuum", "from EUR, a proxy for the training sample")
    table = numbers(dashboard, "continuum")
    assert table["incremental_r2_low"].iloc[0] > table["incremental_r2_high"].iloc[-1]
    dashboard.choose("Along", "AFR fraction")
    dashboard.says("continuum", "highest AFR fraction")

    dashboard.tab("Accuracy")
    dashboard.choose("Trait", "binary")
    dashboard.says("accuracy-table", "OR per SD")
    assert "liability_r2" not in numbers(dashboard, "accuracy-table")
    dashboard.control("Prevalence (%)").fill("25")
    dashboard.control("Prevalence (%)").press("Enter")
    dashboard.says("accuracy", "prevalence to be 25%")
    dashboard.says("accuracy-table", "Liability R²")
    assert (
        numbers(dashboard, "accuracy-table").filter(regex="(auc|or_per_sd|liability_r2)_low").count().tolist()
        == [6] * 3
    )


def test_paired_comparison_and_the_warning_about_small_bins(dashboard):
    dashboard.tab("Compare")
    dashboard.says("paired", "of 12 paired comparisons")
    table = numbers(dashboard, "paired").set_index(["score", "group"])
    assert table["r2_difference_low"]["PGS_B", "AFR"] > 0 > table["r2_difference_high"]["PGS_B", "EUR"]
    dashboard.tab("Continuum")
    dashboard.says("continuum", "500 people give about ±0.04 on an R² of 0.05")
