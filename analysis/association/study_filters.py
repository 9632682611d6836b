"""A study's result set with some variants left out: before and after, split, and diagnosed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from analysis.arrays import Bools, Floats, sorted_where
from analysis.association import strata
from analysis.association.diagnosis import Diagnosis, diagnose
from analysis.association.inflation import SCOPE_SAMPLE, Inflation, inflation
from analysis.association.leads import FLANK, lead_variants
from analysis.association.study_results import (
    COLUMN_WORDS,
    Column,
    ascending_in,
    column_in,
    columns_in,
    rows_named,
    variants_in,
)
from analysis.association.summary import summary_of
from analysis.association.variant_lists import VariantList
from analysis.errors import InputError
from analysis.genome import UNPLACED
from analysis.regions import MHC, position, within
from analysis.runtime.cache import cached
from analysis.study.inputs import Input

SplitBy = Column | Literal["chrom"]
_GROUPINGS = {"maf": strata.by_frequency, "info": strata.by_info, "n": strata.by_sample_size}
_SUSPECTS: tuple[tuple[Column, float, str], ...] = (
    ("maf", 0.01, "rare variants (MAF < 1%)"),
    ("info", 0.8, "poorly imputed variants (INFO < 0.8)"),
    ("maf", 0.05, "rare and low-frequency variants (MAF < 5%)"),
)


@dataclass(frozen=True)
class Filters:
    """`hits` leaves out the set's own genome-wide loci. Loci reach `flank` bases from a single variant."""

    min_maf: float = 0.0
    min_info: float = 0.0
    min_n: float = 0.0
    mhc: bool = False
    hits: bool = False
    loci: VariantList = field(default_factory=VariantList)
    flank: int = FLANK

    def __bool__(self) -> bool:
        return any((self.min_maf, self.min_info, self.min_n, self.mhc, self.hits, self.loci))


@dataclass(frozen=True)
class Filtered:
    """`removed` counts each variant under the first filter that it fails.

    `covers` says what the variants left cover, or is None if that is the genome.
    """

    removed: dict[str, int]
    notes: tuple[str, ...]
    covers: str | None
    before: strata.Stratum
    after: strata.Stratum


def passing(item: Input, filters: Filters) -> tuple[Bools, dict[str, int], list[str]]:
    """Which variants are kept, how many each filter removed, and notes. A missing value fails no filter."""
    kept = np.ones(len(variants_in(item)), bool)
    removed, left = {}, len(kept)
    notes: list[str] = []
    for reason, fails in _failures(item, filters, notes):
        kept &= ~fails
        removed[reason] = left - int(np.count_nonzero(kept))
        left -= removed[reason]
    if not left:
        raise InputError(f"No variant of {item.label} passes these filters. Loosen them.")
    return kept, removed, notes


def _failures(item: Input, filters: Filters, notes: list[str]) -> Iterator[tuple[str, Bools]]:
    variants = variants_in(item)
    minimums: tuple[tuple[Column, float, str], ...] = (
        ("maf", filters.min_maf, f"MAF < {100 * filters.min_maf:g}%"),
        ("info", filters.min_info, f"INFO < {filters.min_info:g}"),
        ("n", filters.min_n, f"N < {filters.min_n:,.0f}"),
    )
    for column, minimum, reason in minimums:
        if minimum:
            values = column_in(item, column)
            if missing := np.count_nonzero(np.isnan(values)):
                notes.append(f"Variants with no {COLUMN_WORDS[column]} pass that filter: {missing:,}.")
            yield reason, values < np.float32(minimum)
    if (filters.mhc or filters.hits or filters.loci) and (
        lost := np.count_nonzero(variants.chrom == UNPLACED)
    ):
        notes.append(f"Variants with no position cannot be excluded by region: {lost:,}.")
    if filters.mhc:
        yield "MHC", within(variants.chrom, variants.pos, [MHC])
    if filters.loci:
        yield "known loci", listed_variants(item, filters.loci, filters.flank, notes)
    if filters.hits:
        loci = lead_variants(variants, flank=filters.flank).regions(variants, filters.flank)
        yield "genome-wide significant loci", within(variants.chrom, variants.pos, loci)


def listed_variants(item: Input, entries: VariantList, flank: int, notes: list[str]) -> Bools:
    """The variants on a list, or within `flank` of one. Names that are not found are added to `notes`."""
    variants = variants_in(item)
    rows, unknown = rows_named(item, entries.names)
    if unknown:
        notes.append(
            f"{len(unknown):,} of {len(entries.names):,} listed names are not in {item.label}: "
            f"{', '.join(unknown[:3])}{', …' * (len(unknown) > 3)}."
        )
    placed = rows[variants.chrom[rows] != UNPLACED] if flank else rows[:0]
    named = map(position, variants.chrom[placed].tolist(), variants.pos[placed].tolist())
    regions = [region.widened(flank) for region in (*entries.regions, *named)]
    is_listed = within(variants.chrom, variants.pos, regions)
    is_listed[rows] = True
    return is_listed


def subset(item: Input, kept: Bools) -> tuple[Floats, Inflation]:
    """The kept variants' sorted -log10 p, and their lambda with what they still cover."""
    variants = variants_in(item)
    ascending = sorted_where(variants.neglog10p, kept)
    step = max(1, len(ascending) // SCOPE_SAMPLE)
    sample = np.flatnonzero(kept[::step]) * step
    return ascending, inflation(ascending, variants.chrom[sample], variants.pos[sample])


def _limit(covered: Inflation) -> str | None:
    return None if covered.is_meaningful else covered.covers


def filtered(item: Input, filters: Filters) -> Filtered:
    def compute() -> Filtered:
        whole = summary_of(item).inflation
        before = cached(
            ("unfiltered", item.key()),
            lambda: strata.stratum("Before", ascending_in(item), is_genome_wide=whole.is_meaningful),
        )
        if not filters:
            return Filtered({}, (), _limit(whole), before, before)
        kept, removed, notes = passing(item, filters)
        ascending, rest = subset(item, kept)
        covers = _limit(whole) or _limit(rest)
        after = strata.stratum("After", ascending, is_genome_wide=not covers)
        return Filtered(removed, tuple(notes), covers, before, after)

    return cached(("filtered", item.key(), filters), compute)


def split_of(item: Input, by: SplitBy, filters: Filters) -> list[strata.Stratum]:
    def compute() -> list[strata.Stratum]:
        variants = variants_in(item)
        groups = (
            strata.by_chromosome(variants.chrom) if by == "chrom" else _GROUPINGS[by](column_in(item, by))
        )
        kept = passing(item, filters)[0] if filters else None
        is_genome_wide = not filtered(item, filters).covers
        return strata.split(variants.neglog10p, groups, kept, is_genome_wide=is_genome_wide)

    return cached(("split", item.key(), by, filters), compute)


def full_diagnosis(item: Input) -> Diagnosis | None:
    """Unlike the summary's, this one tries frequency and imputation quality. None unless genome-wide."""

    def compute() -> Diagnosis:
        columns = columns_in(item)
        suspects = {name: columns[c] < np.float32(limit) for c, limit, name in _SUSPECTS if c in columns}
        del columns
        return diagnose(ascending_in(item), variants_in(item), suspects)

    return cached(("diagnosis", item.key()), compute) if summary_of(item).inflation.is_meaningful else None
