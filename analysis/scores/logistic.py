"""Logistic regression by Newton's method, for all resamples at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints, slices
from analysis.scores.resampling import Resamples, pair_products, symmetric_matrices

MAX_STEPS = 40
REFITTED_PEOPLE = 20_000
_REFIT_BLOCK = 256
# A squared step of 0.01 is a tenth of an SE, and taking it leaves an error far smaller still.
_CLOSE = 0.01

# The log-likelihood, gradient and information of each fit.
Derivatives = tuple[Floats, Floats, Floats]


@dataclass(frozen=True)
class Fits:
    """One row per fit."""

    coefficients: Floats
    log_likelihood: Floats
    last_se: Floats  # the standard error of the last coefficient


def fit_sample(columns: Floats, outcome: Floats) -> Fits:
    """Fit the people themselves, in double precision. The first column is the intercept."""

    def derivatives(coefficients: Floats, _: Ints) -> Derivatives:
        log_likelihood, residual, weight = _terms(columns @ coefficients[0], outcome)
        information = columns.T @ (columns * weight[:, None])
        return log_likelihood.sum(keepdims=True), (residual @ columns)[None], information[None]

    start = np.zeros((1, columns.shape[1]))
    start[0, 0] = np.log(outcome.mean() / (1 - outcome.mean()))
    return _newton(start, derivatives(start, np.arange(1)), derivatives, tolerance=1e-9, ridge=1e-12)


class ResampledFit:
    """Fits every resample, starting from the sample's own fit.

    There, all resamples share their fitted values, so the first step needs only the sums that `add` collects.
    What further steps change is small. In a large group it is found in a weighted sample of the people, with
    all of the rarer outcome, and added to everyone's first step.
    """

    def __init__(self, columns: Floats, outcome: Floats, resamples: Resamples, *, one_step: bool) -> None:
        self.sample = fit_sample(columns, outcome)
        self._columns = np.ascontiguousarray(columns, dtype=np.float32)
        self._outcome = outcome.astype(np.float32)
        self._resamples = resamples
        self._terms = np.array(_terms(columns @ self.sample.coefficients[0], outcome), dtype=np.float32)
        side = columns.shape[1]
        self._sums = np.zeros((resamples.count, 1 + side + side * (side + 1) // 2))
        self._stands_for = np.zeros(len(outcome)) if one_step else _sampling_weights(outcome, self._terms[2])
        self._refitted = np.flatnonzero(self._stands_for)
        self._counts = np.empty((resamples.count, len(self._refitted)), np.uint8)

    def add(self, people: slice, counts: Floats) -> None:
        columns = self._columns[people]
        log_likelihood, residual, weight = self._terms[:, people, None]
        self._sums += counts.T @ np.hstack(
            [log_likelihood, residual * columns, weight * pair_products(columns)]
        )
        kept = slice(*self._refitted.searchsorted([people.start, people.stop]))
        self._counts[:, kept] = counts.T[:, self._refitted[kept] - people.start]

    def finish(self) -> Fits:
        """The sample's fit, followed by those of the resamples."""
        start = np.repeat(self.sample.coefficients, self._resamples.count, axis=0)

        def stepped(at_start: Derivatives, tolerance: float = np.inf) -> Fits:
            return _newton(start, at_start, self._derivatives, tolerance=tolerance, ridge=1e-5)

        everyone = self._unpack(self._sums)
        if not len(self._refitted):
            fits = stepped(everyone)
        elif len(self._refitted) == len(self._outcome):
            fits = stepped(everyone, _CLOSE)
        else:
            some = self._derivatives(start, np.arange(len(start)))
            first, rough, close = stepped(everyone), stepped(some), stepped(some, _CLOSE)
            fits = Fits(
                first.coefficients + close.coefficients - rough.coefficients,
                first.log_likelihood + close.log_likelihood - rough.log_likelihood,
                close.last_se,
            )
        return Fits(
            np.concatenate([self.sample.coefficients, fits.coefficients]),
            np.concatenate([self.sample.log_likelihood, fits.log_likelihood]),
            np.concatenate([self.sample.last_se, fits.last_se]),
        )

    def _derivatives(self, coefficients: Floats, active: Ints) -> Derivatives:
        side = coefficients.shape[1]
        coefficients = coefficients.astype(np.float32)
        sums = np.zeros((len(active), self._sums.shape[1]))
        for block in slices(len(self._refitted), _REFIT_BLOCK):
            people = self._refitted[block]
            columns = self._columns[people]
            counts = self._counts[active, block] * self._stands_for[people].astype(np.float32)
            log_likelihood, residual, weight = _terms(coefficients @ columns.T, self._outcome[people])
            sums[:, 0] += np.vecdot(counts, log_likelihood)
            sums[:, 1 : 1 + side] += (counts * residual) @ columns
            sums[:, 1 + side :] += (counts * weight) @ pair_products(columns)
        return self._unpack(sums)

    def _unpack(self, sums: Floats) -> Derivatives:
        side = self._columns.shape[1]
        return sums[:, 0], sums[:, 1 : 1 + side], symmetric_matrices(sums[:, 1 + side :], side)


def _sampling_weights(outcome: Floats, information: Floats) -> Floats:
    """How many people each stands for, or 0: a systematic sample, in proportion to their information."""
    if len(outcome) <= REFITTED_PEOPLE:
        return np.ones(len(outcome))
    chance = np.minimum(REFITTED_PEOPLE * information.astype(float) / information.sum(), 1)
    chance[outcome == (outcome.mean() < 0.5)] = 1
    taken = np.diff(np.floor(chance.cumsum() + 0.5), prepend=0) > 0
    return np.asarray(np.divide(1, chance, out=np.zeros(len(chance)), where=taken))


def _terms(log_odds: Floats, outcome: Floats) -> tuple[Floats, Floats, Floats]:
    """Each person's log-likelihood, residual and weight. Overwrites `log_odds`."""
    sign = 2 * outcome - 1
    log_odds *= -sign
    odds_against = np.exp(np.clip(log_odds, -40, 80, out=log_odds), out=log_odds)
    likelihood = np.reciprocal(1 + odds_against)
    miss = np.multiply(odds_against, likelihood, out=odds_against)
    return np.log(likelihood), miss * sign, np.multiply(miss, likelihood, out=likelihood)


def _newton(
    start: Floats,
    at_start: Derivatives,
    derivatives: Callable[[Floats, Ints], Derivatives],
    *,
    tolerance: float,
    ridge: float,
) -> Fits:
    """Step each fit until the squared step, in SEs, is under `tolerance`, halving steps that overshoot."""
    fits, side = start.shape
    base, steps = start.copy(), np.zeros_like(start)
    reached, gains, last_se = np.full(fits, -np.inf), np.full(fits, np.inf), np.zeros(fits)
    active: Ints = np.arange(fits)
    log_likelihood, gradient, information = at_start
    last = np.eye(side)[-1]
    for _ in range(MAX_STEPS):
        better = log_likelihood >= reached[active] - min(tolerance, 1)
        steps[active[~better]] /= 2
        moved, gradient, information = active[better], gradient[better], information[better]
        base[moved] += steps[moved]
        reached[moved] = log_likelihood[better]
        # A category without cases, or missing from a resample, leaves a direction with no information.
        damping = ridge * np.einsum("fii->f", information) / side + 1e-12
        targets = np.stack([gradient, np.broadcast_to(last, gradient.shape)], axis=2)
        solved = np.linalg.solve(information + damping[:, None, None] * np.eye(side), targets)
        steps[moved], last_se[moved] = solved[:, :, 0], np.sqrt(np.abs(solved[:, -1, 1]))
        gains[moved] = np.vecdot(gradient, steps[moved]) / 2
        active = active[2 * gains[active] > tolerance]
        if not len(active):
            break
        log_likelihood, gradient, information = derivatives(base[active] + steps[active], active)
    steps[active], gains[active] = 0, 0
    return Fits(base + steps, np.minimum(reached + gains, 0), last_se)
