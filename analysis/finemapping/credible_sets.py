"""Credible sets and their coverage at any threshold, looked up in a fine-mapped locus."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.finemapping.locus import MAX_THRESHOLD, Candidates
from analysis.finemapping.simulation import (
    Simulation,
    coverage_by_candidate,
    dataset_weights,
    standard_errors,
    threshold_for,
)

RAREST_SIZE = 0.02


@dataclass(frozen=True)
class CredibleSet:
    """One set. Without LD, `purity` and everything after it are NaN."""

    threshold: float
    members: Ints  # positions in the input, in order of entry
    size: int
    claimed_coverage: float  # the members' summed posterior probability
    purity: float = np.nan  # the smallest |r| between members
    corrected_coverage: float = np.nan
    monte_carlo_error: float = np.nan  # a standard error
    corrected_low: float = np.nan
    corrected_high: float = np.nan


def credible_set(locus: Candidates, threshold: float = 0.95) -> CredibleSet:
    """Take variants by falling posterior probability until their sum exceeds `threshold`.

    Corrected coverage is how often a set built this way holds the causal variant, averaged over the
    posterior of which variant that is (Hutchinson et al. 2020). Its interval is the central 95% of that
    posterior spread, widened for Monte Carlo error and for the error in mu.
    """
    thresholds = check_levels(np.array([threshold]))
    sizes, claimed = _sizes_and_claims(locus, thresholds)
    size, members = int(sizes[0]), locus.order[: sizes[0]]
    if (simulation := locus.simulation) is None:
        return CredibleSet(threshold, members, size, float(claimed[0]))
    by_candidate = coverage_by_candidate(simulation, thresholds)
    corrected, low, high = _mean_and_spread(by_candidate, simulation.weights)[:, 0].tolist()
    monte_carlo_error, mu_error = standard_errors(simulation, threshold, by_candidate[:, 0])
    margin = 1.96 * math.hypot(monte_carlo_error, mu_error)
    return CredibleSet(
        threshold=threshold,
        members=members,
        size=size,
        claimed_coverage=float(claimed[0]),
        purity=float(locus.purity[size - 1]),
        corrected_coverage=corrected,
        monte_carlo_error=monte_carlo_error,
        corrected_low=max(low - margin, 0.0),
        corrected_high=min(high + margin, 1.0),
    )


def corrected_set(locus: Candidates, coverage: float = 0.95) -> CredibleSet:
    """The set at the lowest threshold whose corrected coverage reaches `coverage`.

    The threshold is 0 when the lead alone suffices. It stops at `MAX_THRESHOLD`, where the set's
    corrected coverage may fall short.
    """
    check_levels(np.array([coverage]))
    return credible_set(locus, min(threshold_for(_simulation(locus), coverage), MAX_THRESHOLD))


def coverage_if_causal(locus: Candidates, threshold: float = 0.95) -> pd.DataFrame:
    """How often the set would hold each simulated candidate, were it the causal variant.

    A row stands for a group in perfect LD. Columns: variant (its position in the input), tied (the
    group's size), posterior (the group's), coverage and its standard_error.
    """
    simulation = _simulation(locus)
    datasets = np.bincount(simulation.causal)
    covered = coverage_by_candidate(simulation, check_levels(np.array([threshold])))[:, 0] * datasets
    variants, places = np.unique(simulation.candidates, return_inverse=True)
    group, totals = locus.groups.label[variants], np.bincount(places, datasets)
    coverage = np.minimum(np.bincount(places, covered) / totals, 1)
    table = pd.DataFrame(
        {
            "variant": variants,
            "tied": locus.groups.size[group],
            "posterior": locus.groups.total(locus.posterior)[group],
            "coverage": coverage,
            "standard_error": np.sqrt(coverage * (1 - coverage) / totals),
        }
    )
    return table.sort_values("posterior", ascending=False, ignore_index=True)


def coverage_by_size(locus: Candidates, threshold: float) -> pd.DataFrame:
    """Corrected coverage among simulated sets of each size, for a locus mapped with `sizes_at=threshold`.

    Sizes that are too rare to judge are pooled with their neighbours, outwards from the observed set's.
    Columns: smallest, largest, share (of the sets), coverage, standard_error and is_observed.
    """
    simulation = _simulation(locus)
    if not len(sizes := simulation.set_sizes.astype(int)):
        raise InputError("The simulated sets' sizes were not recorded. Fine-map the locus with `sizes_at`.")
    observed = int(_sizes_and_claims(locus, check_levels(np.array([threshold])))[0][0])
    weights, covered = dataset_weights(simulation), simulation.mass_ahead <= np.float64(threshold)
    starts = _pooled_sizes(np.bincount(sizes, weights, observed + 1).astype(float), observed)
    pool = np.searchsorted(starts, sizes, side="right") - 1
    share = np.bincount(pool, weights)
    coverage = np.bincount(pool, weights * covered) / share
    # Datasets that share a noise vector are not independent.
    cells = pool * simulation.draws + np.arange(len(pool)) % simulation.draws
    by_draw = np.bincount(cells, weights * (covered - coverage[pool]), len(starts) * simulation.draws)
    ends = np.append(starts[1:] - 1, max(sizes.max(), observed))
    return pd.DataFrame(
        {
            "smallest": np.maximum(starts, min(sizes.min(), observed)),
            "largest": ends,
            "share": share,
            "coverage": np.minimum(coverage, 1),
            "standard_error": np.linalg.norm(by_draw.reshape(len(starts), -1), axis=1) / share,
            "is_observed": (starts <= observed) & (observed <= ends),
        }
    )


def _pooled_sizes(shares: Floats, observed: int) -> Ints:
    """The first size of each run that holds enough of the sets."""
    reach = 0
    while shares[max(observed - reach, 0) : observed + reach + 1].sum() < RAREST_SIZE:
        reach += 1
    low, high = max(observed - reach, 0), observed + reach + 1
    starts = {0}
    for first, stop in ((0, low), (high, len(shares))):
        if shares[first:stop].sum() == 0:
            continue
        starts.add(low if first == 0 else high)
        held = 0.0
        for size in range(first, stop):
            held += shares[size]
            if held >= RAREST_SIZE and shares[size + 1 : stop].sum() >= RAREST_SIZE:
                starts.add(size + 1)
                held = 0
    return np.array(sorted(starts))


def _simulation(locus: Candidates) -> Simulation:
    if locus.simulation is None:
        raise InputError("Coverage cannot be corrected without LD. Give the locus's LD matrix.")
    return locus.simulation


def coverage_curves(locus: Candidates, thresholds: Floats | None = None) -> pd.DataFrame:
    """Set size and coverage by threshold, by default from 0.5 to 0.999 in steps of 0.001.

    Columns: threshold, set_size, claimed_coverage, corrected_coverage, and spread_low and spread_high,
    the central 95% over candidate causal variants. The last three are NaN without LD.
    """
    thresholds = np.arange(500, 1000) / 1000 if thresholds is None else check_levels(np.sort(thresholds))
    sizes, claimed = _sizes_and_claims(locus, thresholds)
    corrected: Floats = np.full((3, len(thresholds)), np.nan)
    if (simulation := locus.simulation) is not None:
        corrected = _mean_and_spread(coverage_by_candidate(simulation, thresholds), simulation.weights)
    columns = dict(zip(("corrected_coverage", "spread_low", "spread_high"), corrected, strict=True))
    return pd.DataFrame({"threshold": thresholds, "set_size": sizes, "claimed_coverage": claimed, **columns})


def check_levels(thresholds: Floats) -> Floats:
    if (outside := ~((thresholds >= 0) & (thresholds <= MAX_THRESHOLD))).any():
        raise InputError(f"Choose a level from 0 to {MAX_THRESHOLD}, not {thresholds[outside][0]:g}.")
    return thresholds


def _sizes_and_claims(locus: Candidates, thresholds: Floats) -> tuple[Ints, Floats]:
    sizes = np.searchsorted(locus.entry_threshold[locus.order], thresholds, side="right")
    return sizes, np.minimum(np.cumsum(locus.posterior[locus.order])[sizes - 1], 1)


def _mean_and_spread(by_candidate: Floats, weights: Floats) -> Floats:
    mean = np.minimum(weights @ by_candidate, 1)
    order, columns = by_candidate.argsort(axis=0), np.arange(by_candidate.shape[1])
    below = weights[order].cumsum(axis=0)
    low, high = (
        by_candidate[order[(below >= tail).argmax(axis=0), columns], columns] for tail in (0.025, 0.975)
    )
    return np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])
