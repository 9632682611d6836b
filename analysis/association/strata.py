"""Variants in groups, by frequency, imputation quality, chromosome or sample size, each with its lambda."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from analysis.arrays import CHUNK, Bools, Floats, Growing, Ints, slices
from analysis.association.diagnosis import FEWEST_FOR_LAMBDA
from analysis.association.inflation import GENOME_WIDE_NEGLOG10P, count_above, median_lambda
from analysis.association.lambdas import mean_lambda
from analysis.association.qq import QQ, qq_points
from analysis.genome import MT, chromosome_name

UNKNOWN = "not given"
_MAF_EDGES = (0.001, 0.01, 0.05, 0.2)
_INFO_EDGES = (0.3, 0.6, 0.8, 0.95)
_POINTS_IN_ALL = 9_000


@dataclass(frozen=True)
class Groups:
    """Each variant's place in `names`."""

    codes: Ints
    names: tuple[str, ...]


@dataclass(frozen=True)
class Stratum:
    """The lambdas are NaN if the results are not genome-wide, or the stratum has under 100 variants."""

    name: str
    qq: QQ
    significant: int
    lambda_gc: float = np.nan
    low: float = np.nan
    high: float = np.nan
    lambda_mean: float = np.nan


def by_frequency(maf: Floats) -> Groups:
    return _binned(maf, _MAF_EDGES, "MAF", [f"{100 * edge:g}%" for edge in _MAF_EDGES])


def by_info(info: Floats) -> Groups:
    return _binned(info, _INFO_EDGES, "INFO", [f"{edge:g}" for edge in _INFO_EDGES])


def by_sample_size(n: Floats) -> Groups:
    """Cut near the quintiles; ties, as when most variants have everybody, give fewer groups."""
    sample = n[:: max(1, len(n) // 200_000)]
    sample = sample[~np.isnan(sample)]
    quintiles = np.quantile(sample, [0.2, 0.4, 0.6, 0.8], method="lower") if len(sample) else np.zeros(1)
    edges = np.unique(np.floor(quintiles)).tolist()
    return _binned(n, edges, "N", [f"{edge:,.0f}" for edge in edges])


def by_chromosome(chrom: Ints) -> Groups:
    return Groups(chrom, (UNKNOWN, *(f"chr{chromosome_name(code)}" for code in range(1, MT + 1))))


def _binned(values: Floats, edges: Sequence[float], name: str, words: Sequence[str]) -> Groups:
    """A value on an edge belongs to the group above it."""
    codes = np.isnan(values).view(np.int8) * np.int8(len(edges) + 1)
    for edge in edges:
        codes += values >= values.dtype.type(edge)
    between = (f"{name} {low} to {high}" for low, high in pairwise(words))
    return Groups(codes, (f"{name} < {words[0]}", *between, f"{name} ≥ {words[-1]}", UNKNOWN))


def sorted_by_group(neglog10p: Floats, groups: Groups, kept: Bools | None = None) -> list[Floats]:
    """Each group's values in ascending order."""
    growing = [Growing(neglog10p.dtype) for _ in groups.names]
    for part in slices(len(neglog10p), CHUNK):
        codes = groups.codes[part] if kept is None else (groups.codes[part] + 1) * kept[part] - 1
        for code in range(max(int(codes.min()), 0), int(codes.max()) + 1):
            growing[code].add(neglog10p[part].compress(codes == code))
    members = [each.array() for each in growing]
    for values in members:
        values.sort()
    return members


def split(neglog10p: Floats, groups: Groups, kept: Bools | None, *, is_genome_wide: bool) -> list[Stratum]:
    """The groups that have variants."""
    members = zip(groups.names, sorted_by_group(neglog10p, groups, kept), strict=True)
    filled = {name: values for name, values in members if len(values)}
    return [
        stratum(name, values, is_genome_wide=is_genome_wide, parts=len(filled))
        for name, values in filled.items()
    ]


def stratum(name: str, ascending: Floats, *, is_genome_wide: bool, parts: int = 1) -> Stratum:
    """One of `parts` curves that share a plot."""
    qq = qq_points(ascending, _POINTS_IN_ALL // max(parts, 3))
    significant = count_above(ascending, GENOME_WIDE_NEGLOG10P)
    if not is_genome_wide or len(ascending) < FEWEST_FOR_LAMBDA:
        return Stratum(name, qq, significant)
    return Stratum(name, qq, significant, *median_lambda(ascending), mean_lambda(ascending))
