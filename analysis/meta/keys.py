"""The 17 bytes of each variant that stay in memory while alleles are aligned. Its text stays on disk."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.alleles import ALLELES
from analysis.arrays import Bools, Floats, Ints
from analysis.meta.columns import Packed, frame_of, names_at, unpack_names
from analysis.meta.pieces import Pieces
from analysis.readers.variant_keys import name_keys
from analysis.regions import genome_keys

PAIR_BITS = 26
INDEL_CODE = r"[ID]\d*"


class Mark(IntEnum):
    """Bits. `ORDER` differs between two rows of one pair of alleles if their effect alleles do."""

    ORDER = 1
    SNP = 2
    PALINDROME = 4
    CODED = 8
    """Both alleles are written as I or D."""
    NAMED = 16
    EFFECT = 32
    """There is an effect allele, and a z."""


@dataclass
class Keyed:
    """Variants' names, and what finds their rows.

    Attributes
    ----------
    keys
        The position and the unordered pair of alleles. They sort in genome order.
    ids
        A hash of each ID, or 0 without one. It only narrows a search: IDs are then compared as text.
    has_codes
        Some effect allele is I or D.
    """

    names: Pieces[Packed]
    keys: Ints
    ids: Ints
    marks: Ints
    frequency: Floats
    has_codes: bool

    def __len__(self) -> int:
        return len(self.keys)

    def extend(self, other: "Keyed") -> None:
        """An array at a time, so that there are never two of the whole."""
        for name in ("keys", "ids", "marks", "frequency"):
            added = getattr(other, name)
            setattr(self, name, np.concatenate([getattr(self, name), added]) if len(self.names) else added)
        self.names += other.names
        self.has_codes |= other.has_codes

    def has(self, mark: Mark, rows: Ints | slice = slice(None)) -> Bools:
        return (self.marks[rows] & mark.value).astype(bool)

    def places(self, rows: Ints | slice) -> Ints:
        """Genome keys; 0 without a position."""
        return self.keys[rows] >> PAIR_BITS

    @property
    def is_placed(self) -> Bools:
        return self.keys >= 1 << PAIR_BITS

    def placed_in_order(self) -> Ints:
        unplaced = len(self) - np.count_nonzero(self.is_placed)
        return np.argsort(self.keys, kind="stable")[unplaced:].astype(np.int32)

    def frame(self, rows: Ints) -> pd.DataFrame:
        return frame_of(names_at(self.names, rows))


def keyed(names: Pieces[Packed], values: Iterable[tuple[Floats, Bools]]) -> Keyed:
    """`values` gives, for each piece, its frequencies and which rows have a z."""
    keys, ids, marks, frequency = (np.empty(len(names), kind) for kind in ("i8", "u4", "u1", "f4"))
    has_codes = False
    for (rows, packed), (frequency[rows], has_z) in zip(names.each("Indexing variants"), values, strict=True):
        table = unpack_names(packed)
        effect, other = (_Alleles(table[name].chunk(0)) for name in ALLELES)
        pair = (effect.hashes + other.hashes) >> (32 - PAIR_BITS)
        keys[rows] = genome_keys(table["chrom"].to_numpy(), table["pos"].to_numpy()) << PAIR_BITS | pair
        ids[rows] = short_hashes(name_keys(table["id"].to_pandas()))
        is_snp = (effect.bases > 0) & (other.bases > 0)
        bits = {
            Mark.ORDER: effect.hashes < other.hashes,
            Mark.SNP: is_snp,
            Mark.PALINDROME: is_snp & (effect.bases + other.bases == 5),
            Mark.CODED: effect.is_code & other.is_code,
            Mark.NAMED: table["id"].is_valid().to_numpy(),
            Mark.EFFECT: has_z & table["effect_allele"].is_valid().to_numpy(),
        }
        marks[rows] = sum(is_set.view(np.uint8) * np.uint8(mark) for mark, is_set in bits.items())
        has_codes |= effect.has_codes
    return Keyed(names, keys, ids, marks, frequency, has_codes)


class _Alleles:
    """For each row: a hash; A, C, G and T as 1 to 4 and anything else as 0; and whether it is like I or D."""

    def __init__(self, column: pa.DictionaryArray) -> None:
        words = column.dictionary
        codes = pc.fill_null(column.indices.cast(pa.int64()), len(words)).to_numpy()

        def by_row(values: np.ndarray) -> Any:
            return np.append(values, values.dtype.type(0)).take(codes)

        texts = words.to_numpy(zero_copy_only=False)
        self.hashes = by_row(pd.util.hash_array(texts, categorize=False).astype(np.uint32))
        bases = pc.fill_null(pc.index_in(words, pa.array(list("ACGT"))), -1)
        self.bases = by_row(bases.to_numpy().astype(np.int8) + 1)
        self.is_code = by_row(np.asarray(pc.match_substring_regex(words, f"^{INDEL_CODE}$")))
        self.has_codes = not {"I", "D"}.isdisjoint(texts)


def short_hashes(hashes: Ints) -> Ints:
    """32 of the 64 bits. Only 0, which stands for none, gives 0."""
    return np.asarray(np.maximum(hashes.view(np.uint64) >> 32, hashes != 0))
