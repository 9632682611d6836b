"""What every format's file offers, and what opening one finds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints, runs_of
from analysis.errors import FileError
from analysis.readers.genotypes.packing import (
    Bytes,
    Calls,
    block_variants,
    packed_width,
    unpack_dosages,
)
from analysis.runtime.cache import digest, fingerprint


def stamp_of(path: Path) -> str:
    return digest(fingerprint(path))


class UnphasedError(Exception):
    """Carries the row of a variant whose haplotypes are unknown."""


@dataclass(frozen=True)
class GenotypeFile(ABC):
    """One file's genotypes. Methods take rows of its own variants, and give people in its own order."""

    location: str
    stamp: str
    people: int
    variants: int
    phased: bool
    has_dosages: bool

    @property
    def path(self) -> Path:
        return Path(self.location)

    def check_unchanged(self) -> None:
        if stamp_of(self.path) != self.stamp:
            raise FileError(self.path, "the file has changed since it was opened. Open it again.")

    @abstractmethod
    def packed(self, rows: Ints) -> Bytes: ...

    @abstractmethod
    def haplotypes(self, rows: Ints) -> Ints: ...

    def dosages(self, rows: Ints) -> Floats:
        return unpack_dosages(self.packed(rows), self.people)


@dataclass(frozen=True)
class ConvertedFile(GenotypeFile):
    """A file that is converted to packed blocks, each an entry in the cache."""

    @abstractmethod
    def calls(self, block: int) -> Calls: ...

    def packed(self, rows: Ints) -> Bytes:
        packed = np.empty((len(rows), packed_width(self.people)), np.uint8)
        self.fill(packed, rows, lambda block, within: self.calls(block).packed[within])
        return packed

    def haplotypes(self, rows: Ints) -> Ints:
        def from_block(block: int, within: Ints) -> Ints:
            calls = self.calls(block)
            for row in within[calls.unphased[within]][:1]:
                raise UnphasedError(block * block_variants(self.people) + row)
            return calls.haplotypes(within, self.people)

        alleles = np.empty((len(rows), self.people, 2), np.int8)
        self.fill(alleles, rows, from_block)
        return alleles

    def fill(self, out: np.ndarray, rows: Ints, from_block: Callable[[int, Ints], np.ndarray]) -> None:
        blocks, within = np.divmod(rows, block_variants(self.people))
        for block, places in groups(blocks):
            out[places] = from_block(block, within[places])


def groups(labels: Ints) -> Iterator[tuple[int, Ints]]:
    """Each label in rising order, with the places that have it."""
    order = np.argsort(labels, kind="stable")
    for places in runs_of(labels, order) if len(labels) else ():
        yield int(labels[places[0]]), places


@dataclass(frozen=True)
class Opened:
    """`records` counts a site once, however many rows of `variants` it became."""

    file: GenotypeFile
    samples: pd.DataFrame
    variants: pd.DataFrame
    records: int
    multiallelic: int = 0
    header: tuple[str, ...] = ()
