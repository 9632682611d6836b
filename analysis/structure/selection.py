"""People selected with a lasso. Everyone is tested against it, not only those who were drawn."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats
from analysis.readers.source import Kind
from analysis.runtime.cache import cached, digest
from analysis.structure.placed import Placed, pcs_key, placed_people
from analysis.structure.recipe import Recipe
from analysis.study.study import NamedSelection, Study


@dataclass(frozen=True)
class Lasso:
    """A polygon drawn on two axes of the PCs that `pcs` names or computes."""

    pcs: str | Recipe
    x: str
    y: str
    polygon: tuple[tuple[float, float], ...]


def inside_polygon(x: Floats, y: Floats, polygon: Floats) -> Bools:
    """By the even-odd rule. `polygon` is (vertices, 2)."""
    inside = np.zeros(len(x), bool)
    (left, bottom), (right, top) = polygon.min(axis=0), polygon.max(axis=0)
    near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    # Sorted by y, the points that an edge can affect are one slice.
    near = near[np.argsort(y[near])]
    x, y, crossings = x[near], y[near], np.zeros(len(near), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(y, sorted((y0, y1))))
            crossings[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    inside[near] = crossings
    return inside


def selected_rows(study: Study, lasso: Lasso) -> tuple[Placed, Bools] | None:
    """None if the lasso was drawn on PCs that this study does not have. A reference is never selected."""
    if isinstance(lasso.pcs, str) and all(item.label != lasso.pcs for item in study.of_kind(Kind.PCS)):
        return None
    placed = placed_people(study, lasso.pcs)
    if not {lasso.x, lasso.y} <= set(placed.frame.columns):
        return None
    x, y = (placed.frame[axis].to_numpy() for axis in (lasso.x, lasso.y))
    inside = cached(("lasso", placed.key, lasso), lambda: inside_polygon(x, y, np.array(lasso.polygon)))
    return placed, inside & ~placed.is_reference


def selected_people(study: Study, lasso: Lasso) -> pd.Index | None:
    """The keys of the people inside the lasso."""
    found = selected_rows(study, lasso)
    return None if found is None else found[0].frame.index[found[1]]


def named_selection(study: Study, name: str, lasso: Lasso) -> NamedSelection:
    """For `Study.with_selections`."""
    return NamedSelection(
        name, digest(pcs_key(study, lasso.pcs), lasso), partial(selected_people, study, lasso)
    )
