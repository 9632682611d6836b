"""Credible sets and their coverage at any threshold, looked up in a fine-mapped locus."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.finemapping.locus import MAX_THRESHOLD, FineMapping
from analysis.finemapping.simulation import coverage_by_candidate, standard_errors, threshold_for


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


def credible_set(locus: FineMapping, threshold: float = 0.95) -> CredibleSet:
    """Take variants by falling posterior probability until their sum exceeds `threshold`.

    Corrected coverage is how often a set built this way holds the causal variant, averaged over the
    posterior of which variant that is (Hutchinson et al. 2020). Its interval is the central 95% of that
    posterior spread, widened for Monte Carlo error and for the error in mu.
    """
    thresholds = _checked(np.array([threshold]))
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


def corrected_set(locus: FineMapping, coverage: float = 0.95) -> CredibleSet:
    """The set at the lowest threshold whose corrected coverage reaches `coverage`.

    The threshold is 0 when the lead alone suffices. It stops at `MAX_THRESHOLD`, where the set's
    corrected coverage may fall short.
    """
    _checked(np.array([coverage]))
    if locus.simulation is None:
        raise InputError("Coverage cannot be corrected without LD. Give the locus's LD matrix.")
    return credible_set(locus, min(threshold_for(locus.simulation, coverage), MAX_THRESHOLD))


def coverage_curves(locus: FineMapping, thresholds: Floats | None = None) -> pd.DataFrame:
    """Set size and coverage by threshold, by default from 0.5 to 0.999 in steps of 0.001.

    Columns: threshold, set_size, claimed_coverage, corrected_coverage, and spread_low and spread_high,
    the central 95% over candidate causal variants. The last three are NaN without LD.
    """
    thresholds = np.arange(500, 1000) / 1000 if thresholds is None else _checked(np.sort(thresholds))
    sizes, claimed = _sizes_and_claims(locus, thresholds)
    corrected: Floats = np.full((3, len(thresholds)), np.nan)
    if (simulation := locus.simulation) is not None:
        corrected = _mean_and_spread(coverage_by_candidate(simulation, thresholds), simulation.weights)
    columns = dict(zip(("corrected_coverage", "spread_low", "spread_high"), corrected, strict=True))
    return pd.DataFrame({"threshold": thresholds, "set_size": sizes, "claimed_coverage": claimed, **columns})


def _checked(thresholds: Floats) -> Floats:
    if (outside := ~((thresholds >= 0) & (thresholds <= MAX_THRESHOLD))).any():
        raise InputError(f"Choose a level from 0 to {MAX_THRESHOLD}, not {thresholds[outside][0]:g}.")
    return thresholds


def _sizes_and_claims(locus: FineMapping, thresholds: Floats) -> tuple[Ints, Floats]:
    sizes = np.searchsorted(locus.entry_threshold[locus.order], thresholds, side="right")
    return sizes, np.minimum(np.cumsum(locus.posterior[locus.order])[sizes - 1], 1)


def _mean_and_spread(by_candidate: Floats, weights: Floats) -> Floats:
    mean = np.minimum(weights @ by_candidate, 1)
    low, high = np.quantile(by_candidate, [0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")
    return np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])
