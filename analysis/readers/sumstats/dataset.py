"""Summary statistics as the rest of Clinal sees them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.genome import Build
from analysis.readers.source import Account, Tally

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


def assemble(pieces: Sequence[Variants], tally: Tally, build: Build | None) -> SumStats:
    starts = np.cumsum([0, *map(len, pieces)])
    variants = Variants(
        np.concatenate([piece.neglog10p for piece in pieces]),
        np.concatenate([piece.chrom for piece in pieces]),
        np.concatenate([piece.pos for piece in pieces]),
        np.concatenate([piece.named_rows + start for piece, start in zip(pieces, starts, strict=False)]),
        tuple(name for piece in pieces for name in piece.names),
    )
    return SumStats(tally.account(len(variants), build), variants)
