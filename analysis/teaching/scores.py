"""Building a score in one population, from independent variants such as are left after clumping."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from analysis.arrays import Floats, slices
from analysis.readers.sumstats.pvalues import neglog10p_of_z
from analysis.simulation.streams import stream
from analysis.teaching.genealogies import heterozygosity
from analysis.teaching.judging import judge

VARIANTS, TESTED, HERITABILITY = 3_000, 2_000, 0.5
THRESHOLDS = (5e-8, 1e-6, 1e-4, 1e-3, 0.01, 0.1, 1.0)
FULL_TRAINING = 20_000
WEAK_TRAINING, STUDIES, MAX_CANDIDATES = 1_000, 200, 40
_LEVELS, _PEOPLE_AT_ONCE = 2**16, 40


@dataclass(frozen=True)
class Gwas:
    """True and estimated effects, per SD of each variant."""

    effect: Floats
    beta: Floats
    neglog10p: Floats

    def weights(self, max_p: float) -> Floats:
        return np.where(self.neglog10p >= -np.log10(max_p), self.beta, 0)

    def true_r(self, weights: Floats) -> Floats:
        """Each row's correlation with the trait in the whole population; 0 for an empty score."""
        length = np.linalg.norm(weights, axis=1)
        return np.asarray(weights @ self.effect / np.where(length > 0, length, 1))


@dataclass(frozen=True)
class TwoScores:
    """`table` is from `judge`, with true_r: the full GWAS, then the smaller. `score` is the smaller's."""

    table: pd.DataFrame
    score: Floats
    trait: Floats


@dataclass(frozen=True)
class Tuning:
    """For each study: the r that it reports for the score that it chose, and that score's true r."""

    reported: Floats
    true: Floats


def draw_gwas(seed: int, training: int, causal: int = VARIANTS) -> Gwas:
    """`causal` variants have normal effects whose squares sum to `HERITABILITY`. Each SE is 1/√training."""
    effect, noise = stream(seed, "effects").standard_normal((2, VARIANTS))
    effect[causal:] = 0
    effect *= np.sqrt(HERITABILITY / (effect @ effect))
    z = effect * np.sqrt(training) + noise
    return Gwas(effect, z / np.sqrt(training), neglog10p_of_z(z))


def draw_people(seed: int, effect: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """New people's scores, one for each row of `weights`, and their trait. A seed fixes their genotypes."""
    rng = stream(seed, "genotypes")
    frequency = rng.uniform(0.05, 0.95, VARIANTS)
    edges = (np.array([1 - (1 - frequency) ** 2, frequency**2]) * _LEVELS).astype(np.uint16)
    per_allele = np.vstack([weights, effect]) / np.sqrt(heterozygosity(frequency))
    columns, sums = per_allele.T.astype(np.float32, order="C"), np.empty((TESTED, len(per_allele)))
    for part in slices(TESTED, _PEOPLE_AT_ONCE):
        rows = sums[part]
        uniform = rng.bit_generator.random_raw((len(rows), VARIANTS // 4)).view(np.uint16)
        dosages = (uniform < edges[0]).view(np.uint8) + (uniform < edges[1]).view(np.uint8)
        rows[:] = dosages.astype(np.float32) @ columns
    sums -= per_allele @ (2 * frequency)
    environment = np.sqrt(1 - HERITABILITY) * stream(seed, "environment").standard_normal(TESTED)
    return sums[:, :-1].T, sums[:, -1] + environment


def by_threshold(seed: int, training: int, causal: int) -> pd.DataFrame:
    """From `judge`, a row for each of `THRESHOLDS`, with max_p, variants and true_r2."""
    gwas = draw_gwas(seed, training, causal)
    weights = np.array([gwas.weights(max_p) for max_p in THRESHOLDS])
    scores, trait = draw_people(seed, gwas.effect, weights)
    table = judge({str(max_p): (score, trait) for max_p, score in zip(THRESHOLDS, scores, strict=True)}, seed)
    return table.assign(
        max_p=THRESHOLDS,
        variants=np.count_nonzero(weights, axis=1),
        true_r2=gwas.true_r(weights) ** 2,
    )


def two_scores(seed: int, training: int) -> TwoScores:
    """Scores of all variants, from `FULL_TRAINING` people and from `training`, judged in the same people."""
    full = draw_gwas(seed, FULL_TRAINING)
    weights = np.array([full.beta, draw_gwas(seed, training).beta])
    scores, trait = draw_people(seed, full.effect, weights)
    table = judge({"Full GWAS": (scores[0], trait), "Your GWAS": (scores[1], trait)}, seed)
    table = table.assign(training=[FULL_TRAINING, training], true_r=full.true_r(weights))
    return TwoScores(table, scores[1] / scores[1].std(), trait / trait.std())


def tuned(seed: int, candidates: int, people: int, *, held_out: bool) -> Tuning:
    """`STUDIES` studies each choose, in `people` people, the best of the same candidate scores.

    Each reports its choice's r in those people or, if `held_out`, in as many new ones. Studies sample with
    replacement from one simulated population, in which the true r is known.
    """
    scores, trait = _candidates(seed)
    scores = scores[:, :candidates]
    tuning, testing = (
        _correlations(scores, trait, people, stream(seed, sample)) for sample in ("tuning", "testing")
    )
    chosen, true = tuning.argmax(axis=1), trait @ scores / TESTED
    return Tuning((testing if held_out else tuning)[np.arange(STUDIES), chosen], true[chosen])


@lru_cache(maxsize=40)
def _candidates(seed: int) -> tuple[Floats, Floats]:
    """Standardised scores (people, candidates) and trait. Random halves stand for ways of thinning."""
    gwas, thresholds = draw_gwas(seed, WEAK_TRAINING), (1, 0.5, 0.2, 0.1)
    halves = stream(seed, "thinning").random((MAX_CANDIDATES, VARIANTS)) < 0.5
    weights = halves * np.resize([gwas.weights(max_p) for max_p in thresholds], halves.shape)
    columns = np.vstack(draw_people(seed, gwas.effect, weights)).T
    columns = ((columns - columns.mean(axis=0)) / columns.std(axis=0)).astype(np.float32)
    return columns[:, :-1], columns[:, -1]


def _correlations(scores: Floats, trait: Floats, people: int, rng: np.random.Generator) -> Floats:
    """Shaped (studies, scores). One product does for all studies what `judge` does for a few samples."""
    drawn = rng.integers(TESTED, size=(people, STUDIES)) + TESTED * np.arange(STUDIES)
    share = np.bincount(drawn.ravel(), minlength=STUDIES * TESTED).reshape(STUDIES, TESTED).astype(np.float32)
    share /= people
    mean, trait_mean = share @ scores, (share @ trait)[:, None]
    covariance = share @ (scores * trait[:, None]) - mean * trait_mean
    variances = (share @ scores**2 - mean**2) * ((share @ trait**2)[:, None] - trait_mean**2)
    return np.asarray(covariance / np.sqrt(variances))
