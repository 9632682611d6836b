"""What is kept of a whole meta-analysis for its plots and its table of loci."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.association.inflation import GENOME_WIDE_NEGLOG10P, Inflation, count_above, inflation
from analysis.association.manhattan import Manhattan, manhattan_points
from analysis.association.qq import QQ, qq_points
from analysis.meta.pooling import MetaAnalysis, Results, p_column
from analysis.readers.sumstats.dataset import Variants
from analysis.runtime.cache import cached

STRONG_NEGLOG10P = 4.0
BETWEEN = "neglog10p_between"


@dataclass(frozen=True)
class Track:
    """One test across the genome. `significant` counts variants with p below 5e-8."""

    inflation: Inflation
    qq: QQ
    manhattan: Manhattan
    significant: int


@dataclass(frozen=True)
class Scan:
    """`tracks` are by column of `strong`, which is `strong_rows` of every block."""

    tracks: dict[str, Track]
    strong: pd.DataFrame


def group_column(name: str, group: str) -> str:
    return f"{name} {group}"


def _tests(analysis: MetaAnalysis, results: Results) -> dict[str, Floats]:
    names = [*map(p_column, analysis.fitted), *[BETWEEN] * (BETWEEN in results.table)]
    tests = {name: results.table[name].to_numpy() for name in names}
    return tests | {
        group_column("neglog10p", g): own["neglog10p"].to_numpy() for g, own in results.groups.items()
    }


def strong_rows(analysis: MetaAnalysis, results: Results) -> pd.DataFrame:
    """The variants with p below 1e-4 in any test, and the block's best, with each group's columns added."""
    best = np.fmax.reduce([results.strongest, *_tests(analysis, results).values()])
    joint = np.fmax(results.table["neglog10p"].to_numpy(), 0)
    rows = np.flatnonzero(
        (best >= STRONG_NEGLOG10P) | (np.arange(len(joint)) == joint.argmax() if len(joint) else False)
    )
    added = {
        group_column(name, group): own[name].to_numpy()[rows]
        for group, own in results.groups.items()
        for name in ("frequency", "beta", "se", "neglog10p")
        if name in own
    }
    table = results.table.iloc[rows].astype({"effect_allele": "str", "other_allele": "str"})
    return table.assign(neglog10p_cohort=results.strongest[rows].astype(np.float32), **added)


def joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)


def scan(analysis: MetaAnalysis) -> Scan:
    def kept(results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
        names = {name: results.table[name] for name in ("variant", "chrom", "pos")}
        return pd.DataFrame(names | _tests(analysis, results)), strong_rows(analysis, results)

    def compute() -> Scan:
        everything, strong = map(joined, zip(*analysis.each_block(kept), strict=True))
        tested = [name for name in everything.columns[3:] if everything[name].notna().any()]
        return Scan({name: _track(everything, name) for name in tested}, strong)

    return cached(("meta scan", analysis.key), compute)


def _track(everything: pd.DataFrame, test: str) -> Track:
    rows = np.flatnonzero(everything[test].notna())
    values, chrom, pos = (everything[name].to_numpy()[rows] for name in (test, "chrom", "pos"))
    ascending = np.sort(values)
    plot = manhattan_points(Variants(values, chrom, pos, np.empty(0, np.intp), ()))
    plot.points["variant"] = everything["variant"].iloc[rows[plot.rows]].fillna("").array
    return Track(
        inflation(ascending, chrom, pos),
        qq_points(ascending),
        plot,
        count_above(ascending, GENOME_WIDE_NEGLOG10P),
    )
