"""Rows that come in any order, given back a block of people at a time."""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

import numpy as np

from analysis.arrays import Ints
from analysis.runtime.progress import report_progress
from analysis.runtime.scratch import Scratch, Stored

BLOCK_ROWS = 50_000
_RUN_BLOCKS = 4
Columns = Mapping[str, np.ndarray]


def people_in_blocks(counts: Ints) -> list[range]:
    """Consecutive people with about `BLOCK_ROWS` rows, from each one's count. Only a sole block is empty."""
    ends = np.cumsum(counts)
    firsts = np.unique(np.searchsorted(ends, np.arange(0, counts.sum(), BLOCK_ROWS), "right"))
    return [range(*edges) for edges in pairwise([0, *firsts[1:].tolist(), len(counts)])]


class ByPerson:
    """An external sort: rows go to disk in runs, each in order of person, and a block takes from each run.

    A block is not sorted, but each person's rows are in the order in which they came.
    """

    def __init__(self) -> None:
        self._scratch, self._counts = Scratch(), np.zeros(0, np.int64)
        self._waiting: list[tuple[Ints, Columns]] = []
        self._waiting_rows = 0
        self._runs: list[tuple[Callable[[], Ints], Stored]] = []
        self._record = np.dtype([])

    def add(self, person: Ints, columns: Columns) -> None:
        """The columns have the same names and types each time."""
        self._waiting.append((person, columns))
        self._waiting_rows += len(person)
        if self._waiting_rows >= _RUN_BLOCKS * BLOCK_ROWS:
            self._write_run()

    def _write_run(self) -> None:
        people, parts = zip(*self._waiting, strict=True)
        self._waiting, self._waiting_rows = [], 0
        person = np.concatenate(people, dtype=np.int32)
        self._record = np.dtype([(name, values.dtype) for name, values in parts[0].items()])
        rows, order = np.empty(len(person), self._record), np.argsort(person, kind="stable")
        for name in parts[0]:
            rows[name] = np.concatenate([part[name] for part in parts])[order]
        counts = np.bincount(person, minlength=len(self._counts))
        counts[: len(self._counts)] += self._counts
        self._counts = counts
        self._runs.append((self._scratch.put(person[order]), self._scratch.put_bytes(rows)))

    def blocks(self, step: str, people: int) -> Iterator[tuple[range, dict[str, np.ndarray]]]:
        """Each of the `people` is in one block, even if they have no rows."""
        if self._waiting:
            self._write_run()
        blocks = people_in_blocks(np.pad(self._counts, (0, people - len(self._counts))))
        edges = np.array([0, *(block.stop for block in blocks)], np.int32)
        places = np.empty((len(self._runs), len(edges)), np.int64)
        for own, (load_people, _) in zip(places, self._runs, strict=True):
            own[:] = np.searchsorted(load_people(), edges) * self._record.itemsize
        for index, block in enumerate(blocks):
            report_progress(step, index / len(blocks))
            spans = zip(self._runs, places[:, index : index + 2].tolist(), strict=True)
            data = b"".join(read(start, stop) for (_, read), (start, stop) in spans if stop > start)
            rows = np.frombuffer(data, self._record)
            yield block, {name: rows[name].copy() for name in self._record.names or ()}
