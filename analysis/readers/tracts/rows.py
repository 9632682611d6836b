"""A row per stretch, gathered block by block and then made into calls."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Ints
from analysis.errors import FileError
from analysis.readers.archives import CUT_SHORT
from analysis.readers.source import Tally
from analysis.readers.tracts.boundaries import Spacing, exclusive_ends, neighbouring_windows
from analysis.readers.tracts.by_person import ByPerson
from analysis.readers.tracts.calls import (
    READING,
    UNCALLED,
    UNPLACEABLE,
    Calls,
    Stretches,
    folded,
    is_gap,
    numbered,
    placed_rows,
)

_MEASURES = ("start_cm", "end_cm", "confidence")


def codes_in(column: pd.Series, known: dict[str, int]) -> Ints:
    """Each value's number in `known`, where new ones get the next; -1 for a missing value."""
    codes, names = pd.factorize(column)
    return np.append(numbered(names.tolist(), known), np.int32(-1))[codes]


class Rows:
    """The rows of one table, or of a set of BED files."""

    def __init__(self, paths: Sequence[Path], *, is_bed: bool = False) -> None:
        self._paths, self._is_bed = paths, is_bed
        self._kept, self._unplaced = ByPerson(), Tally()
        self._labels: dict[str, int] = {}
        self._counts: Counter[int] = Counter()
        self._last_rows: list[tuple[int, int]] = []
        self._has_probabilities = True

    def placed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """In BED, unlike in a table of inclusive positions, a row that ends where it starts is empty."""
        start, end = rows["start"].to_numpy(), rows["end"].to_numpy()
        kept = placed_rows(rows["chrom"].to_numpy(), start + self._is_bed, end, self._unplaced)
        return rows if kept.all() else rows[kept]

    def count_unplaced(self, tally: Tally) -> None:
        for reason in UNPLACEABLE:
            tally.drop(reason, self._unplaced.dropped[reason])

    def add(self, rows: pd.DataFrame, person: Ints, side: Ints) -> None:
        """`side` is an index into what `calls` is given: only all the rows say which haplotype 1 means."""
        label, confidence = codes_in(rows["ancestry"], self._labels), rows["confidence"].to_numpy()
        file = rows["file"].to_numpy(np.int32) if self._is_bed else np.zeros(len(rows), np.int32)
        self._counts.update(dict(enumerate(np.bincount(label + 1).tolist(), -1)))
        self._last_rows += [(label[row], file[row]) for row in np.flatnonzero(rows["may_be_cut"])]
        self._has_probabilities &= not ((confidence < 0).any() or (confidence > 1.001).any())
        columns: dict[str, np.ndarray] = {
            "person": person.astype(np.int32),
            "side": side.astype(np.int16),
            "chrom": rows["chrom"].to_numpy(np.int8),
            "start": np.maximum(rows["start"].to_numpy(np.int32), 1),
            "end": rows["end"].to_numpy(np.int32),
            "ancestry": label,
            "file": file,
        }
        self._kept.add(
            columns["person"], columns | {name: rows[name].to_numpy(np.float32) for name in _MEASURES}
        )

    def calls(self, samples: Sequence[str], sides: Sequence[int], tally: Tally) -> Calls:
        labels, counts = list(self._labels), self._counts
        for label, file in self._last_rows:
            if label >= 0 and counts[label] == 1 and sum(n.startswith(labels[label]) for n in labels) > 1:
                raise FileError(self._paths[file], CUT_SHORT)
        if not self._has_probabilities:
            tally.note("The confidence column is not between 0 and 1, and is not used.")
        tally.drop("no ancestry", counts[-1])
        names: list[str] = []
        indices = np.full(len(labels) + 1, UNCALLED, np.int32)
        for index, name in enumerate(labels):
            if is_gap(name):
                tally.drop(f"marked {name}", counts[index])
            else:
                indices[index] = len(names)
                names.append(name)

        def blocks() -> Iterator[tuple[Stretches, list[str]]]:
            for stretches in self._with_windows_joined(len(samples), sides, tally):
                ancestry = indices[stretches.ancestry]
                named, called = replace(stretches, ancestry=ancestry), ancestry != UNCALLED
                yield named if called.all() else named[called], names
            self._kept = ByPerson()  # Frees the disk.
            if counts[-1]:
                tally.note(
                    "Rows whose ancestry is empty or NA are uncalled. If NA names an ancestry, rename it."
                )

        used = sum(counts[index] for index in np.flatnonzero(indices != UNCALLED).tolist())
        return Calls(self._paths, samples, blocks(), used, row_per_stretch=True)

    def _in_order(self, people: int, sides: Sequence[int], tally: Tally) -> Iterator[Stretches]:
        for _, columns in self._kept.blocks(READING, people):
            haplotype = 2 * columns.pop("person") + np.array(sides, np.int32)[columns.pop("side")]
            stretches = Stretches(haplotype, **columns).in_order()
            stretches.end[:] -= exclusive_ends(*stretches.on_one_axis(), tally)
            if not self._has_probabilities:
                stretches.confidence[:] = np.nan
            yield stretches

    def _with_windows_joined(self, people: int, sides: Sequence[int], tally: Tally) -> Iterator[Stretches]:
        """Where BED rows are windows, most repeat the ancestry before them; these are made to touch it."""

        def blocks() -> Iterator[Stretches]:
            return self._in_order(people, sides, tally)

        if not self._is_bed:
            yield from blocks()
            return
        alike = np.unique([*map(folded, self._labels), ""], return_inverse=True)[1]

        def repeats(stretches: Stretches) -> tuple[Bools, Bools]:
            (start, end), ancestry = stretches.on_one_axis(), alike[stretches.ancestry]
            follows = (start[1:] >> 32 == start[:-1] >> 32) & (start[1:] > end[:-1])
            return follows & (ancestry[1:] == ancestry[:-1]), follows

        spacing = Spacing()
        if sum(2 * same.sum() - follows.sum() for same, follows in map(repeats, blocks())) > 0:
            for stretches in blocks():
                spacing.add(*stretches.on_one_axis())
        limit = spacing.limit()
        for stretches in blocks():
            if limit:
                neighbours = neighbouring_windows(*stretches.on_one_axis(), limit, tally)
                joined = np.flatnonzero(repeats(stretches)[0] & neighbours)
                stretches.end[joined] = stretches.start[joined + 1] - 1
            yield stretches
