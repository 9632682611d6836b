"""The points of a Manhattan plot: the whole tail, and one point per occupied cell of the bulk."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.association.qq import TAIL_NEGLOG10P
from analysis.genome import MT, UNPLACED
from analysis.readers.sumstats.dataset import Variants

_COLUMNS, _ROWS_IN_VIEW, _MAX_ROWS = 700, 140, 48
_CHUNK = 1 << 20
_GAP_SHARE = 0.004
_EVEN_COVER = 5.0


@dataclass(frozen=True)
class GenomeAxis:
    """Chromosomes side by side from 0 to 1, each over the stretch that has data. Indexed by code."""

    codes: Ints
    first: Floats
    left: Floats
    right: Floats
    per_base: Floats

    def place(self, chrom: Ints, pos: Ints) -> Floats:
        x: Floats = self.left[chrom] + (pos - self.first[chrom]) * self.per_base[chrom]
        return x


@dataclass(frozen=True)
class Manhattan:
    """`points` has columns variant (empty if unnamed), chrom, pos and neglog10p."""

    placed: int
    axis: GenomeAxis
    points: pd.DataFrame


def genome_axis(chrom: Ints, pos: Ints) -> GenomeAxis:
    """Widths follow base pairs, unless the data are short pieces, which would shrink to lines."""
    first, last = np.full(MT + 1, np.iinfo(np.int32).max, np.int32), np.zeros(MT + 1, np.int32)
    counts = np.zeros(MT + 1)
    for start in range(0, len(chrom), _CHUNK):
        codes, places = chrom[start : start + _CHUNK].astype(np.intp), pos[start : start + _CHUNK]
        np.minimum.at(first, codes, places)
        np.maximum.at(last, codes, places)
        counts += np.bincount(codes, minlength=MT + 1)
    counts[UNPLACED] = 0
    codes = np.flatnonzero(counts)
    span = np.where(counts > 0, np.maximum(last.astype(float) - first, 1), 0)
    is_whole = len(codes) and np.median(span[codes]) * _EVEN_COVER > span.max() > 2e7
    width = span if is_whole else np.sqrt(counts)
    gaps = (counts > 0) * _GAP_SHARE
    width = width / max(width.sum(), 1) * (1 - gaps.sum())
    right = np.cumsum(width + gaps) - gaps / 2
    return GenomeAxis(codes, first.astype(float), right - width, right, width / np.maximum(span, 1))


def manhattan_points(variants: Variants) -> Manhattan:
    chrom, pos, values = variants.chrom, variants.pos, variants.neglog10p
    axis = genome_axis(chrom, pos)
    rows = int(np.clip(_ROWS_IN_VIEW * TAIL_NEGLOG10P / max(float(values.max()), 1), 8, _MAX_ROWS))
    owner = np.full((_COLUMNS + 1) * (rows + 1), -1)
    kept = []
    for start in range(0, len(values), _CHUNK):
        part = slice(start, start + _CHUNK)
        placed, is_tail = chrom[part] != UNPLACED, values[part] >= TAIL_NEGLOG10P
        kept.append(start + np.flatnonzero(placed & is_tail))
        bulk = start + np.flatnonzero(placed & ~is_tail)
        column = (axis.place(chrom[bulk].astype(np.intp), pos[bulk]) * _COLUMNS).astype(np.intp)
        owner[column * (rows + 1) + (values[bulk] * (rows / TAIL_NEGLOG10P)).astype(np.intp)] = bulk
    drawn = np.sort(np.concatenate([*kept, owner[owner >= 0]]))
    names = pd.Series(variants.names, variants.named_rows, dtype="str").reindex(drawn, fill_value="")
    points = pd.DataFrame(
        {"variant": names.array, "chrom": chrom[drawn], "pos": pos[drawn], "neglog10p": values[drawn]}
    )
    return Manhattan(int(np.count_nonzero(chrom != UNPLACED)), axis, points)
