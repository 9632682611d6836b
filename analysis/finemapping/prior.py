"""The prior on a causal variant's effect, expressed on the z scale."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.arrays import Floats
from analysis.errors import InputError

LOG_ODDS_SD = 0.2
TRAIT_SDS = 0.15
# What LOG_ODDS_SD implies at frequency 0.25 with 13,000 cases and as many controls. A shared prior
# acts on the posterior only through sd² / (1 + sd²), so any value from 5 up gives nearly the same set.
DEFAULT_Z_SD = 10.0

Source = Literal["se", "case_control", "quantitative", "z"]


@dataclass(frozen=True)
class Prior:
    variance: Floats  # W² / V: of the expected z, for each variant were it the causal one
    source: Source
    description: str


def bayes_factor_terms(variance: Floats) -> tuple[Floats, Floats]:
    """The scale and offset that make Wakefield's log Bayes factor offset + (scale z)²."""
    return np.sqrt(0.5 * variance / (1 + variance)), -0.5 * np.log1p(variance)


def log_bayes_factors(z: Floats, variance: Floats) -> Floats:
    scale, offset = bayes_factor_terms(variance)
    return np.asarray(offset + np.square(scale * z))


def choose_prior(
    variants: int,
    *,
    se: Floats | None = None,
    frequency: Floats | None = None,
    cases: Floats | float | None = None,
    controls: Floats | float | None = None,
    n: Floats | float | None = None,
    z_sd: float = DEFAULT_Z_SD,
) -> Prior:
    """Build Wakefield's (2009) prior from the best of the columns that are there.

    Parameters
    ----------
    variants
        The number of variants.
    se, frequency, cases, controls, n
        One value per variant; counts may be single numbers. A column with no usable value counts as
        absent, and a variant that lacks a value takes the median prior.
    z_sd
        The prior SD of the expected z, used when the other columns do not give one.
    """
    if not 0 < z_sd < np.inf:
        raise InputError(f"The prior SD on the z scale is {z_sd:g}. Give a positive number.")
    if frequency is not None and np.any((frequency < 0) | (frequency > 1)):
        raise InputError("Some allele frequencies lie outside 0 to 1. Give proportions, not percentages.")
    errors, cases, controls, n = (_positive(column, variants) for column in (se, cases, controls, n))
    dosage_variance = _positive(None if frequency is None else 2 * frequency * (1 - frequency), variants)
    if not _any(controls):
        controls = _positive(n - cases, variants)
    case_control = dosage_variance * cases * controls / (cases + controls)
    quantitative = dosage_variance * n
    log_odds = f"Prior SD of {LOG_ODDS_SD} for the log odds ratio"
    trait_sds = f"Prior SD of {TRAIT_SDS} trait SDs per allele"

    if _any(errors) and _any(cases):
        return _prior((LOG_ODDS_SD / errors) ** 2, "se", f"{log_odds}, with each variant's standard error.")
    if _any(case_control):
        sentence = f"{log_odds}, with variances from allele frequencies and the case and control counts."
        return _prior(LOG_ODDS_SD**2 * case_control, "case_control", sentence)
    if _any(errors * quantitative):
        trait_sd = np.sqrt(np.nanmedian(errors**2 * quantitative))
        sentence = f"{trait_sds}, with each variant's standard error; the trait's SD is about {trait_sd:.3g}."
        return _prior((TRAIT_SDS * trait_sd / errors) ** 2, "se", sentence)
    if _any(quantitative):
        sentence = f"{trait_sds}, with variances from allele frequencies and the sample size."
        return _prior(TRAIT_SDS**2 * quantitative, "quantitative", sentence)
    if not _any(errors):
        sentence = f"Prior SD of {z_sd:g} on the z scale for every variant, as the z-scores come alone."
        return _prior(np.full(variants, float(z_sd) ** 2), "z", sentence)
    if (typical_error := np.nanmedian(errors)) <= LOG_ODDS_SD:
        sentence = f"Prior SD of {LOG_ODDS_SD} in the effects' own units, with each variant's standard error."
        return _prior((LOG_ODDS_SD / errors) ** 2, "se", sentence)
    # In large units such as grams, 0.2 would say that no effect is detectable and flatten the posterior.
    sentence = f"Prior SD of {z_sd:g} on the z scale at the median standard error, the units being unknown."
    return _prior((z_sd * typical_error / errors) ** 2, "z", sentence)


def _positive(column: Floats | float | None, variants: int) -> Floats:
    values = np.asarray(np.nan if column is None else column, dtype=float)
    if values.shape not in ((), (variants,)):
        raise InputError(f"A column has {values.size:,} values for {variants:,} variants. Give one for each.")
    return np.broadcast_to(np.where(np.isfinite(values) & (values > 0), values, np.nan), variants)


def _any(values: Floats) -> bool:
    return bool(np.isfinite(values).any())


def _prior(variance: Floats, source: Source, description: str) -> Prior:
    if (missing := np.isnan(variance)).any():
        variance = np.where(missing, np.nanmedian(variance), variance)
        description += f" The median prior stands in for {missing.sum():,} with missing values."
    return Prior(variance, source, description)
