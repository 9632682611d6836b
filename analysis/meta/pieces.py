"""Tables too long for memory, in pieces that wait in the cache or in a temporary file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from analysis.arrays import Ints, spans_of
from analysis.runtime.cache import cached
from analysis.runtime.progress import report_progress

T = TypeVar("T")
PIECE_ROWS = 1 << 16


@dataclass(frozen=True)
class Pieces(Generic[T]):
    """Each piece's number of rows, and a function that loads it."""

    lengths: tuple[int, ...] = ()
    loaders: tuple[Callable[[], T], ...] = ()

    def __len__(self) -> int:
        return sum(self.lengths)

    def __add__(self, other: "Pieces[T]") -> "Pieces[T]":
        return Pieces(self.lengths + other.lengths, self.loaders + other.loaders)

    @property
    def slices(self) -> list[slice]:
        return spans_of(np.cumsum([0, *self.lengths]))

    def each(self, step: str) -> Iterator[tuple[slice, T]]:
        for done, (rows, load) in enumerate(zip(self.slices, self.loaders, strict=True)):
            report_progress(step, done / len(self.loaders))
            yield rows, load()

    def at(self, rows: Ints) -> Iterator[tuple[T, Ints]]:
        """The pieces that hold these ascending rows, each with its own among them. Always at least one."""
        if not len(rows):
            yield self.loaders[0](), rows
        starts = np.cumsum([0, *self.lengths], dtype=rows.dtype)
        ends = rows.searchsorted(starts)
        for index in np.flatnonzero(np.diff(ends)):
            yield self.loaders[index](), rows[ends[index] : ends[index + 1]] - starts[index]


def keep(key_parts: tuple[object, ...], value: object) -> None:
    cached(key_parts, lambda: value, as_file=True)


class _AbsentError(Exception):
    pass


def _absent() -> None:
    raise _AbsentError


def held(key_parts: tuple[object, ...]) -> Any:
    """The cached result, or None."""
    try:
        return cached(key_parts, _absent)
    except _AbsentError:
        return None
