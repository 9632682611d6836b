"""Several haplotypes of the same people side by side, cut wherever any of them changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints

_CHROMOSOME_BITS, _POSITION_BITS = 5, 32


@dataclass(frozen=True)
class Segments:
    """Stretches in order of person, chromosome and position, each covered by at least one tract.

    Attributes
    ----------
    rows
        Shaped (segments, 2 * frames): the row of each frame's tract on each haplotype, or -1.
    """

    person: Ints
    chrom: Ints
    start: Ints
    end: Ints
    rows: Ints

    @property
    def sequence(self) -> Ints:
        """The same for all segments of one person's chromosome."""
        return self.person << _CHROMOSOME_BITS | self.chrom

    def ancestries(self, frame: pd.DataFrame, index: int = 0) -> Ints:
        """The pair of codes in the frame that was given at `index`; -1 where uncalled."""
        codes = np.append(frame["ancestry"].cat.codes.to_numpy(np.int16), np.int16(-1))
        return codes[self.rows[:, 2 * index : 2 * index + 2]]

    def centimorgans(self, frame: pd.DataFrame) -> tuple[Floats, Floats]:
        """Starts and ends, for one frame's segments. Each is at, or beside, an end of some tract."""
        start, end, start_cm, end_cm = (
            frame[name].to_numpy() for name in ("start", "end", "start_cm", "end_cm")
        )
        first, last = np.full((2, len(self.start)), np.nan)
        for row in self.rows.T:
            first = np.where((row >= 0) & (start[row] == self.start), start_cm[row], first)
            last = np.where((row >= 0) & (end[row] == self.end), end_cm[row], last)
        # A chromosome without centimorgans takes none from its neighbours.
        apart = np.diff(self.sequence, prepend=-1) != 0
        return (
            np.where(np.isnan(first) & ~apart, np.roll(last, 1), first),
            np.where(np.isnan(last) & ~np.roll(apart, -1), np.roll(first, -1), last),
        )


def segments_of(frames: Sequence[pd.DataFrame]) -> Segments:
    """`frames` are sorted as `Tracts.frame` is, and share the categories of `sample`."""
    tracks = []
    for frame in frames:
        person = frame["sample"].cat.codes.to_numpy(np.int64)
        origin = (person << _CHROMOSOME_BITS | frame["chrom"].to_numpy()) << _POSITION_BITS
        start, beyond = origin + frame["start"].to_numpy(), origin + frame["end"].to_numpy() + 1
        for haplotype in (0, 1):
            rows = np.flatnonzero(frame["haplotype"].to_numpy() == haplotype)
            tracks.append((rows, start[rows], beyond[rows]))
    edges = np.sort(np.concatenate([ends for _, *both in tracks for ends in both]), kind="stable")
    wide = np.flatnonzero(np.diff(edges))
    first, last = edges[wide], edges[wide + 1] - 1
    covering = np.full((len(first), len(tracks)), -1, np.int32)
    for column, (rows, start, beyond) in enumerate(tracks):
        if len(rows):
            latest = np.searchsorted(start, first, "right") - 1
            covering[:, column] = np.where((latest >= 0) & (first < beyond[latest]), rows[latest], -1)
    kept = np.logical_or.reduce([column >= 0 for column in covering.T])
    sequence, start = np.divmod(first[kept], 1 << _POSITION_BITS)
    person, chrom = np.divmod(sequence, 1 << _CHROMOSOME_BITS)
    return Segments(person, chrom, start, start + (last - first)[kept], covering[kept])
