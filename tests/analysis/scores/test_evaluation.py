import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, ndtri
from statsmodels.stats.proportion import proportion_confint

from analysis.scores import logistic
from analysis.scores.cohort import Cohort
from analysis.scores.evaluation.continuum import accuracy_along, pc_distance
from analysis.scores.evaluation.distributions import adjust_for_pcs, distributions
from analysis.scores.evaluation.paired import auc_difference, compare_scores
from analysis.scores.evaluation.published import as_groups, labelled, mean_over_traits, published_ratios
from analysis.scores.evaluation.quantiles import by_quantile, calibration
from analysis.scores.evaluation.segments import ROUGH, segment_accuracy
from analysis.scores.evaluation.tuning import best_score, combined_score
from analysis.scores.relative import mean_relative_accuracy


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape)


def cohort_of(trait, group="A", binary=False, **covariates):
    index = pd.RangeIndex(len(trait))
    return Cohort(
        pd.Series(trait, index, float), binary, pd.DataFrame(covariates, index), pd.Series(group, index)
    )


def disease(log_odds, seed=9):
    return np.random.default_rng(seed).random(len(log_odds)) < expit(log_odds)


def holds(row, column, truth):
    return row[f"{column}_low"] <= truth <= row[f"{column}_high"]


@pytest.mark.parametrize("controls", [3_000, 57_000])
def test_liability_r2_recovers_the_truth_however_cases_are_sampled(controls):
    score, noise = normal(0, 2, 60_000)
    case = np.sqrt(0.15) * score + np.sqrt(0.85) * noise > -ndtri(0.05)
    kept = case | ((~case).cumsum() <= controls)
    result = cohort_of(case[kept], binary=True).accuracy(
        pd.Series(score[kept]), prevalence=0.05, resamples=100
    )
    assert result.table["liability_r2"][0] == pytest.approx(0.15, abs=0.012)


def test_refitting_a_sample_of_controls_agrees_with_refitting_all(monkeypatch):
    score, age = normal(1, 2, 60_000)
    cohort = cohort_of(disease(0.6 * score + 0.5 * age - 7), binary=True, age=age)
    sampled = cohort.accuracy(pd.Series(score), resamples=200)
    monkeypatch.setattr(logistic, "REFITTED_PEOPLE", 60_000)
    exact = cohort.accuracy(pd.Series(score), resamples=200)
    assert 0 < np.abs(sampled.resampled_r - exact.resampled_r).max() < 0.05 * exact.resampled_r.std()
    np.testing.assert_allclose(*(each.table.filter(like="or_per_sd") for each in (sampled, exact)), rtol=3e-3)


@pytest.mark.parametrize("binary", [False, True])
def test_quantiles_match_statsmodels(binary):
    score, age, noise = normal(2, 3, 1000)
    trait = disease(score + age) * 1.0 if binary else score + age + noise
    table = by_quantile(cohort_of(trait, binary=binary, age=age), pd.Series(score)).table.drop(index=2)
    columns = np.column_stack([np.ones(1000), age, pd.qcut(score, 5, labels=False)[:, None] == [0, 1, 3, 4]])
    fit = sm.Logit(trait, columns).fit(disp=0) if binary else sm.OLS(trait, columns).fit(use_t=False)
    expected = np.column_stack([fit.params, fit.conf_int()])[2:]
    np.testing.assert_allclose(
        table.filter(like="effect"), np.exp(expected) if binary else expected, rtol=1e-5
    )


@pytest.mark.parametrize("binary", [False, True])
def test_the_calibration_slope_is_the_ratio_of_effects(binary):
    score, noise = normal(3, 2, 20_000)
    group = np.repeat(["A", "B", "tiny"], [10_000, 9_990, 10])
    signal = np.where(group == "A", 1, 0.5) * score
    cohort = cohort_of(disease(signal) if binary else signal + noise, group, binary)
    result = calibration(cohort, pd.Series(7 + 3 * score), "A")
    np.testing.assert_allclose(result.table["slope"], [1, 0.5], atol=0.05)
    own = result.bins[result.bins["group"] == "A"]
    np.testing.assert_allclose(own["predicted"], own["observed"], atol=0.05)
    assert "Too few" in result.notes[0]


def test_paired_intervals_are_as_wide_as_the_spread_of_the_difference():
    def sample(seed):
        signal, noise, extra = normal(seed, 3, 800)
        return 0.5 * signal + noise, pd.DataFrame({"first": signal, "second": signal + 0.3 * extra})

    gaps = [
        (scores.corrwith(pd.Series(trait)) ** 2).diff().iloc[1] for trait, scores in map(sample, range(300))
    ]
    trait, scores = sample(0)
    row = compare_scores(cohort_of(trait), scores[::-1], "first").table.iloc[0]
    assert row["r2_difference"] == pytest.approx(gaps[0]) and holds(row, "r2_difference", np.mean(gaps))
    assert row["r2_difference_high"] - row["r2_difference_low"] == pytest.approx(3.92 * np.std(gaps), rel=0.2)


def test_a_score_does_not_differ_from_its_own_multiple_in_the_people_who_have_both():
    score = pd.Series(normal(4, 400))
    result = compare_scores(
        cohort_of(disease(score), binary=True), pd.DataFrame({"a": score, "b": 3 * score[50:]}), "a", 100
    )
    np.testing.assert_allclose(result.table.filter(like="difference"), 0, atol=1e-5)
    assert result.table["n"][0] == 350 and result.notes[0].startswith("50 people")


def test_delongs_error_matches_the_spread_of_the_difference():
    def one(seed):
        signal, extra = normal(seed, 2, 500)
        return auc_difference(np.column_stack([signal, signal + extra]), disease(signal, seed + 1000))

    differences, errors = np.array([one(seed) for seed in range(400)]).T
    assert differences.mean() > 0.05 and errors.mean() == pytest.approx(differences.std(), rel=0.1)


def test_the_mix_finds_each_groups_own_weights_whatever_the_row_order():
    first, second, noise = normal(5, 3, 6000)
    group, scores = np.repeat(["A", "B"], 3000), pd.DataFrame({"first": first, "second": 10 * second})
    cohort = cohort_of(np.where(group == "A", 0.6 * first + 0.2 * second, 0.5 * second) + noise, group)
    mixed = combined_score(cohort, scores)
    np.testing.assert_allclose(mixed.weights, [[0.6, 0.2], [0, 0.5]], atol=0.05)
    np.testing.assert_allclose(
        cohort.accuracy(mixed.score).table["incremental_r2"], [0.4 / 1.4, 0.2], atol=0.03
    )
    backwards = Cohort(cohort.trait[::-1], False, cohort.covariates[::-1], cohort.group[::-1])
    np.testing.assert_allclose(combined_score(backwards, scores).score[::-1], mixed.score)
    assert best_score(cohort, scores).weights.idxmax(axis=1).tolist() == ["first", "second"]


@pytest.mark.parametrize("tune", [best_score, combined_score])
def test_tuning_finds_no_accuracy_in_noise(tune):
    held_out, in_sample = [], []
    for seed in range(20):
        trait, scores = pd.Series(normal(seed, 200)), pd.DataFrame(normal(100 + seed, 200, 40))
        tuned = tune(cohort_of(trait), scores)
        held_out.append(tuned.score.corr(trait))
        in_sample.append((scores @ tuned.weights.iloc[0]).corr(trait))
    assert np.mean(held_out) < 0.04 and np.mean(in_sample) > 0.13


def test_accuracy_follows_a_planted_trend_that_shifts_in_mean_do_not_mimic():
    score, noise = normal(6, 2, 10_000)
    fraction = pd.Series(np.linspace(0, 1, 10_000), name="fraction")
    r = 0.5 - 0.4 * fraction
    cohort = cohort_of(r * score + np.sqrt(1 - r**2) * noise + 20 * fraction)
    result = accuracy_along(cohort, score + 20 * fraction, fraction[::-1])
    np.testing.assert_allclose(result.accuracy.table["partial_r"], [0.46, 0.38, 0.3, 0.22, 0.14], atol=0.05)
    assert result.trend["change_high"] < 0 and "2,000 people give about ±0.02" in result.notes[0]
    assert len(accuracy_along(cohort, pd.Series(score), (fraction > 0.7) * 1.0).accuracy.table) == 2


def test_distance_restores_the_scale_of_unit_length_axes():
    pcs = pd.DataFrame(normal(7, 50, 2))
    pcs = pcs / pcs.std() * [3, 1]
    distance = pc_distance(pcs / pcs.std(), pd.Index([0]), np.array([9, 1]))
    np.testing.assert_allclose(distance, np.linalg.norm(pcs - pcs.iloc[0], axis=1) / 3)


def test_segments_recover_each_ancestrys_accuracy():
    n, (first, second, noise) = 40_000, normal(8, 3, 40_000)
    share = np.repeat([1, 0.3], n // 2)
    parts = pd.DataFrame({"EUR": np.sqrt(share) * first, "AFR": np.sqrt(1 - share) * second})
    signal = 0.5 * parts["EUR"] + 0.2 * parts["AFR"]
    cohort = cohort_of(
        signal + np.sqrt(1 - 0.25 * share - 0.04 * (1 - share)) * noise, np.where(share == 1, "EUR", "mixed")
    )
    shares = pd.DataFrame({"EUR": share, "AFR": 1 - share})
    table = segment_accuracy(
        cohort, parts, shares, cohort.accuracy(parts.sum(axis=1)), "EUR"
    ).table.set_index("part")
    assert set(table["group"]) == {"mixed"}
    np.testing.assert_allclose(
        table["relative_r"][["EUR segments", "AFR segments", ROUGH]], [1, 0.4, 0.4], atol=0.05
    )


def test_ratios_are_averaged_over_the_traits_that_have_one():
    score, *noises = normal(10, 4, 6000)
    group, pairs = np.repeat(["A", "B"], 3000), []
    for seed, (own, other) in enumerate([(0.6, 0.3), (0.5, 0.45), (0, 0.3)]):
        r = np.where(group == "A", own, other)
        cohort = cohort_of(r * score + np.sqrt(1 - r**2) * noises[seed], group)
        pairs.append((cohort.accuracy(pd.Series(score), seed=seed), "A"))
    row = mean_relative_accuracy(pairs).iloc[1]
    assert row["traits"] == 2 and holds(row, "relative_r", 0.7) and holds(row, "relative_r2", 0.53)


def test_adjustment_evens_out_means_then_variances():
    noise, group = normal(11, 8000), pd.Series(np.repeat(["A", "B"], 4000))
    pcs = pd.DataFrame({"PC1": (group == "B") + 0.01 * normal(12, 8000)})
    score = pd.Series(np.where(group == "A", noise, 3 + 2 * noise))
    adjusted = adjust_for_pcs(score, pcs[::-1], np.ones(8000, bool))
    np.testing.assert_allclose(
        adjusted["mean"], (fit := sm.OLS(score, sm.add_constant(pcs)).fit().resid) / fit.std(ddof=0)
    )
    np.testing.assert_allclose(adjusted["variance"].groupby(group).std(), 1, atol=0.01)
    raw, even = distributions(score, group, 0.1), distributions(adjusted["variance"], group, 0.1)
    np.testing.assert_allclose([*raw.table["above"], *even.table["above"]], [0, 0.2, 0.1, 0.1], atol=0.01)
    expected = proportion_confint((score[4000:] > raw.cutoff).sum(), 4000, method="wilson")
    np.testing.assert_allclose(raw.table[["above_low", "above_high"]].iloc[1], expected)
    np.testing.assert_allclose(np.trapezoid(raw.densities, raw.densities.index, axis=0), 1, atol=0.01)


def test_published_ratios_pair_like_with_like():
    rows = [
        ("t1", "EUR", "x", 0.16),
        ("t1", "AFR", "x", 0.04),
        ("t1", "AFR", "y", 0.5),
        ("t2", "EUR", "x", 0.1),
        ("t2", "AFR", "x", 0.075),
    ]
    frame = pd.DataFrame(rows, columns=["trait", "ancestry", "cohort", "estimate"])
    frame = labelled(
        frame.assign(
            score="s", method=None, detail=None, n=9, low=0.8 * frame.estimate, high=1.2 * frame.estimate
        )
    )
    ratios = published_ratios(frame, "EUR", 1)
    np.testing.assert_allclose(ratios["estimate"], [0.25, 0.75])
    np.testing.assert_allclose(ratios["high"] / ratios["estimate"], np.exp(0.2 * np.sqrt(2)), rtol=0.01)
    assert published_ratios(frame, "EUR", 0.5)["estimate"][0] == pytest.approx(0.5)
    assert mean_over_traits(ratios)["estimate"][0] == pytest.approx(0.5)
    assert as_groups(frame[:3])["group"].tolist() == ["EUR · x", "AFR · x", "AFR · y"]
