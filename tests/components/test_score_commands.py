import json

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.scores.catalog import study_scores
from analysis.scores.study_genomes import score_cards
from analysis.scores.study_scores import Question
from analysis.scores.tables import distribution_table, quantile_table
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


def table_of(clinal, name, *words):
    return pd.DataFrame(json.loads(clinal("accuracy", *words, "--table", name, "--json").stdout))


def demo_group(group, score):
    values = pd.read_csv(DEMO / f"scores/{score}.sscore", sep="\t", index_col="IID")[f"{score}_SUM"]
    traits, labels = (
        pd.read_csv(DEMO / name, sep="\t", index_col=0) for name in ("phenotypes.tsv", "samples.tsv")
    )
    return traits.assign(score=values)[labels["group"].reindex(traits.index) == group]


def test_odds_ratios_by_quantile_are_those_of_the_counts(clinal):
    words = DEMO / "scores/binary_EUR.sscore", "--trait", "binary", "--bins", 3, *PEOPLE
    own = table_of(clinal, "quantiles", *words).query("group == 'EUR'")
    odds = (own["cases"] / (own["n"] - own["cases"])).to_numpy()
    np.testing.assert_allclose(own["odds_ratio"], odds / odds[1], rtol=1e-4)
    assert own["cases"].sum() == (demo_group("EUR", "binary_EUR")["binary"] == 2).sum()


def test_the_calibration_slope_is_the_ratio_of_two_groups_slopes(clinal):
    words = DEMO / "scores/quantitative_EUR.sscore", "--trait", "quantitative", *PEOPLE
    slopes = table_of(clinal, "calibration", *words, "--relative-to", "EUR").groupby("group")["slope"].first()
    own = [demo_group(name, "quantitative_EUR").dropna(subset="quantitative") for name in ("AFR", "EUR")]
    afr, eur = (np.polyfit(each["score"], each["quantitative"], 1)[0] for each in own)
    assert np.isclose(slopes["AFR"], afr / eur)
    assert "--relative-to" in clinal("accuracy", *words, "--table", "calibration", fails=True).stderr


def test_distributions_need_no_trait_and_pcs_even_them_out(clinal):
    score, pcs = DEMO / "scores/quantitative_EUR.sscore", DEMO / "pca/demo.eigenvec"
    table = table_of(clinal, "distributions", score, *PEOPLE, "--pcs", pcs).set_index(["adjusted", "group"])
    assert np.isclose(table["mean"]["raw", "AFR"], demo_group("AFR", "quantitative_EUR")["score"].mean())
    assert table["above"]["raw"].std() > 3 * table["above"]["variance"].std()
    assert table_of(clinal, "distributions", score, "--top", 0.2)["above"].round(2).tolist() == [0.2]
    assert "--table distributions" in clinal("accuracy", score, fails=True).stderr


def test_the_mean_over_traits_pairs_scores_with_traits_by_name(clinal):
    scores = [DEMO / f"scores/{trait}_EUR.sscore" for trait in ("binary", "quantitative")]
    words = "--trait", "quantitative,binary", "--relative-to", "EUR", *PEOPLE
    ratios = table_of(clinal, "over-traits", *scores, *words).set_index(["group", "trait"])["relative_r2"][
        "AFR"
    ]
    afr, eur = (demo_group(name, "quantitative_EUR").corr(numeric_only=True) for name in ("AFR", "EUR"))
    assert np.isclose(ratios["quantitative"], (afr / eur)["score"]["quantitative"] ** 2)
    assert np.isclose(ratios["(mean)"], ratios[["binary", "quantitative"]].mean())
    assert (
        "one score for each"
        in clinal("accuracy", scores[0], *words, "--table", "over-traits", fails=True).stderr
    )


def test_what_the_readers_note_of_the_inputs_is_shown(clinal, tmp_path):
    weights = pd.read_csv(WEIGHTS / "quantitative_EUR.txt", sep="\t", comment="#")
    ratios = weights.assign(effect_weight=np.exp(weights["effect_weight"]))
    (tmp_path / "w.txt").write_text("#weight_type=OR\n" + ratios.to_csv(sep="\t", index=False))
    done = clinal("score", GENOTYPES, "--weights", tmp_path / "w.txt", "--out", tmp_path / "out")
    assert "w: The file calls its weights ratios" in done.stderr


def test_every_table_refuses_the_trait_as_a_covariate_and_a_number_as_groups():
    study = open_study([DEMO / "scores/quantitative_EUR.sscore", DEMO / "phenotypes.tsv"])
    scores = list(study_scores(study).values())
    with pytest.raises(InputError, match="is the trait itself"):
        quantile_table(study, scores, Question("quantitative", covariates=("quantitative",)), 5)
    with pytest.raises(InputError, match="the limit is 200"):
        quantile_table(study, scores, Question("binary", "quantitative"), 5)
    with pytest.raises(InputError, match="the limit is 200"):
        distribution_table(study, scores, "quantitative", 0.1, 0)
