import json

import pandas as pd
import pytest

from analysis.study.study import DEMO

GWAS, SCORES = DEMO / "gwas", DEMO / "ld_scores/EUR"
PANEL = ("--panel", DEMO / "genotypes/demo.vcf.gz", "--samples", DEMO / "samples.tsv", "--group", "EUR")


def test_the_demos_truth_is_recovered(clinal):
    words = ("--alpha", "estimate", "--annotations", DEMO / "genotypes/demo.annot.gz", "--compare")
    other = ("--rg", GWAS / "afr_polygenic.regenie.gz", "--rg-group", "AFR")
    found = json.loads(
        clinal("h2", GWAS / "eur_polygenic.regenie.gz", *PANEL, *words, *other, "--json").stdout
    )
    truth = json.loads((DEMO / "truth/parameters.json").read_text())["polygenic"]
    enriched, ratio = found["annotations"][0], truth["relative_variance"]
    assert -1 < found["alpha_low"] < truth["alpha"] < found["alpha_high"]
    assert found["h2"] == pytest.approx(truth["heritabilities"]["polygenic"], abs=2 * found["h2_se"])
    assert found["rg"] == pytest.approx(truth["between_ancestries"], abs=2 * found["rg_se"])
    expected = ratio / (1 + (ratio - 1) * enriched["variant_share"])
    assert enriched["enrichment"] == pytest.approx(expected, abs=2 * enriched["enrichment_se"])
    assert found["models"][-1]["model"].startswith("Uniform") and "450 people" in found["reference"]


def test_case_counts_in_the_file_give_the_liability_scale(clinal):
    done = clinal(
        "h2", GWAS / "eur_case_control.daner.gz", "--ld-scores", SCORES, "--prevalence", 0.25, "--json"
    )
    found = json.loads(done.stdout)
    assert found["h2_liability"] == pytest.approx(0.25, abs=2 * found["h2_liability_se"])
    assert found["h2_liability"] / found["h2"] == pytest.approx(1.4147, abs=1e-3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "one source of LD"),
        (("--ld-scores", SCORES, "--alpha", "0"), "--alpha needs --panel"),
        (("--ld-scores", DEMO / "nothing"), "Check the prefix"),
        (("--ld-scores", SCORES, "--prevalence", 0.1), "share of cases"),
    ],
)
def test_mistakes_are_named(clinal, words, message):
    assert message in clinal("h2", GWAS / "eur_biobank.regenie.gz", *words, fails=True).stderr


def test_shrunk_weights_can_be_scored_and_predict_the_trait(clinal, tmp_path):
    clinal("shrink", GWAS / "eur_biobank.regenie.gz", *PANEL, "--out", tmp_path)
    clinal("score", PANEL[1], "--weights", tmp_path / "weights.tsv", "--out", tmp_path / "scores")
    score = (
        pd.read_csv(tmp_path / "scores/scores.tsv", sep="\t", index_col="IID").filter(like="SUM").iloc[:, 0]
    )
    trait = pd.read_csv(DEMO / "phenotypes.tsv", sep="\t", index_col="IID")["quantitative"]
    group = pd.read_csv(DEMO / "samples.tsv", sep="\t", index_col="sample")["group"]
    assert score[group == "EUR"].corr(trait) > 0.5
