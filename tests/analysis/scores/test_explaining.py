import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, ndtr
from scipy.stats import pearsonr

from analysis.scores.accuracy import score_accuracy
from analysis.scores.building.matching import AlignedWeights
from analysis.scores.explaining.loss import predicted_loss
from analysis.scores.explaining.planning import Architecture, parity_table, power_table, segments_for


def test_the_predicted_loss_is_the_loss_when_only_frequencies_and_ld_differ(write_bed):
    """Each tag has one proxy, and either is causal. Loci lie 110 kb apart, with nothing between."""
    generator, loci, people = np.random.default_rng(0), 120, 1000

    def pairs(frequency, r):
        tag, other = generator.random((2, loci, 2, people)) < frequency
        return np.stack([tag, np.where(generator.random(tag.shape) < r, tag, other)], axis=1).sum(axis=2)

    groups = {"home": pairs(0.4, 0.9), "rarer": pairs(0.15, 0.9), "looser": pairs(0.4, 0.4)}
    counts = np.zeros((loci, 110, 3 * people), np.int8)
    counts[:, :2] = np.concatenate(list(groups.values()), axis=2)
    members = {name: np.arange(people) + place * people for place, name in enumerate(groups)}
    signs = generator.choice([-1.0, 1.0], loci)
    weights = AlignedWeights(110 * np.arange(loci), signs, 0)
    result = predicted_loss(write_bed(counts.reshape(-1, 3 * people)), weights, members, "home")

    def explained(own):
        causal = np.arange(loci) % 2
        effects = signs / np.where(causal, 0.9, 1)  # so that each weight is its tag's marginal effect
        score, genetic = signs @ own[:, 0], effects @ own[np.arange(loci), causal]
        return np.cov(score, genetic)[0, 1] ** 2 / score.var()

    table = result.table.set_index("group")
    np.testing.assert_allclose(table["frequency"], [1, 0.15 * 0.85 / 0.24, 1], atol=0.02)
    np.testing.assert_allclose(table["both"], [1, 0.15 * 0.85 / 0.24, ((1 + 0.4 / 0.9) / 2) ** 2], atol=0.02)
    np.testing.assert_allclose(
        table["both"], [explained(own) / explained(groups["home"]) for own in groups.values()], atol=0.1
    )
    assert (result.leads, result.untagged) == (loci, 0)


@pytest.mark.parametrize(("causal", "max_p"), [(1, 1), (1, 0.1), (0.05, 0.01), (0.05, 1)])
def test_expected_accuracy_matches_simulated_effects(causal, max_p):
    generator, segments, training = np.random.default_rng(1), 400_000, 500_000
    effects = generator.normal(size=segments) * (generator.random(segments) < causal)
    effects *= np.sqrt(0.5 / (effects @ effects))
    estimates = effects + generator.normal(size=segments) / np.sqrt(training)
    kept = 2 * ndtr(-np.abs(estimates) * np.sqrt(training)) <= max_p
    share, r2 = Architecture(0.5, segments).thresholded(training, causal, np.array(max_p))
    assert share == pytest.approx(kept.mean(), rel=0.03)
    assert r2 == pytest.approx(
        (estimates[kept] @ effects[kept]) ** 2 / (estimates[kept] ** 2).sum(), rel=0.03
    )


@given(st.floats(0.05, 0.95), st.floats(100, 1e6), st.floats(100, 1e7))
def test_the_formulas_invert_each_other(heritability, segments, training):
    architecture = Architecture(heritability, segments)
    r2 = architecture.expected_r2(training)
    assert architecture.training_for(r2) == pytest.approx(training)
    assert segments_for(r2, training, heritability) == pytest.approx(segments)
    assert architecture.thresholded(training, 0.3, np.array(1.0))[1] == pytest.approx(r2)


def test_parity_needs_nothing_at_equal_accuracy_and_a_whole_study_at_none():
    r = np.array([1.1, 0.5, -0.1])
    ratios = pd.DataFrame({"group": list("ABC"), "n": 1, "relative_r2": r**2, "relative_r": r})
    ratios = ratios.assign(relative_r_low=r - 0.1, relative_r_high=r + 0.1)
    table = parity_table(ratios, Architecture(0.5, 5000), 10_000)
    np.testing.assert_allclose(table["needed"], [0, 10_000 - 10_000 / 7, 10_000])
    assert table["needed_low"][1] < table["needed"][1] < table["needed_high"][1]
    assert parity_table(ratios, Architecture(0.5, 5000), 10_000, 2)["needed"][2] == pytest.approx(20_000)


@pytest.mark.parametrize("binary", [False, True])
def test_power_matches_the_share_of_simulated_samples_that_find_the_score(binary):
    generator = np.random.default_rng(2)
    score, noise = generator.standard_normal((2, 500, 200))
    trait = (
        (generator.random(score.shape) < expit(0.35 * score - 1)) * 1.0 if binary else 0.15 * score + noise
    )
    accuracy = score_accuracy(
        pd.Series(score.ravel()), pd.Series(trait.ravel()), binary=binary, resamples=100
    )
    row = power_table(accuracy, 200, 0.05).iloc[0]
    assert row["power"] == pytest.approx((pearsonr(score, trait, axis=1).pvalue < 0.05).mean(), abs=0.05)
    assert power_table(accuracy, row["people_for_80_percent"], 0.05)["power"][0] == pytest.approx(
        0.8, abs=0.005
    )
