"""What a QQ plot's departure from the diagonal is owed to, found by leaving variants out."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.arrays import Bools, Floats, sorted_where
from analysis.association.inflation import count_above, median_lambda
from analysis.association.leads import lead_variants
from analysis.readers.sumstats.dataset import Variants
from analysis.regions import within

TAIL_P = 0.001
FEWEST_FOR_LAMBDA = 100
_NOTABLE_LAMBDA, _NOTABLE_TAIL, _TAIL_SDS = 0.03, 1.5, 4
_FEW_LOCI, _FEW_LOCI_SHARE = 50, 0.25


class Departure(StrEnum):
    NONE = "calibrated"
    TAIL = "tail"
    INFLATED = "inflated"
    DEFLATED = "deflated"


@dataclass(frozen=True)
class Excess:
    """`tail_ratio` is the number of variants with p below `TAIL_P`, over the number expected by chance."""

    variants: int
    lambda_gc: float
    tail_ratio: float


@dataclass(frozen=True)
class Cause:
    """Variants without which at least half of the departure goes. `rest` describes the others."""

    name: str
    rest: Excess


@dataclass(frozen=True)
class Diagnosis:
    departure: Departure
    whole: Excess
    cause: Cause | None


def diagnose(ascending: Floats, variants: Variants, suspects: Mapping[str, Bools] | None = None) -> Diagnosis:
    """Name the departure, and the first of `suspects`, or else a few loci, that accounts for it.

    A rule of thumb, for genome-wide results only. Lambda departs if it is 0.03 or more from 1 and its
    interval excludes 1. Otherwise the tail departs if it is 1.5 times, and 4 SDs above, its null size.
    """
    whole = _excess(ascending)
    _, low, high = median_lambda(ascending)
    expected = TAIL_P * whole.variants
    if whole.lambda_gc >= 1 + _NOTABLE_LAMBDA and low > 1:
        departure = Departure.INFLATED
    elif whole.lambda_gc <= 1 - _NOTABLE_LAMBDA and high < 1:
        departure = Departure.DEFLATED
    elif whole.tail_ratio >= max(_NOTABLE_TAIL, 1 + _TAIL_SDS / np.sqrt(expected)):
        departure = Departure.TAIL
    else:
        return Diagnosis(Departure.NONE, whole, None)

    def blamed(name: str, is_suspect: Bools) -> Cause | None:
        if not 0 < np.count_nonzero(is_suspect) <= whole.variants - FEWEST_FOR_LAMBDA:
            return None
        rest = _excess(sorted_where(variants.neglog10p, ~is_suspect))
        if departure is Departure.TAIL:
            share_left = (rest.tail_ratio - 1) / (whole.tail_ratio - 1)
        else:
            share_left = (rest.lambda_gc - 1) / (whole.lambda_gc - 1)
        return Cause(name, rest) if share_left < 0.5 else None

    for name, is_suspect in (suspects or {}).items():
        if cause := blamed(name, is_suspect):
            return Diagnosis(departure, whole, cause)
    if departure is Departure.DEFLATED:
        return Diagnosis(departure, whole, None)
    loci = lead_variants(variants, most=_FEW_LOCI).regions(variants)
    is_near = within(variants.chrom, variants.pos, loci)
    name = "the strongest locus" if len(loci) == 1 else f"the {len(loci)} strongest loci"
    is_few = np.count_nonzero(is_near) <= _FEW_LOCI_SHARE * whole.variants
    return Diagnosis(departure, whole, blamed(name, is_near) if is_few else None)


def _excess(ascending: Floats) -> Excess:
    count = len(ascending)
    tail = count_above(ascending, -np.log10(TAIL_P))
    return Excess(count, median_lambda(ascending)[0], tail / (TAIL_P * count))


def reading(diagnosis: Diagnosis, by_ld: str = "") -> str:
    """The diagnosis in plain words, with what to do about it. `by_ld` is what the LD score intercept says."""
    if not by_ld:
        return _by_p_values(diagnosis)
    is_open = diagnosis.departure is Departure.INFLATED and not diagnosis.cause
    return f"{'The inflation is genome-wide.' if is_open else _by_p_values(diagnosis)} {by_ld}"


def _by_p_values(diagnosis: Diagnosis) -> str:
    whole, cause = diagnosis.whole, diagnosis.cause
    tail = f"p < {TAIL_P:g} is {whole.tail_ratio:.1f} times as common as by chance"
    if cause and diagnosis.departure is Departure.TAIL:
        return (
            f"The bulk is calibrated, and the lift in the tail is driven by {cause.name}: {tail}, and "
            f"{cause.rest.tail_ratio:.1f} times in the rest."
        )
    if cause:
        word = "inflation" if diagnosis.departure is Departure.INFLATED else "deflation"
        return (
            f"The {word} is driven by {cause.name}: λ is {whole.lambda_gc:.3f} in all, and "
            f"{cause.rest.lambda_gc:.3f} in the rest. Genomic control would be the wrong remedy."
        )
    return {
        Departure.NONE: "The p-values are calibrated: neither the bulk nor the tail clearly departs from the "
        "null.",
        Departure.TAIL: f"The bulk is calibrated, but {tail}, in many places: real signals, or a test that "
        "fails for some variants.",
        Departure.INFLATED: "The inflation is genome-wide, which polygenicity or confounding could each "
        "explain. The LD score intercept helps to tell them apart.",
        Departure.DEFLATED: "The p-values are deflated: the test is conservative, as with few carriers, or "
        "the results were over-corrected.",
    }[diagnosis.departure]
