"""Exact Bayes factors for a case-control study, to hold Wakefield's approximation against."""

import numpy as np
from scipy.special import betaln

from analysis.arrays import Floats, Ints
from analysis.finemapping.prior import LOG_ODDS_SD

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_FIRST, _SECOND = (grid.reshape(-1, 1) for grid in np.meshgrid(_POINTS, _POINTS))
_LOG_WEIGHTS = np.log(np.outer(_WEIGHTS, _WEIGHTS)).reshape(-1, 1) + (_FIRST**2 + _SECOND**2) / 2


def sample_allele_counts(
    alleles: Floats, causal: int, log_odds: float, haplotypes: int, generator: np.random.Generator
) -> Floats:
    """Each variant's count in `haplotypes` from cases (first row) and as many from controls."""
    risk = np.exp(log_odds * np.outer([1, 0], alleles[causal]))
    copies: Ints = generator.multinomial(haplotypes, risk / risk.sum(axis=1, keepdims=True))
    return np.asarray([alleles @ row for row in copies.astype(alleles.dtype)], float)


def wald_estimates(counts: Floats, haplotypes: int) -> tuple[Floats, Floats]:
    """The log odds and their variances, in cases and controls, with a half added to each cell."""
    with_allele, without = counts + 0.5, haplotypes - counts + 0.5
    return np.log(with_allele / without), 1 / with_allele + 1 / without


def exact_log_bayes_factors(counts: Floats, haplotypes: int) -> Floats:
    """The binomial likelihood, integrated over a flat prior on the controls' log odds and N(0, 0.2²) on the
    log odds ratio by adaptive Gauss-Hermite quadrature, against its closed form with no effect.
    """
    counts = counts.clip(0.5, haplotypes - 0.5)
    (in_cases, in_controls), (case_variance, control_variance) = wald_estimates(counts, haplotypes)
    variance = case_variance + control_variance
    shrinkage = LOG_ODDS_SD**2 / (LOG_ODDS_SD**2 + variance)
    effect_sd, base_sd = np.sqrt(shrinkage * variance), np.sqrt(case_variance * control_variance / variance)
    effect = shrinkage * (in_cases - in_controls) + effect_sd * _FIRST
    base = in_controls + (in_cases - in_controls - effect) * control_variance / variance + base_sd * _SECOND
    terms = _LOG_WEIGHTS - (effect / LOG_ODDS_SD) ** 2 / 2
    for count, log_odds in zip(counts, (base + effect, base), strict=True):
        terms += count * log_odds - haplotypes * np.log1p(np.exp(log_odds))
    top = terms.max(axis=0)
    scale = effect_sd * base_sd / (LOG_ODDS_SD * np.sqrt(2 * np.pi))
    total = counts.sum(axis=0)
    return np.asarray(
        top + np.log(np.exp(terms - top).sum(axis=0) * scale) - betaln(total, 2 * haplotypes - total)
    )
