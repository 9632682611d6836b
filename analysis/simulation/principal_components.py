"""Principal components of the simulated genotypes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from analysis.arrays import Bools, Floats
from analysis.simulation.clumping import clump
from analysis.simulation.haplotypes import Haplotypes, minor_frequency

_MIN_MAF = 0.02
_MAX_R2 = 0.2


@dataclass(frozen=True)
class Components:
    """`vectors` is people by components, of length 1 over the founders; `used` marks the variants."""

    values: Floats
    vectors: Floats
    used: Bools


def principal_components(
    variants: pd.DataFrame, haplotypes: Haplotypes, founders: Bools, count: int, rng: np.random.Generator
) -> Components:
    """PCA of LD-pruned genotypes, scaled as in Patterson et al. (2006), PLoS Genetics 2:e190.

    Children are projected onto the founders' axes, so that no family makes one. No chromosome gives more
    variants than the runner-up, or local ancestry in the long stretch would make an axis of its own.
    """
    dosages = haplotypes.dosages
    frequency = dosages[:, founders].mean(axis=1) / 2
    common = minor_frequency(frequency) >= _MIN_MAF
    pruned = np.concatenate(
        [clump(dosages, rng.permutation(rows[common[rows]]), _MAX_R2) for rows in haplotypes.block_rows]
    )
    chrom = variants["chrom"].iloc[rng.permutation(pruned)]
    limit = chrom.value_counts().nlargest(2).min()
    used = variants.index.isin(chrom.groupby(chrom).head(limit).index)

    mean = 2 * frequency[used, None]
    scaled = (dosages[used] - mean) / np.sqrt(mean * (1 - mean / 2) * used.sum())
    relationship = scaled.T @ scaled[:, founders]
    size = founders.sum()
    values, vectors = eigh(relationship[founders], subset_by_index=(size - count, size - 1))
    vectors *= np.sign(vectors[0])
    return Components(values[::-1], (relationship @ vectors / values)[:, ::-1], used)
