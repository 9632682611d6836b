"""Fine-mapping one causal variant that several ancestries share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints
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
    places: Sequence[Ints] | None = None,
    *,
    ties: Ties = "together",
    replicates: int | None = None,
    seed: int = 0,
) -> JointMapping:
    """Multiply the cohorts' Bayes factors, and simulate the coverage of the joint credible set.

    Assumes no person in two cohorts, and one causal variant for all. Its effects are independent between
    cohorts, so each z need agree in sign only with its own LD. Variants are tied only if no cohort can tell
    them apart.

    `places` numbers each cohort's variants among those of all cohorts, from 0; without it, all have the same
    variants in the same order. A variant that a cohort lacks is taken not to vary there, and so to have a
    Bayes factor of 1.

    References
    ----------
    Kichaev and Pasaniuc (2015), Am J Hum Genet 97:260, with one causal variant.
    """
    if places is None and len(z):
        places = [np.arange(len(z[0]))] * len(z)
    if not places or len(z) != len(priors) or len(z) != len(ld) or [*map(len, z)] != [*map(len, places)]:
        raise InputError("Give z-scores, a prior and LD for each cohort, all of the same variants.")
    count = max(own.max(initial=-1) for own in places) + 1
    all_z, variances = np.zeros((2, len(z), count))
    matrices, tied = np.zeros((len(z), count, count), np.float32), np.full((len(z), count), -1)
    for index, own in enumerate(places):
        check_evidence(z[index], priors[index], ld[index])
        all_z[index, own], variances[index, own] = z[index], priors[index].variance
        np.fill_diagonal(matrices[index], 1)
        matrices[index][np.ix_(own, own)], tied[index, own] = ld[index], perfect_ld_groups(ld[index])
    separate = log_bayes_factors(all_z, variances)
    log_abf = separate.sum(axis=0)
    mu_hats = [
        float(np.abs(own) @ posterior_from(log_abf[rows])) for own, rows in zip(z, places, strict=True)
    ]
    cohorts = [Cohort(*own) for own in zip(all_z, variances, matrices, mu_hats, strict=True)]
    labels = np.unique(tied, axis=1, return_inverse=True)[1].ravel()
    found = rank_candidates(log_abf, labels, cohorts, ties, replicates, None, seed)
    shared, *apart = np.logaddexp.reduce([log_abf, *separate], axis=1) - np.log(len(log_abf))
    return JointMapping(**vars(found), mu_hats=tuple(mu_hats), log_bayes_factor=float(shared - sum(apart)))
