"""Simulated truth is recovered within the stated errors, and the optimisers agree with plain ones."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from analysis.heritability import regression
from analysis.heritability.alpha import contrast_alphas, profile_alpha
from analysis.heritability.correlation import correlate
from analysis.heritability.enrichment import enrichment_table
from analysis.heritability.fit import liability_factor
from analysis.heritability.likelihood import Likelihood, maximise
from analysis.heritability.panel import ld_scores
from analysis.heritability.regression import regress
from analysis.heritability.setup import Model
from analysis.heritability.tagging import Statistics, Tagging, categories_of
from tests.analysis.heritability.cohorts import block_ld, draw_z, shares

SIZE, COUNT, H2 = 40_000, 12_000, 0.3
EVERY = np.arange(COUNT)


@pytest.fixture(scope="module")
def gwas(dosages):
    ld = block_ld(dosages)

    def draw(seed, variances, confounding=0.0, sizes=None):
        rng = np.random.default_rng(seed)
        effects = (rng.standard_normal(COUNT) if sizes is None else sizes) * np.sqrt(
            H2 * variances / variances.sum()
        )
        z = draw_z(rng, ld, effects, SIZE) + np.sqrt(confounding) * rng.standard_normal(COUNT)
        return Statistics(z, np.full(COUNT, float(SIZE)))

    return draw


def assert_calibrated(values, errors, truth):
    """Little bias, and errors that are about the spread."""
    values, error = np.array(values), np.mean(errors)
    assert abs(values.mean() - truth) < 0.8 * error
    assert 0.55 < values.std(ddof=1) / error < 1.4


def annotated(source, values):
    names = ("base", *(f"a{number}" for number in range(1, values.shape[1])))
    scores = np.vstack([*ld_scores(source.genotypes, source.panel, lambda span: values[span])])
    categories = categories_of(names, values, np.ones(COUNT))
    return Tagging(names, scores, scores[:, 0], categories.overlap[0], categories)


@pytest.mark.parametrize("fitter", [regress, maximise])
def test_h2_and_confounding_are_told_apart(source, gwas, fitter):
    tagging = source.tagging(EVERY, Model(), -1)
    options = {"two_step": False} if fitter is regress else {}
    fits = [fitter(tagging, gwas(seed, np.ones(COUNT), 0.5), **options) for seed in range(20)]
    for function, truth in ((lambda c: c[..., 0] * COUNT, H2), (lambda c: c[..., 1], 1.5)):
        estimates = [fit.estimate(function) for fit in fits]
        assert_calibrated([e.value for e in estimates], [e.se for e in estimates], truth)


@pytest.mark.parametrize("alpha", [-0.9, -0.25])
def test_alpha_is_recovered(source, dosages, gwas, alpha):
    measured = source.measured(EVERY)
    likelihoods = (Likelihood(gwas(seed, shares(dosages, alpha)), measured.overcount) for seed in range(10))
    profiles = [profile_alpha(measured.family, likelihood) for likelihood in likelihoods]
    assert_calibrated([p.alpha for p in profiles], [(p.high - p.low) / 3.92 for p in profiles], alpha)
    assert sum(p.low <= alpha <= p.high for p in profiles) >= 8


def test_alpha_inside_an_annotation_is_told_from_that_outside(source, dosages, gwas):
    inside, measured = EVERY // 200 % 3 == 0, source.measured(EVERY)
    variances = np.where(inside, 2 * shares(dosages, -1), shares(dosages, 0))
    family = source.family_inside(EVERY, inside)
    found = [
        contrast_alphas(measured.family, family, Likelihood(gwas(seed, variances), measured.overcount), -0.5)
        for seed in range(10)
    ]
    for part, truth in (("inside", -1), ("outside", 0), ("difference", -1)):
        assert_calibrated(
            [getattr(c, part).value for c in found], [getattr(c, part).se for c in found], truth
        )


@pytest.mark.parametrize("fitter", [regress, maximise])
def test_overlap_gives_enrichment_but_no_tau(source, gwas, fitter):
    rng = np.random.default_rng(0)
    causal = rng.random(COUNT) < 0.15
    values = np.column_stack([np.ones(COUNT), causal, causal | (rng.random(COUNT) < 0.1), rng.random(COUNT)])
    tagging, variances = annotated(source, values), 1 + 3.0 * causal
    tables = [enrichment_table(tagging, fitter(tagging, gwas(seed, variances))) for seed in range(15)]
    for row, column, truth in (
        (0, "enrichment", 4 / variances.mean()),
        (1, "enrichment", variances[values[:, 2] > 0].mean() / variances.mean()),
        (0, "tau_star", 3 * causal.std() / variances.mean()),
        (1, "tau_star", 0),
        (2, "tau_star", 0),
    ):
        assert_calibrated([t[column][row] for t in tables], [t[f"{column}_se"][row] for t in tables], truth)
    assert np.isnan(tables[0]["enrichment"][2])


def test_75_annotations_are_fitted_and_redundant_ones_named(source, gwas):
    rng = np.random.default_rng(0)
    values = np.column_stack([np.ones(COUNT), rng.random((COUNT, 65)) < 0.2, rng.normal(size=(COUNT, 10))])
    tagging = annotated(source, np.column_stack([values, 1 - values[:, 1]])).identifiable()
    assert len(tagging.terms) == 76 and "a76" in tagging.notes[0]
    table = enrichment_table(tagging, maximise(tagging, gwas(0, 1 + 5 * values[:, 7])))
    assert table.sort_values("tau_p")["annotation"].iloc[0] == "a7"
    assert table["h2_share"].iloc[0] + table["h2_share"].iloc[-1] == pytest.approx(1)


def test_newton_finds_what_a_general_optimiser_does(source, gwas):
    tagging, tests = source.tagging(EVERY, Model(), -0.25), gwas(0, np.ones(COUNT))
    tests = replace(tests, n=tests.n * np.linspace(0.5, 1, COUNT))

    def loss(p):
        mean = 1 + (p[1] - 1) * tests.n / tests.n.mean() + tests.n * p[0] * tagging.scores[:, 0] / COUNT
        terms = tests.z**2 / mean + np.log(2 * np.pi * tests.z**2 * mean)
        return 0.5 * np.sum(terms / np.maximum(tagging.overcount, 1))

    best, fit = minimize(loss, [0.3, 1], method="Nelder-Mead", tol=1e-7), maximise(tagging, tests)
    assert fit.coefficients * [COUNT, 1] == pytest.approx(best.x, abs=1e-3)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-4)


def test_genomic_control_is_undone_and_zeros_do_no_harm(source, gwas):
    tagging, tests = source.tagging(EVERY, Model(), -1), gwas(0, np.ones(COUNT))
    tests = replace(tests, z=tests.z.round(2))
    before, after = (maximise(tagging, replace(tests, z=tests.z / s), "scaled") for s in (1, 2**0.5))
    assert after.coefficients == pytest.approx(before.coefficients / [1, 2], rel=1e-3)
    assert np.isfinite(after.log_likelihood)


def test_the_correlation_between_traits_is_recovered(source, gwas):
    tagging, flat, found = source.tagging(EVERY, Model(), -1), np.ones(COUNT), []
    for seed in range(15):
        first, other = np.random.default_rng(100 + seed).standard_normal((2, COUNT))
        tests = gwas(seed, flat, sizes=first), gwas(50 + seed, flat, sizes=-0.6 * first + 0.8 * other)
        found.append(correlate((tagging, tagging), tests).rg)
    assert_calibrated([e.value for e in found], [e.se for e in found], -0.6)


def test_the_liability_factor_of_a_trait_split_at_the_median():
    assert liability_factor(0.5, 0.5) == pytest.approx(np.pi / 2)


@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"two_step": False}])
def test_regression_does_not_depend_on_the_rows_taken_at_once(source, gwas, monkeypatch, options):
    tagging, tests = source.tagging(EVERY, Model(), -1), gwas(0, np.ones(COUNT))
    whole = regress(tagging, tests, **options)
    monkeypatch.setattr(regression, "_ROWS", 170)
    np.testing.assert_allclose(regress(tagging, tests, **options).deleted, whole.deleted, rtol=1e-10)


def test_each_method_has_its_own_usual_alpha():
    assert [Model().alpha, Model("ldsc").alpha] == [-0.25, -1]
    assert [Model("ldsc", -0.25).alpha, Model("ldsc", None).alpha] == [-0.25, None]
