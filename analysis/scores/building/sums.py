"""Many scores in one pass over the genotypes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints, slices
from analysis.readers.genotypes import Genotypes
from analysis.readers.genotypes.packing import block_variants
from analysis.runtime.blocks import each_block
from analysis.runtime.progress import report_progress
from analysis.scores.building.matching import AlignedWeights
from analysis.structure.standardised import (
    ALT_COUNTS,
    MISSING,
    GenotypeMatrix,
    alt_frequency,
    genotype_counts,
    in_runs,
)

STEP = "Scoring"
_FEWEST_AT_ONCE, _WEIGHTS_AT_ONCE = 16, 1 << 27


@dataclass(frozen=True)
class Sums:
    """`values` is (people, scores). `missing` is the share of the genotypes used that had to be filled in."""

    values: Floats
    missing: float


def score_sums(genotypes: Genotypes, scores: Sequence[AlignedWeights]) -> Sums:
    """Sums of weight times dosage or allele count. As in PLINK, a missing one takes the variant's mean."""
    parts, at_once = [], max(_FEWEST_AT_ONCE, _WEIGHTS_AT_ONCE // len(genotypes.variants))
    for some in slices(len(scores), at_once):
        rows, weights = weight_matrix(scores[some])
        parts.append((_of_dosages if genotypes.has_dosages else _of_calls)(genotypes, rows, weights))
    constants = [score.constant for score in scores]
    return Sums(np.hstack([part.values for part in parts]) + constants, max(part.missing for part in parts))


def weight_matrix(scores: Sequence[AlignedWeights]) -> tuple[Ints, Floats]:
    """The rows that any score uses, and the weights there, shaped (rows, scores)."""
    used = np.bincount(np.concatenate([score.rows for score in scores])) > 0
    places, weights = used.cumsum() - 1, np.zeros((used.sum(), len(scores)), np.float32)
    for column, score in enumerate(scores):
        weights[places[score.rows], column] = score.per_alt
    return np.flatnonzero(used), weights


def _of_calls(genotypes: Genotypes, rows: Ints, weights: Floats) -> Sums:
    """Centred genotypes keep single-precision sums small; the means are added in double precision."""
    counts = genotype_counts(genotypes, rows, np.ones(len(genotypes.samples), bool))
    mean = 2 * alt_frequency(counts)
    values = (ALT_COUNTS - mean[:, None]).astype(np.float32)
    values[:, MISSING] = 0
    centred = GenotypeMatrix(genotypes, rows, values).by_person(weights, STEP)
    return Sums(centred + mean @ weights, float(counts[:, MISSING].sum() / counts.sum()))


def _of_dosages(genotypes: Genotypes, rows: Ints, weights: Floats) -> Sums:
    shape, size = (len(genotypes.samples), weights.shape[1]), block_variants(len(genotypes.samples))

    def block(run: list[slice]) -> tuple[Floats, int]:
        sums, missing = np.zeros(shape), 0
        for done, span in enumerate(run):
            report_progress(STEP, done / len(run))
            dosages, own = genotypes.dosages(rows[span]), weights[span]
            known = ~np.isnan(dosages)
            mean = dosages.sum(axis=1, where=known, dtype=float) / np.maximum(known.sum(axis=1), 1)
            sums += np.where(known, dosages - mean.astype(np.float32)[:, None], 0).T @ own + mean @ own
            missing += int(known.size - known.sum())
        return sums, missing

    runs = in_runs(slices(len(rows), size))
    total, filled = np.zeros(shape), 0
    for sums, missing in each_block(STEP, block, runs, threads=1):
        total, filled = total + sums, filled + missing
    return Sums(total, filled / (len(rows) * len(total)))
