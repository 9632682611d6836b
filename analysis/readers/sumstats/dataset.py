"""Summary statistics as the rest of Clinal sees them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Growing, Ints
from analysis.readers.source import Account

NAMED_ABOVE = 5.0
"""Variants keep their names from this -log10 p upwards. `read_fields` gives all names."""

TEXT_FIELDS = ("variant", "effect_allele", "other_allele")
NUMERIC_FIELDS = ("beta", "se", "z", "frequency", "info", "n", "cases", "controls", "row")


@dataclass(frozen=True)
class Variants:
    """Variants with a usable p-value, in file order. Without a position, `chrom` and `pos` are 0."""

    neglog10p: Floats
    chrom: Ints
    pos: Ints
    named_rows: Ints
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.neglog10p)


@dataclass(frozen=True)
class SumStats:
    account: Account
    variants: Variants

    def facts(self) -> dict[str, object]:
        return {"variants": len(self.variants), "top_neglog10p": float(self.variants.neglog10p.max())}


def join_variants(pieces: Iterable[Variants]) -> Variants:
    values, chrom, pos, named_rows = map(Growing, (np.float32, np.int8, np.int32, np.int64))
    names: list[str] = []
    for piece in pieces:
        named_rows.add(piece.named_rows + len(values))
        names += piece.names
        values.add(piece.neglog10p)
        chrom.add(piece.chrom)
        pos.add(piece.pos)
    return Variants(values.array(), chrom.array(), pos.array(), named_rows.array(), tuple(names))
