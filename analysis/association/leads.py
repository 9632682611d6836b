"""Lead variants, by distance alone: summary statistics carry no LD."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Ints, slices
from analysis.association.inflation import GENOME_WIDE_NEGLOG10P
from analysis.genome import UNPLACED
from analysis.readers.sumstats.dataset import Variants
from analysis.regions import Region, genome_keys, position

FLANK = 500_000
_BATCH = 2_000


@dataclass(frozen=True)
class Leads:
    """`rows` of the leads, strongest first, and how many significant variants each one `claims`."""

    rows: Ints
    claims: Ints

    def regions(self, variants: Variants, flank: int = FLANK) -> list[Region]:
        places = zip(variants.chrom[self.rows].tolist(), variants.pos[self.rows].tolist(), strict=True)
        return [position(chrom, pos).widened(flank) for chrom, pos in places]


def lead_variants(
    variants: Variants, threshold: float = GENOME_WIDE_NEGLOG10P, flank: int = FLANK, most: int | None = None
) -> Leads:
    """The strongest variant claims all within `flank` bases, then the strongest unclaimed one, and so on.

    This is PLINK's `--clump` without its r² condition, so long-range LD can give several leads for one
    signal. `threshold` is in -log10 p. Ties go to the earlier position.
    """
    rows = np.flatnonzero(variants.neglog10p > np.float32(threshold))
    rows = rows[variants.chrom[rows] != UNPLACED]
    keys = genome_keys(variants.chrom[rows], variants.pos[rows])
    along = np.argsort(keys, kind="stable")
    rows, keys = rows[along], keys[along]
    # Positive floats sort as their bits do, and one integer sort is far quicker than a stable argsort.
    strength = variants.neglog10p[rows].astype(np.float32).view(np.int32).astype(np.int64)
    by_strength = np.sort(-strength << 32 | np.arange(len(rows))) & 0xFFFFFFFF
    is_free = np.ones(len(rows), bool)
    leads: list[int] = []
    claims = []
    for part in slices(len(rows), _BATCH):
        batch = by_strength[part]
        for index in batch[is_free[batch]].tolist():
            if is_free[index] and len(leads) != most:
                near = slice(*keys.searchsorted([keys[index] - flank, keys[index] + flank + 1]))
                leads.append(index)
                claims.append(np.count_nonzero(is_free[near]))
                is_free[near] = False
    return Leads(rows[leads], np.array(claims, np.int64))
