"""Fine-mapping one locus under a single causal variant."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.finemapping.fit import Fit, check_fit
from analysis.finemapping.ld import check_ld, perfect_ld_groups, running_purity
from analysis.finemapping.prior import Prior, log_bayes_factors
from analysis.finemapping.ranking import Groups, entry_order, posterior_from, ranked_groups
from analysis.finemapping.simulation import Cohort, Simulation, simulate

Ties = Literal["together", "split"]
Mu = Literal["estimate", "max"] | float

MIN_REPLICATES, MAX_REPLICATES = 100, 1_000_000
MAX_THRESHOLD = 0.9999
MAX_Z = 1_000


@dataclass(frozen=True)
class Candidates:
    """What credible sets are read from, at any threshold. Variants keep the input's order."""

    posterior: Floats
    lead: int  # the most probable variant
    groups: Groups  # in perfect LD
    order: Ints  # variants in the order in which they enter the set
    entry_threshold: Floats  # a variant is in every set whose threshold is at least this
    purity: Floats  # the smallest |r| in the set of each size; empty without LD
    simulation: Simulation | None  # None without LD
    ties: Ties
    seed: int


@dataclass(frozen=True)
class FineMapping(Candidates):
    """One GWAS of a locus. `analysis.finemapping.trust.verdict` says whether to believe it."""

    z: Floats
    prior: Prior
    mu_hat: float  # the estimate of the expected |z| at the causal variant
    mu: float  # the value that was simulated
    r2_with_lead: Floats  # NaN without LD
    fit: Fit | None  # None without LD
    ld_is_unsigned: bool


def fine_map(
    z: Floats,
    prior: Prior,
    ld: Floats | None = None,
    *,
    ties: Ties = "together",
    mu: Mu = "estimate",
    replicates: int | None = None,
    sizes_at: float | None = None,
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
    mu
        The posterior mean of |z|, the largest |z|, or a known value.
    replicates
        Noise vectors: by default 20,000, falling to 3,000 as the variants pass 500.
    sizes_at
        A threshold at which to record each simulated set's size, for `coverage_by_size`.

    References
    ----------
    Wakefield (2009), Genet Epidemiol 33:79. Hutchinson, Watson and Wallace (2020), PLoS Comput Biol
    16:e1007829.
    """
    z = np.asarray(z, dtype=float)
    check_evidence(z, prior, ld)
    log_abf = log_bayes_factors(z, prior.variance)
    mu_hat = float(posterior_from(log_abf) @ np.abs(z))
    simulated_mu = _chosen_mu(mu, mu_hat, z)
    cohorts = [] if ld is None else [Cohort(z, prior.variance, ld, simulated_mu)]
    labels = np.unique(np.abs(z), return_inverse=True)[1] if ld is None else perfect_ld_groups(ld)
    found = rank_candidates(log_abf, labels, cohorts, ties, replicates, sizes_at, seed)
    return FineMapping(
        **vars(found),
        z=z,
        prior=prior,
        mu_hat=mu_hat,
        mu=simulated_mu,
        r2_with_lead=np.full(len(z), np.nan) if ld is None else np.minimum(ld[found.lead] ** 2, 1),
        fit=None if ld is None else check_fit(z, ld),
        ld_is_unsigned=bool(
            ld is not None and len(z) > 2 and ld.min() >= 0 and np.count_nonzero(ld) > len(z)
        ),
    )


def rank_candidates(
    log_abf: Floats,
    labels: Ints,
    cohorts: Sequence[Cohort],
    ties: Ties,
    replicates: int | None,
    sizes_at: float | None,
    seed: int,
) -> Candidates:
    """`labels` are shared by variants that are tied. Without cohorts, nothing is simulated."""
    if ties not in get_args(Ties):
        raise InputError(f"Ties cannot be {ties!r}. Choose 'together' or 'split'.")
    if replicates is not None and not MIN_REPLICATES <= replicates <= MAX_REPLICATES:
        raise InputError(f"Choose {MIN_REPLICATES} to {MAX_REPLICATES:,} replicates, not {replicates:,}.")
    posterior, groups = posterior_from(log_abf), ranked_groups(labels, log_abf)
    order, entry_threshold = entry_order(log_abf, posterior, groups if ties == "together" else None)
    purity: Floats = np.empty(0)
    simulation = None
    if cohorts:
        reachable = order[: np.count_nonzero(entry_threshold <= MAX_THRESHOLD)]
        purity = np.min([_purity(cohort, reachable) for cohort in cohorts], axis=0)
        simulation = simulate(
            cohorts,
            groups,
            posterior,
            split_ties=ties == "split",
            replicates=replicates,
            sizes_at=sizes_at,
            seed=seed,
        )
    lead = int(log_abf.argmax())
    return Candidates(posterior, lead, groups, order, entry_threshold, purity, simulation, ties, seed)


def _purity(cohort: Cohort, order: Ints) -> Floats:
    is_present = cohort.prior_variance[order] > 0
    return np.asarray(np.append(1, running_purity(cohort.ld, order[is_present]))[is_present.cumsum()])


def check_evidence(z: Floats, prior: Prior | None, ld: Floats | None) -> None:
    if z.ndim != 1 or not z.size:
        raise InputError("The locus has no z-scores. Give one for each variant.")
    if (unusable := ~(np.abs(z) <= MAX_Z)).any():
        raise InputError(
            f"The z-score of variant {unusable.argmax() + 1:,} is {z[unusable][0]:g}. "
            f"Every variant needs a z-score between -{MAX_Z:,} and {MAX_Z:,}."
        )
    if prior is not None and prior.variance.shape != z.shape:
        raise InputError(f"The prior is for {len(prior.variance):,} variants, but there are {len(z):,}.")
    if ld is not None:
        check_ld(ld, z)


def _chosen_mu(mu: Mu, mu_hat: float, z: Floats) -> float:
    if mu in ("estimate", "max"):
        return mu_hat if mu == "estimate" else float(np.abs(z).max())
    if isinstance(mu, str) or not 0 <= mu <= MAX_Z:
        raise InputError(f"Mu cannot be {mu}. Choose 'estimate', 'max' or a number from 0 to {MAX_Z:,}.")
    return float(mu)
