"""Phase repair for tracts from another caller, where there are calls but no likelihoods."""

from dataclasses import dataclass, replace
from typing import Generic

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats, Ints
from analysis.genome import LAST_AUTOSOME
from analysis.local_ancestry.segments import Segments, segments_of
from analysis.local_ancestry.switches import exchanged
from analysis.readers.read_ahead import map_ahead
from analysis.readers.tracts import AnyTracts, TractBlocks, Tracts
from analysis.readers.tracts.model import Held, Table, joined
from analysis.readers.tracts.shelf import Frames, Shelf, with_progress

REACHES_CM = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0)
_SIGNIFICANT_Z, _FURTHER_Z = 3.0, 2.0


@dataclass(frozen=True)
class Repair(Generic[Held, Table]):
    """
    Attributes
    ----------
    undone
        The number of `switches`.
    reach_cm
        Opposite changes up to this far apart were taken for one switch; None if the phase was left alone.
    opposite, parallel
        How often both haplotypes change within the reach (or 1 cM), in opposite and in the same direction.
    """

    tracts: Held
    switches: Table
    undone: int
    reach_cm: float | None
    opposite: int
    parallel: int


WholeRepair = Repair[Tracts, pd.DataFrame]


def repair_tracts(tracts: Tracts) -> WholeRepair:
    """`repair_blocks`, with the results in memory."""
    own = repair_blocks(tracts)
    repaired = tracts if own.reach_cm is None else own.tracts.whole()
    switches = joined(own.switches, sample=tracts.samples)
    return Repair(repaired, switches, own.undone, own.reach_cm, own.opposite, own.parallel)


def repair_blocks(tracts: AnyTracts) -> Repair[TractBlocks, Frames]:
    """Undo phase switches, for any number of ancestries. The tracts must have centimorgans.

    A switch shows as both haplotypes trading ancestries at nearly the same place (Atkinson et al. 2021,
    Nature Genetics 53:195). If the phase is right the haplotypes are independent, and such opposite changes
    are as common as parallel ones (AA to BB). So nothing is altered unless they are in clear excess, and
    then only up to the distance at which the excess stops growing. The blur between the two changes
    takes the ancestries on either side. Switches where both haplotypes have one ancestry cannot be seen.
    """
    frames = tracts.frames
    called = TractBlocks(tracts.account, tracts.samples, tracts.ancestries, frames)
    # The reach is the whole cohort's, so blocks of people are gone through twice, unless there is only one.
    only = _Steps(next(iter(frames))) if len(frames) == 1 else None
    counts = map_ahead(
        lambda own: (only or _Steps(own)).counts(), with_progress("Looking for phase switches", frames)
    )
    reach, opposite, parallel = _reach(np.sum(list(counts), axis=0))
    if reach is None:
        none = _Steps(next(iter(frames)).iloc[:0]).switches(np.empty(0, int))
        return Repair(called, [none], 0, None, opposite, parallel)
    repaired, switches, undone = Shelf(), Shelf(), 0
    for frame, found in map_ahead(
        lambda own: (only or _Steps(own)).repaired(reach), with_progress("Undoing phase switches", frames)
    ):
        repaired.append(frame)
        switches.append(found)
        undone += len(found)
    return Repair(replace(called, frames=repaired), switches, undone, reach, opposite, parallel)


class _Steps:
    """Some people's pairs of ancestries along their chromosomes, and where a pair is reversed."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self.segments = frame, segments_of([frame])
        self.pairs, self.sequence = self.segments.ancestries(frame), self.segments.sequence
        self.start_cm, self.end_cm = self.segments.centimorgans(frame)
        self.before, self.after = _reversals(self.pairs, self.sequence)
        self.apart = self.start_cm[self.after] - self.end_cm[self.before]

    def counts(self) -> Ints:
        """Opposite and parallel changes within each of `REACHES_CM`, shaped (reaches, 2)."""
        pairs, sequence = self.pairs, self.sequence
        alike = np.flatnonzero((pairs[:, 0] == pairs[:, 1]) & (pairs[:, 0] >= 0))
        left, right = alike[:-1], alike[1:]
        both_change = (sequence[left] == sequence[right]) & (pairs[left, 0] != pairs[right, 0])
        # A male's X written twice changes in parallel throughout.
        is_autosomal = self.segments.chrom <= LAST_AUTOSOME
        opposite = self.apart[is_autosomal[self.after]]
        parallel = (self.start_cm[right] - self.end_cm[left])[both_change & is_autosomal[left]]
        return np.array([[np.sum(gaps <= reach) for gaps in (opposite, parallel)] for reach in REACHES_CM])

    def repaired(self, reach: float) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The tracts, and the switches that were undone."""
        chosen = self.apart <= reach
        rows, cuts = _sharpened(self.segments.rows, self.pairs, self.before[chosen], self.after[chosen])
        so_far = np.cumsum(np.bincount(cuts, minlength=len(self.pairs)))
        crossed: Bools = (so_far - so_far[np.searchsorted(self.sequence, self.sequence)]) % 2 == 1
        frame = _rebuilt(
            self.frame, self.segments, exchanged(rows, crossed[:, None]), self.start_cm, self.end_cm
        )
        return frame, self.switches(cuts)

    def switches(self, cuts: Ints) -> pd.DataFrame:
        own = self.segments
        sample = pd.Categorical.from_codes(own.person[cuts], self.frame["sample"].cat.categories)
        places = {"chrom": own.chrom[cuts].astype(np.int8), "position": own.start[cuts].astype(np.int32)}
        return pd.DataFrame({"sample": sample, **places})


def _reversals(pairs: Ints, sequence: Ints) -> tuple[Ints, Ints]:
    """Steps with two ancestries that come back in reverse order at the next such step of their sequence.

    `pairs` is shaped (steps, 2). Returns the earlier steps and the later ones.
    """
    mixed = np.flatnonzero((pairs[:, 0] != pairs[:, 1]) & (pairs[:, 0] >= 0) & (pairs[:, 1] >= 0))
    before, after = mixed[:-1], mixed[1:]
    turned = (pairs[before, 0] == pairs[after, 1]) & (pairs[before, 1] == pairs[after, 0])
    turned &= sequence[before] == sequence[after]
    return before[turned], after[turned]


def _sharpened(rows: Ints, pairs: Ints, before: Ints, after: Ints) -> tuple[Ints, Ints]:
    """`rows` without the blur inside each reversal, and the steps at which the order turns.

    Where one haplotype is uncalled, the other may show the new order early. A later cut would leave a
    sliver of it on the wrong side.
    """
    inside = np.zeros(len(pairs) + 1, int)
    inside[before + 1] += 1
    inside[after] -= 1
    steps = np.flatnonzero(np.cumsum(inside)[:-1])
    reversal, called = np.searchsorted(after, steps), pairs[steps] >= 0
    turned = ((pairs[steps] == pairs[after[reversal]]) | ~called).all(axis=1) & called.any(axis=1)
    cuts, sharp, blurred = after.copy(), rows.copy(), called.all(axis=1)
    np.minimum.at(cuts, reversal[turned], steps[turned])
    nearest = np.where(steps < cuts[reversal], before[reversal], after[reversal])
    sharp[steps[blurred]] = rows[nearest[blurred]]
    return sharp, cuts


def _reach(counts: Ints) -> tuple[float | None, int, int]:
    # A longer reach also erases true short tracts, so it must gain more than chance would.
    further = counts[np.argmax(counts[:, 0] - counts[:, 1])] - counts
    best = int(np.argmax(further[:, 0] - further[:, 1] <= _FURTHER_Z * np.sqrt(np.abs(further.sum(axis=1)))))
    seen, expected = counts[best].tolist()
    if seen > 2 * expected and seen - expected > _SIGNIFICANT_Z * np.sqrt(seen + expected):
        return REACHES_CM[best], seen, expected
    seen, expected = counts[REACHES_CM.index(1.0)].tolist()
    return None, seen, expected


def _rebuilt(
    frame: pd.DataFrame, segments: Segments, rows: Ints, start_cm: Floats, end_cm: Floats
) -> pd.DataFrame:
    """Tracts from segments, each haplotype of which takes the ancestry of a row of `frame`."""
    codes, confidence = frame["ancestry"].cat.codes.to_numpy(), frame["confidence"].to_numpy()
    parts = [frame.iloc[:0]]
    for haplotype, row in enumerate(rows.T):
        if not len(own := np.flatnonzero(row >= 0)):
            continue
        row, start, end, sequence = row[own], segments.start[own], segments.end[own], segments.sequence[own]
        joins = (np.diff(codes[row]) == 0) & (start[1:] == end[:-1] + 1) & (np.diff(sequence) == 0)
        first, last = np.flatnonzero(np.append(True, ~joins)), np.flatnonzero(np.append(~joins, True))
        mean = np.add.reduceat(confidence[row] * (end - start + 1), first) / (end[last] - start[first] + 1)
        part = frame.iloc[row[first]].assign(
            haplotype=haplotype,
            start=start[first],
            end=end[last],
            start_cm=start_cm[own[first]],
            end_cm=end_cm[own[last]],
            confidence=mean,
        )
        parts.append(part.astype(frame.dtypes.to_dict()))
    return pd.concat(parts).sort_values(["sample", "chrom"], kind="stable", ignore_index=True)
