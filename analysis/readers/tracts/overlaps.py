"""Stretches in order, made into tracts that never overlap."""

from dataclasses import replace

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.readers.source import Tally
from analysis.readers.tracts.calls import Stretches


def furthest_so_far(end: Ints) -> Ints:
    """For each stretch, the index of the one that reaches furthest among it and those before."""
    return np.maximum.accumulate(np.where(end == np.maximum.accumulate(end), np.arange(len(end)), 0))


def settled(stretches: Stretches, tally: Tally) -> Stretches:
    """Stretches of one ancestry that touch or overlap are merged; where ancestries clash, none is called."""
    merged = Stretches.joined(
        [_union(stretches[stretches.ancestry == code], tally) for code in np.unique(stretches.ancestry)]
    ).in_order()
    start, end = merged.on_one_axis()
    overlaps_earlier = start[1:] <= np.maximum.accumulate(end)[:-1]
    if not overlaps_earlier.any():
        return merged
    involved = np.append(False, overlaps_earlier) | np.append(overlaps_earlier, False)
    return Stretches.joined([merged[~involved], _undisputed(merged[involved], tally)]).in_order()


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


def _undisputed(stretches: Stretches, tally: Tally) -> Stretches:
    """The parts that only one stretch covers."""
    start, end = stretches.on_one_axis()
    edges = np.concatenate([start, end + 1])
    order = np.argsort(edges, kind="stable")
    edges, sign = edges[order], np.where(order < len(start), 1, -1)
    depth, length = np.cumsum(sign)[:-1], np.diff(edges)
    # Where one stretch is open, the sum of the open stretches' indices is its index.
    owner = np.cumsum(sign * (order % len(start)))[:-1]
    disputed, alone = (depth > 1) & (length > 0), (depth == 1) & (length > 0)
    tally.note(
        f"Stretches left uncalled because different ancestries overlap there: {disputed.sum():,} "
        f"({length[disputed].sum():,} bp)."
    )
    whole = stretches[owner[alone]]
    first = (whole.start + edges[:-1][alone] - start[owner[alone]]).astype(np.int32)
    last = (first + length[alone] - 1).astype(np.int32)

    def cm_at(position: Ints) -> Floats:
        share = (position - whole.start) / np.maximum(whole.end - whole.start, 1)
        return np.asarray(whole.start_cm + share * (whole.end_cm - whole.start_cm), np.float32)

    return replace(whole, start=first, end=last, start_cm=cm_at(first), end_cm=cm_at(last))
