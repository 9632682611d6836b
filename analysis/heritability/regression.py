"""LD score regression, with the weights and the block jackknife of LDSC."""

from collections.abc import Callable

import numpy as np

from analysis.arrays import Bools, Floats, Ints
from analysis.errors import InputError
from analysis.heritability.fit import Fit, block_edges, design_of, inverse, spans_of
from analysis.heritability.tagging import Statistics, Tagging

INTERCEPT_BELOW = 30
_REWEIGHTINGS = 2
_LEAST_VARIANCE = 0.01


def largest_kept(tests: Statistics) -> float:
    """The χ² from which a partitioned regression leaves a variant out."""
    return max(80, float(tests.n.max()) / 1000)


def regress(tagging: Tagging, tests: Statistics, *, intercept: bool = True, two_step: bool = True) -> Fit:
    """Weighted regression of χ² on N times the LD scores.

    With one term the weights are updated twice; with `two_step`, the intercept comes from the variants
    with χ² under 30, and the slope from all. With several terms the first weights stay, and variants
    from `largest_kept` upwards are left out. Confounding is assumed to be unrelated to LD score.

    References
    ----------
    Bulik-Sullivan et al. (2015), Nature Genetics 47:291. Finucane et al. (2015), Nature Genetics 47:1228.
    """
    partitioned = len(tagging.terms) > 1
    if partitioned:
        kept = _enough(tests.z**2 < largest_kept(tests))
        tagging, tests = tagging.at(kept), tests.at(kept)
    chisq, mean_n, count = tests.z**2, tests.n.mean(), float(tagging.totals.sum())
    ld, overcount = tagging.scores.sum(axis=1), np.maximum(tagging.overcount, 1)
    design = design_of(tagging.scores, tests.n / mean_n, np.ones(1) if intercept else None)
    edges, signal = block_edges(len(chisq)), tests.n * np.maximum(ld, 1) / count

    def weights(
        slope: float, offset: float, signal: Floats = signal, overcount: Floats = overcount
    ) -> Floats:
        values: Floats = np.clip(slope * count / mean_n, 0, 1) * signal
        values += max(offset, _LEAST_VARIANCE)
        values *= values
        values *= overcount
        return np.reciprocal(values, out=values)

    first = weights((chisq.mean() - 1) * mean_n / (ld @ tests.n / len(ld)), 1)
    if partitioned:
        solved = solve(design, chisq - (not intercept), first, edges)
    elif not intercept:
        solved = reweighted(design, chisq - 1, first, lambda b: weights(b[0], 1), edges)
    elif not two_step:
        solved = reweighted(design, chisq, first, lambda b: weights(b[0], b[1]), edges)
    else:
        small = np.flatnonzero(_enough(chisq < INTERCEPT_BELOW))
        part, own_edges, own_overcount = design.take(small, axis=1), block_edges(len(small)), overcount[small]
        own_signal = tests.n[small] * np.maximum(part[0], 1) / count
        offsets = reweighted(
            part,
            chisq[small],
            first[small],
            lambda b: weights(b[0], b[1], own_signal, own_overcount),
            own_edges,
        )[:, 1]
        edges = np.r_[0, small[own_edges[1:-1]], len(chisq)]
        slopes = reweighted(design[:1], chisq - offsets[0], first, lambda b: weights(b[0], offsets[0]), edges)
        # What a block does to the intercept carries over to the slope.
        leverage = (first @ design[0]) / (first @ design[0] ** 2)
        solved = np.column_stack([slopes[:, 0] - leverage * (offsets - offsets[0]), offsets])
    return as_fit(solved, mean_n, None if intercept else 1)


def _enough(kept: Bools) -> Bools:
    if kept.mean() < 0.1:
        raise InputError("Nine in ten variants have a very large χ². Use all results, not only the top hits.")
    return kept


def as_fit(solved: Floats, mean_n: float, fixed_intercept: float | None) -> Fit:
    if fixed_intercept is not None:
        solved = np.column_stack([solved, np.full(len(solved), fixed_intercept)])
    solved = np.column_stack([solved[:, :-1] / mean_n, solved[:, -1]])
    return Fit(solved[0], solved[1:], fixed_intercept is None)


def solve(design: Floats, target: Floats, weights: Floats, edges: Ints) -> Floats:
    """Weighted least squares: a row for all the variants, then one without each block."""
    squares, products = _moments(design, target, weights, edges)
    squares, products = (np.concatenate([[m.sum(axis=0)], m.sum(axis=0) - m]) for m in (squares, products))
    return np.asarray(np.einsum("bij,bj->bi", inverse(squares), products))


def reweighted(
    design: Floats, target: Floats, weights: Floats, update: Callable[[Floats], Floats], edges: Ints
) -> Floats:
    for _ in range(_REWEIGHTINGS):
        weights = update(solve(design, target, weights, edges)[0])
    return solve(design, target, weights, edges)


def _moments(design: Floats, target: Floats, weights: Floats, edges: Ints) -> tuple[Floats, Floats]:
    squares, products = [], []
    for span in spans_of(edges):
        weighted = design[:, span] * weights[span]
        squares.append(weighted @ design[:, span].T)
        products.append(weighted @ target[span])
    return np.array(squares), np.array(products)
