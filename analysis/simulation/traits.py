"""Causal effects, shared by every ancestry, and the phenotypes that follow from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.arrays import Floats, Ints
from analysis.simulation.annotations import ENRICHED
from analysis.simulation.design import Trait
from analysis.simulation.haplotypes import Haplotypes
from analysis.simulation.people import People

_SIGN_DRAWS = 2_000
# Normal effects (shape 0.5) would leave a trait with so few causal variants to the luck of two or three.
_EFFECT_SHAPE = 4


@dataclass(frozen=True)
class Phenotype:
    """`value` is the trait, or 1 for a case and 0 for a control. `genetic` is centred on the study."""

    genetic: Floats
    environment_shift: Floats
    value: Floats


def draw_effects(
    trait: Trait,
    variants: pd.DataFrame,
    haplotypes: Haplotypes,
    planted: dict[int, float],
    rng: np.random.Generator,
) -> Floats:
    """The effect of each variant's derived allele, 0 unless it is causal.

    Squared effects are gamma with mean proportional to [2f(1 - f)]^alpha, f being the frequency in the
    study (Speed et al. 2012, AJHG 91:1011), and are scaled to the heritability averaged over the
    pools. A variant of the enriched class is `trait.enrichment` times as likely to be causal. None is
    on the array, as real arrays seldom hold one. Blocks with a locus or the sweep get none, except the
    rows in `planted`, which explain the variance given.

    Signs are the most balanced of many draws, as under stabilising selection: the ancestries then
    have nearly the same genetic mean, and differ in the trait through their environments.
    """
    reserved = variants["block"].isin(variants["block"][(variants["locus"] != "") | variants["swept"]])
    frequency = variants["frequency"].to_numpy()
    heterozygosity = 2 * frequency * (1 - frequency)
    eligible = ~(reserved | variants["typed"]).to_numpy() & (heterozygosity > 0)
    chance = np.where(variants[ENRICHED], trait.enrichment, 1) * eligible
    drawn = rng.choice(len(variants), trait.causal_variants, replace=False, p=chance / chance.sum())
    causal = np.array([*drawn, *planted])
    pooled = np.array([pool[causal].mean(axis=1) for pool in haplotypes.pools.values()])
    variance_per_unit = (2 * pooled * (1 - pooled)).mean(axis=0)
    drawn_variance, planted_variance = np.split(variance_per_unit, [len(drawn)])

    squares = rng.gamma(_EFFECT_SHAPE, size=len(drawn)) * heterozygosity[drawn] ** trait.alpha
    squares *= (trait.heritability - sum(planted.values())) / (squares @ drawn_variance)
    sizes = np.sqrt([*squares, *np.divide(list(planted.values()), planted_variance)])

    candidates = sizes * rng.choice([-1, 1], (_SIGN_DRAWS, len(causal)))
    effects = np.zeros(len(variants))
    effects[causal] = candidates[(candidates @ pooled.T).var(axis=1).argmin()]
    return effects


def weighted_sum(weights: Floats, dosages: Ints) -> Floats:
    """Each person's sum of weight * dosage."""
    used = np.flatnonzero(weights)
    return np.asarray(weights[used] @ dosages[used])


def draw_phenotype(
    trait: Trait, effects: Floats, dosages: Ints, people: People, ancestry: Floats, rng: np.random.Generator
) -> Phenotype:
    """Genetic value, plus sex, age, the environments weighted by a person's `ancestry`, and noise."""
    genetic = weighted_sum(effects, dosages)
    genetic = genetic - genetic.mean()
    shift = ancestry @ np.array(trait.environment)
    covariates = trait.male_effect * people.male + trait.effect_per_decade * people.age / 10
    noise = rng.normal(0, np.sqrt(1 - trait.heritability), len(genetic))
    value = genetic + shift + covariates - covariates.mean() + noise
    if trait.prevalence is not None:
        value = (value > -ndtri(trait.prevalence)).astype(float)
    return Phenotype(genetic, shift, value)
