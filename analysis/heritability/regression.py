"""LD score regression, with the weights and the block jackknife of LDSC."""

from collections.abc import Callable
from functools import partial

import numpy as np

from analysis.arrays import Bools, Floats, Ints, slices, spans_of
from analysis.errors import InputError
from analysis.heritability.fit import Fit, block_edges, design_of, inverse
from analysis.heritability.tagging import Statistics, Tagging

INTERCEPT_BELOW = 30
_REWEIGHTINGS = 2
_LEAST_VARIANCE = 0.01
_ROWS = 50_000

Equations = tuple[Floats, Floats, Floats]
"""Some variants' design, shaped (parameters, variants), their targets and their weights."""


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
    mean_n, count, edges = float(tests.n.mean()), float(tagging.totals.sum()), block_edges(len(tests.z))
    tagged = sum(tagging.scores[span].sum(axis=1) @ tests.n[span] for span in slices(len(tests.z), _ROWS))
    start = float((tests.z @ tests.z - len(tests.z)) * mean_n / tagged)

    def weights(span: slice, slope: float, offset: float, ld: Floats | None = None) -> Floats:
        ld = tagging.scores[span].sum(axis=1) if ld is None else ld
        values: Floats = np.maximum(ld, 1) * tests.n[span]
        values *= np.clip(slope / mean_n, 0, 1 / count)
        values += max(offset, _LEAST_VARIANCE)
        values *= values
        values *= np.maximum(tagging.overcount[span], 1)
        return np.reciprocal(values, out=values)

    def equations(offset: float | None, span: slice, last: Floats | None) -> Equations:
        """With no `offset`, the intercept is estimated."""
        design = design_of(
            tagging.scores[span], tests.n[span] / mean_n, np.ones(1) if offset is None else None
        )
        line = (start, 1) if last is None else (last[0], last[1] if offset is None else offset)
        return design, tests.z[span] ** 2 - (offset or 0), weights(span, line[0], line[1])

    def of_small(span: slice, last: Floats | None) -> Equations:
        design = design_of(tagging.scores[span], tests.n[span] / mean_n, np.ones(1))
        own = weights(span, start, 1) if last is None else weights(span, last[0], last[1], design[0])
        return design, tests.z[span] ** 2, own * small[span]

    def of_ones(span: slice, last: Floats | None) -> Equations:
        design, chisq, first = equations(0, span, last)
        return design, np.ones_like(chisq), first

    if partitioned or not (intercept and two_step):
        solved = solve(partial(equations, None if intercept else 1), edges, reweighted=not partitioned)
        return as_fit(solved, mean_n, None if intercept else 1)
    small = _enough(tests.z**2 < INTERCEPT_BELOW)
    edges = np.r_[0, np.flatnonzero(small)[block_edges(int(small.sum()))[1:-1]], len(small)]
    offsets = solve(of_small, edges)[:, 1]
    slopes = solve(partial(equations, offsets[0]), edges)[:, 0]
    # What a block does to the intercept carries over to the slope.
    leverage = solve(of_ones, edges, reweighted=False)[0, 0]
    return as_fit(np.column_stack([slopes - leverage * (offsets - offsets[0]), offsets]), mean_n, None)


def _enough(kept: Bools) -> Bools:
    if kept.mean() < 0.1:
        raise InputError("Nine in ten variants have a very large χ². Use all results, not only the top hits.")
    return kept


def as_fit(solved: Floats, mean_n: float, fixed_intercept: float | None) -> Fit:
    if fixed_intercept is not None:
        solved = np.column_stack([solved, np.full(len(solved), fixed_intercept)])
    solved = np.column_stack([solved[:, :-1] / mean_n, solved[:, -1]])
    return Fit(solved[0], solved[1:], fixed_intercept is None)


def solve(
    equations: Callable[[slice, Floats | None], Equations], edges: Ints, *, reweighted: bool = True
) -> Floats:
    """Weighted least squares: a row for all the variants, then one without each block.

    `equations` are asked for a few blocks at a time, and given the last round's coefficients, if any.
    """
    last, step = None, max(1, _ROWS * len(edges) // int(edges[-1]))
    for _ in range(1 + _REWEIGHTINGS * reweighted):
        runs = (edges[first : first + step + 1] for first in range(0, len(edges) - 1, step))
        parts = [_moments(*equations(slice(own[0], own[-1]), last), own - own[0]) for own in runs]
        squares, products = (np.concatenate(each) for each in zip(*parts, strict=True))
        last = inverse(squares.sum(axis=0)) @ products.sum(axis=0)
    squares, products = (np.concatenate([[m.sum(axis=0)], m.sum(axis=0) - m]) for m in (squares, products))
    return np.asarray(np.einsum("bij,bj->bi", inverse(squares), products))


def _moments(design: Floats, target: Floats, weights: Floats, edges: Ints) -> tuple[Floats, Floats]:
    squares, products = [], []
    for span in spans_of(edges):
        weighted = design[:, span] * weights[span]
        squares.append(weighted @ design[:, span].T)
        products.append(weighted @ target[span])
    return np.array(squares), np.array(products)
