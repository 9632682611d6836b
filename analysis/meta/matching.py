"""Finding a cohort's variants in a common list: swaps, strands, A/T and C/G variants, and indels.

Every decision that rests on a whole file is taken from `Keyed`. Names are loaded a batch at a time, and only
for the rows that position and alleles leave open.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from analysis.alleles import ALLELES, MOST_FLIPPED, MOST_MOVED, SAME_STRAND_EVIDENCE, Outcome, best_fits
from analysis.arrays import Bools, Floats, Ints, rows_where, slices
from analysis.hashing import mixed
from analysis.meta.keys import INDEL_CODE, PAIR_BITS, Keyed, Mark, short_hashes
from analysis.runtime.progress import report_progress

LEAST_TOLERANCE = 0.2
"""Frequencies this close always count as alike, which leaves those from 0.4 to 0.6 undecided."""

BATCH_ROWS = 1 << 19
_GAPS_SAMPLED = 50_000
_MOST_SIEVE_BITS = 25


@dataclass(frozen=True)
class Match:
    """For each of the cohort's rows, the list's row (or -1) and its `Outcome`.

    Attributes
    ----------
    by_frequency, recoded
        How many A/T and C/G variants were settled by frequency, and how many indels through I and D.
    moved
        The two are on different builds, so that only IDs were used.
    other_strand
        The whole cohort is on the other strand.
    """

    rows: Ints
    outcomes: Ints
    by_frequency: int
    recoded: int
    moved: bool
    other_strand: bool


def match(own: Keyed, common: Keyed, order: Ints, *, other_build: bool = False) -> Match:
    """Rows with the same position and alleles pair off at once; the rest go by ID, then by position.

    `order` is the list's `placed_in_order`.
    """
    rows, outcomes, repeats = _exact(own, common, order)
    if other_build or 2 * np.count_nonzero(rows >= 0) < min(len(own), len(common)):
        # On another build, the few that paired off did so by chance.
        rows[:], outcomes[:] = -1, Outcome.ABSENT
    is_free = np.ones(len(common) + 1, bool)
    is_free[rows] = False
    recoded, moved = 0, other_build
    if is_free[:-1].any() and len(asked := rows_where(rows < 0)):
        found, fits, is_elsewhere = _pair_off(own, common, asked, is_free[:-1], by_place=not other_build)
        moved |= is_elsewhere and len(asked) == len(rows)
        rows[asked], outcomes[asked] = found, fits
        is_free[found] = False
        if own.has_codes or common.has_codes:
            unfit = asked[fits == Outcome.OTHER_ALLELES.value]
            recoded = _match_indels(own, common, unfit, is_free[:-1], rows, outcomes)
        del asked, found, fits
    by_frequency, other_strand = _settle_strands(own, common, rows, outcomes)
    outcomes[repeats] = outcomes[_unplaced_repeats(own)] = Outcome.REPEATED
    rows[outcomes >= Outcome.AMBIGUOUS.value] = -1
    return Match(rows, outcomes, by_frequency, recoded, moved, other_strand)


def _exact(own: Keyed, common: Keyed, their_order: Ints) -> tuple[Ints, Ints, Ints]:
    """Rows and outcomes by position and alleles; and the cohort's rows that are listed twice."""
    order = own.placed_in_order()
    repeats = [order[:0]]
    rows, outcomes = np.full(len(own), -1, np.int32), np.full(len(own), Outcome.ABSENT, np.int8)
    sides = (own.keys, order), (common.keys, their_order)
    cuts = np.unique(np.concatenate([keys[ranked[::BATCH_ROWS]] for keys, ranked in sides]))
    stretches = (
        pairwise([*(bisect_left(ranked, cut, key=keys.__getitem__) for cut in cuts), len(ranked)])
        for keys, ranked in sides
    )
    for done, (own_ends, their_ends) in enumerate(zip(*stretches, strict=True)):
        report_progress("Matching positions", done / len(cuts))
        mine, theirs = order[slice(*own_ends)], their_order[slice(*their_ends)]
        wanted, offered = own.keys.take(mine), common.keys.take(theirs)
        repeats += _repeats(own, mine, wanted)
        if len(theirs):
            at = np.minimum(offered.searchsorted(wanted), len(theirs) - 1)
            is_same = offered[at] == wanted
            mine, theirs = mine[is_same], theirs[at[is_same]]
            rows[mine] = theirs
            outcomes[mine] = (own.marks.take(mine) ^ common.marks.take(theirs)) & Mark.ORDER.value
    return rows, outcomes, np.concatenate(repeats)


def _repeats(own: Keyed, rows: Ints, ascending: Ints) -> list[Ints]:
    """The first of a variant's rows counts. A/AT beside AT/A may be two variants, so neither does."""
    again = np.flatnonzero(ascending[1:] == ascending[:-1])
    first, later = rows[again], rows[again + 1]
    mirrored = (own.has(Mark.ORDER, first) != own.has(Mark.ORDER, later)) & ~own.has(Mark.SNP, first)
    return [later, first[mirrored]]


def _unplaced_repeats(own: Keyed) -> Ints:
    """Rows without a position whose ID and alleles an earlier such row has."""
    named = rows_where(~own.is_placed & own.has(Mark.NAMED))

    def hashes(rows: Ints) -> Ints:
        return own.ids[rows].astype(np.int64) << PAIR_BITS | own.keys[rows]

    ascending, parts = np.empty(len(named), np.int64), slices(len(named), BATCH_ROWS)
    for part in parts:
        ascending[part] = hashes(named[part])
    ascending.sort()
    if not len(twice := ascending[1:][ascending[1:] == ascending[:-1]]):
        return named[:0]
    alike = np.concatenate([named[part][np.isin(hashes(named[part]), twice)] for part in parts])
    repeated: Ints = alike[own.frame(alike)[["id"]].assign(key=own.keys[alike]).duplicated().to_numpy()]
    return repeated


def _pair_off(
    own: Keyed,
    common: Keyed,
    asked: Ints,
    is_free: Bools,
    *,
    by_place: bool = True,
    rewrite: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table,
) -> tuple[Ints, Ints, bool]:
    """The rule of `match_alleles`, in batches.

    For each of `asked`, a free row (or -1) and the outcome; and whether most IDs lie at other positions.
    """
    rows, outcomes = np.full(len(asked), -1, np.int32), np.full(len(asked), Outcome.ABSENT, np.int8)
    free, parts = rows_where(is_free), slices(len(asked), BATCH_ROWS)

    def improve(by: Literal["id", "position"]) -> None:
        offered = _hashes(common, free, by)
        for part in parts if offered.any() else ():
            report_progress(f"Matching by {'ID' if by == 'id' else by}", part.start / len(asked))
            at = np.flatnonzero(outcomes[part] >= Outcome.AMBIGUOUS.value) + part.start
            wanted = _hashes(own, asked[at], by)
            near = _among(offered, wanted)
            if len(at := at[_among(wanted, offered[near])]):
                found, fits = best_fits(rewrite(own.frame(asked[at])), rewrite(common.frame(free[near])), by)
                better = fits < outcomes[at]
                rows[at[better]], outcomes[at[better]] = free[near[found[better]]], fits[better]

    improve("id")
    compared = differing = 0
    for part in parts if by_place else ():
        is_named = outcomes[part] < Outcome.AMBIGUOUS.value
        mine, theirs = own.places(asked[part][is_named]), common.places(rows[part][is_named])
        are_placed = (mine > 0) & (theirs > 0)
        compared += int(np.count_nonzero(are_placed))
        differing += int(np.count_nonzero(are_placed & (mine != theirs)))
    is_elsewhere = differing > MOST_MOVED * compared
    if by_place and not is_elsewhere:
        improve("position")
    is_taken = np.zeros(len(common), bool)
    for part in parts:
        at = np.flatnonzero(outcomes[part] < Outcome.AMBIGUOUS.value) + part.start
        outcomes[at[is_taken[rows[at]] | pd.Index(rows[at]).duplicated()]] = Outcome.REPEATED
        is_taken[rows[at]] = True
    rows[outcomes >= Outcome.AMBIGUOUS.value] = -1
    return rows, outcomes, is_elsewhere


def _hashes(table: Keyed, rows: Ints, by: str) -> Ints:
    """32 bits for each row's ID or position; 0 without one."""
    if by == "id":
        return table.ids[rows]
    hashes = np.empty(len(rows), np.uint32)
    for part in slices(len(rows), BATCH_ROWS):
        places = table.places(rows[part])
        hashes[part] = short_hashes(mixed(places.astype(np.uint64)))
    return hashes


def _among(hashes: Ints, wanted: Ints) -> Ints:
    """The places of the hashes that are wanted, and of a few more: a Bloom filter on each end of the bits."""
    wanted = wanted[wanted > 0]
    if not len(wanted):
        return np.empty(0, np.intp)
    bits = min(len(wanted).bit_length() + 4, _MOST_SIEVE_BITS)
    low, high = np.zeros((2, 1 << bits), bool)
    low[wanted & (len(low) - 1)] = high[wanted >> (32 - bits)] = True
    found = [np.empty(0, np.intp)]
    for part in slices(len(hashes), BATCH_ROWS):
        at = np.flatnonzero(low.take(hashes[part] & (len(low) - 1))) + part.start
        found.append(at[high.take(hashes[at] >> (32 - bits)) & (hashes[at] > 0)])
    return np.concatenate(found)


def _as_indels(table: pd.DataFrame) -> pd.DataFrame:
    """With the longer allele as I and the shorter as D."""
    effect, other = (table[name].astype("str").fillna("") for name in ALLELES)
    coded = (effect.str.fullmatch(INDEL_CODE) & other.str.fullmatch(INDEL_CODE)).to_numpy(bool)
    longer = np.where(coded, np.where(effect.str.startswith("I"), 1, -1), effect.str.len() - other.str.len())
    letters, sign = np.array(["", "I", "D"]), np.sign(longer) * (other != "").to_numpy()
    return table.assign(effect_allele=letters[sign], other_allele=letters[-sign])


def _match_indels(own: Keyed, common: Keyed, asked: Ints, is_free: Bools, rows: Ints, outcomes: Ints) -> int:
    """Pair indels written as I and D with those written in full."""
    found, fits, _ = _pair_off(own, common, asked, is_free, rewrite=_as_indels)
    is_pair = (found >= 0) & (own.has(Mark.CODED, asked) | common.has(Mark.CODED, found))
    rows[asked[is_pair]], outcomes[asked[is_pair]] = found[is_pair], fits[is_pair]
    return int(is_pair.sum())


def _settle_strands(own: Keyed, common: Keyed, rows: Ints, outcomes: Ints) -> tuple[int, bool]:
    """Decide the strand of A/T and C/G variants, in place. Returns `by_frequency` and `other_strand`.

    The other variants show whether the whole file is on one strand, and how far frequencies stray
    between the two populations. Across ancestries that is far, so frequency decides fewer variants, and
    never overrules a consistent strand.
    """
    if not len(common):
        return 0, False
    is_found, is_palindrome = rows >= 0, own.has(Mark.PALINDROME)
    witnesses = rows_where(is_found & own.has(Mark.SNP) & ~is_palindrome)
    witnesses = witnesses[:: len(witnesses) // _GAPS_SAMPLED + 1].copy()
    unsure, mine, theirs = rows_where(is_found & is_palindrome), own.frequency, common.frequency

    def gaps(at: Ints, swapped: Ints) -> Floats:
        gap: Floats = np.abs(np.where(swapped, 1 - mine[at], mine[at]) - theirs[rows[at]])
        return gap

    seen = gaps(witnesses, outcomes[witnesses] % 2)
    seen = seen[np.isfinite(seen)]
    tolerance = max(LEAST_TOLERANCE, float(np.quantile(seen, 0.99)) if len(seen) else 0)
    written = outcomes[unsure] % 2
    fits, fits_flipped = (gaps(unsure, swapped) <= tolerance for swapped in (written, 1 - written))
    is_clear = fits != fits_flipped
    flipped_share = (
        np.mean(outcomes[witnesses] >= Outcome.FLIPPED) if len(witnesses) >= SAME_STRAND_EVIDENCE else 0.5
    )
    if min(flipped_share, 1 - flipped_share) <= MOST_FLIPPED:
        usual = bool(flipped_share > 0.5)
        is_opposite = gaps(unsure, written ^ usual) > 2 * LEAST_TOLERANCE
        decided = (
            is_clear & is_opposite & (tolerance == LEAST_TOLERANCE) & (len(seen) >= SAME_STRAND_EVIDENCE)
        )
        flipped, is_known = decided ^ usual, np.ones(len(unsure), bool)
    else:
        flipped, is_known, decided = fits_flipped, is_clear, is_clear
    settled = (written ^ flipped) + np.int8(Outcome.FLIPPED) * flipped
    outcomes[unsure] = np.where(is_known, settled, np.int8(Outcome.AMBIGUOUS))
    return int(decided.sum()), bool(flipped_share >= 1 - MOST_FLIPPED)
