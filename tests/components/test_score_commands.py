import json

import numpy as np
import pandas as pd

from analysis.scores.catalog import study_scores
from analysis.scores.study_genomes import score_cards
from analysis.study.study import DEMO, open_study

GENOTYPES, WEIGHTS = DEMO / "genotypes/demo.vcf.gz", DEMO / "scores/weights"
PEOPLE = ("--phenotypes", DEMO / "phenotypes.tsv", "--phenotypes", DEMO / "samples.tsv", "--group", "group")


def accuracy(clinal, *words):
    rows = json.loads(clinal("accuracy", *words, *PEOPLE, "--json").stdout)
    return pd.DataFrame(rows).set_index(["score", "group"])


def test_weights_give_the_demos_scores_in_a_folder_that_opens_as_a_study(clinal, tmp_path):
    files = [word for name in ("EUR", "AFR") for word in ("--weights", WEIGHTS / f"quantitative_{name}.txt")]
    tracts = DEMO / "local_ancestry/admixed.bp.gz"
    done = clinal(
        "score", GENOTYPES, *files, "--trained-in", "EUR,AFR", "--tracts", tracts, "--out", tmp_path
    )
    assert "41 of 41 variants used" in done.stderr and "quantitative_AFR for AFR" in done.stderr
    ours = pd.read_csv(tmp_path / "scores.tsv", sep="\t", index_col="IID")["quantitative_EUR_SUM"]
    theirs = pd.read_csv(DEMO / "scores/quantitative_EUR.sscore", sep="\t", index_col="IID")[ours.name]
    np.testing.assert_allclose(ours[theirs.index], theirs, atol=1e-5)
    study = open_study(tmp_path)
    cards = score_cards(study, list(study_scores(study).values()))
    assert cards[["trained_in", "match_rate"]][:2].values.tolist() == [["EUR", 1], ["AFR", 1]]
    assert cards["score"].iloc[-1].endswith("ancestry-specific") and len(cards) == 9

    options = "--trait", "quantitative", "--combine", "--against", "quantitative_EUR", "--relative-to", "EUR"
    table = accuracy(clinal, tmp_path / "scores.tsv", *options)
    r2 = table["incremental_r2"].unstack()
    assert r2["ADMIX2"].idxmax() == "combined, cross-validated"
    row = table.loc["quantitative_AFR", "AFR"]
    assert row["r2_difference_low"] > 0 and np.isclose(
        row["relative_r2"], row["incremental_r2"] / r2["EUR"]["quantitative_AFR"]
    )


def test_summary_statistics_give_a_grid_that_can_be_tuned(clinal, tmp_path):
    clinal("score", GENOTYPES, "--sumstats", DEMO / "gwas/afr_biobank.tsv.gz", "--out", tmp_path)
    scores = pd.read_csv(tmp_path / "scores.tsv", sep="\t")
    assert scores.shape == (2500, 49)
    scores.filter(regex="IID|all variants|^clumped p<[^ ]*SUM").to_csv(
        tmp_path / "some.tsv", sep="\t", index=False
    )
    r2 = accuracy(clinal, tmp_path / "some.tsv", "--trait", "quantitative", "--tune")["incremental_r2"]
    assert r2["best, cross-validated", "AFR"] > r2["all variants", "AFR"] > 0.02


def test_liability_r2_along_the_distance_from_the_training_group(clinal):
    along = "--along", "PC distance", "--relative-to", "EUR", "--pcs", DEMO / "pca/demo.eigenvec", "--bins", 3
    table = accuracy(
        clinal, DEMO / "scores/binary_EUR.sscore", "--trait", "binary", "--prevalence", 0.25, *along
    )
    assert table["median"].is_monotonic_increasing and table["n"].sum() == 2480
    assert table["liability_r2"].iloc[0] > table["liability_r2"].iloc[-1]


def test_a_score_that_hardly_matches_is_refused_and_nothing_is_written(clinal, tmp_path):
    (tmp_path / "w.txt").write_text("rsid\teffect_allele\tweight\nrs1\tA\t0.1\nrs2\tC\t0.2\n")
    done = clinal("score", GENOTYPES, "--weights", tmp_path / "w.txt", "--out", tmp_path / "out", fails=True)
    assert "0 of its 2 variants" in done.stderr and "“rs1”" in done.stderr
    assert not list((tmp_path / "out").iterdir())
