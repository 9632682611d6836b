"""Regions of the genome, and those of a GWAS that are worth fine-mapping."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.association import regions
from analysis.association.inflation import GENOME_WIDE_NEGLOG10P
from analysis.errors import InputError
from analysis.genome import UNPLACED, chromosome_name
from analysis.readers.sumstats.dataset import Variants

DEFAULT_FLANK_KB = 250
PEAK_SPACING = 500_000


@dataclass(frozen=True)
class Region:
    chrom: int
    start: int
    end: int

    def __str__(self) -> str:
        return f"{chromosome_name(self.chrom)}:{self.start:,}–{self.end:,}"


def parse_region(text: str, flank_kb: float = DEFAULT_FLANK_KB) -> Region:
    """`10:88800000-89000000`, or `10:88914596` with `flank_kb` on either side."""
    place = regions.parse_region(text) if ":" in text else None
    if place is None or place.last_chrom != place.chrom:
        raise InputError(f"“{text[:40]}” is not a region. Write it as 10:88914596 or 10:88800000-89000000.")
    flank = round(1000 * flank_kb) if place.start == place.end else 0
    return Region(place.chrom, max(place.start - flank, 1), place.end + flank)


def find_peaks(variants: Variants) -> pd.DataFrame:
    """The best variant of each peak with p < 5e-8, at least 500 kb apart, the strongest first.

    If nothing is significant, the best variant alone. Columns: place (as `parse_region` takes it) and
    neglog10p.
    """
    values = np.where(variants.chrom != UNPLACED, variants.neglog10p, -1)
    rows = np.flatnonzero(values >= np.clip(values.max(), 0, GENOME_WIDE_NEGLOG10P))
    peaks = []
    for chrom in np.unique(variants.chrom[rows]):
        left = rows[variants.chrom[rows] == chrom]
        while len(left):
            best = left[values[left].argmax()]
            peaks.append((f"{chromosome_name(int(chrom))}:{variants.pos[best]}", float(values[best])))
            left = left[np.abs(variants.pos[left] - variants.pos[best]) > PEAK_SPACING]
    table = pd.DataFrame(peaks, columns=["place", "neglog10p"])
    return table.sort_values("neglog10p", ascending=False, kind="stable", ignore_index=True)
