"""Results as plain names and numbers, ready for JSON."""

from collections.abc import Iterable, Mapping
from typing import Any

from analysis.errors import InputError
from analysis.heritability import observations
from analysis.heritability.fit import Estimate, liability_factor
from analysis.heritability.setup import Model, Setup
from analysis.heritability.study_correlations import correlation_of
from analysis.heritability.study_fits import heritability_of, profile_of
from analysis.heritability.study_models import alpha_inside, compare_models, usual_models
from analysis.study.inputs import Input

Summary = dict[str, Any]


def left_out(dropped: Mapping[str, int]) -> list[str]:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
    return [f"Variants left out ({reasons})."] * bool(dropped)


def unread(items: Iterable[Input]) -> list[str]:
    return [f"{item.label}: {note}" for item in items for note in left_out(item.dataset().account.dropped)]


def model_name(setup: Setup, model: Model) -> str:
    return model.name if setup.reference.is_panel else "that of the reference"


def to_liability(setup: Setup, prevalence: float, case_share: float | None) -> float:
    share = observations.case_share(setup.results) if case_share is None else case_share
    if share is None:
        raise InputError(
            f"The liability scale needs the share of cases in {setup.results.label}. Give it with "
            "--case-share, or give cases and controls in study.toml."
        )
    return liability_factor(prevalence, share)


def _spread(**estimates: Estimate) -> Summary:
    pairs = (((name, each.value), (f"{name}_se", each.se)) for name, each in estimates.items())
    return {name: float(value) for pair in pairs for name, value in pair}


def of_fit(
    setup: Setup, model: Model, prevalence: float | None = None, case_share: float | None = None
) -> Summary:
    factor = None if prevalence is None else to_liability(setup, prevalence, case_share)
    fit = heritability_of(setup, model)
    found = _spread(h2=fit.h2) | ({} if factor is None else _spread(h2_liability=fit.h2.times(factor)))
    found |= _spread(intercept=fit.intercept, ratio=fit.ratio)
    found |= {"mean_chisq": fit.mean_chisq, "variants": fit.variants, "n": fit.sample_size}
    found |= {"method": model.method, "model": model_name(setup, model), "reference": fit.reference}
    found |= {"h2_of": fit.covers, "alpha": fit.alpha}
    if model.alpha is None and setup.reference.is_panel:
        profile = profile_of(setup, model)
        found |= {"alpha_low": profile.low, "alpha_high": profile.high}
    if model.method == "likelihood":
        found |= {"log_likelihood": fit.log_likelihood, "aic": fit.aic}
    if fit.enrichment is not None:
        found["annotations"] = fit.enrichment.to_dict("records")
    return found | {
        "dropped": fit.dropped,
        "notes": [*filter(None, [fit.extent]), *fit.notes, *fit.panel_notes, *left_out(fit.dropped)],
    }


def of_models(setup: Setup, model: Model) -> Summary:
    return {"models": compare_models(setup, usual_models(model)).to_dict("records")}


def of_contrast(setup: Setup, model: Model, annotation: str) -> Summary:
    found = alpha_inside(setup, model, annotation)
    return _spread(alpha_inside=found.inside, alpha_outside=found.outside, alpha_difference=found.difference)


def of_correlation(first: Setup, second: Setup, model: Model) -> Summary:
    comparison = correlation_of(first, second, model)
    found = comparison.correlation
    estimates = _spread(
        rg=found.rg,
        covariance=found.covariance,
        rg_intercept=found.intercept,
        rg_h2_first=found.h2[0],
        rg_h2_second=found.h2[1],
    )
    return estimates | {"rg_variants": found.variants, "rg_notes": list(comparison.notes)}
