"""A set that holds the causal variant at its stated rate, whichever variant that is."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtrc

from analysis.arrays import Floats, Ints
from analysis.finemapping.credible_sets import check_levels
from analysis.finemapping.locus import FineMapping
from analysis.finemapping.prior import log_bayes_factors
from analysis.finemapping.ranking import entry_order
from analysis.finemapping.simulation import Cohort, MergedCohort, Noise, causal_masses
from analysis.runtime.progress import report_progress

_BATCH = 160
_EXPECTED_REJECTIONS, _MOST_REPLICATES = 200, 40_000
_SETTLED = 0.001


@dataclass(frozen=True)
class ConditionalSet:
    level: float
    members: Ints  # the most probable first
    p_values: Floats  # of each variant being causal; rough where far from 1 - level


def conditional_set(locus: FineMapping, ld: Floats, level: float = 0.95, *, seed: int = 0) -> ConditionalSet:
    """Keep every variant that a test of "this one is causal" does not reject.

    If j is causal, z[j] is sufficient for mu, so datasets can be drawn given z[j] without knowing mu.
    The statistic is the posterior mass ahead of j. A variant's simulation stops once its side of the level
    is clear. Assumes one causal variant and LD from the very people of the GWAS: with a reference
    panel's, some variants are covered far less often than stated.

    References
    ----------
    Besag and Clifford (1991), Biometrika 78:301.
    """
    alpha = 1 - float(check_levels(np.array([level]))[0])
    groups, generator = locus.groups, np.random.default_rng(seed)
    cohort = MergedCohort(Cohort(locus.z, locus.prior.variance, ld, locus.mu), groups)
    everyone = np.arange(len(groups.size))
    merged_ld = cohort.ld(everyone, everyone)
    noise, z = Noise(merged_ld, cohort.scale), np.abs(locus.z[groups.variant]).astype(np.float32)
    log_abf = log_bayes_factors(locus.z, locus.prior.variance)
    observed = entry_order(log_abf, locus.posterior, groups)[1][groups.variant]

    batches = int(min(_EXPECTED_REJECTIONS / alpha, _MOST_REPLICATES)) // _BATCH
    as_extreme, tried = np.zeros((2, len(z)), int)
    open_cases = everyone
    for batch in range(batches):
        drawn = noise.draw(_BATCH, generator)
        for done, j in enumerate(open_cases):
            report_progress("Testing each variant", 1 - (1 - done / len(open_cases) / 2) / 2**batch)
            scaled_z = np.outer(z[j] - drawn[:, j] / cohort.scale[j], merged_ld[j] * cohort.scale)
            scaled_z += drawn
            simulated = np.add(np.square(scaled_z, out=scaled_z), cohort.offset, out=scaled_z)
            ahead = causal_masses(simulated, groups.size, np.full(_BATCH, j))[0]
            as_extreme[j] += np.count_nonzero(ahead >= observed[j])
        tried[open_cases] += _BATCH
        counts = as_extreme[open_cases], tried[open_cases]
        tails = np.minimum(bdtr(*counts, alpha), bdtrc(counts[0] - 1, counts[1], alpha))
        if not len(open_cases := open_cases[tails > _SETTLED]):
            break
    p_values = ((1 + as_extreme) / (1 + tried))[groups.label]
    return ConditionalSet(level, locus.order[p_values[locus.order] > alpha], p_values)
