"""/: what the study holds, and a headline from each page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.errors import InputError
from analysis.inspection.contents import Inspection, inspect_study
from analysis.inspection.matching import Matching, match_people
from analysis.inspection.variant_matching import mixed_builds
from analysis.membership import is_among
from analysis.readers.registry import READERS
from analysis.readers.source import Kind
from analysis.runtime.jobs import share_so_far
from analysis.study import variables
from analysis.study.inputs import Input
from analysis.study.people import is_reference
from components.figures.groups import counts_figure
from components.figures.palette import UNLABELLED, in_natural_order
from components.pages.common import looks_for
from components.pages.results import RESULT_PAGES
from components.spec.exhibit import Exhibit, Link, Stat
from components.spec.page import Card, NothingToShow, Page, Tab, Visit
from components.wording import counted, people

_NAMED = 2


def headlines(visit: Visit, _view: None) -> Exhibit:
    study = visit.study
    sentence = f"{counted(len(study.inputs), 'dataset')} in {counted(len(study.files), 'file')}."
    if study.simulated:
        sentence += " Everything here is simulated: no real person or trait is shown."
    return Exhibit(
        sentence, stats=[_headline(visit, page) for page in RESULT_PAGES if page.headline], title=study.title
    )


def _headline(visit: Visit, page: Page[Any]) -> Stat:
    assert page.headline
    try:
        stat = page.headline(visit, page.resolve(visit, {}))
    except NothingToShow:
        stat = Stat("", "No input", "See which files it takes")
    except InputError:
        stat = Stat("", "Needs a fix", "See what is wrong")
    return replace(stat, label=page.title, link=Link(page.path))


def _by_kind(datasets: Sequence[Input] | Sequence[Inspection]) -> pd.DataFrame | None:
    """Dropped rows are known only once the datasets are inspected."""
    rows = []
    for kind in (kind for kind in Kind if kind in READERS):
        if found := [each for each in datasets if each.kind is kind]:
            formats = list(dict.fromkeys(each.format for each in found))
            accounts = [each.account for each in found if isinstance(each, Inspection) and each.account]
            rows.append(
                {
                    "Kind": READERS[kind].title,
                    "Formats": ", ".join(formats[:_NAMED]) + "…" * (len(formats) > _NAMED),
                    "Sets": len(found),
                    "Dropped": sum(sum(each.dropped.values()) for each in accounts) if accounts else None,
                }
            )
    return pd.DataFrame(rows).dropna(axis="columns", how="all") if rows else None


def contents(visit: Visit, _view: None) -> Exhibit:
    share_so_far(Exhibit("Every file is being read in full, once.", table=_by_kind(visit.study.inputs)))
    inspections = inspect_study(visit.study)
    failures = [f"Not opened. {each.error}" for each in inspections if each.error]
    opened = sum(1 for each in inspections if each.account)
    sentence = f"{counted(opened, 'dataset')} opened" + (
        f"; {len(failures):,} could not be." if failures else "."
    )
    return Exhibit(
        sentence + " The Data page says why any row was dropped.",
        table=_by_kind(inspections),
        errors=failures,
        alerts=mixed_builds(visit.study),
    )


def groups(visit: Visit, _view: None) -> Exhibit:
    name = variables.default_grouping(visit.people)
    if name is None:
        raise NothingToShow(
            "To count people by group, add a sample table with a column such as group, ancestry or "
            "population."
        )
    labels = variables.grouping(visit.people, name).fillna(UNLABELLED)
    labels = labels[~is_reference(labels.index)]
    whom = ""
    if visit.selected is not None and is_among(labels.index, visit.selected).any():
        labels, whom = labels[is_among(labels.index, visit.selected)], " selected"
    labels = labels[labels.map(labels.value_counts()) >= visit.study.smallest_group]
    if labels.empty:
        raise NothingToShow("Every group is too small to be shown.")
    counts = labels.value_counts().loc[in_natural_order(labels.unique())]
    looks = looks_for(visit, [*variables.grouping(visit.people, name).dropna().unique(), UNLABELLED])
    sentence = (
        f"{people(len(labels))}{whom}, by {name}; {counts.idxmax()} is the largest at "
        f"{counts.max() / len(labels):.0%}."
    )
    return Exhibit(
        sentence, counts_figure(counts, looks), numbers=lambda: counts.rename("people").reset_index()
    )


def matching_table(matching: Matching, total: str) -> pd.DataFrame:
    table = matching.table.assign(kind=[READERS[Kind(kind)].title for kind in matching.table["kind"]])
    names = {"label": "Dataset", "total": total, "repeated": "Duplicated"}
    return table.rename(columns=lambda column: names.get(column, column.capitalize()))


def people_matched(visit: Visit, _view: None) -> Exhibit:
    matching = match_people(visit.study)
    if matching is None:
        raise NothingToShow("No file in this study lists people.")
    sentence = (
        f"{people(matching.distinct)} in all, of whom {matching.in_all:,} are in every file. "
        f"Each file is matched by ID against {matching.basis}."
    )
    return Exhibit(sentence, table=matching_table(matching, "People"), alerts=matching.notes)


PEOPLE_MATCHED: Card[Any] = Card(
    "people-matched",
    "People across files",
    people_matched,
    "People are joined by ID, as text, never by row order. Matched people are in both files; unmatched "
    "ones are only in this file; missing ones are only in the other. Duplicated rows count once if they "
    "agree, and are dropped if they do not.",
    height=440,
    shows_people=True,
)

PAGE: Page[None] = Page(
    "/",
    "Overview",
    "overview",
    lambda _visit, _form: None,
    [
        Tab(
            "overview",
            "Overview",
            [
                Card("headlines", "Study", headlines, height=90),
                Card("contents", "What the study holds", contents, width=7, height=350),
                Card(
                    "groups",
                    "People per group",
                    groups,
                    "Groups are the labels in the study's own sample table.",
                    width=5,
                    height=350,
                    follows_selection=True,
                ),
                PEOPLE_MATCHED,
            ],
        )
    ],
)
