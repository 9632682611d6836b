"""A greedy choice of variants that are not in LD with each other."""

import numpy as np

from analysis.arrays import Ints
from analysis.simulation.haplotypes import standardise


def clump(alleles: Ints, candidates: Ints, max_r2: float) -> Ints:
    """Take rows of `alleles` in the order of `candidates`, skipping any in LD with one already taken."""
    rows = standardise(alleles[candidates])
    linked = (rows @ rows.T) ** 2 > max_r2
    taken = np.zeros(len(candidates), bool)
    for index in range(len(candidates)):
        taken[index] = not linked[index, taken].any()
    return candidates[taken]
