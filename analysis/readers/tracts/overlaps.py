"""Stretches in order, made into tracts that never overlap."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.readers.source import Tally
from analysis.readers.tracts.calls import Stretches


@dataclass(frozen=True)
class Disputes:
    """Places where different ancestries overlap."""

    count: int = 0
    bp: int = 0


def furthest_so_far(end: Ints) -> Ints:
    """For each stretch, the index of the one that reaches furthest among it and those before."""
    return np.maximum.accumulate(np.where(end == np.maximum.accumulate(end), np.arange(len(end)), 0))


def settled(stretches: Stretches, tally: Tally) -> tuple[Stretches, Disputes]:
    """Stretches of one ancestry that touch or overlap are merged; where ancestries clash, none is called."""
    merged = Stretches.joined(
        [_union(stretches[stretches.ancestry == code], tally) for code in np.unique(stretches.ancestry)]
    ).in_order()
    start, end = merged.on_one_axis()
    overlaps_earlier = start[1:] <= np.maximum.accumulate(end)[:-1]
    if not overlaps_earlier.any():
        return merged, Disputes()
    involved = np.append(False, overlaps_earlier) | np.append(overlaps_earlier, False)
    rest, disputes = _undisputed(merged[involved])
    return Stretches.joined([merged[~involved], rest]).in_order(), disputes


def _union(stretches: Stretches, tally: Tally) -> Stretches:
    start, end = stretches.on_one_axis()
    furthest = furthest_so_far(end)
    space = start[1:] - end[furthest[:-1]] - 1
    if (space < 0).any():
        tally.note("Overlapping tracts of one ancestry were merged.")
    last = furthest[np.append(space > 0, True)]
    first, length = np.flatnonzero(np.append(True, space > 0)), end - start + 1
    confidence = np.add.reduceat(stretches.confidence * length, first) / np.add.reduceat(length, first)
    return replace(
        stretches[first],
        end=stretches.end[last],
        end_cm=stretches.end_cm[last],
        confidence=confidence.astype(np.float32),
    )


def _undisputed(stretches: Stretches) -> tuple[Stretches, Disputes]:
    """The parts that only one stretch covers."""
    start, end = stretches.on_one_axis()
    edges = np.concatenate([start, end + 1])
    order = np.argsort(edges, kind="stable")
    edges, sign = edges[order], np.where(order < len(start), 1, -1)
    depth, length = np.cumsum(sign)[:-1], np.diff(edges)
    # Where one stretch is open, the sum of the open stretches' indices is its index.
    owner = np.cumsum(sign * (order % len(start)))[:-1]
    disputed, alone = (depth > 1) & (length > 0), (depth == 1) & (length > 0)
    whole = stretches[owner[alone]]
    first = (whole.start + edges[:-1][alone] - start[owner[alone]]).astype(np.int32)
    last = (first + length[alone] - 1).astype(np.int32)

    def cm_at(position: Ints) -> Floats:
        share = (position - whole.start) / np.maximum(whole.end - whole.start, 1)
        return np.asarray(whole.start_cm + share * (whole.end_cm - whole.start_cm), np.float32)

    rest = replace(whole, start=first, end=last, start_cm=cm_at(first), end_cm=cm_at(last))
    return rest, Disputes(int(disputed.sum()), int(length[disputed].sum()))
