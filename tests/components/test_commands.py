import json
import re
import subprocess
import sys

import pandas as pd
import pytest

from analysis.study.study import DEMO, open_study
from tests.files import write


def test_inspect_prints_only_json_and_accounts_for_every_row(clinal, tmp_path):
    path = write(tmp_path / "g.tsv", "SNP P \n a 1e-999 \n b 0.5 \n c 0.9 \n d NA")
    (found,) = json.loads(clinal("inspect", path, "--json").stdout)
    assert (found["kind"], found["variants"], found["dropped"]) == ("sumstats", 3, {"no p-value": 1})
    assert (found["lambda_gc"], found["top_neglog10p"]) == pytest.approx((1, 999))
    assert any("nothing about inflation" in note for note in found["notes"])


def test_accuracy_is_the_squared_correlation_without_covariates(clinal):
    scores, tables = DEMO / "scores/quantitative_EUR.sscore", [DEMO / "phenotypes.tsv", DEMO / "samples.tsv"]
    words = ["accuracy", scores, "--phenotypes", tables[0], "--phenotypes", tables[1], "--group", "group"]
    rows = json.loads(clinal(*words, "--trait", "quantitative", "--json").stdout)
    score = pd.read_csv(scores, sep="\t", index_col="IID").iloc[:, -1]
    trait = pd.read_csv(tables[0], sep="\t", index_col="IID")["quantitative"]
    group = pd.read_csv(tables[1], sep="\t", index_col="sample")["group"]
    expected = {name: own.corr(trait) ** 2 for name, own in score.groupby(group)}
    assert {row["group"]: row["incremental_r2"] for row in rows} == pytest.approx(expected)
    assert "Choose from: quantitative" in clinal(*words, "--trait", "hieght", fails=True).stderr


def test_coverage_works_with_and_without_ld(clinal):
    locus = DEMO / "loci/medium_ld_EUR.z"
    alone = json.loads(clinal("coverage", locus, "--json").stdout)
    with_ld = json.loads(clinal("coverage", locus, "--ld", locus.with_suffix(".ld.gz"), "--json").stdout)
    assert alone["corrected_coverage"] is None and 0.85 < with_ld["corrected_coverage"] < 1
    assert with_ld["claimed_coverage"] > 0.95 and with_ld["set_size"] == len(with_ld["set"])


@pytest.mark.parametrize(
    "words, message",
    [
        (["serve", "nowhere"], "does not exist"),
        (["init", DEMO], "never overwritten"),
        (["simulate", "--out", DEMO], "empty"),
        (["report", DEMO, "--out", "results.tsv"], "must end in .html"),
    ],
)
def test_a_mistake_gives_one_message(clinal, words, message):
    (line,) = clinal(*words, fails=True).stderr.splitlines()
    assert message in line


def test_the_report_has_each_pages_figures_and_no_individual(clinal, tmp_path):
    clinal("report", "--out", tmp_path / "r.html")
    text = (tmp_path / "r.html").read_text()
    for title in (
        "People per group",
        "Scree plot",
        "QQ plot of",
        "Manhattan plot of",
        "Accuracy of",
        "Credible set for",
    ):
        assert f"<h3>{title}" in text
    assert not re.search(r"SIM\d{4}", text)


def test_the_report_loads_neither_dash_nor_numba(tmp_path):
    path = write(tmp_path / "g.tsv", "CHR BP P \n 1 5 0.5")
    script = "import sys, app\ntry: app.main()\nfinally: print({'dash', 'numba'} & set(sys.modules))"
    words = [sys.executable, "-c", script, "report", path, "--out", tmp_path / "r.html"]
    assert subprocess.run(words, capture_output=True, text=True, check=True).stdout.endswith("set()\n")


def test_the_report_never_quotes_a_file_that_failed(clinal, tmp_path):
    write(tmp_path / "study/g.tsv", "CHR BP P \n 1 5 0.5")
    write(tmp_path / "study/p.tsv", "IID PRS \n a 0.5 \n b 0.1 \n " + "c 0.2 \n" * 70 + "d private")
    assert "private" in clinal("report", tmp_path / "study", "--out", tmp_path / "r.html").stderr
    assert "“private”" not in (tmp_path / "r.html").read_text()


def test_results_from_a_simulated_study_are_marked_as_simulated(clinal, tmp_path):
    clinal("score", DEMO / "genotypes/demo.vcf.gz", "--weights", DEMO / "scores/weights", "--out", tmp_path)
    assert open_study(tmp_path).simulated
