"""The simulation behind corrected coverage.

A variant is in a credible set exactly when the posterior mass strictly ahead of it is at most the
threshold. Recording that mass for the causal variant of each simulated dataset therefore gives the
coverage at every threshold, with no sorting.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from analysis.arrays import Bools, Floats, Ints, slices
from analysis.finemapping.ld import factor_ld
from analysis.finemapping.prior import bayes_factor_terms
from analysis.finemapping.ranking import Groups, set_sizes
from analysis.runtime.cache import remembered
from analysis.runtime.progress import report_progress

SMALLEST_WEIGHT = 0.002
CANDIDATES_PER_REPLICATE = 4
BLOCK_DRAWS, _BLOCK_CELLS = 256, 100_000
MOST_REPLICATES, FEWEST_REPLICATES, FULLY_REPLICATED_VARIANTS = 20_000, 3_000, 500


@dataclass(frozen=True)
class Cohort:
    """One GWAS of a locus. Cohorts that are simulated together hold different people."""

    z: Floats
    prior_variance: Floats  # 0 for a variant that only other cohorts have
    ld: Floats
    mu: float


@dataclass(frozen=True)
class Simulation:
    candidates: Ints  # the variants simulated as causal
    weights: Floats  # the posterior mass that each stands for
    mass_ahead: Floats  # of the causal variant, per dataset
    causal_noise: Floats  # the causal variant's z minus mu, per cohort and dataset
    causal: Ints  # position in `candidates`, per dataset
    set_sizes: Ints  # per dataset; empty unless they were asked for
    draws: int  # dataset i uses noise vector i % draws
    ld_gap: float  # how far the simulated correlations are from the given ones


class MergedCohort:
    """A cohort with an entry for each group in perfect LD, whose log ABF is offset + (scale z)²."""

    def __init__(self, cohort: Cohort, groups: Groups) -> None:
        self.mu, self._ld, self._variant = cohort.mu, cohort.ld, groups.variant
        self._sign = np.where(cohort.z[groups.variant] < 0, -1, 1).astype(np.float32)
        scale, offset = bayes_factor_terms(groups.total(cohort.prior_variance) / groups.size)
        self.scale, self.offset = scale.astype(np.float32), offset.astype(np.float32)

    def ld(self, rows: Ints, columns: Ints) -> Floats:
        """LD between trait-increasing alleles, so that the draws do not depend on how alleles were coded."""
        part = np.empty((len(rows), len(columns)), np.float32)
        taken = self._variant[columns]
        for block in slices(len(rows), BLOCK_DRAWS):
            part[block] = self._ld[self._variant[rows[block]]].take(taken, axis=1)
        part *= self._sign[rows, None]
        part *= self._sign[columns]
        return part


class Noise:
    """Draws N(0, R) times `scale`, skipping the zeros of R's triangular factor, which are half the work."""

    def __init__(self, ld: Floats, scale: Floats) -> None:
        # The factor is the same whatever the ties, mu, prior or seed.
        key = "LD factor", sha256(np.ascontiguousarray(ld).data).digest()
        factor, self.gap = remembered(key, ld.nbytes, lambda: factor_ld(ld))
        factor = factor * scale[:, None]
        self._rank = factor.shape[1]
        lengths = self._rank - (factor[:, ::-1] != 0).argmax(axis=1)
        order = np.argsort(lengths, kind="stable")
        step = max(128, len(order) // 8 + 1)
        blocks = [order[part] for part in slices(len(order), step)]
        is_small = len(blocks) <= 2
        self._loadings = [factor.T] if is_small else [factor[rows, : lengths[rows[-1]]].T for rows in blocks]
        self._places = np.argsort(order)

    def draw(self, count: int, generator: np.random.Generator) -> Floats:
        normals = generator.standard_normal((count, self._rank), np.float32)
        if len(self._loadings) == 1:
            return np.asarray(normals @ self._loadings[0])
        noise = np.hstack([normals[:, : len(block)] @ block for block in self._loadings])
        return noise.take(self._places, axis=1)


def simulate(
    cohorts: Sequence[Cohort],
    groups: Groups,
    posterior: Floats,
    *,
    split_ties: bool,
    replicates: int | None,
    sizes_at: float | None,
    seed: int,
) -> Simulation:
    """Simulate z ~ N(mu R[j], R) in each cohort for candidates j, sharing antithetic noise vectors."""
    generator = np.random.default_rng(seed)
    candidates, weights = choose_candidates(groups.total(posterior), generator)
    merged = [MergedCohort(cohort, groups) for cohort in cohorts]
    links = [cohort.ld(candidates, np.arange(len(groups.size))) for cohort in merged]
    competing = [
        can_compete(np.abs(r), candidates, c.scale, c.offset, c.mu)
        for c, r in zip(merged, links, strict=True)
    ]
    kept = np.flatnonzero(np.any(competing, axis=0))
    noises = [Noise(c.ld(kept, kept), c.scale[kept]) for c in merged]
    signals = [r.take(kept, axis=1) * (c.mu * c.scale[kept]) for c, r in zip(merged, links, strict=True)]
    offset, sizes = np.sum([c.offset[kept] for c in merged], axis=0), groups.size[kept]

    draws = ((replicates or _affordable_replicates(len(kept))) + 1) // 2
    causal = allot_datasets(weights, 2 * draws)
    own_columns = np.searchsorted(kept, candidates)[causal]
    ahead, own = np.empty((2, len(causal)), np.float32)
    causal_z = np.empty((len(cohorts), len(causal)), np.float32)
    simulated_sizes = np.empty(0 if sizes_at is None else len(causal), np.int16)
    step = max(BLOCK_DRAWS, _BLOCK_CELLS // len(kept))
    for start in range(0, draws, step):
        report_progress("Simulating credible sets", start / draws)
        drawn = [noise.draw(min(step, draws - start), generator) for noise in noises]
        for turn, first in enumerate(range(start, len(causal), draws)):
            datasets = slice(first, first + len(drawn[0]))
            columns, log_abf = own_columns[datasets], offset
            for signal, noise, own_z in zip(signals, drawn, causal_z, strict=True):
                scaled_z = signal.take(causal[datasets], axis=0)
                (np.subtract if turn % 2 else np.add)(scaled_z, noise[: len(columns)], out=scaled_z)
                own_z[datasets] = scaled_z[np.arange(len(columns)), columns]
                log_abf = np.add(np.square(scaled_z, out=scaled_z), log_abf, out=scaled_z)
            if sizes_at is not None:
                simulated_sizes[datasets] = set_sizes(log_abf.repeat(sizes, axis=1), sizes_at, split_ties)
            ahead[datasets], own[datasets] = causal_masses(log_abf, sizes, columns)
    if split_ties:
        ahead += own * generator.integers(groups.size[candidates][causal])
    for cohort, own_z in zip(merged, causal_z, strict=True):
        scale = cohort.scale[candidates][causal]
        np.divide(own_z - cohort.mu * scale, scale, out=own_z, where=scale > 0)
    gap = max(noise.gap for noise in noises)
    return Simulation(
        groups.variant[candidates], weights, ahead, causal_z, causal, simulated_sizes, draws, gap
    )


def _affordable_replicates(competing: int) -> int:
    """A noise vector's cost grows with the square of the variants, so large loci draw fewer."""
    share = min(FULLY_REPLICATED_VARIANTS / competing, 1)
    return max(round(MOST_REPLICATES * share), FEWEST_REPLICATES)


def choose_candidates(posterior: Floats, generator: np.random.Generator) -> tuple[Ints, Floats]:
    """Every probable variant, and a systematic sample that stands for the improbable ones."""
    probable, rest = np.flatnonzero(posterior >= SMALLEST_WEIGHT), np.flatnonzero(posterior < SMALLEST_WEIGHT)
    rest_mass = posterior[rest].sum()
    if rest_mass < 1e-6:
        return probable, posterior[probable] / posterior[probable].sum()
    picks = int(np.ceil(rest_mass / SMALLEST_WEIGHT))
    points = (np.arange(picks) + generator.random()) * rest_mass / picks
    sampled = rest[np.searchsorted(np.cumsum(posterior[rest])[:-1], points)]
    return np.append(probable, sampled), np.append(posterior[probable], np.full(picks, rest_mass / picks))


def allot_datasets(weights: Floats, replicates: int) -> Ints:
    """Each dataset's candidate: mostly by weight, which suits the mean; partly evenly, so each has some."""
    shares = 0.75 * weights + 0.25 / len(weights)
    counts = np.ceil(np.minimum(shares * CANDIDATES_PER_REPLICATE, 1) * replicates).astype(int)
    return np.repeat(np.arange(len(weights), dtype=np.int16), counts)


def can_compete(abs_r: Floats, candidates: Ints, scale: Floats, offset: Floats, mu: float) -> Bools:
    """Variants that a five-SD fluke would bring within e⁻¹² of some candidate's Bayes factor."""
    own = scale[candidates, None]
    gap_sd = np.sqrt(np.maximum(own**2 + scale**2 - 2 * own * scale * abs_r, 0))
    least_gap = mu * (own - scale * abs_r) - 5 * gap_sd
    least_log_ratio = least_gap * own * max(mu - 3, 0) + offset[candidates, None] - offset
    return np.asarray(((least_gap <= 0) | (least_log_ratio < 12)).any(axis=0))


def causal_masses(log_abf: Floats, sizes: Ints, causal: Ints) -> tuple[Floats, Floats]:
    """Per dataset, the posterior mass ahead of the causal variant, and its own. Overwrites `log_abf`."""
    ratios, counts = log_abf, sizes.astype(np.float32)
    ratios -= ratios[np.arange(len(ratios)), causal][:, None]
    # Clipping avoids overflow, and subnormal numbers, which are slow.
    np.exp(ratios.clip(-60, 60, out=ratios), out=ratios)
    # Unlike a matrix product, vecdot does not wake BLAS's threads for so little.
    total = np.vecdot(ratios, counts)
    ratios *= ratios > 1
    return np.vecdot(ratios, counts) / total, 1 / total


def coverage_by_candidate(simulation: Simulation, thresholds: Floats) -> Floats:
    """Coverage if each candidate (rows) were causal, at each of the ascending thresholds (columns)."""
    bins = len(thresholds) + 1
    cells = simulation.causal.astype(int) * bins + np.searchsorted(thresholds, simulation.mass_ahead)
    counts = np.bincount(cells, minlength=len(simulation.weights) * bins).reshape(-1, bins).cumsum(axis=1)
    return np.asarray(counts[:, :-1] / counts[:, -1:])


def standard_errors(simulation: Simulation, threshold: float, by_candidate: Floats) -> tuple[float, float]:
    """Corrected coverage's standard errors from the simulation and from not knowing mu.

    The first counts shared noise and the sampling of candidates. The second is the slope of coverage
    in mu, whose estimate has an SD of 1; the slope is the covariance of being covered with the causal
    variant's noise.
    """
    covered = simulation.mass_ahead <= np.float64(threshold)
    residuals = dataset_weights(simulation) * (covered - by_candidate[simulation.causal])
    by_draw = np.bincount(np.arange(len(residuals)) % simulation.draws, residuals)
    deviations = simulation.weights * (by_candidate - simulation.weights @ by_candidate)
    sampled = deviations[simulation.weights <= SMALLEST_WEIGHT]
    slopes = simulation.causal_noise @ residuals
    return float(np.sqrt(by_draw @ by_draw + sampled @ sampled)), float(np.sqrt(slopes @ slopes))


def threshold_for(simulation: Simulation, coverage: float) -> float:
    """The lowest threshold whose corrected coverage reaches `coverage`."""
    order = simulation.mass_ahead.argsort()
    reached = dataset_weights(simulation)[order].cumsum()
    return float(simulation.mass_ahead[order[reached.searchsorted(coverage * reached[-1])]])


def dataset_weights(simulation: Simulation) -> Floats:
    return np.asarray((simulation.weights / np.bincount(simulation.causal))[simulation.causal])
