"""What a browser sends with each callback: its place (from the URL) and its selection of people."""

from dataclasses import asdict
from typing import Any

from flask import current_app
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from analysis.runtime.cache import digest
from analysis.structure.selection import Lasso
from analysis.study.study import Study
from components.server.access import browser_id
from components.server.workspace import Workspace
from components.spec.page import Visit

MAX_LASSO_POINTS = 20_000


class Place(BaseModel):
    """`window` tells apart the tabs of one browser."""

    path: str = "/"
    query: dict[str, list[str]] = {}
    window: str = ""


class _StoredLasso(BaseModel):
    study: str
    pcs: str
    x: str
    y: str
    polygon: tuple[tuple[FiniteFloat, FiniteFloat], ...] = Field(min_length=3, max_length=MAX_LASSO_POINTS)


def workspace() -> Workspace:
    served: Workspace = current_app.extensions["clinal"]
    return served


def current_visit(selection: Any = None) -> Visit:
    """A selection that is malformed, or was made in another study on this port, counts as none."""
    study = workspace().study(browser_id())
    try:
        stored = _StoredLasso.model_validate(selection)
    except ValidationError:
        return Visit(study)
    is_ours = stored.study == _owner(study, stored.pcs)
    return Visit(study, Lasso(stored.pcs, stored.x, stored.y, stored.polygon) if is_ours else None)


def stored_selection(study: Study, lasso: Lasso) -> dict[str, Any]:
    """A polygon, never a list of people: it stays small, and names nobody."""
    return {"study": _owner(study, lasso.pcs), **asdict(lasso)}


def _owner(study: Study, pcs: str) -> str:
    return digest([item.key() for item in study.inputs if item.label == pcs])
