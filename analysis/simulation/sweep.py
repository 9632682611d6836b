"""A recent selective sweep, which leaves a variant as differentiated as lactase persistence."""

import numpy as np

from analysis.arrays import Floats, Ints

_MEAN_FLANK_CM = 0.15


def sweep(alleles: Ints, cm: Floats, site: int, frequency: float, rng: np.random.Generator) -> None:
    """Raise the derived allele at row `site` of `alleles` (variants by haplotypes) to about `frequency`.

    This is the star-like approximation: each swept haplotype copies one founding carrier for an
    exponential genetic distance on either side of the site. `alleles` is changed in place.
    """
    founder = alleles[:, rng.choice(np.flatnonzero(alleles[site]))].copy()
    before = alleles[site].mean()
    swept = rng.random(alleles.shape[1]) < (frequency - before) / (1 - before)
    left, right = rng.exponential(_MEAN_FLANK_CM, (2, alleles.shape[1]))
    distance = (cm - cm[site])[:, None]
    np.copyto(alleles, founder[:, None], where=swept & (distance >= -left) & (distance <= right))
