"""Five populations on a line, whose allele frequencies and LD differ only if asked to.

The genome is `REGIONS` independent regions of `VARIANTS` variants, one of them causal. Along a region the
alleles form a Markov chain, so the correlation of two variants is the product of those of the neighbours
between them. A region's variants drift together on the logit scale, which leaves every correlation as it
was: that is what lets frequencies and LD be switched separately. No population has more LD or more
diversity than another, on average.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from analysis.arrays import Bools, Floats, Ints, slices
from analysis.simulation.streams import stream
from analysis.teaching.genealogies import heterozygosity

POPULATIONS = ("A", "B", "C", "D", "E")
REGIONS, VARIANTS, TAGS = 800, 12, 3
HERITABILITY = 0.5
MAX_FST = 0.15

_LOGIT_SD, _LOGIT_SD_IN_REGION = 2.5, 0.02
# Fitted to simulations: where these logits have correlation 1 - x, Fst is close to slope x / (1 + bend x).
_FST_SLOPE, _FST_BEND = 1.22, 2.0
# Most gaps between neighbours keep nearly all of their LD, and a few are hotspots.
_MEDIAN_GAP, _LOG_GAP_SD, _MAX_GAP = 0.05, 4.0, 4.0
_LD_TURNOVER = 8  # how many times as fast as the frequencies the gaps change along the line
_MIN_ARRAY_MAF = 0.05
_LEVELS, _PEOPLE_AT_ONCE = 2**16, 50
EVERY_REGION = np.arange(REGIONS)


@dataclass(frozen=True)
class Genomes:
    """
    Attributes
    ----------
    frequency, position
        Shaped (populations, regions, variants). Two variants' correlation is exp(-their distance).
    causal, effect
        For each region, which variant is causal and its effect per allele, the same in every population.
    """

    frequency: Floats
    position: Floats
    causal: Ints
    effect: Floats

    def fst(self, population: int) -> Floats:
        """Hudson's Fst between this population and each one, from the true frequencies."""
        own, each = self.frequency[population], self.frequency
        between = (own * (1 - each) + each * (1 - own)).sum(axis=(1, 2))
        return np.asarray(((own - each) ** 2).sum(axis=(1, 2)) / between)

    def ld_with_causal(self, population: int) -> Floats:
        """Correlations, shaped (regions, variants)."""
        position = self.position[population]
        return np.asarray(np.exp(-np.abs(position - position[EVERY_REGION, self.causal, None])))

    def pair(self, population: int, variant: Ints) -> tuple[Floats, Floats, Floats]:
        """In each region: the frequency of `variant`, that of the causal one, and their covariance D."""
        own, causal = (self.frequency[population, EVERY_REGION, which] for which in (variant, self.causal))
        r = self.ld_with_causal(population)[EVERY_REGION, variant]
        return own, causal, r * np.sqrt(own * (1 - own) * causal * (1 - causal))


@dataclass(frozen=True)
class Weights:
    """For each region, the variant in the score and its weight, which is 0 if the region is left out."""

    variant: Ints
    weight: Floats


@dataclass(frozen=True)
class People:
    """Each one's score, true genetic value and trait."""

    score: Floats
    genetic: Floats
    trait: Floats


def draw_genomes(seed: int, fst: float, *, frequencies: bool, ld: bool, trait: int = 1) -> Genomes:
    """`fst` is that between the ends of the line. Population A is the same whatever the settings.

    Effects are normal, given that the populations' mean genetic values are equal, as stabilising selection
    towards one optimum would keep them. Their scale gives `HERITABILITY` in A.
    """
    rng, count = stream(seed, "genomes"), len(POPULATIONS)
    kept = (1 - fst / (_FST_SLOPE - _FST_BEND * fst)) ** (1 / (count - 1))
    offset = _LOGIT_SD_IN_REGION * rng.standard_normal((REGIONS, VARIANTS))
    drifted = expit(offset + _LOGIT_SD * _wander(rng.standard_normal((count, REGIONS, 1)), kept))
    log_gaps = _wander(rng.standard_normal((count, REGIONS, VARIANTS)), kept**_LD_TURNOVER if ld else 1)
    # Unequal frequencies cap a correlation at exp(-half the difference in logits).
    gaps = np.abs(np.diff(offset, prepend=0)) / 2
    gaps = gaps + np.minimum(_MEDIAN_GAP * np.exp(_LOG_GAP_SD * log_gaps), _MAX_GAP)

    rng = stream(seed, "trait", trait)
    causal, effect = rng.integers(VARIANTS, size=REGIONS), rng.standard_normal(REGIONS)
    at_causal = drifted[:, EVERY_REGION, causal]
    shifts = (at_causal[1:] - at_causal[0]).T
    effect -= shifts @ np.linalg.lstsq(shifts, effect)[0]
    effect *= np.sqrt(HERITABILITY / (effect**2 @ heterozygosity(at_causal[0])))
    return Genomes(drifted if frequencies else drifted[[0] * count], gaps.cumsum(axis=2), causal, effect)


def design_array(genomes: Genomes, populations: list[int]) -> Bools:
    """`TAGS` variants in each region, chosen greedily to tag those that are common in `populations`."""
    position = genomes.position[populations].astype(np.float32)
    frequency = genomes.frequency[populations]
    common = np.minimum(frequency, 1 - frequency) >= _MIN_ARRAY_MAF
    # Shaped (populations, tagged variants, regions, tags), so that the sums run over whole planes.
    r2 = np.exp(-2 * np.abs(position.mT[..., None] - position[:, None])) * common.mT[..., None]
    typed, tagged = np.zeros((REGIONS, VARIANTS), bool), np.zeros(r2.shape[:3], np.float32)
    for _ in range(TAGS):
        best = np.where(typed, -1, np.maximum(r2, tagged[..., None]).sum(axis=(0, 1))).argmax(axis=1)
        typed[EVERY_REGION, best] = True
        tagged = np.maximum(tagged, r2[:, :, EVERY_REGION, best])
    return np.asarray(typed & common.any(axis=0))


def draw_gwas(
    genomes: Genomes, population: int, people: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each variant's estimated effect and its SE, from z ~ N(Rλ, R). Assumes that each effect is small."""
    noise = rng.standard_normal((VARIANTS, REGIONS))
    neighbours = np.exp(-np.diff(genomes.position[population])).T
    for variant, r in enumerate(neighbours, 1):
        noise[variant] = r * noise[variant - 1] + np.sqrt(1 - r**2) * noise[variant]
    se = (people * heterozygosity(genomes.frequency[population])) ** -0.5
    signal = genomes.effect / se[EVERY_REGION, genomes.causal]
    return (genomes.ld_with_causal(population) * signal[:, None] + noise.T) * se, se


def draw_people(genomes: Genomes, population: int, weights: Weights, people: int, seed: int) -> People:
    """Two haplotypes each, at every region's causal and scored variants. More people extend fewer."""
    own, causal, covariance = genomes.pair(population, weights.variant)
    # One uniform number picks a haplotype: scored allele only, both, causal allele only, or neither.
    only_scored = np.maximum(own * (1 - causal) - covariance, 0)
    edges = np.tile([only_scored, own, only_scored + causal], 2)
    edges = (edges * (_LEVELS - 1)).round().astype(np.uint16)
    bits, (score, genetic) = stream(seed, "people", population).bit_generator, np.empty((2, people))
    weight, effect = (np.tile(values, 2).astype(np.float32) for values in (weights.weight, genomes.effect))
    for rows in slices(people, _PEOPLE_AT_ONCE):
        uniform = bits.random_raw((len(score[rows]), REGIONS // 2)).view(np.uint16)
        score[rows] = (uniform < edges[1]).astype(np.float32) @ weight
        genetic[rows] = ((uniform >= edges[0]) & (uniform < edges[2])).astype(np.float32) @ effect
    environment = np.sqrt(1 - HERITABILITY) * stream(seed, "environment", population).standard_normal(people)
    return People(score, genetic, genetic + environment)


def true_r2(genomes: Genomes, population: int, weights: Weights) -> float:
    """The score's R² in the whole population."""
    own, causal, covariance = genomes.pair(population, weights.variant)
    trait_variance = genomes.effect**2 @ heterozygosity(causal) + 1 - HERITABILITY
    shared = 2 * (weights.weight * genomes.effect) @ covariance
    return float(shared**2 / (weights.weight**2 @ heterozygosity(own) * trait_variance))


def _wander(steps: Floats, kept: float) -> Floats:
    """Standard normal values for each population, correlated by `kept` with those of the one before."""
    for place in range(1, len(steps)):
        steps[place] = kept * steps[place - 1] + np.sqrt(1 - kept**2) * steps[place]
    return steps
