"""A study's genotypes: one file, or one per chromosome, read a block at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats, Ints, slices
from analysis.errors import FileError
from analysis.genome import BUILDS, UNPLACED, Build, chromosome_code, chromosome_name, chromosomes
from analysis.readers.builds import build_that_fits, mentioned_build
from analysis.readers.genotypes.bed import open_bed
from analysis.readers.genotypes.files import GenotypeFile, Opened, UnphasedError, groups
from analysis.readers.genotypes.formats import BCF, BED, PGEN, VCF
from analysis.readers.genotypes.packing import Bytes, block_variants, pack, packed_width, unpack_counts
from analysis.readers.genotypes.pgen import open_pgen
from analysis.readers.genotypes.vcf import open_vcf
from analysis.readers.source import Account, Source, Tally

Selection = slice | range | Sequence[int] | Ints | Bools
"""Rows of `Genotypes.variants`: a range, row numbers in any order, or a mask."""

_EVERY = slice(None)
_OPENERS = {BED: open_bed, PGEN: open_pgen, VCF: open_vcf, BCF: open_vcf}
_CONTIG = re.compile(r"##contig=<ID=([^,>]+).*?length=(\d{1,18})")


@dataclass(frozen=True)
class Genotypes:
    """People and variants, with the genotypes themselves left on disk until they are asked for.

    Every array has a row per variant, counts the ALT allele and may be read-only. A site with several
    ALT alleles is a row for each, in which the others count as REF. A half-missing call is missing, and
    a haploid call counts as homozygous, as in PLINK.

    Attributes
    ----------
    samples
        `sample` and, where given, `family`, `father`, `mother` and `sex` (`male`, `female`).
    variants
        `chrom` (0 for other contigs), `pos`, `id`, `ref`, `alt` and, where given, `cm`; in file order.
    orders
        For each file, the column that holds each person; None if they are already in order.
    """

    account: Account
    samples: pd.DataFrame
    variants: pd.DataFrame
    files: tuple[GenotypeFile, ...]
    orders: tuple[Ints | None, ...]

    @property
    def phased(self) -> bool:
        """Whether heterozygotes are phased. A pgen file may yet have some that are not."""
        return all(file.phased for file in self.files)

    @property
    def has_dosages(self) -> bool:
        """Whether `dosages` says more than the calls do."""
        return any(file.has_dosages for file in self.files)

    def facts(self) -> dict[str, object]:
        return {
            "samples": len(self.samples),
            "variants": len(self.variants),
            "chromosomes": [chromosome_name(c) for c in np.unique(self.variants["chrom"]) if c != UNPLACED],
            "phased": self.phased,
            "dosages": self.has_dosages,
        }

    def blocks(self, variants: Selection = _EVERY) -> Iterator[Ints]:
        """The selected rows, in pieces small enough to ask for: at most 17 million genotypes each."""
        rows, size = self._rows(variants), block_variants(len(self.samples))
        return (rows[part] for part in slices(len(rows), size))

    def packed(self, variants: Selection = _EVERY) -> Bytes:
        """Calls at two bits each (see `packing`)."""
        people = len(self.samples)

        def from_file(file: GenotypeFile, rows: Ints, order: Ints | None) -> Bytes:
            packed = file.packed(rows)
            return packed if order is None else pack(unpack_counts(packed, people)[:, order])

        return self._gather(variants, from_file, np.uint8, packed_width(people))

    def counts(self, variants: Selection = _EVERY) -> Ints:
        """Calls as int8: 0, 1 or 2, and -1 where missing."""
        return unpack_counts(self.packed(variants), len(self.samples))

    def dosages(self, variants: Selection = _EVERY) -> Floats:
        """Imputed dosages where the file has them, otherwise calls; float32, and NaN where missing."""

        def from_file(file: GenotypeFile, rows: Ints, order: Ints | None) -> Floats:
            return _in_order(file.dosages(rows), order)

        return self._gather(variants, from_file, np.float32, len(self.samples))

    def haplotypes(self, variants: Selection = _EVERY) -> Ints:
        """Alleles as int8, with person i in columns 2i and 2i + 1. Unphased variants are an error.

        An allele is -1 where it is missing, as is the second of a VCF's haploid call. A pgen file does
        not record ploidy, so there a haploid call fills both columns.
        """

        def from_file(file: GenotypeFile, rows: Ints, order: Ints | None) -> Ints:
            try:
                return _in_order(file.haplotypes(rows), order).reshape(len(rows), -1)
            except UnphasedError as error:
                before = next(
                    start for own, start in zip(self.files, self._starts, strict=False) if own is file
                )
                site = self.variants.iloc[before + error.args[0]]
                where = f"{chromosome_name(site['chrom'])}:{site['pos']}"
                problem = f"the genotypes at {where} are unphased. Phase them, with SHAPEIT, Eagle or Beagle."
                raise FileError(file.path, problem) from None

        return self._gather(variants, from_file, np.int8, 2 * len(self.samples))

    @property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(file.variants for file in self.files)])

    def _rows(self, variants: Selection) -> Ints:
        total = len(self.variants)
        if isinstance(variants, slice):
            return np.arange(*variants.indices(total))
        rows = np.asarray(variants)
        if rows.dtype == bool:
            rows = np.arange(total)[rows]
        if rows.size and not 0 <= rows.min() <= rows.max() < total:
            raise IndexError(f"there are {total} variants")
        return rows.astype(np.int64, copy=False)

    def _gather(
        self,
        variants: Selection,
        from_file: Callable[[GenotypeFile, Ints, Ints | None], np.ndarray],
        dtype: type,
        width: int,
    ) -> np.ndarray:
        rows, starts = self._rows(variants), self._starts
        gathered: np.ndarray = np.empty((len(rows), width), dtype)
        for index, places in groups(np.searchsorted(starts, rows, side="right") - 1):
            self.files[index].check_unchanged()
            part = from_file(self.files[index], rows[places] - starts[index], self.orders[index])
            if len(places) == len(rows):
                return part
            gathered[places] = part
        return gathered


def _in_order(values: np.ndarray, order: Ints | None) -> np.ndarray:
    return values if order is None else values.take(order, axis=1)


def read(sources: Sequence[Source]) -> Genotypes:
    """Files are put in order of chromosome, and people in the order of the first of them."""
    tally = Tally()
    parts = [_OPENERS[source.format](source, tally) for source in sources]
    parts.sort(key=lambda part: (part.variants["chrom"].iloc[0], part.variants["pos"].iloc[0]))
    first = parts[0]
    if (repeated := _people(first.samples, by_family=True)).has_duplicates:
        name = repeated[repeated.duplicated()][0][-1]
        raise FileError(first.file.path, f"two people are called {name}. Give each an ID of their own.")
    orders = tuple(_order(part, first, tally) for part in parts)
    variants = pd.concat([part.variants for part in parts], ignore_index=True)
    if multiallelic := sum(part.multiallelic for part in parts):
        tally.note(f"Sites with several ALT alleles are split into a variant for each ({multiallelic:,}).")
    if unplaced := (variants["chrom"] == UNPLACED).sum():
        tally.note(f"Variants that are not on a human chromosome are kept, as chromosome 0 ({unplaced:,}).")
    account = tally.account(sum(part.records for part in parts), _build(parts, variants))
    return Genotypes(account, first.samples, variants, tuple(part.file for part in parts), orders)


def _people(samples: pd.DataFrame, by_family: bool) -> pd.MultiIndex:
    columns = ["family", "sample"] if by_family and "family" in samples else ["sample"]
    return pd.MultiIndex.from_frame(samples[columns].fillna("0"))


def _order(part: Opened, first: Opened, tally: Tally) -> Ints | None:
    if part.samples.equals(first.samples):
        return None
    by_family = not first.samples["sample"].is_unique
    wanted, own = (_people(opened.samples, by_family) for opened in (first, part))
    if len(own) != len(wanted) or set(own) != set(wanted):
        raise FileError(
            part.file.path,
            f"its {len(own):,} people are not the {len(wanted):,} of {first.file.path.name}. "
            "Keep the same people in every file, with plink2 --keep or bcftools view -S.",
        )
    if own.equals(wanted):
        return None
    tally.note("The files list people in different orders, and are matched by ID.")
    return own.get_indexer(wanted)


def _build(parts: Sequence[Opened], variants: pd.DataFrame) -> Build | None:
    stated = {build: part for part in parts if (build := _stated_build(part))}
    if len(stated) > 1:
        (build, part), (other_build, other) = stated.items()
        problem = f"this file is on {build}, but {other.file.path.name} is on {other_build}. Use one build."
        raise FileError(part.file.path, problem)
    return next(iter(stated), None) or build_that_fits(
        variants["chrom"].to_numpy(), variants["pos"].to_numpy()
    )


def _stated_build(part: Opened) -> Build | None:
    """Chromosome lengths are surest. Other header lines may name the build that a file was lifted from."""
    contigs = {
        (chromosome_code(name), int(length)) for name, length in _CONTIG.findall("\n".join(part.header))
    }
    matching = [
        build for build in BUILDS if contigs & {(code, c.length) for code, c in chromosomes(build).items()}
    ]
    described = [line for line in part.header if line.startswith(("##reference", "##assembly", "##contig"))]
    return mentioned_build(matching, described, [part.file.path.name])
