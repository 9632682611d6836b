import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logsumexp
from scipy.stats import binom, norm

from analysis.finemapping.credible_sets import credible_set
from analysis.finemapping.diagnostics import summaries
from analysis.finemapping.diagnostics.exact import exact_log_bayes_factors
from analysis.finemapping.diagnostics.kernels import simulated_masses
from analysis.finemapping.diagnostics.separability import separability_grid, simulate_separability
from analysis.finemapping.diagnostics.trials import POSTERIOR_EDGES, Design, Trial, run_block
from analysis.finemapping.diagnostics.windows import Haplotypes, Window, ld_measures
from analysis.finemapping.locus import fine_map
from analysis.finemapping.prior import choose_prior
from analysis.finemapping.simulation import causal_masses


@pytest.fixture(scope="module")
def window(genotypes):
    alleles = (genotypes > 0).astype(np.int8)
    return Window("here", alleles, np.random.default_rng(0).permuted(alleles, axis=1), 0.2)


@pytest.fixture(scope="module")
def haplotypes(window):
    return Haplotypes((window,) * 3, "A", "B", False)


def test_a_trial_measures_the_truth_and_the_product_s_own_correction(window, ld, draw_z):
    prior = choose_prior(40, frequency=window.frequency, cases=20_000, controls=20_000)
    trial = Trial(window, Design(threshold=0.6), np.random.default_rng(0))
    rows = [trial.run(7, 6, np.zeros((3, len(POSTERIOR_EDGES) - 1))) for _ in range(150)]
    datasets = draw_z(7, 6, seed=0, shape=(3000,))
    for ties, truth, estimate in (
        ("together", "truth", "corrected"),
        ("split", "truth_file_order", "corrected_split"),
    ):
        covered = [7 in credible_set(fine_map(z, prior, ties=ties), 0.6).members for z in datasets]
        assert rows[0][truth] == pytest.approx(np.mean(covered), abs=0.035)
        found = [
            credible_set(fine_map(z, prior, ld, ties=ties, replicates=500), 0.6).corrected_coverage
            for z in datasets[:150]
        ]
        assert np.mean([row[estimate] for row in rows]) == pytest.approx(np.mean(found), abs=0.02)
    assert rows[0]["truth_file_order"] < rows[0]["truth_random"] < rows[0]["truth"]
    assert np.mean([row["exact_holds"] for row in rows]) == pytest.approx(rows[0]["truth"], abs=0.1)


def test_a_block_is_repeatable_and_its_summaries_count_every_dataset(haplotypes):
    trials = run_block(haplotypes, Design(threshold=0.8), 0)
    assert trials.datasets.equals(run_block(haplotypes, Design(threshold=0.8), 0).datasets)
    by_mu = summaries.errors_by_mu(trials).query("estimate == 'claimed'")
    assert by_mu.datasets.sum() == 100 and by_mu.mu.unique().tolist() == summaries.MU_BINS
    calibration = summaries.posterior_calibration(trials)
    assert (calibration.causal.sum(), calibration.variants.sum()) == (100, 4000)
    assert calibration.probability @ calibration.variants == pytest.approx(100)
    choices = summaries.errors_by_choice(trials).query("level == 'all'").set_index("choice")
    assert list(choices.index) == list(summaries.CHOICES)
    assert (
        choices.rmse["Corrected, as by default"]
        < choices.rmse[["Claimed, uncorrected", "Panel of another ancestry"]].min()
    )
    assert summaries.errors_by_ld(trials, "proxies").datasets.sum() == choices.datasets.iloc[0]


def test_power_separates_a_variant_unless_it_has_perfect_proxies(haplotypes):
    simulated = simulate_separability(haplotypes, Design())
    tied = simulated.query("mu == 16 and max_r2 > 0.9999")
    assert (tied.posterior.mean(), tied.set_size.median()) == pytest.approx((1 / 3, 3), abs=0.01)
    lowest = separability_grid(simulated, "max_r2").iloc[:11]
    assert lowest.posterior.iloc[0] < 0.1 and lowest.posterior.iloc[-1] > 0.99


def test_ld_measures_leave_out_the_variant_itself():
    measures = ld_measures(np.array([[1, -0.9, 0.3], [-0.9, 1, 0], [0.3, 0, 1]]))
    assert measures.iloc[0].tolist() == pytest.approx([0.81, 0.45, 0.45, 1])


@pytest.mark.parametrize("counts", [(700, 500), (25, 12), (1990, 1975)])
def test_exact_bayes_factors_match_a_fine_grid(counts):
    base, effect = np.linspace(-9, 9, 3000)[:, None], np.linspace(-1.5, 1.5, 301)
    in_controls = binom.logpmf(counts[1], 2000, expit(base))
    joint = in_controls + binom.logpmf(counts[0], 2000, expit(base + effect)) + norm.logpdf(effect, scale=0.2)
    expected = (
        logsumexp(joint) + np.log(0.01) - logsumexp(in_controls + binom.logpmf(counts[0], 2000, expit(base)))
    )
    assert exact_log_bayes_factors(np.array(counts, float)[:, None], 2000)[0] == pytest.approx(
        expected, abs=1e-3
    )


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10_000), st.floats(0, 20))
def test_the_compiled_masses_are_those_of_stored_datasets(seed, mu):
    rng, variants = np.random.default_rng(seed), 30
    candidates, kept = np.array([4, 9, 9, 20]), np.arange(2, variants)
    causal = np.repeat(np.arange(4), rng.integers(1, 40, 4))
    signals = (mu * rng.uniform(-0.7, 0.7, (4, variants))).astype(np.float32)
    noise = rng.standard_normal((variants, len(causal) + 3), np.float32)
    offset, sizes = -rng.random(variants, np.float32), rng.integers(1, 4, variants)
    ends = np.bincount(causal).cumsum()
    found = simulated_masses(signals, noise, offset, sizes.astype(np.float32), candidates, ends, kept)
    log_abf = np.square(signals[causal] + noise.T[: len(causal)]) + offset
    expected = causal_masses(log_abf[:, kept], sizes[kept], kept.searchsorted(candidates[causal]))
    np.testing.assert_allclose(found, expected, rtol=2e-5)
