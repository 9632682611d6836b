"""How heritability depends on frequency: a variant's share is proportional to [2f(1 - f)]^(1 + alpha)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.heritability.bands import Rows
from analysis.heritability.fit import Estimate, Fit
from analysis.heritability.likelihood import Likelihood
from analysis.uncertainty import Z_95

LOWEST, HIGHEST = -1.5, 0.5
NODES = 12
_PROFILE_FITS, _PROFILE_POINTS = 9, 401
_LONGEST_STEP, _MOST_STEPS, _SETTLED = 0.4, 30, 2e-3


def _alpha(unit: Floats) -> Floats:
    return LOWEST + (unit + 1) * (HIGHEST - LOWEST) / 2


def check_alpha(alpha: float) -> float:
    if not LOWEST <= alpha <= HIGHEST:
        raise InputError(f"α is {alpha:g}. Give a value from {LOWEST:g} to {HIGHEST:g}.")
    return alpha


def shares_at(heterozygosity: Floats, alpha: float, kept: Floats | float = 1.0) -> Floats:
    """Each variant's expected heritability, relative to the mean."""
    shares = kept * heterozygosity ** (1 + alpha)
    return np.asarray(shares / shares.mean())


def node_shares(heterozygosity: Floats) -> Floats:
    """Shaped (variants, NODES): shares at the values of alpha from which a `Family` interpolates."""
    return node_rows(heterozygosity)(slice(None))


def node_rows(heterozygosity: Floats) -> Rows:
    """`node_shares`, of any span of the variants."""
    logs = np.log(heterozygosity, dtype=np.float32)
    logs -= logs.mean()
    powers = (1 + _alpha(chebyshev.chebpts1(NODES))).astype(np.float32)
    return lambda span: np.exp(np.outer(logs[span], powers))


@dataclass(frozen=True)
class Family:
    """LD scores for every alpha, from one pass over the genotypes.

    A share is an exponential in alpha, so interpolation from twelve Chebyshev nodes is exact to rounding.
    `scores` and `totals` are the `node_shares` tagged by each tested variant, and summed over `variants`.
    """

    scores: Floats
    totals: Floats
    variants: int

    def at(self, alpha: float) -> Floats:
        """With shares that average 1."""
        return np.asarray(self.scores @ self._mixture(alpha).astype(np.float32), float)

    def slope_at(self, alpha: float) -> Floats:
        change = (self._mixture(alpha + 1e-4) - self._mixture(alpha - 1e-4)) / 2e-4
        return np.asarray(self.scores @ change.astype(np.float32), float)

    def _mixture(self, alpha: float) -> Floats:
        basis = chebyshev.chebvander(chebyshev.chebpts1(NODES), NODES - 1)
        unit = 2 * (alpha - LOWEST) / (HIGHEST - LOWEST) - 1
        weights = np.linalg.solve(basis.T, chebyshev.chebvander(unit, NODES - 1)[0])
        return np.asarray(weights * self.variants / (weights @ self.totals))


@dataclass(frozen=True)
class Profile:
    """
    Attributes
    ----------
    low, high
        The 95% interval, where the profile is within `drop` of its maximum. An end at `LOWEST` or
        `HIGHEST` is open.
    drop
        1.92, times the ratio of the jackknife's variance to the curvature's if that is over 1.
    """

    alphas: Floats
    log_likelihoods: Floats
    alpha: float
    low: float
    high: float
    drop: float


def profile_alpha(family: Family, likelihood: Likelihood) -> Profile:
    """The likelihood, maximised over the other parameters, along alpha.

    References
    ----------
    Speed, Holmes and Balding (2020), Nature Genetics 52:458.
    """
    nodes, fits = _alpha(chebyshev.chebpts2(_PROFILE_FITS)), list[Fit]()
    for alpha in nodes:
        fits.append(likelihood.fit(family.at(alpha)[:, None], fits[-1] if fits else None))
    curve = chebyshev.Chebyshev.fit(nodes, [fit.log_likelihood for fit in fits], _PROFILE_FITS - 1)
    alphas = np.linspace(LOWEST, HIGHEST, _PROFILE_POINTS).round(6)
    values = curve(alphas)
    best = float(alphas[values.argmax()])
    free = fit_with_free_alphas([family], [best], likelihood, fits[np.abs(nodes - best).argmin()])
    errors = free.jackknife_error(lambda c: c[..., 1]), free.curvature_error(lambda c: c[..., 1])
    drop = Z_95**2 / 2 * max(1, float(errors[0] / errors[1]) ** 2 if errors[1] > 0 else 1)
    inside = alphas[values >= values.max() - drop]
    return Profile(alphas, values, best, float(inside[0]), float(inside[-1]), drop)


def fit_with_free_alphas(
    families: Sequence[Family], alphas: Sequence[float], likelihood: Likelihood, start: Fit | None = None
) -> Fit:
    """A term for each family, then its slope in alpha, whose coefficient is τ times the step to take."""
    pairs = list(zip(families, alphas, strict=True))
    columns = [*(f.at(alpha) for f, alpha in pairs), *(f.slope_at(alpha) for f, alpha in pairs)]
    return likelihood.fit(np.array(columns).T, start)


@dataclass(frozen=True)
class Contrast:
    """alpha inside and outside an annotation, each part having a heritability of its own."""

    inside: Estimate
    outside: Estimate
    difference: Estimate


def contrast_alphas(whole: Family, inside: Family, likelihood: Likelihood, start: float) -> Contrast:
    """By Gauss-Newton steps from a common alpha. A part without clear heritability has no alpha."""
    outside = Family(
        whole.scores - inside.scores, whole.totals - inside.totals, whole.variants - inside.variants
    )
    alphas = np.array([start, start])
    for number in range(_MOST_STEPS):
        fit = fit_with_free_alphas([inside, outside], alphas.tolist(), likelihood)
        steps = np.clip(fit.coefficients[2:4] / np.abs(fit.coefficients[:2]), -_LONGEST_STEP, _LONGEST_STEP)
        moved = np.clip(alphas + steps / (1 + number // 8), LOWEST, HIGHEST)
        if np.abs(moved - alphas).max() < _SETTLED:
            break
        alphas = moved
    is_clear = fit.coefficients[:2] > Z_95 * fit.error(lambda c: c[..., :2])
    values = np.where(is_clear, moved, np.nan)
    errors = np.where(is_clear, fit.error(lambda c: c[..., 2:4] / c[..., :2]), np.nan)
    gap = fit.error(lambda c: c[..., 2] / c[..., 0] - c[..., 3] / c[..., 1]) if is_clear.all() else np.nan
    first, second = (
        Estimate(float(value), float(error)) for value, error in zip(values, errors, strict=True)
    )
    return Contrast(first, second, Estimate(first.value - second.value, float(gap)))
