"""The cohort-by-group grid."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from dash import html
from dash.development.base_component import Component

from analysis.review.decisions import Decision, standing
from analysis.review.study_review import Review, Reviewed
from analysis.review.tables import FAILED, NOT_SUBMITTED, measures
from components.figures.palette import Palette
from components.spec.exhibit import Link

_NUMBERS = {
    "Effective N": ("N eff", ",.0f"),
    "λ": ("λ", ".2f"),
    "λ1000": ("λ1000", ".3f"),
    "Intercept": ("Int.", ".2f"),
}
_ROOMY_UP_TO, _GROUPS_THAT_FIT = 14, 3


def cohort_grid(
    review: Review,
    entries: Sequence[Reviewed],
    decisions: Sequence[Decision],
    looks: Palette,
    link: Callable[[str], Link],
) -> html.Div:
    """Rows are in the order in which `entries` first name each cohort; those with nothing come last."""
    cells: dict[tuple[str, str], list[Component]] = defaultdict(list)
    for entry in entries:
        decision = standing(decisions, entry.submission)
        cells[entry.submission.cohort, entry.submission.group].append(
            _cell(entry, decision, link(entry.name))
        )
    cohorts = dict.fromkeys([*(entry.submission.cohort for entry in entries), *review.cohorts])
    headings = [
        html.Th(
            [
                html.Div(group, className="group", style={"borderColor": looks[group].colour}),
                html.Div(
                    [html.Span(short, title=name) for name, (short, _) in _NUMBERS.items()],
                    className="numbers",
                ),
            ],
            scope="col",
        )
        for group in review.groups
    ]
    rows = [
        html.Tr(
            [html.Th(cohort, scope="row")]
            + [
                html.Td(cells[cohort, group])
                if cells[cohort, group]
                else html.Td(NOT_SUBMITTED, className="absent")
                for group in review.groups
            ]
        )
        for cohort in cohorts
    ]
    table = html.Table([html.Thead(html.Tr([html.Th("Cohort", scope="col"), *headings])), html.Tbody(rows)])
    traits = " dense" * (len(rows) > _ROOMY_UP_TO) + " wide" * (len(review.groups) > _GROUPS_THAT_FIT)
    return html.Div(table, className="cohort-grid" + traits)


def _cell(entry: Reviewed, decision: Decision | None, link: Link) -> html.A:
    parts: list[Component] = []
    if entry.profile:
        values = measures(entry)
        texts = [
            "n/a" if math.isnan(values[n]) else format(values[n], spec) for n, (_, spec) in _NUMBERS.items()
        ]
        parts += map(html.Span, texts)
    findings = ", ".join(flag.check for flag in entry.flags) if entry.profile else FAILED
    marks = [html.Strong(findings)] * bool(findings)
    if decision:
        marks.append(html.Strong(decision.verdict.value, className=f"verdict {decision.verdict}"))
    parts += [html.Small(marks)] * bool(marks)
    state = FAILED if entry.profile is None else "flagged" if entry.flags else "passed"
    found = entry.intercept
    intercept = (
        f"Intercept {found.value:.3f} (SE {found.se:.3f}), {found.panel}" if found else entry.no_intercept
    )
    about = "\n".join(
        [entry.name, *filter(None, [entry.error, intercept]), *(flag.sentence for flag in entry.flags)]
    )
    return html.A(parts, href=Link(query=link.query).href, title=about, className=f"numbers {state}")
