"""Cutting the common list and the aligned cohorts into pieces that each lie in a stretch of the genome."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from analysis.arrays import Ints, rows_where, slices
from analysis.meta import pieces
from analysis.meta.columns import Packed, Values, is_ascending, names_at, pack_names, pack_values, values_at
from analysis.meta.harmonise import Aligned
from analysis.meta.keys import Keyed
from analysis.runtime.progress import report_progress

BLOCK_VARIANTS = 30_000
_GATHERED = 32
"""Pieces that one pass over a table puts in order."""
_MOST_OVERLAP = 3


@dataclass(frozen=True)
class Piece:
    """Some of a cohort's rows. `codes` are twice the list's row, plus 1 if swapped; or -1 if left out.

    Without `values`, they are those of the same piece of the parsed file.
    """

    codes: Ints
    values: Values | None


@dataclass(frozen=True)
class Stretch:
    """A block's variants in genome order, with their rows on the list."""

    names: Packed
    rows: Ints


def ranks(places: Ints, rows: Ints) -> Ints:
    """What orders the list's rows: the genome key or, before all of those, the row of one that has none."""
    return np.where(places > 0, places, rows.astype(np.int64) - (1 << 31))


def _rank_spans(common: Keyed, codes: Ints) -> Ints:
    """A piece's lowest and highest rank on each chromosome that it touches."""
    rows = codes[codes >= 0] >> 1
    ascending = np.sort(ranks(common.places(rows), rows))
    ends = np.flatnonzero(np.diff(ascending >> 32, prepend=-2, append=-2))
    return np.column_stack([ascending[ends[:-1]], ascending[ends[1:] - 1]])


def cohort_pieces(aligned: Aligned, common: Keyed, *, refers: bool) -> Iterator[tuple[Piece, Ints]]:
    """Each with its `_rank_spans`. With `refers`, a file in genome order has no second copy of its values."""

    def codes(at: Ints | slice) -> Ints:
        return np.maximum(2 * aligned.rows[at] + aligned.swapped[at], -1)

    values = aligned.cohort.values
    spans = [_rank_spans(common, codes(rows)) for rows in values.slices]
    if not _is_scattered(np.concatenate(spans)):
        for rows, load, own in zip(values.slices, values.loaders, spans, strict=True):
            yield Piece(codes(rows), None if refers else pack_values(load())), own
        return
    used = rows_where(aligned.rows >= 0)
    used = used[_in_order(common, aligned.rows[used])[1]]
    for batch in slices(len(used), _GATHERED * pieces.PIECE_ROWS):
        report_progress("Sorting by position", batch.start / len(used))
        gathered, sorted_codes = values_at(values, used[batch]), codes(used[batch])
        for rows in slices(len(sorted_codes), pieces.PIECE_ROWS):
            packed = pack_values({name: column[rows] for name, column in gathered.items()})
            yield Piece(sorted_codes[rows].copy(), packed), _rank_spans(common, sorted_codes[rows])


def _is_scattered(spans: Ints) -> bool:
    """Whether a place lies in many pieces, all of which its block would have to read."""
    low, high = np.sort(spans, axis=0).T
    middles = (spans[:, 0] + spans[:, 1]) // 2
    return bool(np.mean(low.searchsorted(middles, "right") - high.searchsorted(middles)) > _MOST_OVERLAP)


def _in_order(common: Keyed, rows: Ints) -> tuple[Ints, Ints]:
    """The rows' ranks, and the order that sorts them."""
    found = np.empty(len(rows), np.int64)
    for part in slices(len(rows), pieces.PIECE_ROWS):
        found[part] = ranks(common.places(rows[part]), rows[part])
    order = np.arange(len(rows), dtype=np.int32) if is_ascending(found) else np.argsort(found, kind="stable")
    return found, order.astype(np.int32, copy=False)


def list_stretches(common: Keyed) -> tuple[Ints, Iterator[Stretch]]:
    """The ranks at which the second and later blocks start, and the blocks. No position is in two."""
    found, order = _in_order(common, np.arange(len(common), dtype=np.int32))
    found.sort(kind="stable")
    cuts = found[BLOCK_VARIANTS::BLOCK_VARIANTS] if len(found) > 1.5 * BLOCK_VARIANTS else found[:0]
    edges = np.unique(cuts[cuts > found[0]])
    ends = [0, *found.searchsorted(edges).tolist(), len(found)]

    def stretches() -> Iterator[Stretch]:
        count = max(1, _GATHERED * pieces.PIECE_ROWS // BLOCK_VARIANTS)
        for first in range(0, len(ends) - 1, count):
            own = ends[first : first + count + 1]
            report_progress("Sorting by position", own[0] / len(order))
            names = names_at(common.names, order[own[0] : own[-1]])
            for start, end in pairwise(own):
                yield Stretch(pack_names(names[start - own[0] : end - own[0]]), order[start:end].copy())

    return edges, stretches()
