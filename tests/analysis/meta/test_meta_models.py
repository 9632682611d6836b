import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis.meta import models
from analysis.meta.concordance import slope_through_origin
from analysis.meta.profiles import ancestry_axes


def estimates(seed, cohorts=7, variants=20):
    rng = np.random.default_rng(seed)
    beta, se = rng.normal(0, 0.3, (cohorts, variants)), rng.uniform(0.05, 0.3, (cohorts, variants))
    absent = rng.random(beta.shape) < 0.3
    absent[0] = False
    return np.where(absent, np.nan, beta), np.where(absent, np.nan, se), rng.normal(size=(cohorts, 2))


def misfit(design, beta, se):
    fit = np.linalg.lstsq(design / se[:, None], beta / se, rcond=None)[0]
    return np.sum(((beta - design @ fit) / se) ** 2)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_every_model_agrees_with_one_variant_at_a_time(seed):
    betas, ses, axes = estimates(seed)
    data = models.weighted(betas, ses)
    fixed = models.fixed_effects(data)
    random, tau2 = models.random_effects(data, fixed)
    regression = models.meta_regression(data, fixed, axes)
    for index, has in enumerate(np.isfinite(betas).T):
        beta, se, k = betas[has, index], ses[has, index], has.sum()
        w, q = se**-2, misfit(np.ones((k, 1)), beta, se)
        assert fixed.beta[index] == pytest.approx(np.average(beta, weights=w))
        assert fixed.se[index] == pytest.approx(w.sum() ** -0.5)
        if k == 1:
            assert np.isnan(fixed.heterogeneity.q[index])
            assert random.se[index] == pytest.approx(se[0])
            continue
        assert 10 ** -fixed.heterogeneity.neglog10p[index] == pytest.approx(stats.chi2.sf(q, k - 1))
        assert fixed.heterogeneity.i2[index] == pytest.approx(max(0, (q - k + 1) / q))
        spread = max(0, (q - k + 1) / (w.sum() - (w**2).sum() / w.sum()))
        assert tau2[index] == pytest.approx(spread)
        assert random.beta[index] == pytest.approx(np.average(beta, weights=1 / (se**2 + spread)))
        used = min(2, k - 2)
        left = misfit(np.column_stack([np.ones(k), axes[has, :used]]), beta, se)
        assert regression.association.q[index] == pytest.approx(np.sum(w * beta**2) - left)
        assert regression.residual.q[index] == pytest.approx(left)
        assert (regression.association.df[index], regression.residual.df[index]) == (used + 1, k - used - 1)


def test_heterogeneity_splits_into_within_and_between():
    data = models.weighted(*estimates(1, variants=200)[:2])
    overall = models.fixed_effects(data)
    groups = [models.fixed_effects(data.of(np.array(own))) for own in ([0, 1, 2], [3, 4], [5, 6])]
    within, between = models.split_heterogeneity(overall, groups)
    of_means = models.fixed_effects(
        models.weighted(*(np.array([getattr(g, n) for g in groups]) for n in ("beta", "se")))
    )
    np.testing.assert_allclose(between.q, of_means.heterogeneity.q, atol=1e-9)
    np.testing.assert_array_equal(within.df + between.df, overall.heterogeneity.df)


def test_regression_is_calibrated_and_finds_opposite_effects():
    rng, axes = np.random.default_rng(2), np.array([[-1.0]] * 3 + [[1.0]] * 3)
    se = np.full((6, 20_000), 0.1)
    noise = rng.normal(size=se.shape) * se

    def tests(beta):
        data = models.weighted(beta, se)
        fixed = models.fixed_effects(data)
        fit = models.meta_regression(data, fixed, axes)
        return [
            np.mean(t.neglog10p > -np.log10(0.05))
            for t in (fixed, fit.association, fit.ancestry, fit.residual)
        ]

    assert tests(noise) == pytest.approx([0.05] * 4, abs=0.006)
    assert tests(noise + 0.25 * axes) == pytest.approx([0.05, 1, 1, 0.05], abs=0.006)


def test_an_axis_without_spread_is_skipped():
    data = models.weighted(np.array([[0.1], [0.2], [0.4], [np.nan]]), np.array([[0.1]] * 3 + [[np.nan]]))
    fixed = models.fixed_effects(data)
    fit = models.meta_regression(data, fixed, np.array([[1.0], [1.0], [1.0], [-3.0]]))
    assert fit.association.neglog10p == pytest.approx(fixed.neglog10p)
    assert np.isnan(fit.ancestry.q).all()


def test_sample_size_weights_are_stouffers():
    z, n = np.array([[1.0], [2.5], [np.nan], [-0.3]]), np.array([[100.0], [900], [np.nan], [400]])
    want = stats.combine_pvalues(stats.norm.sf([1, 2.5, -0.3]), "stouffer", [10, 30, 20]).statistic
    assert models.sample_size_weighted(z, n)[0] == pytest.approx([want])


def test_axes_recover_admixture():
    ends, shares = np.random.default_rng(3).uniform(0.1, 0.9, (2, 500)), np.array([0, 0.2, 0.5, 1])
    axes = ancestry_axes(np.outer(shares, ends[0]) + np.outer(1 - shares, ends[1]))
    assert axes.shape == (4, 1)
    np.testing.assert_allclose(axes[:, 0], (shares - shares.mean()) * np.abs(ends[0] - ends[1]).mean())


def test_slope_interval_covers_the_truth_despite_noise_in_x():
    rng, se, fits = np.random.default_rng(4), np.full(60, 0.05), []
    for _ in range(100):
        truth = rng.normal(0, 0.1, 60)
        fits.append(slope_through_origin(truth + rng.normal(0, se), se, 0.7 * truth + rng.normal(0, se), se))
    assert np.mean([fit.value for fit in fits]) == pytest.approx(0.7, abs=0.03)
    assert np.mean([fit.low <= 0.7 <= fit.high for fit in fits]) >= 0.9
