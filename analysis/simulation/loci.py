"""Fine-mapping loci: their LD, and which variant is causal."""

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.simulation.design import Locus
from analysis.simulation.haplotypes import Haplotypes, minor_frequency, standardise

_PROXY_R2 = 0.8
_COMMON_MAF = 0.15


def locus_rows(haplotypes: Haplotypes, locus: Locus) -> Ints:
    return np.flatnonzero(haplotypes.variants["locus"] == locus.name)


def ld_matrix(alleles: Ints) -> Floats:
    """Signed correlations between the rows of `alleles`."""
    scaled = standardise(alleles)
    return scaled @ scaled.T


def choose_causal(haplotypes: Haplotypes, locus: Locus, ancestry: str) -> int:
    """The row of the variant whose number of proxies (r² > 0.8) in `ancestry` is nearest the locus's.

    Variants that are common in every pool come first, so that each cohort has power.
    """
    rows = locus_rows(haplotypes, locus)
    proxies = (ld_matrix(haplotypes.pools[ancestry][rows]) ** 2 > _PROXY_R2).sum(axis=1) - 1
    rarest = np.min([minor_frequency(pool[rows].mean(axis=1)) for pool in haplotypes.pools.values()], axis=0)
    return int(rows[np.lexsort((np.abs(proxies - locus.proxies), -np.minimum(rarest, _COMMON_MAF)))[0]])
