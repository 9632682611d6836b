"""Aggregate-only mode: the pages with everything about individuals, and every small count, taken out.

Nothing is shown unless it is listed here, so a new card is private until someone decides otherwise.
"""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.errors import ClinalError, FileError, InputError
from analysis.readers.names import normalise
from analysis.runtime.progress import unnamed_steps
from analysis.study.study import SMALLEST_SHARED_COUNT
from components.spec.exhibit import Exhibit
from components.spec.page import Card, NothingToShow, Page, Tab, Visit

log = logging.getLogger(__name__)

_FROM_SUMMARY_STATISTICS = ("/qq", "/cohorts", "/meta", "/coverage", "/heritability")
_FROM_PEOPLE = {
    "/": ("headlines", "contents", "groups"),
    "/pca": ("scree",),
    "/prs": ("accuracy", "relative", "accuracy-table"),
}
_COUNT_COLUMNS = {"n", "people", "cases", "controls", "leftout", "effectiven"}
_COUNT_IN_TEXT = re.compile(r"(?<![\d,.])(\d{1,2}) (?:person|people|(cases|controls))\b")
_QUOTED_NAMES = re.compile(r"(listed names are not in ).*", re.DOTALL)
_WITHHELD = "This could not be shown. The terminal says why, because the reason may quote a file."


def aggregate_only(pages: Iterable[Page[Any]]) -> list[Page[Any]]:
    """To be used with `Study.aggregate_only`, which leaves small groups out of the results themselves."""
    return [_restricted(page) for page in pages]


def _restricted(page: Page[Any]) -> Page[Any]:
    is_open = page.path in _FROM_SUMMARY_STATISTICS
    tabs = []
    for tab in page.tabs if is_open else page.tabs[:1]:
        allowed = (card for card in tab.cards if is_open or card.name in _FROM_PEOPLE.get(page.path, ()))
        if cards := [_guarded(card, is_open) for card in allowed if not card.shows_people]:
            tabs.append(replace(tab, cards=cards))
    if not tabs:
        hidden = Tab("hidden", "", [Card("hidden", page.title, _hidden)])
        return replace(page, view=lambda _visit, _form: None, tabs=[hidden])

    def view(visit: Visit, form: Any) -> Any:
        try:
            with unnamed_steps():
                return page.view(visit, form)
        except ClinalError as error:
            raise _withheld(error, is_open) from None

    return replace(page, view=view, tabs=tabs)


def _hidden(_visit: Visit, _view: None) -> Exhibit:
    raise NothingToShow("This page is about individuals, so aggregate-only mode leaves it out.")


def _withheld(error: ClinalError, is_open: bool) -> InputError:
    """A fault in a file of people may quote an ID or a cell."""
    if is_open and not isinstance(error, FileError):
        return InputError(_text(str(error)))
    log.warning("%s", error)
    return InputError(_WITHHELD)


def _guarded(card: Card[Any], is_open: bool) -> Card[Any]:
    def build(visit: Visit, view: Any) -> Exhibit:
        try:
            with unnamed_steps():
                return _without_small_counts(card.build(visit, view))
        except ClinalError as error:
            raise _withheld(error, is_open) from None

    return replace(card, build=build, on_lasso=None, on_click=card.on_click if is_open else None)


def _without_small_counts(exhibit: Exhibit) -> Exhibit:
    numbers = exhibit.numbers
    return replace(
        exhibit,
        sentence=_text(exhibit.sentence),
        notes=list(map(_text, exhibit.notes)),
        alerts=list(map(_text, exhibit.alerts)),
        stats=[replace(stat, value=_text(stat.value), detail=_text(stat.detail)) for stat in exhibit.stats],
        errors=["Some files could not be opened. `clinal inspect` says why."] * bool(exhibit.errors),
        table=None if exhibit.table is None else _table(exhibit.table),
        numbers=(lambda: _table(numbers())) if numbers else None,
    )


def _text(text: str) -> str:
    def blurred(match: re.Match[str]) -> str:
        is_small = 0 < int(match[1]) < SMALLEST_SHARED_COUNT
        return f"<{SMALLEST_SHARED_COUNT} {match[2] or 'people'}" if is_small else match[0]

    # A list that is chosen as one of variants may be one of people.
    return _COUNT_IN_TEXT.sub(blurred, _QUOTED_NAMES.sub(r"\1the results.", text))


def _table(table: pd.DataFrame) -> pd.DataFrame:
    counts = table.select_dtypes("number").loc[
        :, lambda frame: frame.columns.map(normalise).isin(_COUNT_COLUMNS)
    ]
    is_small = (counts > 0) & (counts < SMALLEST_SHARED_COUNT)
    return table.assign(
        **{name: counts[name].mask(is_small[name]) for name in counts.columns if is_small[name].any()}
    )
