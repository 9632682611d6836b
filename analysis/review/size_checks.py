"""Checks on each file's own numbers: standard errors and lambda against N, p against z, and coverage."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from analysis.association.diagnosis import Departure
from analysis.review.flags import Check, Flag
from analysis.review.profile import Profile

Profiles = Mapping[str, Profile]
SCALE_LIMIT = 1.5
DIFFERING_LIMIT, RATIO_LIMIT = 0.05, 0.03
LAMBDA_SLACK, LAMBDA_SES, SLOPE_SLACK, LEAST_LAMBDA = 0.05, 3, 1.5, 0.9
_LIMIT_WITHOUT_N = 1.1
_FEWEST_PEERS = 2


def scale_ratios(profiles: Profiles) -> dict[str, float]:
    """Each cohort's standard errors over those that its N predicts.

    With case counts, theory predicts them for log odds ratios. Otherwise the median of the cohorts does,
    or with only two, the other one. A binary trait without counts cannot be judged.
    """
    scales = {name: p.unit_se * np.sqrt(p.n_effective) for name, p in profiles.items()}
    scales = {name: float(scale) for name, scale in scales.items() if scale > 0}
    if any(profile.is_binary for profile in profiles.values()):
        return {name: scale / 2 for name, scale in scales.items() if profiles[name].counts}
    if len(scales) <= 2:
        return {name: scales[name] / scales[other] for name in scales for other in scales if other != name}
    return {name: scale / float(np.median(list(scales.values()))) for name, scale in scales.items()}


def scale_flags(profiles: Profiles, ratios: Mapping[str, float]) -> Iterator[Flag]:
    for name, ratio in ratios.items():
        if 1 / SCALE_LIMIT <= ratio <= SCALE_LIMIT:
            continue
        profile = profiles[name]
        share = profile.counts[0] / sum(profile.counts) if profile.counts else np.nan
        if 0.8 < ratio / (share * (1 - share)) < 1.25:
            cause = "the trait is on the wrong scale, from a linear model of 0 and 1 instead of log odds"
        else:
            cause = (
                "the trait is on another scale or in other units, or N is wrong: the errors fit an effective "
                f"N of {profile.n_effective / ratio**2:,.0f}"
            )
        basis = "its case counts" if profile.counts else "its N and the other cohorts"
        yield Flag(
            name,
            Check.SCALE,
            f"Standard errors are {ratio:.2g} times what {basis} predict. Likely cause: {cause}.",
        )


def lambda_slope(profiles: Profiles, without: str | None = None) -> float:
    """The median of (lambda - 1) / N: under polygenicity, lambda - 1 grows as N does (Yang et al. 2011)."""
    slopes = [(p.lambda_gc - 1) / p.n_effective for name, p in profiles.items() if name != without]
    known = [slope for slope in slopes if np.isfinite(slope)]
    return max(0.0, float(np.median(known))) if len(known) >= _FEWEST_PEERS else np.nan


def lambda_flags(profiles: Profiles) -> Iterator[Flag]:
    sizes = [p.n_effective for p in profiles.values() if p.n_effective > 0]
    for name, profile in profiles.items():
        value, noise = profile.lambda_gc, LAMBDA_SES * profile.lambda_se
        expected = 1 + lambda_slope(profiles, name) * profile.n_effective
        if np.isfinite(expected):
            # Small cohorts say little of what to expect in a large one.
            slack = LAMBDA_SLACK * max(1, profile.n_effective / float(np.median(sizes)))
            limit = 1 + SLOPE_SLACK * (expected - 1) + max(slack, noise)
            against = f"where the other cohorts predict {expected:.2f} at this N"
        else:
            limit, against = (
                max(_LIMIT_WITHOUT_N, 1 + noise),
                "with too few sample sizes to say what to expect",
            )
        if value > limit:
            yield Flag(name, Check.INFLATION, f"λ is {value:.2f}, {against}. {_inflation_cause(profile)}")
        elif value < min(LEAST_LAMBDA, 1 - noise):
            yield Flag(
                name,
                Check.DEFLATION,
                f"λ is {value:.2f}. Likely cause: many rare variants with few carriers, or a correction "
                "applied twice.",
            )


def is_polygenic(profile: Profile, intercept: float, se: float) -> bool:
    """Whether the intercept is surely under half of the inflation, and no class of variants drives that."""
    has_cause = profile.diagnosis is not None and profile.diagnosis.cause is not None
    return not has_cause and intercept + 2 * se - 1 < (profile.lambda_gc - 1) / 2


def _inflation_cause(profile: Profile) -> str:
    diagnosis = profile.diagnosis
    if diagnosis and diagnosis.cause and diagnosis.departure is Departure.INFLATED:
        return (
            f"Likely cause: {diagnosis.cause.name}; without them it is {diagnosis.cause.rest.lambda_gc:.2f}."
        )
    return "Possible causes: relatives, stratification, or more polygenic signal than the others have."


def p_flags(profiles: Profiles) -> Iterator[Flag]:
    for name, profile in profiles.items():
        agreement = profile.p_agreement
        if agreement is None:
            continue
        if agreement.differing > DIFFERING_LIMIT:
            yield Flag(
                name,
                Check.P_VALUES,
                f"p disagrees with beta/SE at {agreement.differing:.0%} of common variants. Likely cause: "
                "columns from different models or rows, a one-sided test, or effects rounded too far.",
            )
        elif abs(agreement.ratio - 1) > RATIO_LIMIT:
            yield Flag(
                name,
                Check.P_VALUES,
                f"p implies a z of {agreement.ratio:.2f} times beta/SE. Likely cause: genomic control was "
                "applied to only one of p and SE.",
            )


def content_flags(profiles: Profiles) -> Iterator[Flag]:
    held = Counter(chrom for profile in profiles.values() for chrom in profile.autosomes)
    usual = {chrom for chrom, count in held.items() if 2 * count > len(profiles)}
    for name, profile in profiles.items():
        if profile.no_effects:
            yield Flag(name, Check.EFFECTS, f"Its effects cannot be used: {profile.no_effects}")
        if not profile.inflation.is_meaningful:
            sentence = (
                f"It covers {profile.inflation.covers}. Likely cause: it was filtered, or is one part of "
                "several."
            )
            yield Flag(name, Check.COVERAGE, sentence)
        elif profile.autosomes and (missing := sorted(usual - set(profile.autosomes))):
            sentence = (
                f"It has no variants on chromosome {', '.join(map(str, missing))}, as most cohorts do. "
                "Likely cause: a job failed, or the file was cut short."
            )
            yield Flag(name, Check.COVERAGE, sentence)
