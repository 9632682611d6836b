import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis.errors import InputError
from analysis.study.study import DEMO, open_study
from components.cli import app
from components.pages.meta import PAGE
from components.spec.page import NothingToShow, Visit


def exhibit(visit, card, **query):
    tab = next(tab.name for tab in PAGE.tabs if PAGE.cards[card] in tab.cards)
    query = {name: value if isinstance(value, list) else [value] for name, value in query.items()}
    return PAGE.exhibit(PAGE.cards[card], visit, query | {"tab": [tab]})


@pytest.fixture(scope="module")
def demo():
    return Visit(open_study(DEMO))


def consortium(folder, cohorts, listed=True):
    entries = []
    for index in range(cohorts):
        rows = [f"rs{row}\t1\t{row}000000\tA\tG\t{0.1 * row + 0.001 * index}\t0.1" for row in range(1, 9)]
        (folder / f"c{index}.tsv").write_text("\n".join(["SNP\tCHR\tBP\tA1\tA2\tBETA\tSE", *rows, ""]))
        group = "XY"[index % 2]
        entries.append(
            f'[[file]]\npath = "c{index}.tsv"\ncohort = "<b>c{index}"\ngroup = "{group}"\ntrait = "t"'
        )
    if listed:
        (folder / "study.toml").write_text("\n".join(entries))
    return Visit(open_study(folder))


@pytest.mark.parametrize("card", PAGE.cards)
def test_every_card_has_a_sentence_and_its_numbers(demo, card):
    shown = exhibit(demo, card, trait="quantitative")
    assert shown.sentence.endswith(".")
    assert "nan" not in shown.sentence
    assert card == "fine_mapping" or shown.tsv().count(b"\n") > 1


def test_a_slope_comes_with_the_faults_that_could_explain_it(demo):
    assert any(
        "times the others' scale" in alert for alert in exhibit(demo, "effects", trait="disease").alerts
    )


def test_results_without_a_group_are_not_pooled(demo):
    shown = exhibit(demo, "alleles", trait="quantitative")
    assert "study" not in list(shown.table["Cohort"])
    assert any("All groups, with PCs" in note for note in shown.notes)


def test_page_and_command_agree(demo, tmp_path):
    arguments = [
        "meta",
        str(DEMO),
        "--trait",
        "quantitative",
        "--model",
        "random",
        "--genomic-control",
        "--json",
    ]
    summary = json.loads(CliRunner().invoke(app, [*arguments, "--out", str(tmp_path)]).stdout)
    table = exhibit(demo, "loci", trait="quantitative", model="random", gc="true").numbers()
    written = pd.read_csv(tmp_path / "loci.tsv", sep="\t")
    assert summary["loci"] == len(table) > 10
    assert list(written["variant"]) == list(table["variant"])
    assert list(written["beta_random"]) == pytest.approx(list(table["beta_random"]))


def test_without_a_manifest_the_user_picks_and_there_is_no_report(tmp_path):
    visit = consortium(tmp_path, 3, listed=False)
    assert PAGE.report_queries(visit) == []
    with pytest.raises(NothingToShow, match="choose two or more"):
        exhibit(visit, "manhattan")
    assert exhibit(visit, "manhattan", files=["c0", "c2"]).sentence.startswith("From 2 cohorts")
    with pytest.raises(InputError, match="one group for each"):
        exhibit(visit, "manhattan", files=["c0", "c2"], groups=["EUR"])
    with pytest.raises(InputError, match="no sample size"):
        exhibit(visit, "manhattan", files=["c0", "c2"], model="sample_size")


def test_a_long_forest_lists_one_group_and_pools_all(tmp_path):
    visit = consortium(tmp_path, 32)
    assert PAGE.report_queries(visit) == [{"trait": ["t"]}]
    shown = exhibit(visit, "forest", listed="Y")
    labels = shown.figure.layout.yaxis.ticktext
    assert "from 32 of 32 cohorts" in shown.sentence
    assert labels[:2] == ("<b>X</b>", "&lt;b&gt;c1")
    assert len(labels) == 16 + 4
