"""Names for array types, and ways of picking rows."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

CHUNK = 1 << 16
"""Passes over all variants take this many at a time, which stay in the processor's cache."""


class Growing:
    """An array that grows in place. Joining a list of blocks takes twice the memory, and keeps it."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype, self._bytes = np.dtype(dtype), bytearray()

    def __len__(self) -> int:
        return len(self._bytes) // self._dtype.itemsize

    def add(self, values: ArrayLike) -> None:
        self._bytes += np.ascontiguousarray(values, self._dtype).data

    def array(self) -> NDArray[Any]:
        """Nothing can be added after this."""
        return np.frombuffer(self._bytes, self._dtype)


def sorted_where(values: Floats, kept: Bools) -> Floats:
    """A mask is slow if it alternates, and `compress` would list every row that is kept."""
    chosen, end = np.empty(np.count_nonzero(kept), values.dtype), 0
    for part in slices(len(values), CHUNK):
        piece = values[part].compress(kept[part])
        chosen[end : (end := end + len(piece))] = piece
    chosen.sort()
    return chosen


def rows_where(is_wanted: Bools) -> Ints:
    """`np.flatnonzero`, in half the memory."""
    rows, count = np.empty(np.count_nonzero(is_wanted), np.int32), 0
    for part in slices(len(is_wanted), CHUNK):
        found = np.flatnonzero(is_wanted[part]) + part.start
        rows[count : (count := count + len(found))] = found
    return rows


def evenly(rows: Ints, most: int) -> Ints:
    """Every so many, so that no more than `most` are left."""
    return rows[:: -(-len(rows) // most) or 1]


def spread_out(rows: Ints, most: int) -> Ints:
    """Exactly `most`, if there are as many, from the first to the last."""
    return rows.take(np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int))


def slices(count: int, size: int) -> list[slice]:
    """`range(count)` in pieces of `size`; the last may be shorter."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def spans_of(edges: Ints) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise(edges.tolist())]


def runs_of(labels: Ints, rows: Ints | None = None) -> list[Ints]:
    """`rows`, by default all, cut wherever their label changes: a chromosome's variants, say."""
    changes = np.flatnonzero(np.diff(labels if rows is None else labels[rows])) + 1
    return np.split(np.arange(len(labels)) if rows is None else rows, changes)


def columns_of(people: Ints) -> Ints:
    """Their haplotypes: person i has columns 2i and 2i + 1."""
    return (2 * people[:, None] + np.arange(2)).ravel()
