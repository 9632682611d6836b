"""Result sets side by side: their heritabilities, and their genetic correlations with one of them."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from analysis.errors import InputError
from analysis.heritability.fit import Estimate
from analysis.heritability.reading import USUAL_RATIO, is_confounded
from analysis.heritability.setup import Setup
from components.figures.groups import estimates_figure
from components.pages.heritability.controls import HeritabilityView
from components.pages.heritability.wording import digits_for, look_of, mismatch, with_interval
from components.spec.exhibit import Exhibit
from components.spec.page import Card, NothingToShow, Tab, Visit

Row = dict[str, Any]


def _columns(name: str, estimate: Estimate) -> Row:
    parts = {"": estimate.value, "_se": estimate.se, "_low": estimate.low, "_high": estimate.high}
    return {name + end: value for end, value in parts.items()}


def _each(view: HeritabilityView, measure: Callable[[Setup], Row]) -> tuple[pd.DataFrame, list[str]]:
    """One set that fails does not hide the others."""
    from analysis.heritability.study_fits import observations_of

    rows, failures = [], []
    for label, setup in view.others.items():
        try:
            if setup is None:
                raise InputError(f"{label} is left out: no source of LD of this kind is of its group.")
            size = round(float(observations_of(setup).tests.n.mean()))
            rows.append({"group": label, "n": size, "reference": setup.reference.name, **measure(setup)})
        except InputError as error:
            failures.append(str(error))
    if not rows:
        raise InputError(" ".join(failures))
    return pd.DataFrame(rows), failures


def _figure(
    visit: Visit, view: HeritabilityView, table: pd.DataFrame, name: str, title: str, null: int
) -> go.Figure:
    looks = {label: look_of(visit, setup) for label, setup in view.others.items()}
    figure = estimates_figure(
        table, name, title, looks, null=null, number_format=".3g" if name == "h2" else ".3f"
    )
    return (
        figure.update_traces(mode="markers", selector={"mode": "markers+text"}) if len(table) > 8 else figure
    )


def _sources(view: HeritabilityView, table: pd.DataFrame) -> str:
    return f"LD: {'; '.join(dict.fromkeys([view.setup.reference.name, *table['reference']]))}."


def _ends(table: pd.DataFrame, name: str, digits: int) -> str:
    ordered = table.dropna(subset=name).sort_values(name).to_dict("records")
    ends = [
        f"{with_interval(Estimate(row[name], row[f'{name}_se']), digits)} for {row['group']}"
        for row in ordered
    ]
    if len(ends) < 2:
        return f"is {ends[0]}" if ends else "cannot be estimated"
    return f"runs from {ends[0]} to {ends[-1]}"


def _fits(view: HeritabilityView) -> tuple[pd.DataFrame, list[str]]:
    from analysis.heritability.study_fits import heritability_of
    from analysis.heritability.summary import to_liability

    def measure(setup: Setup) -> Row:
        found = heritability_of(setup, view.model)
        h2 = found.h2.times(to_liability(setup, view.prevalence, None)) if view.prevalence else found.h2
        columns = _columns("h2", h2) | _columns("intercept", found.intercept) | _columns("ratio", found.ratio)
        return columns | {"confounded": is_confounded(found.ratio), "extent": found.extent}

    return _each(view, measure)


def heritabilities(visit: Visit, view: HeritabilityView) -> Exhibit:
    table, failures = _fits(view)
    title = "h² of liability" if view.prevalence else "h², observed scale"
    digits = digits_for(Estimate(0, table["h2_se"].min()))
    extents = table.loc[table["extent"] != ""].groupby("extent", sort=False)["group"].agg(list)
    notes = [
        f"{'; '.join(labels)}: " * (len(labels) < len(table)) + str(text) for text, labels in extents.items()
    ]
    if impossible := "; ".join(table.loc[table["h2_low"] > 1, "group"]):
        notes.append(f"{impossible}: an h² above 1 means confounding, an understated N or unsuitable LD.")
    return Exhibit(
        f"h² {_ends(table, 'h2', digits)}.",
        _figure(visit, view, table, "h2", title, 0),
        numbers=lambda: table.rename(columns={"group": "results"}),
        alerts=mismatch(view.setup),
        notes=[*failures, _sources(view, table), *notes],
    )


def intercepts(visit: Visit, view: HeritabilityView) -> Exhibit:
    if view.model.inflation == "none":
        raise NothingToShow("The intercept is fixed at 1. Change that under More options.")
    table, _ = _fits(view)
    return Exhibit(
        f"The intercept points to confounding in {table['confounded'].sum()} of {len(table)} result sets.",
        _figure(visit, view, table, "intercept", "Intercept", 1),
        numbers=lambda: table.rename(columns={"group": "results"}),
    )


def correlations(visit: Visit, view: HeritabilityView) -> Exhibit:
    from analysis.heritability.study_correlations import correlation_of

    if not view.others:
        raise NothingToShow("A genetic correlation needs a second result set, of another trait or ancestry.")
    notes: list[str] = []

    def measure(setup: Setup) -> Row:
        comparison = correlation_of(view.setup, setup, view.model)
        found = comparison.correlation
        notes.extend(f"{setup.results.label}: {note}" for note in comparison.notes)
        columns = _columns("rg", found.rg) | _columns("intercept", found.intercept)
        return columns | {"variants": found.variants, "across_ancestries": comparison.across_ancestries}

    table, failures = _each(view, measure)
    label = view.setup.results.label
    if across := ", ".join(table.loc[table["across_ancestries"], "group"]):
        notes.insert(0, f"Across ancestries, with both groups' LD and frequencies: {across}.")
    return Exhibit(
        f"The genetic correlation with {label} {_ends(table, 'rg', 2)}.",
        _figure(visit, view, table, "rg", "Genetic correlation", 0),
        numbers=lambda: table.rename(columns={"group": "results"}),
        alerts=mismatch(view.setup),
        notes=[*failures, *notes, _sources(view, table)],
    )


COHORTS = Tab(
    "cohorts",
    "Cohorts",
    [
        Card(
            "h2-by-cohort",
            "h² by cohort and ancestry",
            heritabilities,
            "Each result set under the same model, with LD from its own group, and 95% intervals. h² "
            "belongs to a population in its environment and to the variants in the reference, so it can "
            "differ between groups whose effects are the same.",
            height=440,
        ),
        Card(
            "intercept-by-cohort",
            "Intercepts",
            intercepts,
            "An inexact model or reference lifts the intercept too, and more so in a larger study. So it "
            f"points to confounding only where it is clearly over {USUAL_RATIO:.0%} of the inflation.",
            height=440,
        ),
    ],
)
CORRELATION = Tab(
    "correlation",
    "Correlation",
    [
        Card(
            "genetic-correlation",
            "Genetic correlation",
            correlations,
            "The product of two studies' z-scores rises with LD score if their effects are correlated; "
            "shared people only move the intercept. Between ancestries, the product of the two groups' LD "
            "takes the place of r², so that differences in LD do not pass for differences in effects. The "
            "model's α is used, without LD weights or annotations. Intervals are 95%, and an estimate can "
            "pass ±1.",
            height=380,
        )
    ],
)
