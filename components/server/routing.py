"""Callbacks that follow the URL: the page's heading, tabs and cards, its controls, and the selection."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, html, no_update

from analysis.errors import ClinalError, InputError
from analysis.runtime.cache import digest
from components.server.state import Place, current_visit
from components.spec.form import Form
from components.spec.page import NothingToShow, Page
from components.widgets.card import card_frame
from components.widgets.controls import control_panel
from components.widgets.icons import icon
from components.widgets.states import empty_state
from components.wording import people

log = logging.getLogger(__name__)


def register_routing(app: Dash, pages: Callable[[], Mapping[str, Page[Any]]]) -> None:
    @app.callback(
        Output("heading", "children"),
        Output("cards", "children"),
        Output("frame-shown", "data"),
        Input("place", "data"),
        State("frame-shown", "data"),
        prevent_initial_call=True,
    )
    def show_frame(raw_place: Any, shown: Any) -> tuple[Any, ...]:
        place = Place.model_validate(raw_place)
        page = pages().get(place.path)
        if page is None:
            return html.H1("Not found"), empty_state("There is no such page. Pick one on the left."), None
        tab = page.tab(place.query)
        if shown == (frame := [page.path, tab.name, page.version]):
            return no_update, no_update, no_update
        cards = [card_frame(f"{page.path}#{card.name}", card) for card in tab.cards]
        return _heading(page, tab.name), cards, frame

    @app.callback(
        Output("panel", "children"),
        Output("panel-shown", "data"),
        Input("place", "data"),
        Input("selection", "data"),
        State("panel-shown", "data"),
        prevent_initial_call=True,
    )
    def show_controls(raw_place: Any, selection: Any, shown: Any) -> tuple[Any, ...]:
        """Controls are drawn again only if they differ from the browser's, so that focus stays put."""
        place = Place.model_validate(raw_place or {})
        page = pages().get(place.path)
        form = Form(place.query, page.tab(place.query).name if page else "")
        try:
            if page and raw_place:
                page.view(current_visit(selection), form)
        except (ClinalError, NothingToShow):
            pass  # The cards say why; the controls so far let the user pick something else.
        except Exception:
            log.exception("The controls of %s failed", place.path)
        state = {
            "layout": digest(place.path, [replace(control, value="") for control in form.controls]),
            "values": {control.name: control.value for control in form.controls},
        }
        return (no_update, no_update) if state == shown else (control_panel(form.controls), state)

    @app.callback(
        Output("selection-count", "children"),
        Output("selection-chip", "hidden"),
        Output("saved-selections", "children"),
        Output("saved-selections", "hidden"),
        Input("selection", "data"),
    )
    def show_selections(selection: Any) -> tuple[Any, ...]:
        try:
            visit = current_visit(selection)
            selected, names = visit.selected, [each.name for each in visit.study.selections]
        except InputError:
            selected, names = None, []
        count = "" if selected is None else f"{people(len(selected))} selected"
        return count, selected is None, _saved_menu(names), not names

    _register_browser_side(app)


def _saved_menu(names: list[str]) -> list[Any]:
    def row(name: str) -> html.Li:
        remove = [icon("close"), html.Span(f"Remove {name}", className="spoken")]
        return html.Li(
            [
                html.Button(name, value=name, title="Select these people", className="quiet-button recall"),
                html.Button(remove, value=name, title="Remove", className="icon-button forget"),
            ]
        )

    return [html.Summary(f"{len(names)} saved", className="quiet-button"), html.Ul(list(map(row, names)))]


def _heading(page: Page[Any], current_tab: str) -> list[Any]:
    kind = "tab to-step" if page.is_lesson else "tab"
    tabs = [
        html.Button(
            tab.title, value=tab.name, className=f"{kind} current" if tab.name == current_tab else kind
        )
        for tab in page.tabs
    ]
    return [html.H1(page.title), *(tabs if len(tabs) > 1 else [])]


def _register_browser_side(app: Dash) -> None:
    def on(function: str, *dependencies: Any, at_start: bool = False) -> None:
        app.clientside_callback(
            ClientsideFunction("clinal", function), *dependencies, prevent_initial_call=not at_start
        )

    on("start", Input("mantine", "id"), at_start=True)
    on("switchTheme", Input("switch-theme", "n_clicks"))
    on("copyLink", Input("copy-link", "n_clicks"))
    on("selectionChanged", Input("selection", "data"), at_start=True)
    on("lassoDrawn", Input("lasso", "data"))
    on(
        "controlsChanged",
        Input({"control": ALL}, "value"),
        Input({"switch": ALL}, "checked"),
        State("panel-shown", "data"),
    )
    on(
        "step",
        Input({"step": ALL, "of": ALL}, "n_clicks"),
        State({"control": ALL}, "value"),
        State({"control": ALL}, "data"),
    )
