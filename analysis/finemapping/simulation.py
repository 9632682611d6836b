"""The simulation behind corrected coverage.

A variant is in a credible set exactly when the posterior mass strictly ahead of it is at most the
threshold. Recording that mass for the causal variant of each simulated dataset therefore gives the
coverage at every threshold, with no sorting.
"""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Bools, Floats, Ints
from analysis.finemapping.ld import factor_ld
from analysis.runtime.progress import report_progress

SMALLEST_WEIGHT = 0.002
CANDIDATES_PER_REPLICATE = 4
BLOCK_DRAWS = 256


@dataclass(frozen=True)
class DistinctVariants:
    """A locus with each group in perfect LD merged into one entry, the most probable first."""

    variant: Ints  # the group's most probable member
    sign: Floats  # of its z
    size: Ints
    posterior: Floats
    prior_variance: Floats


@dataclass(frozen=True)
class Simulation:
    candidates: Ints  # the variants simulated as causal
    weights: Floats  # the posterior mass that each stands for
    mass_ahead: Floats  # of the causal variant, per dataset
    causal_noise: Floats  # the causal variant's z minus mu, per dataset
    causal: Ints  # position in `candidates`, per dataset
    draws: int  # dataset i uses noise vector i % draws
    ld_gap: float  # how far the simulated correlations are from the given ones


def simulate(
    distinct: DistinctVariants, ld: Floats, mu: float, *, split_ties: bool, replicates: int, seed: int
) -> Simulation:
    """Simulate z ~ N(mu R[j], R) for candidates j, sharing `replicates` antithetic noise vectors."""
    generator = np.random.default_rng(seed)
    candidates, weights = _choose_candidates(distinct.posterior, generator)
    draws = (replicates + 1) // 2
    causal = np.repeat(np.arange(len(candidates), dtype=np.int16), _allot_datasets(weights, 2 * draws))

    # log ABF = offset + (scale z)²
    scale = np.sqrt(0.5 * distinct.prior_variance / (1 + distinct.prior_variance)).astype(np.float32)
    offset = (-0.5 * np.log1p(distinct.prior_variance)).astype(np.float32)
    with_candidates = _oriented(ld, distinct, candidates, np.arange(len(scale)))
    kept = np.flatnonzero(_can_compete(np.abs(with_candidates), candidates, scale, offset, mu))
    factor, ld_gap = factor_ld(_oriented(ld, distinct, kept, kept))
    order, loadings = _triangular_blocks(factor * scale[kept, None])
    kept = kept[order]
    signals = with_candidates.take(kept, axis=1) * (mu * scale[kept])
    columns = (kept == candidates[:, None]).argmax(axis=1)
    offset, sizes = offset[kept], distinct.size[kept].astype(np.float32)

    ahead, own, causal_z = np.empty((3, len(causal)), np.float32)
    for start in range(0, draws, BLOCK_DRAWS):
        report_progress("Simulating credible sets", start / draws)
        normals = generator.standard_normal((min(BLOCK_DRAWS, draws - start), factor.shape[1]), np.float32)
        noise = np.hstack([normals[:, : len(block)] @ block for block in loadings])
        for turn, first in enumerate(range(start, len(causal), draws)):
            datasets = slice(first, first + len(noise))
            scaled_z = signals[causal[datasets]]
            (np.subtract if turn % 2 else np.add)(scaled_z, noise[: len(scaled_z)], out=scaled_z)
            own_columns = columns[causal[datasets]]
            causal_z[datasets] = scaled_z[np.arange(len(scaled_z)), own_columns]
            ahead[datasets], own[datasets] = _causal_masses(scaled_z, offset, sizes, own_columns)
    if split_ties:
        ahead += own * generator.integers(distinct.size[candidates][causal])
    causal_noise = causal_z / scale[candidates][causal] - mu
    return Simulation(distinct.variant[candidates], weights, ahead, causal_noise, causal, draws, ld_gap)


def _choose_candidates(posterior: Floats, generator: np.random.Generator) -> tuple[Ints, Floats]:
    """Every probable variant, and a systematic sample that stands for the improbable ones."""
    probable, rest = np.flatnonzero(posterior >= SMALLEST_WEIGHT), np.flatnonzero(posterior < SMALLEST_WEIGHT)
    rest_mass = posterior[rest].sum()
    if rest_mass < 1e-6:
        return probable, posterior[probable] / posterior[probable].sum()
    picks = int(np.ceil(rest_mass / SMALLEST_WEIGHT))
    points = (np.arange(picks) + generator.random()) * rest_mass / picks
    sampled = rest[np.searchsorted(np.cumsum(posterior[rest])[:-1], points)]
    return np.append(probable, sampled), np.append(posterior[probable], np.full(picks, rest_mass / picks))


def _allot_datasets(weights: Floats, replicates: int) -> Ints:
    """Mostly by weight, which suits the mean; partly evenly, so that each has a coverage of its own."""
    shares = 0.75 * weights + 0.25 / len(weights)
    return np.asarray(np.ceil(np.minimum(shares * CANDIDATES_PER_REPLICATE, 1) * replicates), dtype=int)


def _oriented(ld: Floats, distinct: DistinctVariants, rows: Ints, columns: Ints) -> Floats:
    """LD between trait-increasing alleles, so that the draws do not depend on how alleles were coded."""
    part = np.empty((len(rows), len(columns)), np.float32)
    taken = distinct.variant[columns]
    for start in range(0, len(rows), BLOCK_DRAWS):
        block = slice(start, start + BLOCK_DRAWS)
        part[block] = ld[distinct.variant[rows[block]]].take(taken, axis=1)
    part *= distinct.sign[rows, None]
    part *= distinct.sign[columns]
    return part


def _triangular_blocks(factor: Floats) -> tuple[Ints, list[Floats]]:
    """An order of the factor's rows, and their transposed blocks without the zeros that are half the work."""
    lengths = factor.shape[1] - (factor[:, ::-1] != 0).argmax(axis=1)
    order = np.argsort(lengths, kind="stable")
    blocks = np.array_split(order, min(8, len(order) // 128 + 1))
    return order, [factor[rows, : lengths[rows[-1]]].T for rows in blocks]


def _can_compete(abs_r: Floats, candidates: Ints, scale: Floats, offset: Floats, mu: float) -> Bools:
    """Variants that a five-SD fluke would bring within e⁻¹² of some candidate's Bayes factor."""
    own = scale[candidates, None]
    gap_sd = np.sqrt(np.maximum(own**2 + scale**2 - 2 * own * scale * abs_r, 0))
    least_gap = mu * (own - scale * abs_r) - 5 * gap_sd
    least_log_ratio = least_gap * own * max(mu - 3, 0) + offset[candidates, None] - offset
    return np.asarray(((least_gap <= 0) | (least_log_ratio < 12)).any(axis=0))


def _causal_masses(scaled_z: Floats, offset: Floats, sizes: Floats, causal: Ints) -> tuple[Floats, Floats]:
    """Per dataset, the posterior mass ahead of the causal variant, and its own. Overwrites `scaled_z`."""
    ratios = np.square(scaled_z, out=scaled_z)
    ratios += offset
    ratios -= ratios[np.arange(len(ratios)), causal][:, None]
    # Clipping avoids overflow, and subnormal numbers, which are slow.
    np.exp(np.clip(ratios, -60, 60, out=ratios), out=ratios)
    total = ratios @ sizes
    ratios *= ratios > 1
    return ratios @ sizes / total, 1 / total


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
    residuals = _dataset_weights(simulation) * (covered - by_candidate[simulation.causal])
    by_draw = np.bincount(np.arange(len(residuals)) % simulation.draws, residuals)
    deviations = simulation.weights * (by_candidate - simulation.weights @ by_candidate)
    sampled = deviations[simulation.weights <= SMALLEST_WEIGHT]
    return float(np.sqrt(by_draw @ by_draw + sampled @ sampled)), float(
        abs(residuals @ simulation.causal_noise)
    )


def threshold_for(simulation: Simulation, coverage: float) -> float:
    """The lowest threshold whose corrected coverage reaches `coverage`."""
    weights = _dataset_weights(simulation)
    return float(np.quantile(simulation.mass_ahead, coverage, weights=weights, method="inverted_cdf"))


def _dataset_weights(simulation: Simulation) -> Floats:
    return np.asarray((simulation.weights / np.bincount(simulation.causal))[simulation.causal])
