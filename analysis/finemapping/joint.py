"""Fine-mapping one causal variant that several ancestries share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.finemapping.ld import perfect_ld_groups
from analysis.finemapping.locus import Candidates, Ties, check_evidence, rank_candidates
from analysis.finemapping.prior import Prior, log_bayes_factors
from analysis.finemapping.ranking import posterior_from
from analysis.finemapping.simulation import Cohort


@dataclass(frozen=True)
class JointMapping(Candidates):
    mu_hats: tuple[float, ...]  # the expected |z| at the causal variant, per cohort
    log_bayes_factor: float  # for one shared variant, against one of its own in each cohort


def fine_map_jointly(
    z: Sequence[Floats],
    priors: Sequence[Prior],
    ld: Sequence[Floats],
    *,
    ties: Ties = "together",
    replicates: int | None = None,
    seed: int = 0,
) -> JointMapping:
    """Multiply the cohorts' Bayes factors, and simulate the coverage of the joint credible set.

    Assumes the same variants in the same order, no person in two cohorts, and one causal variant for all.
    Its effects are independent between cohorts, so each z need agree in sign only with its own LD.
    Variants are tied only if they are in perfect LD in every cohort.

    References
    ----------
    Kichaev and Pasaniuc (2015), Am J Hum Genet 97:260, with one causal variant.
    """
    if not len(z) == len(priors) == len(ld) > 0 or len({len(own) for own in z}) > 1:
        raise InputError("Give z-scores, a prior and LD for each cohort, all of the same variants.")
    evidence = list(zip(z, priors, ld, strict=True))
    for own in evidence:
        check_evidence(*own)
    separate = np.array([log_bayes_factors(own, prior.variance) for own, prior, _ in evidence])
    log_abf = separate.sum(axis=0)
    posterior = posterior_from(log_abf)
    cohorts = [Cohort(own, prior.variance, r, float(posterior @ np.abs(own))) for own, prior, r in evidence]
    labels = np.unique([perfect_ld_groups(r) for r in ld], axis=1, return_inverse=True)[1].ravel()
    found = rank_candidates(log_abf, labels, cohorts, ties, replicates, None, seed)
    shared, *apart = np.logaddexp.reduce([log_abf, *separate], axis=1) - np.log(len(log_abf))
    return JointMapping(
        **vars(found), mu_hats=tuple(c.mu for c in cohorts), log_bayes_factor=float(shared - sum(apart))
    )
