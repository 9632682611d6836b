"""The report: the pages' own cards, without those that show individuals."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from analysis import __version__
from analysis.errors import InputError
from analysis.study.study import Study
from components import ASSETS
from components.figures.theme import GRAPH_CONFIG, themed
from components.pages import overview
from components.pages.results import RESULT_PAGES
from components.spec.exhibit import Exhibit
from components.spec.page import Card, NothingToShow, Page, Visit

_TABLE_ROWS = 200
_FIGURE_HEIGHT = 440


@dataclass(frozen=True)
class _Entry:
    card: Card[Any]
    exhibit: Exhibit
    figure: str | None
    """JSON that is safe inside a script element."""
    rows: list[list[str]]


def render_report(study: Study) -> str:
    visit = Visit(study)
    sections = {page.title: list(_entries(visit, page)) for page in (overview.PAGE, *RESULT_PAGES)}
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return environment.get_template("report.html").render(
        study=study,
        sections={title: entries for title, entries in sections.items() if entries},
        version=__version__,
        today=date.today().isoformat(),
        style="".join((ASSETS / name).read_text(encoding="utf-8") for name in ("tokens.css", "card.css")),
        plotly=get_plotlyjs(),
        config=GRAPH_CONFIG | {"modeBarButtonsToRemove": [], "toImageButtonOptions": {"format": "svg"}},
        default_height=_FIGURE_HEIGHT,
    )


def _entries(visit: Visit, page: Page[Any]) -> Iterator[_Entry]:

    cards = [card for card in page.tabs[0].cards if not card.shows_people]
    try:
        queries = page.report_queries(visit) if cards else []
    except InputError:
        return
    for query in queries:
        for card in cards:
            try:
                exhibit = page.exhibit(card, visit, query)
            except NothingToShow:
                continue
            except InputError as error:
                yield _Entry(card, Exhibit("", errors=[str(error)]), None, [])
                break
            yield _Entry(card, exhibit, _figure_json(exhibit, visit.study), _rows(exhibit))


def _figure_json(exhibit: Exhibit, study: Study) -> str | None:
    if exhibit.figure is None:
        return None
    figure = themed(exhibit.figure, "light", simulated=study.simulated)
    for trace in figure["data"]:
        # A browser allows few WebGL plots at a time, and prints them as bitmaps.
        trace["type"] = trace["type"].removesuffix("gl")
    return str(to_json_plotly(figure)).replace("<", "\\u003c")


def _rows(exhibit: Exhibit) -> list[list[str]]:
    """The header, then the cells as text."""
    table = exhibit.shown_table
    if table is None:
        return []

    def text(name: str, value: Any) -> str:
        if isinstance(value, str) or pd.isna(value):
            return value if isinstance(value, str) else ""
        value = int(value) if exhibit.formats.get(name) == "," else value
        return format(value, exhibit.formats.get(name, "," if isinstance(value, int) else ".3g"))

    rows = [
        [text(str(name), value) for name, value in row.items()]
        for row in table.head(_TABLE_ROWS).to_dict("records")
    ]
    more = [[f"and {len(table) - _TABLE_ROWS:,} more rows"]] * (len(table) > _TABLE_ROWS)
    return [list(table.columns), *rows, *more]
