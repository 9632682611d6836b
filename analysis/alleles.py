"""Finding one table's variants in another, whichever allele and strand each one names."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats, Ints
from analysis.genome import UNPLACED
from analysis.regions import genome_keys

Ambiguous = Literal["auto", "keep", "drop"]

SAME_STRAND_EVIDENCE, MOST_FLIPPED = 10, 0.01
CLEAR_FREQUENCY = 0.4
MOST_MOVED = 0.5
_BASES = ("A", "C", "G", "T")  # coded 0 to 3, so that a base's complement is 3 minus its code
ALLELES = ("effect_allele", "other_allele")
NO_NAMES = ("", ".")


class Outcome(IntEnum):
    SAME = 0
    SWAPPED = 1
    FLIPPED = 2
    FLIPPED_AND_SWAPPED = 3
    AMBIGUOUS = 4
    OTHER_ALLELES = 5
    REPEATED = 6
    ABSENT = 7


OUTCOME_NAMES = {
    Outcome.SAME: "same alleles",
    Outcome.SWAPPED: "alleles swapped",
    Outcome.FLIPPED: "other strand",
    Outcome.FLIPPED_AND_SWAPPED: "other strand, alleles swapped",
    Outcome.AMBIGUOUS: "A/T or C/G, strand unknown",
    Outcome.OTHER_ALLELES: "different alleles",
    Outcome.REPEATED: "variant listed twice",
    Outcome.ABSENT: "not found",
}


@dataclass(frozen=True)
class AlleleMatch:
    """Arrays have an entry for each row of the query.

    Attributes
    ----------
    rows
        The target's row, or -1 if there is none to use.
    outcomes
        Each row's `Outcome`.
    palindromic
        Matched A/T and C/G variants, whose strand was inferred.
    moved
        The share of the variants matched by ID that lie elsewhere in the target: near 1 across builds.
    """

    rows: Ints
    outcomes: Ints
    palindromic: Bools
    moved: float

    @property
    def matched(self) -> Bools:
        return self.rows >= 0

    @property
    def swapped(self) -> Bools:
        """Where the query's effect allele is the target's other allele."""
        return np.asarray(self.matched & (self.outcomes % 2 == 1))

    @property
    def signs(self) -> Floats:
        """Turns the query's effects into effects of the target's effect allele; 0 where unmatched."""
        return np.where(self.swapped, -1.0, self.matched)

    def counts(self) -> dict[str, int]:
        totals = np.bincount(self.outcomes, minlength=len(Outcome))
        return {name: int(totals[outcome]) for outcome, name in OUTCOME_NAMES.items() if totals[outcome]}


def counting_alt(variants: pd.DataFrame) -> pd.DataFrame:
    """`Genotypes.variants` as a query or target: the allele that genotypes count is the effect allele."""
    return variants.rename(columns={"alt": "effect_allele", "ref": "other_allele"})


def match_alleles(query: pd.DataFrame, target: pd.DataFrame, ambiguous: Ambiguous = "auto") -> AlleleMatch:
    """Match by ID, then by position, unless the IDs show that the two tables' positions disagree.

    Parameters
    ----------
    query, target
        `effect_allele` and, where known, `other_allele`, `id`, `chrom`, `pos` (0 if missing) and the
        effect allele's `frequency`. Letter case is ignored. Only single bases can change strand.
    ambiguous
        A/T and C/G variants read the same on both strands. "keep" takes them as written. "auto" does so
        if the other variants show that the tables share a strand; if not, it uses the frequencies where
        both are under 0.4 or over 0.6, and leaves out the rest.

    References
    ----------
    Winkler et al. (2014), Nature Protocols 9:1192.
    """
    alleles = _allele_codes(query, target)
    rows, outcomes = np.full(len(query), -1), np.full(len(query), Outcome.ABSENT, np.int8)
    _improve(rows, outcomes, _pairs(*_id_keys(query, target)), alleles)

    own, theirs = _position_keys(query), _position_keys(target)
    named = np.flatnonzero((outcomes < Outcome.AMBIGUOUS) & (own >= 0))
    named = named[theirs[rows[named]] >= 0]
    moved = float(np.mean(own[named] != theirs[rows[named]])) if len(named) else 0.0
    if moved <= MOST_MOVED:
        _improve(rows, outcomes, _pairs(np.where(outcomes < Outcome.AMBIGUOUS, -1, own), theirs), alleles)

    found = np.flatnonzero(outcomes < Outcome.AMBIGUOUS)
    effect, other = alleles[2][rows[found]], alleles[3][rows[found]]
    palindromic = alleles[0] == _complement(alleles[1])
    palindromic[found] |= effect == _complement(other)
    palindromic &= outcomes < Outcome.AMBIGUOUS
    witnesses = outcomes[found[~palindromic[found] & (np.maximum(effect, other) < len(_BASES))]]
    # Without both its alleles, a variant on the other strand shows only as one with different alleles.
    unfit = np.flatnonzero(outcomes == Outcome.OTHER_ALLELES)
    misfits = (
        np.min([alleles[1][unfit], alleles[2][rows[unfit]], alleles[3][rows[unfit]]], axis=0) < 0
    ).sum()
    flipped = (witnesses >= Outcome.FLIPPED).sum() + misfits
    same_strand = len(witnesses) >= SAME_STRAND_EVIDENCE and flipped <= MOST_FLIPPED * len(witnesses)
    if ambiguous == "drop":
        outcomes[palindromic] = Outcome.AMBIGUOUS
    elif ambiguous == "auto" and not same_strand:
        unsure = np.flatnonzero(palindromic)
        outcomes[unsure] = _by_frequency(
            outcomes[unsure], _frequencies(query)[unsure], _frequencies(target)[rows[unsure]]
        )

    found = np.flatnonzero(outcomes < Outcome.AMBIGUOUS)
    outcomes[found[pd.Index(rows[found]).duplicated()]] = Outcome.REPEATED
    usable = outcomes < Outcome.AMBIGUOUS
    return AlleleMatch(np.where(usable, rows, -1), outcomes, palindromic & usable, moved)


def best_fits(query: pd.DataFrame, target: pd.DataFrame, by: Literal["id", "position"]) -> tuple[Ints, Ints]:
    """One step of `match_alleles`: for each of the query's rows, the target's row (or -1) and the `Outcome`.

    Of the target's rows with the same ID or position, it is the first of those whose alleles fit best. So
    the query may come in parts, each with only those of the target's rows that could be its candidates.
    """
    rows, outcomes = np.full(len(query), -1), np.full(len(query), Outcome.ABSENT, np.int8)
    keys = _id_keys(query, target) if by == "id" else (_position_keys(query), _position_keys(target))
    _improve(rows, outcomes, _pairs(*keys), _allele_codes(query, target))
    return rows, outcomes


def _allele_codes(query: pd.DataFrame, target: pd.DataFrame) -> list[Ints]:
    """The query's effect and other alleles, then the target's; -1 where unknown."""
    known = {base: code for code, base in enumerate(_BASES)} | dict.fromkeys((*NO_NAMES, "0"), -1)
    coded: list[Ints] = []
    for table in (query, target):
        for name in ("effect_allele", "other_allele"):
            codes, words = pd.factorize(table[name] if name in table else pd.Series(np.nan, table.index))
            numbers = [known.setdefault(str(word).upper(), len(known)) for word in words]
            coded.append(np.array([*numbers, -1], np.int32)[codes])
    return coded


def _id_keys(query: pd.DataFrame, target: pd.DataFrame) -> tuple[Ints, Ints]:
    if "id" not in query or "id" not in target:
        return np.full(len(query), -1), np.full(len(target), -1)
    ids = pd.concat([query["id"], target["id"]], ignore_index=True).astype("str")
    codes = np.where(ids.isin(NO_NAMES), -1, pd.factorize(ids)[0])
    return codes[: len(query)], codes[len(query) :]


def _position_keys(table: pd.DataFrame) -> Ints:
    if "chrom" not in table or "pos" not in table:
        return np.full(len(table), -1)
    chrom, pos = table["chrom"].to_numpy(np.int64), table["pos"].to_numpy(np.int64)
    return np.where((chrom == UNPLACED) | (pos <= 0), -1, genome_keys(chrom, pos))


def _pairs(own: Ints, theirs: Ints) -> tuple[Ints, Ints]:
    """The query's and target's rows that share a key, up to 50 for each of the query's. -1 is no key."""
    asked, order = np.flatnonzero(own >= 0), np.argsort(theirs, kind="stable")
    keys = theirs[order]
    first = keys.searchsorted(own[asked])
    counts = np.minimum(keys.searchsorted(own[asked], "right") - first, 50)
    places = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
    return np.repeat(asked, counts), order[places]


def _complement(codes: Ints) -> Ints:
    return np.where((codes >= 0) & (codes < len(_BASES)), 3 - codes, -2)


def _improve(rows: Ints, outcomes: Ints, pairs: tuple[Ints, Ints], alleles: list[Ints]) -> None:
    """Give each of the query's rows the candidate whose alleles fit best."""
    own, theirs = pairs
    effect, other = alleles[0][own], alleles[1][own]
    first, second = alleles[2][theirs], alleles[3][theirs]

    def equal(a: Ints, b: Ints, x: Ints, y: Ints) -> Bools:
        return np.asarray((a == x) & (a >= 0) & ((b == y) | (b == -1) | (y == -1)))

    turned = _complement(effect), _complement(other)
    whole = (other >= 0) & (first >= 0) & (second >= 0)
    fits = [
        equal(effect, other, first, second) | equal(other, effect, second, first),
        equal(effect, other, second, first) | equal(other, effect, first, second),
        equal(*turned, first, second) & whole,
        equal(*turned, second, first) & whole,
    ]
    fit = np.select(fits, range(len(fits)), Outcome.OTHER_ALLELES)
    for outcome in np.unique(fit):
        better = np.flatnonzero((fit == outcome) & (outcomes[own] > outcome))[::-1]
        rows[own[better]], outcomes[own[better]] = theirs[better], outcome


def _frequencies(table: pd.DataFrame) -> Floats:
    return table["frequency"].to_numpy(float) if "frequency" in table else np.full(len(table), np.nan)


def _by_frequency(as_written: Ints, own: Floats, theirs: Floats) -> Ints:
    clear = (np.minimum(own, 1 - own) < CLEAR_FREQUENCY) & (np.minimum(theirs, 1 - theirs) < CLEAR_FREQUENCY)
    swapped = (own > 0.5) != (theirs > 0.5)
    return np.where(clear, swapped + Outcome.FLIPPED * (swapped != as_written), Outcome.AMBIGUOUS)
