"""PLINK 2 .pgen files, read through pgenlib. A block is converted when it is first asked for."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from analysis.arrays import Floats, Ints, slices
from analysis.errors import FileError
from analysis.readers.archives import CUT_SHORT
from analysis.readers.genotypes.files import ConvertedFile, Opened, stamp_of
from analysis.readers.genotypes.packing import MISSING_CALL, Calls, batch_variants, block_variants, pack
from analysis.readers.genotypes.plink_tables import read_samples, read_variants
from analysis.readers.libraries import library
from analysis.readers.source import Source, Tally
from analysis.runtime.cache import cached

_HEADER = struct.Struct("<2xBIIB")  # Storage mode, variants, people, and how the index is laid out.
_FIXED_WIDTH_CALLS, _FIXED_WIDTH_DOSAGES, _INDEXED = (2,), (3, 4), (0x10, 0x11)
_INDEX_BLOCK = 1 << 16
_DOSAGE_BITS = 0x60


@dataclass(frozen=True)
class PgenFile(ConvertedFile):
    first_rows: Ints | None
    """Each site's first row, and then the number of rows. None if every site is one row."""

    @cached_property
    def _allele_offsets(self) -> Ints | None:
        if self.first_rows is None:
            return None
        return (self.first_rows + np.arange(len(self.first_rows))).astype(np.uintp)

    @contextmanager
    def reader(self) -> Iterator[Any]:
        pgenlib = library("pgenlib", self.path)
        try:
            with pgenlib.PgenReader(
                os.fsencode(self.path), allele_idx_offsets=self._allele_offsets
            ) as reader:
                yield reader
        except RuntimeError as error:
            problem = f"the file is cut short or damaged ({str(error).strip()}). Copy or write it again."
            raise FileError(self.path, problem) from None

    def _sites(self, rows: Ints) -> tuple[Ints, Ints]:
        """Each row's site in the file, and the number of its ALT allele there."""
        if self.first_rows is None:
            return rows.astype(np.uint32), np.ones(len(rows), np.int32)
        sites = np.searchsorted(self.first_rows, rows, side="right") - 1
        return sites.astype(np.uint32), (rows - self.first_rows[sites] + 1).astype(np.int32)

    def calls(self, block: int) -> Calls:
        def convert() -> Calls:
            size, step = block_variants(self.people), batch_variants(self.people)
            rows = np.arange(block * size, min(self.variants, (block + 1) * size))
            with self.reader() as reader:
                return Calls.joined([self._read(reader, rows[part]) for part in slices(len(rows), step)])

        return cached(("pgen calls", self.stamp, self.variants, block), convert)

    def _read(self, reader: Any, rows: Ints) -> Calls:
        sites, alts = self._sites(rows)
        if not self.phased:
            counts = np.empty((len(rows), self.people), np.int8)
            for site, alt, row in zip(sites.tolist(), alts.tolist(), counts, strict=True):
                reader.read(site, row, alt)
            return Calls(pack(counts), np.empty((len(rows), 0), np.uint8), np.ones(len(rows), bool))
        alleles = np.empty((len(rows), 2 * self.people), np.int32)
        phased = np.empty((len(rows), self.people), np.uint8)
        reader.read_alleles_and_phasepresent_list(sites, alleles, phased)
        is_alt = (alleles == alts[:, None]).view(np.int8)
        is_alt[alleles < 0] = MISSING_CALL
        return Calls.from_alleles(is_alt[:, ::2].copy(), is_alt[:, 1::2].copy(), phased.view(bool))

    def dosages(self, rows: Ints) -> Floats:
        if not self.has_dosages:
            return super().dosages(rows)
        sites, alts = self._sites(rows)
        dosages = np.empty((len(rows), self.people), np.float32)
        with self.reader() as reader:
            for site, alt, row in zip(sites.tolist(), alts.tolist(), dosages, strict=True):
                reader.read_dosages(site, row, alt)
        dosages[dosages < 0] = np.nan
        return dosages


def open_pgen(source: Source, tally: Tally) -> Opened:
    path, (pvar, psam) = source.path, source.companions
    (variants, header), samples = read_variants(pvar), read_samples(psam)
    sites, people, has_dosages = _read_header(path)
    if (sites, people) != (len(variants), len(samples)):
        raise FileError(
            path,
            f"the file has {sites:,} variants and {people:,} people, but {pvar.name} has {len(variants):,} "
            f"and {psam.name} has {len(samples):,}. One of the three is cut short or from another set.",
        )
    multiallelic = variants["alt"].str.contains(",", regex=False).to_numpy(bool)
    first_rows = None
    if multiallelic.any():
        alts = variants["alt"][multiallelic].str.split(",")
        repeats = np.ones(sites, np.int64)
        repeats[multiallelic] = alts.map(len)
        first_rows = np.concatenate([[0], repeats.cumsum()])
        variants = variants.take(np.repeat(np.arange(sites), repeats)).reset_index(drop=True)
        variants.loc[np.repeat(multiallelic, repeats), "alt"] = alts.explode().to_numpy()
    file = PgenFile(
        str(path.absolute()), stamp_of(path), people, len(variants), False, has_dosages, first_rows
    )
    with file.reader() as reader:
        # Only a whole file has its last variant.
        reader.read(sites - 1, np.empty(people, np.int8))
        file = replace(file, phased=bool(reader.hardcall_phase_present()))
    return Opened(file, samples, variants, sites, int(multiallelic.sum()), header)


def _read_header(path: Path) -> tuple[int, int, bool]:
    """The numbers of sites and people, and whether any site has dosages, which pgenlib does not tell.

    The layout is in the PLINK 2 file format specification, pgen_spec.pdf.
    """
    with path.open("rb") as file:
        start = file.read(_HEADER.size)
        if len(start) < _HEADER.size:
            raise FileError(path, CUT_SHORT)
        mode, sites, people, layout = _HEADER.unpack(start)
        if mode not in (*_FIXED_WIDTH_CALLS, *_FIXED_WIDTH_DOSAGES, *_INDEXED):
            raise FileError(
                path, "this is an unusual kind of .pgen file. Rewrite it with plink2 --make-pgen."
            )
        # Record types take a whole byte only in files that have phase or dosages.
        if mode not in _INDEXED or not 4 <= layout & 15 < 8:
            return sites, people, mode in _FIXED_WIDTH_DOSAGES
        starts = range(0, sites, _INDEX_BLOCK)
        file.seek(8 * len(starts), os.SEEK_CUR)
        length_bytes, allele_count_bytes, has_flags = (layout & 3) + 1, (layout >> 4) & 3, layout >> 6 == 3
        for count in (min(_INDEX_BLOCK, sites - first) for first in starts):
            if (np.frombuffer(file.read(count), np.uint8) & _DOSAGE_BITS).any():
                return sites, people, True
            file.seek(
                count * (length_bytes + allele_count_bytes) + has_flags * ((count + 7) // 8), os.SEEK_CUR
            )
    return sites, people, False
