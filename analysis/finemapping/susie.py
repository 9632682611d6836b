"""Several causal variants: the sum of single effects (SuSiE), from z-scores and LD."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.finemapping.credible_sets import check_levels
from analysis.finemapping.ld import perfect_ld_groups, running_purity
from analysis.finemapping.locus import Ties, check_evidence
from analysis.finemapping.ranking import entry_order, posterior_from, ranked_groups
from analysis.runtime.progress import report_progress

MOST_EFFECTS = 20
MIN_PURITY = 0.5
_MOST_SWEEPS, _TOLERANCE = 100, 1e-3


@dataclass(frozen=True)
class SusieFit:
    """Arrays have a row for each effect that the data support."""

    inclusion: Floats  # each variant's probability of having any effect
    posterior: Floats  # of each variant being this effect's
    prior_variance: Floats  # of the effect, on the z scale
    log_bayes_factor: Floats
    sweeps: int
    converged: bool


@dataclass(frozen=True)
class Signal:
    effect: int
    members: Ints  # the most probable first
    claimed_coverage: float
    purity: float  # the smallest |r| between members
    log_bayes_factor: float


def susie(z: Floats, ld: Floats, n: float | None = None, *, effects: int = 10) -> SusieFit:
    """Fit z ~ N(R b, R), b being the sum of at most `effects` vectors with one non-zero entry each.

    Follows susieR's `susie_rss`: the residual variance is fixed, each effect's prior variance is
    estimated, and a sample size `n` shrinks large z-scores for the variance that they explain. Unlike a
    single-variant set, it depends on the signs in `ld`.

    References
    ----------
    Wang et al. (2020), J R Stat Soc B 82:1273. Zou et al. (2022), PLoS Genet 18:e1010299.
    """
    check_evidence(z, None, ld)
    if not 1 <= effects <= MOST_EFFECTS:
        raise InputError(f"Choose 1 to {MOST_EFFECTS} causal variants, not {effects}.")
    if n is not None and n > 2:
        z = z * np.sqrt((n - 1) / (z**2 + n - 2))
    count, ld = min(effects, len(z)), np.asarray(ld, float)
    posterior, means, fitted = np.zeros((3, count, len(z)))
    variance, log_bf, penalty = np.zeros((3, count))
    previous, converged, sweeps = -np.inf, False, 0
    while not converged and sweeps < _MOST_SWEEPS:
        report_progress("Fitting SuSiE", sweeps / (sweeps + 5))
        for effect in range(count):
            residual = z - fitted.sum(axis=0) + fitted[effect]
            variance[effect], log_bf[effect], posterior[effect] = _single_effect(residual)
            shrinkage = variance[effect] / (1 + variance[effect])
            means[effect] = posterior[effect] * shrinkage * residual
            fitted[effect] = ld @ means[effect] if shrinkage else 0
            penalty[effect] = means[effect] @ (residual - fitted[effect] / 2)
        total = means.sum(axis=0)
        # The evidence lower bound, less a constant; each effect's second moment cancels with its KL term.
        bound = total @ (z - fitted.sum(axis=0) / 2) + (log_bf - penalty).sum()
        converged, previous, sweeps = bound - previous < _TOLERANCE, bound, sweeps + 1
    real = variance > 0
    inclusion = 1 - np.prod(1 - posterior[real], axis=0)
    return SusieFit(inclusion, posterior[real], variance[real], log_bf[real], sweeps, bool(converged))


def _single_effect(z: Floats) -> tuple[float, float, Floats]:
    """The best prior variance, its log Bayes factor and the posterior.

    At the optimum, 1 + variance is the posterior mean of z². Iterating that from above falls steadily to it.
    """
    squares = z**2
    top = squares.max()
    gaps, variance = (squares - top) / 2, top - 1
    for _ in range(200):
        if variance <= 1e-6:
            break
        weights = np.exp(gaps * (variance / (1 + variance)))
        before, variance = variance, weights @ squares / weights.sum() - 1
        if before - variance < 1e-6 * before:
            break
    if variance > 1e-6:
        log_abf = (squares * variance / (1 + variance) - np.log1p(variance)) / 2
        posterior = posterior_from(log_abf)
        if (log_bf := log_abf.max() - np.log(posterior.max() * len(z))) > 0:
            return float(variance), float(log_bf), posterior
    return 0, 0, np.full(len(z), 1 / len(z))


def susie_signals(
    fit: SusieFit, ld: Floats, threshold: float = 0.95, ties: Ties = "together"
) -> list[Signal]:
    """Each effect's credible set, the strongest first, without repeats or sets with any |r| under 0.5."""
    check_levels(np.array([threshold]))
    labels = perfect_ld_groups(ld) if ties == "together" else None
    signals: dict[frozenset[int], Signal] = {}
    for effect in np.argsort(-fit.log_bayes_factor).tolist():
        posterior = fit.posterior[effect]
        groups = None if labels is None else ranked_groups(labels, posterior)
        order, ahead = entry_order(posterior, posterior, groups)
        members = order[: np.count_nonzero(ahead <= threshold)]
        if np.abs(ld[members[0], members]).min() < MIN_PURITY:
            continue
        if (purity := float(running_purity(ld, members)[-1])) >= MIN_PURITY:
            claimed, log_bf = float(posterior[members].sum()), float(fit.log_bayes_factor[effect])
            signals.setdefault(frozenset(members.tolist()), Signal(effect, members, claimed, purity, log_bf))
    return list(signals.values())
