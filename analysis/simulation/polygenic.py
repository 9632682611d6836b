"""Traits to which every variant contributes, seen only through the results of large cohorts."""

import numpy as np

from analysis.arrays import Floats
from analysis.simulation.annotations import ENRICHED
from analysis.simulation.design import Cohort, Design, Trait
from analysis.simulation.gwas import Associations, draw_cohort_gwas
from analysis.simulation.haplotypes import minor_frequency
from analysis.simulation.sample import Sample
from analysis.simulation.streams import stream

_MIN_CAUSAL_MAF = 0.005


def simulate_polygenic(sample: Sample, design: Design, seed: int) -> dict[Cohort, Associations]:
    """Effects are normal, with variance proportional to [2f(1 - f)]^alpha at each ancestry's own frequency.

    The variance is `relative_variance` times as large in the enriched class. Before this scaling, a variant's
    effects are correlated between ancestries and between the two traits. Each trait's heritability is
    exact in each ancestry, LD apart. The cohorts share no one, and have no confounding.
    """
    settings, haplotypes, count = design.polygenic, sample.haplotypes, len(sample.variants)
    rng, ancestries = stream(seed, "polygenic", settings.draw), design.pooled_ancestries
    shared, own = rng.standard_normal((2, 1, count)), rng.standard_normal((2, len(ancestries), count))
    first, other = (
        np.sqrt(settings.between_ancestries) * shared + np.sqrt(1 - settings.between_ancestries) * own
    )
    second = settings.between_traits * first + np.sqrt(1 - settings.between_traits**2) * other
    draws = dict(zip(settings.heritabilities, (first, second), strict=True))
    variance = np.where(sample.variants[ENRICHED], settings.relative_variance, 1)
    results = {}
    for cohort in settings.cohorts:
        pool, heritability = haplotypes.pools[cohort.ancestry], settings.heritabilities[cohort.trait]
        sizes = draws[cohort.trait][ancestries.index(cohort.ancestry)] * np.sqrt(variance)
        effects = _per_allele(sizes, pool.mean(axis=1), settings.alpha, heritability)
        trait, rng = Trait(cohort.trait, heritability, count, ()), stream(seed, "cohort", cohort.name)
        results[cohort] = draw_cohort_gwas(
            cohort, trait, effects, pool, haplotypes.block_rows, np.ones(count), rng
        )
    return results


def _per_allele(sizes: Floats, frequency: Floats, alpha: float, heritability: float) -> Floats:
    causal = minor_frequency(frequency) >= _MIN_CAUSAL_MAF
    heterozygosity = np.where(causal, 2 * frequency * (1 - frequency), 1)
    effects = causal * sizes * heterozygosity ** (alpha / 2)
    return np.asarray(effects * np.sqrt(heritability / (effects**2 @ heterozygosity)))
