"""What is kept of a whole meta-analysis for its plots and its table of loci."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.arrays import Floats, Ints, rows_where
from analysis.association.inflation import GENOME_WIDE_NEGLOG10P, Inflation, count_above, inflation
from analysis.association.manhattan import Manhattan, manhattan_points
from analysis.association.qq import QQ, qq_points
from analysis.meta.pieces import Pieces
from analysis.meta.pooling import MetaAnalysis, Results, p_column
from analysis.readers.sumstats.dataset import Variants
from analysis.runtime.cache import cached
from analysis.runtime.progress import report_progress
from analysis.runtime.scratch import Scratch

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
    """Each test's results wait on disk, so that one test is in memory at a time."""

    def kept(results: Results) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
        places = {name: results.table[name].to_numpy() for name in ("chrom", "pos")}
        return places | _tests(analysis, results), strong_rows(analysis, results)

    def compute() -> Scan:
        scratch, strong, lengths = Scratch(), [], []
        columns: dict[str, list[Callable[[], np.ndarray]]] = {}
        for block, best in analysis.each_block(kept):
            strong.append(best)
            lengths.append(len(block["pos"]))
            for name, column in block.items():
                columns.setdefault(name, []).append(scratch.put(column))
        chrom, pos, *tests = (Pieces(tuple(lengths), tuple(loaders)) for loaders in columns.values())
        tracks = {}
        for done, (name, test) in enumerate(zip([*columns][2:], tests, strict=True)):
            report_progress("Thinning the plots", done / len(tests))
            if track := _track(test, chrom, pos):
                tracks[name] = track
        _name_points(analysis, lengths, tracks.values())
        return Scan({name: track for name, (track, _) in tracks.items()}, joined(strong))

    return cached(("meta scan", analysis.key), compute)


def _track(test: Pieces[np.ndarray], *places: Pieces[np.ndarray]) -> tuple[Track, Ints] | None:
    """With the rows of its Manhattan plot's points, among all variants. None if nothing was tested."""
    is_tested = [~np.isnan(load()) for load in test.loaders]
    values, chrom, pos = (
        np.concatenate([load()[own] for load, own in zip(column.loaders, is_tested, strict=True)])
        for column in (test, *places)
    )
    if not len(values):
        return None
    plot = manhattan_points(Variants(values, chrom, pos, np.empty(0, np.intp), ()))
    values.sort()
    significant = count_above(values, GENOME_WIDE_NEGLOG10P)
    track = Track(inflation(values, chrom, pos), qq_points(values), plot, significant)
    return track, rows_where(np.concatenate(is_tested))[plot.rows]


def _name_points(analysis: MetaAnalysis, lengths: list[int], tracks: Collection[tuple[Track, Ints]]) -> None:
    rows = np.unique(np.concatenate([np.empty(0, np.intp), *(own for _, own in tracks)]))
    blocks = Pieces(
        tuple(lengths), tuple(partial(analysis.stored.variants, i) for i in analysis.found.blocks)
    )
    names = pa.concat_tables(table.select(["id"]).take(own) for table, own in blocks.at(rows))[
        "id"
    ].to_pandas()
    for track, own in tracks:
        track.manhattan.points["variant"] = names.iloc[rows.searchsorted(own)].fillna("").array
