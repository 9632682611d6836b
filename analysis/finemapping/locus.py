"""Fine-mapping one locus under a single causal variant."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.finemapping.ld import (
    FACTOR_TOLERANCE,
    check_ld,
    misfit_variants,
    perfect_ld_groups,
    running_purity,
)
from analysis.finemapping.prior import Prior
from analysis.finemapping.simulation import DistinctVariants, Simulation, simulate

Ties = Literal["together", "split"]

DEFAULT_REPLICATES = 20_000
MIN_REPLICATES, MAX_REPLICATES = 100, 1_000_000
MAX_THRESHOLD = 0.9999
MAX_Z = 1_000
WEAK_SIGNAL = 4


@dataclass(frozen=True)
class FineMapping:
    """Everything about a locus that does not depend on the threshold. Variants keep the input's order."""

    z: Floats
    posterior: Floats
    lead: int  # the most probable variant
    mu_hat: float  # the expected |z| at the causal variant
    order: Ints  # variants in the order in which they enter the set
    entry_threshold: Floats  # a variant is in every set whose threshold is at least this
    r2_with_lead: Floats  # NaN without LD
    purity: Floats  # the smallest |r| in the set of each size; empty without LD
    misfits: Ints  # variants whose z disagrees with LD and one causal variant, the worst first
    simulation: Simulation | None  # None without LD
    prior: Prior
    ties: Ties
    seed: int
    notes: tuple[str, ...]


def fine_map(
    z: Floats,
    prior: Prior,
    ld: Floats | None = None,
    *,
    ties: Ties = "together",
    replicates: int = DEFAULT_REPLICATES,
    seed: int = 0,
) -> FineMapping:
    """Compute posterior probabilities and, given LD, simulate the coverage of their credible sets.

    Assumes one causal variant, which is among those given, and z ~ N(mu R[causal], R).
    `analysis.finemapping.credible_sets` reads the result at any threshold.

    Parameters
    ----------
    z
        Signed z-scores.
    prior
        From `choose_prior`.
    ld
        Signed correlations R, for the same variants, order and alleles as `z`. It may be singular.
    ties
        "together" keeps variants in perfect LD (without LD, of equal |z|) in or out of a set as one.
        "split" takes them in the input's order, as the R package corrcoverage does.

    References
    ----------
    Wakefield (2009), Genet Epidemiol 33:79. Hutchinson, Watson and Wallace (2020), PLoS Comput Biol
    16:e1007829.
    """
    z = np.asarray(z, dtype=float)
    _check_arguments(z, prior, ties, replicates)
    if ld is not None:
        check_ld(ld, z)
    log_abf = 0.5 * (z**2 * prior.variance / (1 + prior.variance) - np.log1p(prior.variance))
    posterior = np.exp(log_abf - log_abf.max())
    posterior /= posterior.sum()
    mu_hat = float(posterior @ np.abs(z))
    groups = np.unique(np.abs(z), return_inverse=True)[1] if ld is None else perfect_ld_groups(ld)
    order, entry_threshold = _entry_order(log_abf, posterior, groups if ties == "together" else None)
    lead = int(log_abf.argmax())

    r2_with_lead, simulation = np.full(len(z), np.nan), None
    purity: Floats = np.empty(0)
    misfits: Ints = np.empty(0, int)
    if ld is not None:
        r2_with_lead = np.minimum(ld[lead] ** 2, 1)
        purity = running_purity(ld, order[: np.count_nonzero(entry_threshold <= MAX_THRESHOLD)])
        misfits = misfit_variants(z, ld[np.abs(z).argmax()])
        distinct = _merge_groups(z, log_abf, posterior, prior, groups)
        split = ties == "split"
        simulation = simulate(distinct, ld, mu_hat, split_ties=split, replicates=replicates, seed=seed)
    return FineMapping(
        z=z,
        posterior=posterior,
        lead=lead,
        mu_hat=mu_hat,
        order=order,
        entry_threshold=entry_threshold,
        r2_with_lead=r2_with_lead,
        purity=purity,
        misfits=misfits,
        simulation=simulation,
        prior=prior,
        ties=ties,
        seed=seed,
        notes=_notes(mu_hat, len(misfits), simulation),
    )


def _check_arguments(z: Floats, prior: Prior, ties: Ties, replicates: int) -> None:
    if z.ndim != 1 or not z.size:
        raise InputError("The locus has no z-scores. Give one for each variant.")
    if (unusable := ~(np.abs(z) <= MAX_Z)).any():
        raise InputError(
            f"The z-score of variant {unusable.argmax() + 1:,} is {z[unusable][0]:g}. "
            f"Every variant needs a z-score between -{MAX_Z:,} and {MAX_Z:,}."
        )
    if prior.variance.shape != z.shape:
        raise InputError(f"The prior is for {len(prior.variance):,} variants, but there are {len(z):,}.")
    if ties not in get_args(Ties):
        raise InputError(f"Ties cannot be {ties!r}. Choose 'together' or 'split'.")
    if not MIN_REPLICATES <= replicates <= MAX_REPLICATES:
        raise InputError(f"Choose {MIN_REPLICATES} to {MAX_REPLICATES:,} replicates, not {replicates:,}.")


def _entry_order(log_abf: Floats, posterior: Floats, groups: Ints | None) -> tuple[Ints, Floats]:
    """The order of entry, and the mass ahead of each variant. A group enters with its best member."""
    rank = log_abf
    if groups is not None:
        best = np.full(groups.max() + 1, -np.inf)
        np.maximum.at(best, groups, log_abf)
        rank = best[groups]
    order = np.lexsort((-log_abf, -rank))
    ahead = np.append(0, np.cumsum(posterior[order])[:-1])
    if groups is not None:
        ahead = ahead[np.searchsorted(-rank[order], -rank[order])]
    return order, ahead[np.argsort(order)]


def _merge_groups(
    z: Floats, log_abf: Floats, posterior: Floats, prior: Prior, groups: Ints
) -> DistinctVariants:
    ranked = np.argsort(-log_abf, kind="stable")
    best = ranked[np.sort(np.unique(groups[ranked], return_index=True)[1])]
    sizes = np.bincount(groups)[groups[best]]
    return DistinctVariants(
        variant=best,
        sign=np.where(z[best] < 0, -1, 1).astype(np.float32),
        size=sizes,
        posterior=np.bincount(groups, posterior)[groups[best]].astype(float),
        prior_variance=np.bincount(groups, prior.variance)[groups[best]] / sizes,
    )


def _notes(mu_hat: float, misfits: int, simulation: Simulation | None) -> tuple[str, ...]:
    notes = []
    if misfits:
        notes.append(
            f"The z-scores and LD disagree at {misfits:,} variant{'s' if misfits > 1 else ''}, given one "
            "causal variant. There may be a second signal, LD from a different population, or variants in "
            "another order or with flipped alleles. Neither claimed nor corrected coverage allows for that."
        )
    if mu_hat <= WEAK_SIGNAL:
        notes.append(
            f"The signal is weak (expected |z| of {mu_hat:.1f} at the causal variant). At {WEAK_SIGNAL} or "
            "below, corrected coverage is no more accurate than claimed coverage."
        )
    if simulation is None:
        notes.append("Without an LD matrix, coverage cannot be corrected.")
    elif simulation.ld_gap > FACTOR_TOLERANCE:
        notes.append(
            "The LD matrix is not a valid correlation matrix, as happens when pairs are measured in "
            f"different people. The simulation moved correlations by as much as {simulation.ld_gap:.2f}."
        )
    return tuple(notes)
