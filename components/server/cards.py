"""Callbacks that fill every card: its job, its downloads, and clicks and lassos on its figure."""

import base64
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from dash import ALL, MATCH, ClientsideFunction, Dash, Input, Output, State, ctx, no_update, set_props
from dash.exceptions import PreventUpdate

from analysis.errors import ClinalError
from analysis.review.decisions import decisions_stamp
from analysis.runtime.cache import digest
from analysis.runtime.progress import CancelledError
from components.figures.theme import new_figure, themed
from components.server.access import browser_id
from components.server.state import MAX_LASSO_POINTS, Place, current_visit, stored_lasso, workspace
from components.spec.exhibit import Exhibit, Link
from components.spec.page import Card, NothingToShow, Page, Visit
from components.widgets.card import above_figure, below_figure, frame_classes, part, states_of
from components.widgets.states import empty_state, error_state, progress_state

log = logging.getLogger(__name__)
_ANSWER_WITHIN_SECONDS = 0.6
_AGAIN, _STOP = "again", "stop"
_OUTPUTS = {
    "title": "children",
    "above": "children",
    "graph": "figure",
    "below": "children",
    "progress": "children",
    "frame": "className",
    "poll": "max_intervals",
    "shown": "data",
}


@dataclass(frozen=True)
class _Request:
    """One card, as one browser tab asks for it."""

    address: str
    page: Page[Any]
    card: Card[Any]
    place: Place
    visit: Visit
    turn: Callable[[], AbstractContextManager[None]]

    @property
    def key(self) -> str:
        query = sorted(item for item in self.place.query.items() if item[0] not in self.card.ignores)
        study = self.visit.study
        return digest(
            study.key, decisions_stamp(study), self.address, self.page.version, query, self.visit.lasso
        )

    @property
    def waiter(self) -> tuple[str, ...]:
        return browser_id(), self.place.window, self.address

    def exhibit(self) -> Exhibit:
        with self.turn():
            return self.page.exhibit(self.card, self.visit, self.place.query)


def register_cards(app: Dash, pages: Callable[[], Mapping[str, Page[Any]]]) -> None:
    where = [State("place", "data"), State("selection", "data"), State(part("frame", MATCH), "id")]

    def request(raw_place: Any, selection: Any, frame_id: dict[str, str]) -> _Request:
        place, (path, _, name) = Place.model_validate(raw_place), frame_id["card"].partition("#")
        page = pages().get(path) if path == place.path else None
        open_cards = page.tab(place.query).cards if page else ()
        card = next((card for card in open_cards if card.name == name), None)
        if page is None or card is None:
            raise PreventUpdate  # The card is on its way out.
        visit, classroom = current_visit(selection), workspace().classroom
        return _Request(
            frame_id["card"],
            page,
            card,
            place,
            visit if card.follows_selection else replace(visit, lasso=None),
            partial(classroom.turn, browser_id(), page) if classroom else nullcontext,
        )

    @app.callback(
        [Output(part(name, MATCH), attribute) for name, attribute in _OUTPUTS.items()],
        Input("place", "data"),
        Input("selection", "data"),
        Input(part("frame", MATCH), "id"),
        Input("scheme", "data"),
        Input(part("poll", MATCH), "n_intervals"),
        Input(part("cancel", MATCH), "n_clicks"),
        State(part("shown", MATCH), "data"),
    )
    def fill(
        place: Any, selection: Any, frame_id: Any, scheme: Any, polls: Any, _cancel: Any, shown: Any
    ) -> list[Any]:
        try:
            changes = _changes(request(place, selection, frame_id), scheme, shown)
        except ClinalError as error:  # The study itself can no longer be opened.
            changes = {
                "above": error_state(str(error)),
                "below": [],
                "frame": "card failed",
                "shown": None,
                "poll": _STOP,
            }
        # One more tick for each answer, so that polls never overlap on a busy server.
        changes["poll"] = (polls or 0) + 1 if changes["poll"] == _AGAIN else 0
        return [changes.get(name, no_update) for name in _OUTPUTS]

    @app.callback(Input(part("tsv", MATCH), "n_clicks"), *where, prevent_initial_call=True)
    def save_numbers(_clicks: int, *location: Any) -> None:
        asked = request(*location)
        send_file(f"clinal-{asked.card.name}.tsv", asked.exhibit().tsv() or b"")

    @app.callback(Input(part("file", MATCH) | {"name": ALL}, "n_clicks"), *where, prevent_initial_call=True)
    def save_file(_clicks: list[int | None], *location: Any) -> None:
        if ctx.triggered[0]["value"] and isinstance(button := ctx.triggered_id, dict):
            for file in request(*location).exhibit().files:
                if file.name == button["name"]:
                    send_file(file.name, file.content())

    @app.callback(Input(part("gesture", MATCH), "data"), *where, prevent_initial_call=True)
    def follow_gesture(gesture: dict[str, Any], *location: Any) -> None:
        asked = request(*location)
        card, view = asked.card, asked.page.resolve(asked.visit, asked.place.query)
        if card.on_lasso and "polygon" in gesture:
            polygon = tuple((float(x), float(y)) for x, y in gesture["polygon"][:MAX_LASSO_POINTS])
            lasso = card.on_lasso(view, polygon, int(gesture.get("panel", 0)))
            set_props("lasso", {"data": stored_lasso(asked.visit.study, lasso) | {"at": gesture.get("at")}})
        elif card.on_click and "point" in gesture:
            _follow(card.on_click(asked.visit, view, gesture["point"]))
        elif card.on_zoom and "range" in gesture:
            ends = gesture["range"] and (float(min(gesture["range"])), float(max(gesture["range"])))
            _follow(card.on_zoom(asked.visit, view, ends))

    def in_browser(function: str, *inputs: Input) -> None:
        app.clientside_callback(ClientsideFunction("clinal", function), *inputs, prevent_initial_call=True)

    in_browser("saveImage", Input(part("png", MATCH), "n_clicks"), Input(part("svg", MATCH), "n_clicks"))
    in_browser(
        "gesture",
        Input(part("graph", MATCH), "clickData"),
        Input(part("graph", MATCH), "selectedData"),
        Input(part("graph", MATCH), "relayoutData"),
    )
    in_browser("copyCommand", Input(part("command", MATCH), "n_clicks"))
    in_browser("gesture", Input(part("table", MATCH), "cellClicked"))
    app.clientside_callback(
        ClientsideFunction("clinal", "follow"), Input("link", "data"), prevent_initial_call=True
    )


def _changes(asked: _Request, scheme: Any, shown: Any) -> dict[str, Any]:
    card, jobs, key = asked.card, workspace().jobs, asked.key
    if any(isinstance(by, dict) and by.get("part") == "cancel" for by in ctx.triggered_prop_ids.values()):
        jobs.leave(asked.waiter)
        return _stopped(card, empty_state("Cancelled. Change a control, or reload the page, to start again."))
    if shown == [key, scheme]:
        return {"poll": _STOP}
    job = jobs.ask(key, asked.exhibit, asked.waiter)
    is_polling = isinstance(shown, list) and shown[:2] == [key, scheme]
    if not wait([job.future], 0.15 if is_polling else _ANSWER_WITHIN_SECONDS).done:
        stage = [key, scheme, job.shares]
        waiting = {"progress": progress_state(job.step, job.fraction), "poll": _AGAIN, "shown": stage}
        if shown == stage:
            return waiting
        if isinstance(job.so_far, Exhibit):
            return _showing(asked, job.so_far, scheme, "filling") | waiting
        return waiting | {"frame": frame_classes(card, "loading")}
    try:
        exhibit = job.future.result()
    except NothingToShow as reason:
        return _stopped(card, empty_state(str(reason)), "empty")
    except CancelledError:  # By its last other waiter, just before we asked.
        return {"poll": _AGAIN}
    except Exception as error:
        jobs.forget(key)
        return _stopped(card, error_state(_message(error)))
    return _showing(asked, exhibit, scheme, "ready") | {"poll": _STOP, "shown": [key, scheme]}


def _showing(asked: _Request, exhibit: Exhibit, scheme: Any, state: str) -> dict[str, Any]:
    changes: dict[str, Any] = {
        "title": exhibit.title or asked.card.title,
        "above": above_figure(exhibit),
        "below": below_figure(asked.address, asked.card, exhibit),
        "frame": frame_classes(asked.card, state, *states_of(exhibit)),
    }
    if exhibit.figure is not None:
        words, simulated = str(scheme).split(), asked.page.is_lesson or asked.visit.study.simulated
        changes["graph"] = themed(
            exhibit.figure,
            "dark" if "dark" in words else "light",
            simulated=simulated,
            large="large" in words,
        )
    return changes


def _stopped(card: Card[Any], message: Any, state: str = "failed") -> dict[str, Any]:
    figure = themed(new_figure(), "light", simulated=False)
    blank: dict[str, Any] = {"title": card.title, "graph": figure, "below": [], "poll": _STOP, "shown": None}
    return blank | {"above": message, "frame": frame_classes(card, state)}


def send_file(name: str, content: bytes) -> None:
    set_props(
        "download",
        {"data": {"content": base64.b64encode(content).decode(), "filename": name, "base64": True}},
    )


def _follow(outcome: Link | str | None) -> None:
    if isinstance(outcome, Link):
        set_props("link", {"data": {"path": outcome.path, "query": outcome.query}})
    elif outcome:
        notify(outcome)


def notify(message: str) -> None:
    """Show a passing message, from any callback."""
    set_props("messages", {"sendNotifications": [{"action": "show", "message": message, "autoClose": 6000}]})


def explain(error: Exception) -> None:
    """What any callback does with an error that it did not expect."""
    notify(_message(error))


def _message(error: Exception) -> str:
    if isinstance(error, ClinalError | NothingToShow):
        return str(error)
    log.error("A callback failed", exc_info=error)
    return "Something went wrong here. The terminal has the details."
