"""Two sets of tracts for the same people: how well they agree, and where their phase differs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.local_ancestry.segments import Segments, segments_of
from analysis.readers.tracts import Tracts
from analysis.readers.tracts.calls import folded


@dataclass(frozen=True)
class Agreement:
    """Shares of the base pairs that both sets call on both haplotypes; NaN if there are none.

    Attributes
    ----------
    haploid
        Each haplotype's ancestry agrees, taking the better order for each person's chromosome.
    diploid
        The pair of ancestries agrees, in either order.
    """

    haploid: float
    diploid: float
    people: int


def agreement(calls: Tracts, truth: Tracts) -> Agreement:
    """People and ancestries are matched by name."""
    segments, own, theirs, kept = _side_by_side(calls, truth)
    length = (segments.end - segments.start + 1)[kept].astype(float)
    if not len(length):
        return Agreement(np.nan, np.nan, 0)
    straight, crossed = ((own == other).sum(axis=1) for other in (theirs, theirs[:, ::-1]))
    starts = np.flatnonzero(np.diff(segments.sequence[kept], prepend=-1))
    best = np.maximum(*(np.add.reduceat(right * length, starts) for right in (straight, crossed)))
    diploid = length[(straight == 2) | (crossed == 2)].sum() / length.sum()
    return Agreement(best.sum() / (2 * length.sum()), diploid, len(np.unique(segments.person[kept])))


def switches_between(before: Tracts, after: Tracts) -> pd.DataFrame:
    """The `chrom` and `position` at which the order of two ancestries starts, or stops, being reversed."""
    segments, own, theirs, kept = _side_by_side(before, after)
    crossed = (own == theirs[:, ::-1]).all(axis=1)
    telling = (own[:, 0] != own[:, 1]) & (crossed | (own == theirs).all(axis=1))
    rows, crossed = kept[telling], crossed[telling]
    follows = np.diff(segments.sequence[rows], prepend=-1) == 0
    rows = rows[crossed != (np.roll(crossed, 1) & follows)]
    return pd.DataFrame({"chrom": segments.chrom[rows], "position": segments.start[rows]})


def ancestry_changes(frame: pd.DataFrame) -> int:
    """How often ancestry changes along a haplotype. Unlike a count of tracts, it ignores uncalled gaps."""
    previous = frame.groupby(["sample", "chrom", "haplotype"], observed=True)["ancestry"].shift()
    return int((previous.notna() & (previous != frame["ancestry"])).sum())


def _side_by_side(first: Tracts, second: Tracts) -> tuple[Segments, Ints, Ints, Ints]:
    """The pairs of each set in the codes of the first, and the segments that they belong to."""
    other = second.frame
    if second.samples != first.samples:
        people = other["sample"].cat.set_categories(first.frame["sample"].cat.categories)
        other = other.assign(sample=people)[people.notna()].sort_values("sample", kind="stable")
    segments = segments_of([first.frame, other])
    kept = np.flatnonzero((segments.rows >= 0).all(axis=1))
    codes = pd.Index(map(folded, first.ancestries)).get_indexer(pd.Index(map(folded, second.ancestries)))
    return segments, segments.ancestries(first.frame)[kept], codes[segments.ancestries(other, 1)[kept]], kept
