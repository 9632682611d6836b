"""Where one window or marker ends and the next begins.

Positions here are on one axis, in order, with chromosomes far apart.
"""

from collections import Counter

import numpy as np

from analysis.arrays import Bools, Ints
from analysis.readers.source import Tally

MAX_BRIDGED_BP = 2_000_000
"""Less than a centromere, more than the usual gaps of a genotyping array."""
_OTHER_CHROMOSOME = 1 << 31
_LIMIT = f"{MAX_BRIDGED_BP / 1e6:g} Mb"


def are_apart(first: tuple[object, float], second: tuple[object, float]) -> bool:
    """Whether no tract can join two markers, each given by its chromosome and its position there."""
    return not (first[0] == second[0] and abs(first[1] - second[1]) <= MAX_BRIDGED_BP)


def exclusive_ends(start: Ints, end: Ints, tally: Tally) -> Bools:
    """Which ends are the start of another stretch, and so belong to that one."""
    following = start[np.minimum(np.searchsorted(start, end), len(start) - 1)]
    shared: Bools = (following == end) & (end > start)
    if shared.any():
        tally.note("A position at which one row ends and the next starts belongs to the later row.")
    return shared


class Spacing:
    """How a set's windows lie, from all of them in one or more blocks.

    Some tools' windows run from their first marker to their last, and so never touch. Their spacing is
    told from a missing window by its size.
    """

    def __init__(self) -> None:
        self._touching = self._apart = 0
        self._lengths: Counter[int] = Counter()

    def add(self, start: Ints, end: Ints) -> None:
        space = start[1:] - end[:-1] - 1
        self._touching += int(np.count_nonzero(space == 0))
        self._apart += int(np.count_nonzero((space > 0) & (space < _OTHER_CHROMOSOME)))
        # Whatever is longer gives the same limit, even as one of the median's two values.
        lengths, counts = np.unique(np.minimum(end - start + 1, 4 * MAX_BRIDGED_BP), return_counts=True)
        self._lengths.update(dict(zip(lengths.tolist(), counts.tolist(), strict=True)))

    def limit(self) -> float:
        """Windows with less space than this between them are neighbours."""
        if self._touching >= self._apart:
            return 0
        lengths, counts = np.transpose(sorted(self._lengths.items()))
        middle = np.searchsorted(counts.cumsum(), [(counts.sum() - 1) // 2, counts.sum() // 2], "right")
        return min(float(lengths[middle].mean()) / 2, MAX_BRIDGED_BP)


def neighbouring_windows(start: Ints, end: Ints, limit: float, tally: Tally) -> Bools:
    """For each window but the last, whether a tract may run on into the next. `Spacing` gives the limit."""
    space = start[1:] - end[:-1] - 1
    close: Bools = (space > 0) & (space < limit)
    if close.any():
        tally.note(
            "Windows run from marker to marker. Neighbours of one ancestry are joined if less than half "
            f"a typical window (at most {_LIMIT}) lies between them; all other space is uncalled."
        )
    return np.asarray(close | (space == 0))


def around_markers(position: Ints, tally: Tally) -> tuple[Ints, Ints, Bools]:
    """The first and last position that each marker stands for, and whether it touches the next."""
    step = np.diff(position)
    close = step <= MAX_BRIDGED_BP
    start, end = position.copy(), position.copy()
    end[:-1] += np.where(close, step // 2, 0)
    start[1:] = np.where(close, end[:-1] + 1, position[1:])
    tally.note(
        "Tracts change halfway between markers. Stretches beyond the outer markers, and gaps of more "
        f"than {_LIMIT} between markers, such as centromeres, are uncalled."
    )
    return start, end, close
