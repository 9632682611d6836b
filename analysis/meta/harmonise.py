"""Cohorts' variants, effects and frequencies, aligned to one common list."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.alleles import ALLELES, OUTCOME_NAMES, Outcome
from analysis.arrays import Bools, Floats, Ints, rows_where
from analysis.genome import Build
from analysis.meta import pieces
from analysis.meta.cohort import Rows
from analysis.meta.columns import (
    Packed,
    Values,
    frame_of,
    names_at,
    pack_names,
    packed_frame,
    turned,
    values_at,
)
from analysis.meta.keys import Keyed, Mark, keyed
from analysis.meta.matching import match
from analysis.meta.pieces import Pieces
from analysis.runtime.scratch import Scratch

NEW = "not in earlier files"
NO_EFFECT = "no effect or allele"
NO_NAME = "no ID or position"
LEFT_OUT = (OUTCOME_NAMES[Outcome.AMBIGUOUS], OUTCOME_NAMES[Outcome.REPEATED], NO_EFFECT, NO_NAME)


@dataclass
class CommonList:
    """Every variant of some cohorts, in the order first seen, so that a row's number never changes.

    Its ID, position, alleles and frequency are those of the first cohort that has it.
    """

    variants: Keyed = field(default_factory=lambda: keyed(Pieces(), []))
    build: Build | None = None
    _scratch: Scratch = field(default_factory=Scratch)
    _order: Ints | None = None

    def __len__(self) -> int:
        return len(self.variants)

    def order(self) -> Ints:
        if self._order is None:
            self._order = self.variants.placed_in_order()
        return self._order

    def extend(self, aligned: "Aligned") -> None:
        """Add the new variants of the cohort last aligned. Those from another build have no position."""
        new, cohort = rows_where(aligned.rows >= len(self)), aligned.cohort
        if not len(new):
            return
        self._order = None
        parts = np.split(new, range(pieces.PIECE_ROWS, len(new), pieces.PIECE_ROWS))
        names = Pieces(tuple(map(len, parts)), tuple(self._scratch.put(_added(aligned, at)) for at in parts))
        frequencies = (_frequencies(cohort, values_at(cohort.values, at, ["frequency"])) for at in parts)
        self.variants.extend(keyed(names, ((each, np.ones(len(each), bool)) for each in frequencies)))
        self.build = self.build or (None if aligned.moved else aligned.build)

    def table(self) -> pd.DataFrame:
        """All of a short list."""
        return self.variants.frame(np.arange(len(self))).assign(frequency=self.variants.frequency)


@dataclass(frozen=True)
class Aligned:
    """Where a cohort's variants are on a list. Those that it lacks are numbered on from its end.

    Attributes
    ----------
    rows, swapped
        For each of the cohort's rows: the list's, or -1 if it is left out; and whether the effect allele
        there is the other one.
    counts
        What became of every row that was read.
    by_frequency, recoded, moved, other_strand
        As in `Match`.
    """

    cohort: Rows
    build: Build | None
    rows: Ints
    swapped: Bools
    counts: dict[str, int]
    has_frequencies: bool
    by_frequency: int
    recoded: int
    moved: bool
    other_strand: bool

    @property
    def used(self) -> int:
        return int(np.count_nonzero(self.rows >= 0))

    def values(self, at: Ints, wanted: Sequence[str]) -> Values:
        """For some of the cohort's rows, with effects and frequencies of the list's effect allele."""
        return turned(values_at(self.cohort.values, at, wanted), self.swapped[at])

    def spread(self, name: str, length: int) -> Floats:
        """One of `values` for each of the list's first `length` rows, with NaN where the cohort has none."""
        dense, at = np.full(length, np.nan, np.float32), rows_where((self.rows >= 0) & (self.rows < length))
        dense[self.rows[at]] = self.values(at, [name])[name]
        return dense


def align(cohort: Rows, common: CommonList, build: Build | None = None) -> Aligned:
    """A variant with other alleles at a known position is a new one.

    See Winkler et al. (2014), Nature Protocols 9:1192.
    """
    order = common.order()  # Sorting takes memory, so it comes before the cohort's keys do.
    columns = (load() for load in cohort.values.loaders)
    own = keyed(cohort.names, ((_frequencies(cohort, each), np.isfinite(each["z"])) for each in columns))
    found = match(
        own, common.variants, order, other_build=bool(build and common.build and build != common.build)
    )
    rows, outcomes = found.rows, found.outcomes
    has_effect = own.has(Mark.EFFECT)
    usable = has_effect & (own.has(Mark.NAMED) | own.is_placed)
    fates = outcomes[usable]
    counts = {
        name: int(np.count_nonzero(fates == outcome.value))
        for outcome, name in (OUTCOME_NAMES | {Outcome.ABSENT: NEW}).items()
    }
    with_effect = int(np.count_nonzero(has_effect))
    counts |= {NO_EFFECT: len(own) - with_effect, NO_NAME: with_effect - len(fates)}

    swapped = (rows >= 0) & (outcomes & 1).astype(bool)
    is_new = usable & ((outcomes == Outcome.ABSENT.value) | (outcomes == Outcome.OTHER_ALLELES.value))
    rows[is_new] = np.arange(len(common), len(common) + np.count_nonzero(is_new), dtype=np.int32)
    rows[~usable] = -1
    return Aligned(
        cohort,
        build,
        rows,
        swapped,
        {name: count for name, count in counts.items() if count},
        bool((np.isfinite(own.frequency) & (rows >= 0)).any()),
        found.by_frequency,
        found.recoded,
        found.moved,
        found.other_strand,
    )


def _frequencies(cohort: Rows, values: Values) -> Floats:
    return np.full_like(values["frequency"], np.nan) if cohort.is_minor else values["frequency"]


def _added(aligned: Aligned, rows: Ints) -> Packed:
    names = names_at(aligned.cohort.names, rows)
    if not aligned.other_strand and not aligned.moved:
        return pack_names(names)
    table = _complemented(frame_of(names)) if aligned.other_strand else frame_of(names)
    return packed_frame(table.assign(chrom=np.int8(0), pos=np.int32(0)) if aligned.moved else table)


def _complemented(table: pd.DataFrame) -> pd.DataFrame:
    """So that the list stays on one strand. Only single bases change."""
    bases = {name: table[name].astype("str").map(dict(zip("ACGT", "TGCA", strict=True))) for name in ALLELES}
    is_snp = pd.DataFrame(bases).notna().all(axis="columns")
    return table.assign(
        **{name: table[name].astype("str").mask(is_snp, bases[name]).astype("category") for name in ALLELES}
    )
