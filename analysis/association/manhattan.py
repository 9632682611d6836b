"""The points of a Manhattan plot, for the genome or a part of it. Only points that overlap are thinned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.arrays import CHUNK, Bools, Floats, Ints, slices
from analysis.association.qq import TAIL_NEGLOG10P
from analysis.errors import InputError
from analysis.genome import MT, UNPLACED
from analysis.readers.sumstats.dataset import Variants
from analysis.regions import Region

MOST_LABELLED = 12_000
_COLUMNS, _ROWS_IN_VIEW, _MAX_ROWS = 600, 130, 44
_GAP_SHARE = 0.004
_EVEN_COVER = 5.0
_ROUNDING = 1e-11


@dataclass(frozen=True)
class GenomeAxis:
    """The chromosomes in `codes` side by side from 0 to 1, each over the stretch that has data.

    The other arrays are indexed by code. A chromosome that is not shown has NaN for `left`.
    """

    codes: Ints
    counts: Ints
    first: Floats
    last: Floats
    left: Floats
    right: Floats
    per_base: Floats

    def place(self, chrom: Ints, pos: Ints) -> Floats:
        x: Floats = (pos - self.first[chrom]) * self.per_base[chrom] + self.left[chrom]
        return x

    @staticmethod
    def shows(x: Floats) -> Bools:
        return (x >= -_ROUNDING) & (x <= 1 + _ROUNDING)

    def between(self, low: float, high: float) -> Region:
        """The region that lies between two places on the axis."""
        start = self.codes[min(int(np.searchsorted(self.right[self.codes], low)), len(self.codes) - 1)]
        end = max(start, self.codes[max(int(np.searchsorted(self.left[self.codes], high)) - 1, 0)])
        first, last = (
            round(np.clip(self.first[c] + (x - self.left[c]) / self.per_base[c], self.first[c], self.last[c]))
            for c, x in ((start, low), (end, high))
        )
        return Region(int(start), first, int(end), last)

    def zoomed(self, region: Region) -> "GenomeAxis":
        first, last = self.first.copy(), self.last.copy()
        first[region.chrom] = max(first[region.chrom], region.start)
        last[region.last_chrom] = min(last[region.last_chrom], region.end)
        codes = self.codes[(self.codes >= region.chrom) & (self.codes <= region.last_chrom)]
        codes = codes[first[codes] <= last[codes]]
        if not len(codes):
            raise InputError("No variant lies in that region. Choose another, or check the genome build.")
        left = np.full(MT + 1, np.nan)
        left[codes] = self.place(codes, first[codes].astype(np.int64))
        right = left + np.maximum(last - first, 1) * self.per_base
        origin, width = left[codes[0]], right[codes[-1]] - left[codes[0]]
        scaled = (left - origin) / width, (right - origin) / width, self.per_base / width
        return replace(
            self, codes=codes, first=first, last=last, left=scaled[0], right=scaled[1], per_base=scaled[2]
        )


@dataclass(frozen=True)
class Manhattan:
    """`points` stand for the `placed` variants on the axis.

    They have columns variant (empty if unnamed), chrom, pos and neglog10p, and `rows` are their rows.
    """

    placed: int
    axis: GenomeAxis
    points: pd.DataFrame
    rows: Ints

    @property
    def is_complete(self) -> bool:
        return len(self.points) == self.placed


def genome_axis(chrom: Ints, pos: Ints) -> GenomeAxis:
    first, last = np.full(MT + 1, np.iinfo(np.int32).max, np.int32), np.zeros(MT + 1, np.int32)
    counts = np.zeros(MT + 1, np.int64)
    for part in slices(len(chrom), CHUNK):
        codes, places = _codes(chrom[part]), pos[part]
        is_one = len(codes) == 1
        np.minimum.at(first, codes, places.min() if is_one else places)
        np.maximum.at(last, codes, places.max() if is_one else places)
        np.add.at(counts, codes, len(places) if is_one else 1)
    counts[UNPLACED] = 0
    return _laid_out(counts, first.astype(float), last.astype(float))


def shared_axis(axes: Sequence[GenomeAxis]) -> GenomeAxis:
    """One that holds all the variants of several result sets."""
    counts, last = np.max([axis.counts for axis in axes], 0), np.max([axis.last for axis in axes], 0)
    return _laid_out(counts, np.min([axis.first for axis in axes], 0), last)


def _laid_out(counts: Ints, first: Floats, last: Floats) -> GenomeAxis:
    """Widths follow base pairs, unless the data are short pieces, which would shrink to lines."""
    codes = np.flatnonzero(counts)
    span = np.where(counts > 0, np.maximum(last - first, 1), 0)
    is_whole = len(codes) and np.median(span[codes]) * _EVEN_COVER > span.max() > 2e7
    width = span if is_whole else np.sqrt(counts)
    gaps = (counts > 0) * _GAP_SHARE
    width = width / max(width.sum(), 1) * (1 - gaps.sum())
    right = np.cumsum(width + gaps) - gaps / 2
    left = np.where(counts > 0, right - width, np.nan)
    return GenomeAxis(codes, counts, first, last, left, right, width / np.maximum(span, 1))


def _codes(chrom: Ints) -> Ints:
    """Most chunks lie on one chromosome, whose code can then be broadcast."""
    return (chrom[:1] if chrom.min() == chrom.max() else chrom).astype(np.intp)


def manhattan_points(
    variants: Variants, axis: GenomeAxis | None = None, most: int = MOST_LABELLED
) -> Manhattan:
    """Every variant on `axis`, if there are at most `most`.

    Otherwise the strongest, one from each occupied cell of the bulk, and all with p below 1e-4; if
    those too are over `most`, the strongest in each cell of the finest grid that leaves no more.
    """
    chrom, pos, values = variants.chrom, variants.pos, variants.neglog10p
    axis = axis or genome_axis(chrom, pos)
    owner = np.full((_COLUMNS + 1) * (_MAX_ROWS + 1), -1)
    peak, strongest = -1.0, []
    everyone, tails, placed = [np.empty(0, np.intp)], [np.empty(0, np.intp)], 0
    for part in slices(len(values), CHUNK):
        codes = _codes(chrom[part])
        if np.isnan(axis.left[codes]).all():
            continue
        x, y = axis.place(codes, pos[part]), values[part]
        rows = np.arange(part.start, part.stop)
        is_shown = axis.shows(x)
        if not is_shown.all():
            x, y, rows = x[is_shown], y[is_shown], rows[is_shown]
        placed += len(rows)
        everyone += [rows] * (placed <= most)
        tails.append(rows.compress(y >= TAIL_NEGLOG10P))
        if len(y) and y.max() > peak:
            peak, strongest = y.max(), [rows[y.argmax()]]
        level = (np.minimum(y, TAIL_NEGLOG10P) * (_MAX_ROWS / TAIL_NEGLOG10P)).astype(np.int32)
        owner.put((x * _COLUMNS).astype(np.int32) * (_MAX_ROWS + 1) + level, rows)
    if placed <= most:
        drawn: Ints = np.concatenate(everyone)
    else:
        bulk = owner[owner >= 0]
        drawn = _thinned(variants, axis, bulk[values[bulk] < TAIL_NEGLOG10P], np.concatenate(tails), most)
        drawn = np.union1d(drawn, strongest)
    names = pd.Series(variants.names, variants.named_rows, dtype="str").reindex(drawn, fill_value="")
    points = pd.DataFrame(
        {"variant": names.array, "chrom": chrom[drawn], "pos": pos[drawn], "neglog10p": values[drawn]}
    )
    return Manhattan(placed, axis, points, drawn)


def _thinned(variants: Variants, axis: GenomeAxis, bulk: Ints, tail: Ints, most: int) -> Ints:
    values = variants.neglog10p
    top = max(float(values[tail].max(initial=0)), TAIL_NEGLOG10P)

    def strongest(rows: Ints, height: Floats, columns: int) -> Ints:
        x = axis.place(variants.chrom[rows].astype(np.intp), variants.pos[rows])
        cell = height.astype(np.intp) * (columns + 1) + (x * columns).astype(np.intp)
        best, strength = np.zeros(cell.max(initial=0) + 1, values.dtype), values[rows]
        np.maximum.at(best, cell, strength)
        owner, wins = np.full(len(best), -1), strength == best[cell]
        owner[cell[wins]] = rows[wins]
        return owner[owner >= 0]

    levels = np.clip(_ROWS_IN_VIEW * TAIL_NEGLOG10P / top, 8, _MAX_ROWS) * most / MOST_LABELLED
    if levels < _MAX_ROWS:
        bulk = strongest(bulk, values[bulk] * (levels / TAIL_NEGLOG10P), _COLUMNS)
    fineness = 2.0
    while len(tail) > most:
        # Cells are finer low down, where the threshold lies.
        height = np.sqrt(values[tail] / top) * (_ROWS_IN_VIEW * fineness)
        tail = strongest(tail, height, round(_COLUMNS * fineness))
        fineness *= 0.8
    return np.concatenate([bulk, tail])
