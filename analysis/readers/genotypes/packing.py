"""Genotypes at two bits each, as in a PLINK .bed file.

A row is a variant. Each byte holds four people, the first in its lowest bits: 00 is two ALT alleles,
01 missing, 10 one ALT allele and 11 none. Bits past the last person mean nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Bools, Floats, Ints, slices

Bytes = NDArray[np.uint8]
MISSING_CALL, NO_SECOND_ALLELE = -1, -2

_BLOCK_GENOTYPES, _MAX_BLOCK_VARIANTS = 1 << 24, 1 << 16
_BATCH_GENOTYPES = 1 << 18
_CODES_IN_BYTE = (np.arange(256)[:, None] >> np.arange(0, 8, 2)) & 3
_COUNTS_IN_BYTE = np.array([2, MISSING_CALL, 1, 0], np.int8)[_CODES_IN_BYTE]
_DOSAGES_IN_BYTE = np.array([2, np.nan, 1, 0], np.float32)[_CODES_IN_BYTE]


def block_variants(people: int) -> int:
    """How many variants make a block: 4 MB packed, or 64 MB as dosages."""
    return min(_MAX_BLOCK_VARIANTS, max(1, _BLOCK_GENOTYPES // people))


def batch_variants(people: int) -> int:
    """How many variants to convert at a time, so that the work stays in the processor's cache."""
    return max(1, _BATCH_GENOTYPES // people)


def packed_width(people: int) -> int:
    return (people + 3) // 4


def pack(counts: Ints) -> Bytes:
    """From ALT counts, with any negative number for a missing call."""
    variants, people = counts.shape
    codes = np.zeros((variants, 4 * packed_width(people)), np.uint8)
    low, high = counts <= 0, (counts == 0) | (counts == 1)
    codes[:, :people] = low.view(np.uint8) + 2 * high.view(np.uint8)
    # The product gathers the low two bits of each of four bytes in the top byte.
    packed: Bytes = ((codes.view("<u4") * np.uint32(0x01041040)) >> 24).astype(np.uint8)
    return packed


def unpack_counts(packed: Bytes, people: int) -> NDArray[np.int8]:
    """ALT counts, with -1 for a missing call."""
    counts: NDArray[np.int8] = _look_up(_COUNTS_IN_BYTE, packed, people)
    return counts


def unpack_dosages(packed: Bytes, people: int) -> NDArray[np.float32]:
    """ALT counts, with NaN for a missing call."""
    dosages: NDArray[np.float32] = _look_up(_DOSAGES_IN_BYTE, packed, people)
    return dosages


def _look_up(table: Ints | Floats, packed: Bytes, people: int) -> np.ndarray:
    values, step = np.empty((len(packed), people), table.dtype), batch_variants(people)
    for rows in slices(len(packed), step):
        batch = packed[rows]
        values[rows] = table.take(batch, axis=0).reshape(len(batch), -1)[:, :people]
    return values


@dataclass(frozen=True)
class Calls:
    """Some variants' genotypes, with what it takes to turn them back into haplotypes.

    Attributes
    ----------
    marks
        One bit per genotype. On a heterozygote it puts ALT on the first haplotype; on a homozygote it
        says that the call is haploid.
    unphased
        Which variants have a heterozygote of unknown phase.
    """

    packed: Bytes
    marks: Bytes
    unphased: Bools

    @staticmethod
    def from_alleles(first: Ints, second: Ints, phased: Bools) -> "Calls":
        """Alleles are 1 for ALT, 0 for any other, `MISSING_CALL` or `NO_SECOND_ALLELE`."""
        haploid = second == NO_SECOND_ALLELE
        if haploid.any():
            second = np.where(haploid, first, second)
        # A negative allele's sign fills every bit, which makes the count -1.
        counts = (first + second) | ((first | second) >> 7)
        heterozygous = counts == 1
        marks = np.packbits((heterozygous & (first == 1)) | haploid, axis=1)
        return Calls(pack(counts), marks, np.asarray((heterozygous & ~phased).any(axis=1)))

    @staticmethod
    def joined(parts: Sequence["Calls"]) -> "Calls":
        return Calls(
            np.concatenate([part.packed for part in parts]),
            np.concatenate([part.marks for part in parts]),
            np.concatenate([part.unphased for part in parts]),
        )

    def haplotypes(self, rows: Ints, people: int) -> NDArray[np.int8]:
        """Alleles by variant, person and haplotype."""
        counts = unpack_counts(self.packed[rows], people)
        marked = np.unpackbits(self.marks[rows], axis=1, count=people).view(np.int8)
        heterozygous = (counts == 1).view(np.int8)
        shared = counts >> 1
        alleles = np.empty((*counts.shape, 2), np.int8)
        alleles[..., 0] = shared | (heterozygous & marked)
        alleles[..., 1] = shared | (heterozygous & ~marked) | -(marked & ~heterozygous)
        return alleles
