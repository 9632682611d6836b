"""Association results: computed for the study's people, and drawn for cohorts too large to ship."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.arrays import Bools, Floats, Ints
from analysis.simulation.design import Cohort, Trait
from analysis.simulation.haplotypes import minor_frequency, standardise

_MIN_MAF = 0.005
_CHUNK = 2_000


@dataclass(frozen=True)
class Associations:
    """One entry per variant, for its derived allele; `beta` and `se` are NaN where it was too rare to test.

    `info` is the imputation r². `degrees_of_freedom` is given where the test is a t test.
    """

    frequency: Floats
    beta: Floats
    se: Floats
    info: Floats
    size: int
    cases: int = 0
    degrees_of_freedom: int | None = None

    @property
    def z(self) -> Floats:
        return self.beta / self.se

    @property
    def tested(self) -> Bools:
        return np.isfinite(self.beta)


def linear_gwas(dosages: Ints, trait: Floats, covariates: Floats) -> Associations:
    """Least squares of `trait` on each row of `dosages`, an intercept and `covariates` (people by columns).

    Covariates are projected out first, which gives the full fit (the Frisch-Waugh-Lovell theorem).
    People are assumed unrelated.
    """
    basis = np.linalg.qr(np.column_stack([np.ones(len(trait)), covariates]))[0]
    residual = trait - basis @ (basis.T @ trait)
    freedom = len(trait) - basis.shape[1] - 1
    frequency = dosages.mean(axis=1) / 2
    beta, se = np.full((2, len(dosages)), np.nan)
    tested = np.flatnonzero(minor_frequency(frequency) >= _MIN_MAF)
    for rows in np.split(tested, range(_CHUNK, len(tested), _CHUNK)):
        genotypes = dosages[rows].astype(float)
        spread = (genotypes**2).sum(axis=1) - ((genotypes @ basis) ** 2).sum(axis=1)
        beta[rows] = genotypes @ residual / spread
        se[rows] = np.sqrt((residual @ residual / spread - beta[rows] ** 2) / freedom)
    return Associations(frequency, beta, se, np.ones(len(dosages)), len(trait), degrees_of_freedom=freedom)


def draw_info(variants: pd.DataFrame, frequency: Floats, rng: np.random.Generator) -> Floats:
    """Imputation r²: 1 on the array and in the loci, and lower for rarer variants."""
    info = rng.beta(3 + 60 * np.sqrt(minor_frequency(frequency)), 1)
    return np.where(variants["typed"] | (variants["locus"] != ""), 1, info)


def draw_cohort_gwas(
    cohort: Cohort,
    trait: Trait,
    effects: Floats,
    pool: Ints,
    block_rows: list[Ints],
    info: Floats,
    rng: np.random.Generator,
) -> Associations:
    """Results for an unstratified cohort from the population that `pool` (variants by haplotypes) stands for.

    Within a block z ~ N(Rλ, R), where R is the pool's LD and λ the causal effects over their standard
    errors (Han et al. 2009, PLoS Genetics 5:e1000456). This assumes Hardy-Weinberg proportions and that
    each effect is small. An imputed variant keeps √info of that z, and the rest is noise. For a binary
    trait of prevalence K and threshold t, the log odds ratio is the effect on liability * φ(t)/[K(1 - K)].
    """
    frequency = pool.mean(axis=1)
    precision = 2 * frequency * (1 - frequency) * cohort.size
    if trait.prevalence is not None:
        density = np.exp(-(ndtri(trait.prevalence) ** 2) / 2) / np.sqrt(2 * np.pi)
        effects = effects * density / (trait.prevalence * (1 - trait.prevalence))
        precision *= cohort.cases / cohort.size * (1 - cohort.cases / cohort.size)
    signal = effects * np.sqrt(precision)
    z = np.empty(len(pool))
    for rows in block_rows:
        # R = XX', so X times white noise has covariance R, however singular R is.
        scaled = standardise(pool[rows])
        z[rows] = scaled @ (signal[rows] @ scaled + rng.standard_normal(pool.shape[1]))
    z = np.sqrt(info) * z + np.sqrt(1 - info) * rng.standard_normal(len(z))
    se = np.where(minor_frequency(frequency) >= _MIN_MAF, precision * info, np.nan) ** -0.5
    observed = rng.binomial(2 * cohort.size, frequency) / (2 * cohort.size)
    return Associations(observed, z * se, se, info, cohort.size, cohort.cases)
