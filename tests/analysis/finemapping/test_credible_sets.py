import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from analysis.errors import InputError
from analysis.finemapping.credible_sets import (
    corrected_set,
    coverage_by_size,
    coverage_curves,
    coverage_if_causal,
    credible_set,
)
from analysis.finemapping.locus import fine_map
from analysis.finemapping.prior import choose_prior
from analysis.finemapping.trust import verdict
from analysis.runtime.progress import CancelledError, listening

ERRORS = np.linspace(0.01, 0.08, 40)
ERRORS[5:8] = 0.02
PRIOR = choose_prior(40, se=ERRORS)


def plain_posterior(z):
    log_ratio = norm.logpdf(z, scale=np.sqrt(1 + PRIOR.variance)) - norm.logpdf(z)
    ratio = np.exp(log_ratio - log_ratio.max(axis=-1, keepdims=True))
    return ratio / ratio.sum(axis=-1, keepdims=True)


def plain_set(posterior, threshold, ties, generator):
    """By sorting, with ties in random order."""
    order = np.lexsort((generator.random(len(posterior)), -posterior))
    members = order[: np.argmax(np.cumsum(posterior[order]) > threshold) + 1]
    return np.flatnonzero(posterior >= posterior[members[-1]]) if ties == "together" else members


def plain_coverage(datasets, causal, threshold, ties):
    generator = np.random.default_rng(0)
    return np.mean([causal in plain_set(p, threshold, ties, generator) for p in plain_posterior(datasets)])


@pytest.mark.parametrize(
    ("mu", "ties", "threshold"),
    [(3, "together", 0.9), (6, "split", 0.6), (6, "together", 0.6), (9, "split", 0.9)],
)
def test_the_fast_estimator_agrees_with_a_plain_twin(ld, draw_z, mu, ties, threshold):
    z = draw_z(5, mu, seed=3)
    posterior = plain_posterior(z)
    mu_hat = posterior @ np.abs(z)
    candidates = np.flatnonzero(posterior > 1e-4)
    counts = np.ceil(20_000 * posterior[candidates]).astype(int)
    coverages = [
        plain_coverage(draw_z(causal, mu_hat, causal, (count,)), causal, threshold, ties)
        for causal, count in zip(candidates, counts, strict=True)
    ]
    twin = np.average(coverages, weights=posterior[candidates])

    locus = fine_map(z, PRIOR, ld, ties=ties)
    found = credible_set(locus, threshold)

    np.testing.assert_allclose(locus.posterior, posterior, atol=1e-12)
    assert locus.mu_hat == pytest.approx(mu_hat)
    error = np.hypot(found.monte_carlo_error, np.sqrt(twin * (1 - twin) / 20_000))
    assert abs(found.corrected_coverage - twin) < 3.5 * error


def test_corrected_coverage_is_calibrated_against_the_truth(ld, draw_z):
    truths, sets = [], []
    for causal in range(40):
        truth = plain_coverage(draw_z(causal, 7, causal, (5000,)), causal, 0.8, "together")
        for z in draw_z(causal, 7, 100 + causal, (4,)):
            truths.append(truth)
            sets.append(credible_set(fine_map(z, PRIOR, ld, replicates=2000, seed=causal), 0.8))
    corrected = np.array([found.corrected_coverage for found in sets]) - truths
    claimed = np.array([found.claimed_coverage for found in sets]) - truths
    assert abs(corrected.mean()) < 0.01
    assert np.mean(corrected**2) < np.mean(claimed**2)
    assert (
        np.mean([s.corrected_low <= t <= s.corrected_high for s, t in zip(sets, truths, strict=True)]) > 0.8
    )


@pytest.mark.parametrize("mu", [0, 6])
def test_monte_carlo_error_is_the_spread_over_seeds(ld, draw_z, mu):
    z = draw_z(13, mu, seed=0)
    sets = [credible_set(fine_map(z, PRIOR, ld, replicates=1000, seed=seed), 0.8) for seed in range(80)]
    spread = np.std([found.corrected_coverage for found in sets])
    assert spread == pytest.approx(np.mean([found.monte_carlo_error for found in sets]), rel=0.25)


@given(seed=st.integers(0, 10_000), mu=st.floats(0, 20))
def test_allele_coding_and_variant_order_change_nothing(ld, draw_z, seed, mu):
    generator = np.random.default_rng(seed)
    z, order, signs = draw_z(seed % 40, mu, seed), generator.permutation(40), generator.choice([-1, 1], 40)
    rounded = ld.round(6)
    recoded = (rounded * np.outer(signs, signs))[np.ix_(order, order)]
    first = credible_set(fine_map(z, PRIOR, rounded, replicates=200))
    second = credible_set(
        fine_map((z * signs)[order], choose_prior(40, se=ERRORS[order]), recoded, replicates=200)
    )
    assert set(first.members) == set(order[second.members])
    assert first.corrected_coverage == pytest.approx(second.corrected_coverage)


def test_perfect_ld_stays_together_despite_rounding_signs_and_unequal_z(ld):
    z = 30 * ld[5]
    z[6] -= 0.1
    z[7] += 0.2
    rounded = np.trunc(ld * 9999.5) / 1e4
    assert credible_set(fine_map(z, PRIOR, rounded), 0.5).members.tolist() == [5, 6, 7]
    assert credible_set(fine_map(z, PRIOR, rounded, ties="split"), 0.5).members.tolist() == [5]


def test_without_ld_there_is_a_set_but_no_correction():
    z, prior = np.array([1.0, 6, -6, 6]), choose_prior(4)
    locus = fine_map(z, prior)
    assert credible_set(locus, 0.5).members.tolist() == [1, 2, 3]
    assert np.isnan(credible_set(locus).corrected_coverage)
    assert coverage_curves(locus).corrected_coverage.isna().all()
    split = credible_set(fine_map(z, prior, ties="split"), 0.5)
    assert (split.members.tolist(), split.claimed_coverage) == ([1, 2], pytest.approx(2 / 3))
    with pytest.raises(InputError, match="without LD"):
        corrected_set(locus)


def test_curves_sets_and_the_corrected_set_tell_one_story(ld, draw_z):
    locus = fine_map(draw_z(24, 5, seed=2), PRIOR, ld)
    curves = coverage_curves(locus)
    assert (curves.diff().dropna() >= -1e-12).all(axis=None)
    assert (curves.claimed_coverage > curves.threshold).all()
    for row in curves.iloc[::83].itertuples():
        found = credible_set(locus, row.threshold)
        assert (found.size, found.corrected_coverage) == (row.set_size, pytest.approx(row.corrected_coverage))
        assert found.purity == pytest.approx(np.abs(ld[np.ix_(found.members, found.members)]).min())
    corrected = corrected_set(locus, 0.95)
    assert corrected.corrected_coverage > 0.95 - 1e-9
    assert credible_set(locus, corrected.threshold - 1e-5).corrected_coverage < 0.95


@pytest.mark.parametrize("mu", [60, 500])
def test_an_enormous_signal_names_its_variant(ld, draw_z, mu):
    locus = fine_map(draw_z(13, mu, seed=0), choose_prior(40), ld)
    found = corrected_set(locus)
    assert (found.members.tolist(), found.corrected_coverage, verdict(locus).level) == (
        [13],
        pytest.approx(1),
        "sound",
    )


def test_one_variant_and_a_flat_locus_work():
    assert credible_set(fine_map(np.array([5.0]), choose_prior(1), np.eye(1))).corrected_coverage == 1
    flat = fine_map(np.zeros(600), choose_prior(600), np.eye(600), ties="split", replicates=1000)
    # With no signal the causal variant is any of 600, so coverage is the share of them in the set.
    null = np.exp(np.random.default_rng(0).standard_normal((500, 600)) ** 2 / 2 * 100 / 101)
    ranked = np.sort(null / null.sum(axis=1, keepdims=True))[:, ::-1]
    share = np.mean(ranked.cumsum(axis=1) - ranked <= 0.95)
    assert credible_set(flat).corrected_coverage == pytest.approx(share, abs=0.02)
    assert verdict(flat).topics == "weak signal"


@pytest.mark.parametrize("ties", ["together", "split"])
def test_coverage_by_size_and_by_candidate_agree_with_a_plain_twin(ld, draw_z, ties):
    locus = fine_map(draw_z(5, 6, seed=3), PRIOR, ld, ties=ties, mu=5, sizes_at=0.8)
    generator, rows = np.random.default_rng(0), []
    for causal, count in enumerate(generator.multinomial(12_000, locus.posterior)):
        for posterior in plain_posterior(draw_z(causal, 5, causal, (count,))):
            members = plain_set(posterior, 0.8, ties, generator)
            rows.append((causal, len(members), causal in members))
    twin = pd.DataFrame(rows, columns=["causal", "members", "covered"])

    by_size = coverage_by_size(locus, 0.8)
    assert by_size.share.sum() == pytest.approx(1) and by_size.share.min() >= 0.02
    own = by_size[by_size.is_observed].squeeze()
    assert own.smallest <= credible_set(locus, 0.8).size <= own.largest
    for row in by_size.itertuples():
        covered = twin.covered[twin.members.between(row.smallest, row.largest)]
        assert row.share == pytest.approx(len(covered) / len(twin), abs=0.02)
        assert abs(row.coverage - covered.mean()) <= 4 * np.hypot(row.standard_error, covered.sem()) + 0.003
    for row in coverage_if_causal(locus, 0.8).head(3).itertuples():
        covered = twin.covered[np.abs(ld[row.variant, twin.causal]) > 0.9999]
        assert abs(row.coverage - covered.mean()) < 4 * np.hypot(row.standard_error, covered.sem())


def test_mu_can_be_the_largest_z_or_known(ld, draw_z):
    z = draw_z(13, 5, seed=0)
    assert fine_map(z, PRIOR, ld, mu="max", replicates=100).mu == np.abs(z).max()
    weak, strong = (credible_set(fine_map(z, PRIOR, ld, mu=mu), 0.8).corrected_coverage for mu in (1, 40))
    assert weak < 0.8 and strong > 0.99
    with pytest.raises(InputError, match="Mu cannot be"):
        fine_map(z, PRIOR, ld, mu=np.nan)


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="variant 2 is nan"):
        fine_map(np.array([1, np.nan]), choose_prior(2))
    with pytest.raises(InputError, match="no z-scores"):
        fine_map(np.empty(0), choose_prior(0))
    with pytest.raises(InputError, match="not 95"):
        credible_set(fine_map(np.ones(2), choose_prior(2)), 95)


def test_the_simulation_can_be_cancelled(ld, draw_z):
    def cancel(step, fraction):
        raise CancelledError

    with listening(cancel), pytest.raises(CancelledError):
        fine_map(draw_z(3, 5, seed=0), PRIOR, ld)
