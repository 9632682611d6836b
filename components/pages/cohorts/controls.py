"""The controls of /cohorts. None of them reads a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from analysis.errors import InputError
from analysis.review.cohorts import freezes, submissions, traits
from analysis.review.decisions import Decision, read_decisions
from components.figures.palette import Palette
from components.pages.common import looks_for
from components.spec.exhibit import Link
from components.spec.form import NONE, Form
from components.spec.page import NothingToShow, Visit

if TYPE_CHECKING:
    from analysis.review.study_review import Review, Reviewed

PATH = "/cohorts"
WALL_PANELS = 30
_ORDERS = {
    "worst": "Worst first",
    "listed": "As listed",
    "name": "Name",
    "size": "Largest first",
    "lambda": "Highest λ first",
}
_CEILINGS = {"6": "To 6", "12": "To 12", "30": "To 30"}


@dataclass(frozen=True)
class CohortsView:
    """`panels` is the part of the wall to draw, and `cohort` the name of the submission in focus."""

    trait: str
    freeze: str | None
    order: str = "listed"
    as_table: bool = False
    group: str | None = None
    panels: range | None = None
    ceiling: float = 12
    cohort: str = ""
    earlier: str | None = None


def view(visit: Visit, form: Form) -> CohortsView:
    study = visit.study
    if not (names := traits(study)):
        raise NothingToShow(
            "This page needs summary statistics that are listed by cohort. In study.toml, give each file a "
            'cohort and a group, or name a spreadsheet of them: cohorts = "cohorts.xlsx".'
        )
    trait = names[0]
    if len(names) > 1:
        labels = {name or NONE: name for name in names}
        trait = labels[form.choice("trait", "Trait", list(labels))]
    known = freezes(study, trait)
    freeze = form.choice("freeze", "Data freeze", known[::-1]) if len(known) > 1 else None
    chosen, listed = CohortsView(trait, freeze), submissions(study, trait, freeze)
    if form.tab == "cohort":
        return replace(
            chosen, cohort=form.choice("cohort", "Cohort", [s.name for s in listed], style="stepper")
        )
    if form.tab == "freezes" and freeze and (before := known[: known.index(freeze)]):
        return replace(chosen, earlier=form.choice("earlier", "Compare with", before[::-1]))
    if form.tab in ("grid", "wall"):
        chosen = replace(chosen, order=form.choice("order", "Order", _ORDERS))
    if form.tab == "grid":
        layout = form.choice("layout", "Show as", {"grid": "Grid", "table": "Table"}, style="segments")
        return replace(chosen, as_table=layout == "table")
    return _wall(form, chosen, [each.group for each in listed]) if form.tab == "wall" else chosen


def _wall(form: Form, chosen: CohortsView, groups: Sequence[str]) -> CohortsView:
    names = list(dict.fromkeys(groups))
    group = form.optional("group", "Group", names, None, none="All") if len(names) > 1 else None
    count, panels = groups.count(group) if group else len(groups), None
    if count > WALL_PANELS:
        parts = {
            str(s + 1): f"{s + 1} to {min(s + WALL_PANELS, count)}" for s in range(0, count, WALL_PANELS)
        }
        first = form.choice("panels", "Panels", parts | {"all": f"All {count}"}, style="stepper")
        panels = None if first == "all" else range(int(first) - 1, int(first) - 1 + WALL_PANELS)
    ceiling = float(form.choice("ceiling", "Vertical axis", _CEILINGS, "12", style="segments"))
    return replace(chosen, group=group, panels=panels, ceiling=ceiling)


def review_in(visit: Visit, view: CohortsView) -> "Review":
    from analysis.review.study_review import review_of

    return review_of(visit.study, view.trait, view.freeze)


def decisions_in(visit: Visit) -> tuple[tuple[Decision, ...], list[str]]:
    """With the fault, if their file is damaged: the checks can still be shown."""
    try:
        return read_decisions(visit.study), []
    except InputError as error:
        return (), [str(error)]


def ordered(review: "Review", order: str) -> list["Reviewed"]:
    def largest(entry: "Reviewed", number: str) -> float:
        value = getattr(entry.profile, number, 0)
        return -value if value > 0 else 0

    if order == "worst":
        return sorted(review.entries, key=lambda entry: entry.concern, reverse=True)
    if order == "name":
        return sorted(review.entries, key=lambda entry: entry.name.casefold())
    number = {"size": "n_effective", "lambda": "lambda_gc"}.get(order)
    return sorted(review.entries, key=lambda entry: largest(entry, number) if number else 0)


def looks_in(visit: Visit, review: "Review") -> Palette:
    return looks_for(visit, review.groups)


def link_to(view: CohortsView, name: str) -> Link:
    place = {"tab": "cohort", "trait": view.trait or NONE, "freeze": view.freeze, "cohort": name}
    return Link(PATH, {control: [value] for control, value in place.items() if value})


def open_cohort(_visit: Visit, view: CohortsView, name: Any) -> Link:
    return link_to(view, str(name))


def open_row(_visit: Visit, view: CohortsView, key: Any) -> Link:
    """A row's key is its number, which keeps it unique, and then its submission."""
    return link_to(view, str(key).partition(" ")[2])


def row_keys(names: Sequence[str]) -> list[str]:
    return [f"{number} {name}" for number, name in enumerate(names)]
