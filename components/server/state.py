"""What a browser sends with each callback: its place (from the URL) and its selections of people."""

from dataclasses import asdict
from typing import Any

from flask import current_app
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from analysis.errors import InputError
from analysis.structure.placed import pcs_key
from analysis.structure.recipe import Recipe
from analysis.structure.selection import Lasso, named_selection
from analysis.study.study import Study
from components.server.access import browser_id
from components.server.workspace import Workspace
from components.spec.page import Visit

MAX_LASSO_POINTS = 20_000
MAX_SAVED, MAX_NAME = 30, 40


class Place(BaseModel):
    """`window` tells apart the tabs of one browser."""

    path: str = "/"
    query: dict[str, list[str]] = {}
    window: str = ""


class _StoredLasso(BaseModel):
    study: str
    name: str = Field("", max_length=MAX_NAME)
    pcs: str | Recipe
    x: str
    y: str
    polygon: tuple[tuple[FiniteFloat, FiniteFloat], ...] = Field(min_length=3, max_length=MAX_LASSO_POINTS)


class _Selections(BaseModel):
    """Each lasso is validated alone, so that a stale one does not take the others with it."""

    current: Any = None
    saved: list[Any] = []


def workspace() -> Workspace:
    served: Workspace = current_app.extensions["clinal"]
    return served


def current_visit(selection: Any = None) -> Visit:
    """A selection that is malformed, or was made in another study on this port, counts as none."""
    study = workspace().study(browser_id())
    try:
        stored = _Selections.model_validate(None if workspace().aggregate_only else selection)
    except ValidationError:
        return Visit(study)
    saved = dict(filter(None, (_lasso(study, each) for each in stored.saved[-MAX_SAVED:])))
    named = [named_selection(study, name, lasso) for name, lasso in saved.items() if name]
    current = _lasso(study, stored.current)
    return Visit(study.with_selections(named), current[1] if current else None)


def stored_lasso(study: Study, lasso: Lasso) -> dict[str, Any]:
    """A polygon, never a list of people: it stays small, and names nobody."""
    return {"study": pcs_key(study, lasso.pcs), **asdict(lasso)}


def _lasso(study: Study, raw: Any) -> tuple[str, Lasso] | None:
    try:
        stored = _StoredLasso.model_validate(raw)
        is_ours = stored.study == pcs_key(study, stored.pcs)
    except (ValidationError, InputError):
        return None
    return (stored.name, Lasso(stored.pcs, stored.x, stored.y, stored.polygon)) if is_ours else None
