"""Genetic correlation between two traits, or between two ancestries."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats
from analysis.heritability.fit import Estimate, Fit, block_edges, design_of
from analysis.heritability.regression import Equations, as_fit, regress, solve
from analysis.heritability.tagging import Statistics, Tagging
from analysis.uncertainty import jackknife_error


@dataclass(frozen=True)
class Correlation:
    """`rg` is NaN unless both heritabilities are positive, also without any one block of variants.

    `intercept` is the part of the mean product of z-scores that shared people or confounding give.
    """

    rg: Estimate
    covariance: Estimate
    intercept: Estimate
    h2: tuple[Estimate, Estimate]
    variants: int


def correlate(
    taggings: tuple[Tagging, Tagging],
    tests: tuple[Statistics, Statistics],
    cross: Floats | None = None,
    *,
    intercept: bool = True,
) -> Correlation:
    """Regress the product of two studies' z-scores, for the same alleles, on LD scores of one term.

    Parameters
    ----------
    taggings
        Each study's own. They are the same for two traits in one ancestry.
    cross
        For two ancestries, Σ_k r1_jk r2_jk √(q1_k q2_k). The result is then the correlation of per-allele
        effects, each divided by the size that the model expects at its frequency in that ancestry.

    References
    ----------
    Bulik-Sullivan et al. (2015), Nature Genetics 47:1236. Brown et al. (2016), AJHG 99:76.
    """
    sides = list(zip(taggings, tests, strict=True))
    fits = [regress(tagging, own, intercept=intercept, two_step=False) for tagging, own in sides]
    count = float(np.sqrt(taggings[0].totals[0] * taggings[1].totals[0]))
    ld = taggings[0].scores[:, 0] if cross is None else cross
    product, sizes = tests[0].z * tests[1].z, np.sqrt(tests[0].n * tests[1].n)
    mean_n = float(sizes.mean())
    start = np.array([product.sum() * mean_n / (ld @ sizes)])

    def equations(span: slice, last: Floats | None) -> Equations:
        line, signal = start if last is None else last, sizes[span] * np.maximum(ld[span], 1) / count
        mean = np.clip(line[0] * count / mean_n, -1, 1) * signal + line[1:].sum()
        first, second = (_expected_chisq(fit, *side, span) for fit, side in zip(fits, sides, strict=True))
        overcount = np.maximum((taggings[0].overcount[span] + taggings[1].overcount[span]) / 2, 1)
        design = design_of(ld[span, None], sizes[span] / mean_n, np.ones(1) if intercept else None)
        return design, product[span], 1 / ((first * second + mean**2) * overcount)

    solved = solve(equations, block_edges(len(product)))
    shared = as_fit(solved, mean_n, None if intercept else 0)
    taus = np.array([np.r_[fit.coefficients[0], fit.deleted[:, 0]] for fit in (*fits, shared)])
    ratios = taus[2] / np.sqrt(taus[0] * taus[1]) if (taus[:2] > 0).all() else np.full(taus.shape[1], np.nan)
    h2 = [fit.estimate(lambda c: c[..., 0]).times(t.totals[0]) for fit, t in zip(fits, taggings, strict=True)]
    return Correlation(
        Estimate(float(ratios[0]), float(jackknife_error(ratios[1:]))),
        shared.estimate(lambda c: c[..., 0]).times(count),
        shared.estimate(lambda c: c[..., 1]),
        (h2[0], h2[1]),
        len(product),
    )


def _expected_chisq(fit: Fit, tagging: Tagging, tests: Statistics, span: slice) -> Floats:
    tau = np.clip(fit.coefficients[0], 0, 1 / tagging.totals[0])
    signal = tau * tests.n[span] * np.maximum(tagging.scores[span, 0], 1)
    return np.asarray(max(fit.coefficients[1], 0.01) + signal)
