"""Polygenic scores trained on a cohort's summary statistics."""

import numpy as np
from scipy.special import ndtri

from analysis.arrays import Bools, Floats, Ints
from analysis.simulation.clumping import clump
from analysis.simulation.gwas import Associations


def train_score(
    results: Associations,
    typed: Bools,
    pool: Ints,
    block_rows: list[Ints],
    max_p: float = 1e-3,
    max_r2: float = 0.1,
) -> Floats:
    """Weights of the derived alleles by clumping and thresholding; 0 for variants left out.

    Only `typed` variants compete, and LD is that of the training population's `pool`, as in Martin et
    al. (2017), AJHG 100:635. Nothing is tuned on the people who are scored.
    """
    strength = np.where(typed & results.tested, np.abs(results.z), 0)
    weights = np.zeros(len(typed))
    for rows in block_rows:
        passing = rows[strength[rows] > -ndtri(max_p / 2)]
        leads = clump(pool, passing[np.argsort(-strength[passing], kind="stable")], max_r2)
        weights[leads] = results.beta[leads]
    return weights
