"""Formats with a row per window or marker and a call per haplotype, kept as runs of equal calls."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.arrays import Bools, Floats, Ints
from analysis.errors import FileError
from analysis.readers.source import Tally
from analysis.readers.table import NO_ROWS
from analysis.readers.tracts.boundaries import Spacing, around_markers, exclusive_ends, neighbouring_windows
from analysis.readers.tracts.by_person import ByPerson, people_in_blocks
from analysis.readers.tracts.calls import READING, UNCALLED, Calls, Stretches, named_codes, placed_rows


@dataclass(frozen=True)
class Sites:
    """Each row's place, in file order. Markers have no `end`."""

    chrom: Ints
    start: Floats
    end: Floats | None = None
    start_cm: Floats | None = None
    end_cm: Floats | None = None


@dataclass(frozen=True)
class Runs:
    """Each haplotype has the call `code` from row `first` to row `last`, both included."""

    haplotype: Ints
    first: Ints
    last: Ints
    code: Ints
    confidence: Floats


@dataclass(frozen=True)
class Changes:
    """Where some consecutive rows differ from the row above. The first row is given whole.

    Attributes
    ----------
    cells
        The row times the number of haplotypes, plus the column.
    before, totals
        Sums of confidence: in each cell's column above it, and in each whole column. `totals` is None if
        a row has no confidence.
    """

    rows: int
    cells: Ints
    codes: Ints
    before: Floats
    totals: Floats | None
    last: Ints
    """The last row's calls."""


class RunFinder:
    """Takes rows of calls and remembers only what changed.

    `anew` ends every run. A tract ends at a long gap or a chromosome's end, and so must its mean confidence.
    """

    def __init__(self, haplotypes: Ints) -> None:
        self._haplotypes = haplotypes
        self._previous: Ints | None = None
        self._rows = 0
        self._changes = ByPerson()
        self._sums = np.zeros(len(haplotypes))
        self._rated_rows = 0

    def add_row(self, calls: Ints, confidence: Floats | None = None, *, anew: bool = False) -> None:
        self._start(calls, anew)
        self._finish(1, calls, confidence)

    def add_changes(self, changes: Changes, *, anew: bool) -> None:
        width = len(self._sums)
        self._start(changes.codes[:width], anew)
        cells, codes, before = changes.cells[width:], changes.codes[width:], changes.before[width:]
        row, column = np.divmod(cells, width)
        self._keep(row + self._rows, column, codes, before + self._sums[column])
        self._finish(changes.rows, changes.last, changes.totals)

    def _start(self, calls: Ints, anew: bool) -> None:
        differs = np.ones(len(calls), bool) if anew or self._previous is None else calls != self._previous
        changed = differs.nonzero()[0]
        if len(changed):
            self._keep(np.full(len(changed), self._rows), changed, calls[changed], self._sums[changed])

    def _keep(self, row: Ints, column: Ints, code: Ints, before: Floats) -> None:
        places = {"row": row.astype(np.int32), "column": column.astype(np.int32)}
        self._changes.add(
            self._haplotypes[column] >> 1, places | {"code": code.astype(np.int16), "before": before}
        )

    def _finish(self, rows: int, last: Ints, totals: Floats | None) -> None:
        self._previous = last
        self._rows += rows
        if totals is not None:
            self._sums += totals
            self._rated_rows += rows

    def runs(self, path: Path) -> Iterator[Runs]:
        """A block of people at a time."""
        if not self._rows:
            raise FileError(path, NO_ROWS)
        blocks = self._changes.blocks(READING, int(self._haplotypes.max() >> 1) + 1)
        return (self._runs(**changes) for _, changes in blocks)

    def _runs(self, row: Ints, column: Ints, code: Ints, before: Floats) -> Runs:
        order = np.argsort(column, kind="stable")
        first = row[order]
        following = np.append(first[1:], 0)
        last = np.where(following == 0, self._rows, following) - 1
        code = np.maximum(code[order], UNCALLED)
        confidence = np.full(len(code), np.nan)
        if self._rated_rows == self._rows:
            before = before[order]
            after = np.where(following == 0, self._sums[column[order]], np.roll(before, -1))
            confidence = (after - before) / (last - first + 1)
        return Runs(self._haplotypes[column[order]], first, last, code, confidence)


def calls_from_runs(
    path: Path,
    samples: Sequence[str],
    key: Mapping[int, str],
    sites: Sites,
    blocks: Iterable[Runs],
    tally: Tally,
) -> Calls:
    """Give runs their positions. Rows may come in any order, but a block has all of its people's runs."""
    ends = sites.start if sites.end is None else sites.end
    kept = np.flatnonzero(placed_rows(sites.chrom, sites.start, ends, tally))
    if not len(kept):
        raise FileError(path, "no row has a position on a human chromosome. Name chromosomes 1 to 22 and X.")
    origin = sites.chrom[kept].astype(np.int64) << 32
    order = np.argsort(origin + sites.start[kept], kind="stable")
    rows, origin = kept[order], origin[order]
    start = origin + np.maximum(sites.start[rows], 1).astype(np.int64)
    if sites.end is None:
        start, end, continues = around_markers(start, tally)
    else:
        end = origin + sites.end[rows].astype(np.int64)
        end -= exclusive_ends(start, end, tally)
        spacing = Spacing()
        spacing.add(start, end)
        continues = neighbouring_windows(start, end, spacing.limit(), tally)

    chrom, first, last = (
        sites.chrom[rows].astype(np.int8),
        (start - origin).astype(np.int32),
        (end - origin).astype(np.int32),
    )
    unknown = np.full(len(sites.chrom), np.nan)
    start_cm, end_cm = (
        (unknown if cm is None else cm)[rows].astype(np.float32) for cm in (sites.start_cm, sites.end_cm)
    )
    rank = np.full(len(sites.chrom), -1, np.int32)
    rank[rows] = np.arange(len(rows))
    continues = np.append(continues, False)
    breaks = np.flatnonzero((np.diff(rank) != 1) | ~continues[rank[:-1]])

    def placed(runs: Runs) -> tuple[Stretches, list[str]]:
        ancestry, names = named_codes(path, runs.code, key)
        if (ancestry == UNCALLED).any():
            tally.note("Missing calls are left uncalled.")
        stretches = Stretches(
            runs.haplotype.astype(np.int32),
            chrom[runs.first],
            first[runs.first],
            last[runs.last],
            ancestry,
            start_cm[runs.first],
            end_cm[runs.last],
            runs.confidence.astype(np.float32),
            np.zeros(len(ancestry), np.int32),
        )
        return stretches[(ancestry != UNCALLED) & (stretches.end >= stretches.start)], names

    ranked = (_by_rank(own, rank, breaks, continues) for runs in blocks for own in _cut(runs, len(breaks)))
    return Calls([path], samples, map(placed, ranked), len(rows))


def _cut(runs: Runs, breaks: int) -> Iterator[Runs]:
    """Fewer haplotypes at a time where rows are out of order, since each break adds a run to every one."""
    _, own, counts = np.unique(runs.haplotype, return_inverse=True, return_counts=True)
    for block in people_in_blocks(counts + breaks):
        chosen = (own >= block.start) & (own < block.stop)
        yield Runs(*(values[chosen] for values in vars(runs).values()))


def _by_rank(runs: Runs, rank: Ints, breaks: Ints, continues: Bools) -> Runs:
    """Runs over the rows in order of `rank`, broken wherever one does not continue into the next.

    `breaks` are the rows that do not continue into the next of the file.
    """
    edges = np.concatenate([[-1], breaks, [len(rank) - 1]])
    first_part, last_part = np.searchsorted(breaks, runs.first), np.searchsorted(breaks, runs.last)
    counts = last_part - first_part + 1
    run = np.repeat(np.arange(len(counts)), counts)
    part = np.arange(len(run)) - (np.cumsum(counts) - counts - first_part)[run]
    first = rank[np.maximum(runs.first[run], edges[part] + 1)]
    last = rank[np.minimum(runs.last[run], edges[part + 1])]

    order = np.argsort((runs.haplotype[run].astype(np.int64) << 32) + first, kind="stable")
    order = order[first[order] >= 0]
    haplotype, code, first, last = (
        runs.haplotype[run[order]],
        runs.code[run[order]],
        first[order],
        last[order],
    )
    joins = (haplotype[1:] == haplotype[:-1]) & (code[1:] == code[:-1]) & continues[last[:-1]]
    opens, closes = np.append(True, ~joins), np.append(~joins, True)
    size, starts = last - first + 1, np.flatnonzero(opens)
    confidence = np.add.reduceat(runs.confidence[run[order]] * size, starts) / np.add.reduceat(size, starts)
    return Runs(haplotype[opens], first[opens], last[closes], code[opens], confidence)
