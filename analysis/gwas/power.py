"""The power of the local-ancestry test against the ordinary one, by simulating cohorts and testing them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from analysis.arrays import Floats, Ints
from analysis.gwas.ancestry import allele_effects, split_by_ancestry
from analysis.gwas.regression import fit, joint_tests, null_model, wald_tail
from analysis.gwas.settings import Scenario
from analysis.runtime.blocks import each_block
from analysis.uncertainty import wilson_interval

TESTS = ("ordinary", "joint", "ancestry_a", "ancestry_b")

_CONCENTRATION = 9  # of people's shares around the cohort's, which gives an SD of 0.13 at 80%
_LOG_ODDS_PER_SHARE = 0.5
_PER_COHORT = 50
# The 16 states of two haplotypes. A haplotype's code is twice its ancestry (0 for A), plus its allele.
_PAIRS = np.array([(first, second) for first in range(4) for second in range(4)], np.int8)


def simulate_tests(scenario: Scenario, replicates: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each replicate's -log10 p in each of `TESTS`. All adjust for a person's share of A, as PC1 would.

    Risk is logistic in the alleles and rises with the share of A, which confounds. Shares and case status
    are drawn for a cohort, and then each replicate's haplotypes from their exact distribution given both.
    So 50 replicates share a null model, as variants do in a study.
    """
    sizes = np.diff([*range(0, replicates, _PER_COHORT), replicates])
    return pd.concat([_one_cohort(scenario, int(size), rng) for size in sizes], ignore_index=True)


def _one_cohort(scenario: Scenario, replicates: int, rng: np.random.Generator) -> pd.DataFrame:
    mean = scenario.share
    share = rng.beta(_CONCENTRATION * mean, _CONCENTRATION * (1 - mean), int(scenario.people))
    a, b = scenario.frequency_a, scenario.frequency_b
    haplotype = np.array([share * (1 - a), share * a, (1 - share) * (1 - b), (1 - share) * b], np.float32)
    prior = haplotype[_PAIRS[:, 0]] * haplotype[_PAIRS[:, 1]]
    effects = np.log(scenario.odds_ratio) * np.array([0, 1, 0, scenario.effect_b])
    log_odds = effects[_PAIRS].sum(axis=1)[:, None] + _LOG_ODDS_PER_SHARE * share
    risk = _risk(log_odds.astype(np.float32), prior, scenario.prevalence)
    case = rng.random(len(share)) < (prior * risk).sum(axis=0)
    states = _draw(prior * np.where(case, risk, 1 - risk), replicates, rng)
    codes = _PAIRS.view(np.int16).ravel().take(states).view(np.int8)

    if case.all() or not case.any():
        return pd.DataFrame(np.nan, range(replicates), list(TESTS))
    null = null_model(pd.Series(case, dtype=float), pd.DataFrame({"share": share}), logistic=True)
    if len(null.people) < len(case):
        return pd.DataFrame(np.nan, range(replicates), list(TESTS))
    split = split_by_ancestry(codes & 1, codes >> 1, 2, 0)
    plain, own = fit(null, split.dosages), allele_effects(fit(null, split.terms), split.haplotypes, split.alt)
    ordinary, by_ancestry = (wald_tail(null, f, (f.beta / f.se) ** 2) for f in (plain, own))
    joint, _ = joint_tests(null, own, ~np.isnan(own.beta))
    return pd.DataFrame(np.column_stack([ordinary, joint, by_ancestry]), columns=list(TESTS))


def _risk(log_odds: Floats, prior: Floats, prevalence: float) -> Floats:
    """By state and person, with the intercept that gives the prevalence."""
    odds_against, intercept = np.exp(-log_odds), float(logit(prevalence) - (prior * log_odds).sum(0).mean())
    for _ in range(5):
        risk: Floats = 1 / (1 + odds_against * np.float32(np.exp(-intercept)))
        intercept += float(logit(prevalence) - logit((prior * risk).sum(axis=0).mean()))
    return risk


def _draw(weights: Floats, replicates: int, rng: np.random.Generator) -> Ints:
    """States by replicate and person, from weights by state and person."""
    limits = np.cumsum(weights / weights.sum(axis=0), axis=0)
    uniform = rng.random((replicates, weights.shape[1]), np.float32)
    states = np.zeros(uniform.shape, np.uint8)
    for limit in limits[:-1]:
        states += (uniform >= limit).view(np.uint8)
    return states


def power_curve(
    scenario: Scenario,
    setting: str,
    values: Floats,
    neglog10_alpha: float,
    replicates: int,
    seed: int = 0,
) -> pd.DataFrame:
    """The share of replicates that each test detects as one setting varies, with Wilson's 95% limits.

    `setting` is a field of `Scenario`. The columns are value, test, power, low and high.
    A test with no result detects nothing.
    """
    return power_of(list(simulate_points(scenario, setting, values, replicates, seed)), neglog10_alpha)


def simulate_points(
    scenario: Scenario, setting: str, values: Floats, replicates: int, seed: int = 0
) -> Iterator[pd.DataFrame]:
    """`simulate_tests` at each value of the setting in turn, with that value as a column."""

    def point(index: int) -> pd.DataFrame:
        value = float(values[index])
        changed = replace(scenario, **{setting: value})
        return simulate_tests(changed, replicates, np.random.default_rng([seed, index])).assign(value=value)

    return each_block("Simulating cohorts", point, range(len(values)))


def power_of(points: Sequence[pd.DataFrame], neglog10_alpha: float) -> pd.DataFrame:
    """`power_curve`, from what `simulate_points` gives."""
    rows = [(p["value"].iloc[0], test, (p[test] > neglog10_alpha).mean()) for p in points for test in TESTS]
    curve, replicates = pd.DataFrame(rows, columns=["value", "test", "power"]), len(points[0])
    low, high = wilson_interval(curve["power"] * replicates, replicates, 1.96)
    return curve.assign(low=low, high=high)
