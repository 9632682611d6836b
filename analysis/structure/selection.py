"""People selected with a lasso. Everyone is tested against it, not only those who were drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats
from analysis.readers.pcs import Components
from analysis.readers.source import Kind
from analysis.runtime.cache import cached
from analysis.study.people import join_people
from analysis.study.study import Study


@dataclass(frozen=True)
class Lasso:
    """A polygon drawn on two axes of the PCs called `pcs`."""

    pcs: str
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


def selected_people(study: Study, lasso: Lasso) -> pd.Index | None:
    """None if the lasso was drawn on PCs that this study does not have."""
    item = next((item for item in study.of_kind(Kind.PCS) if item.label == lasso.pcs), None)
    if item is None:
        return None
    components = item.read(Components)
    if not {lasso.x, lasso.y} <= set(components.frame.columns):
        return None
    x, y = (components.frame[axis].to_numpy() for axis in (lasso.x, lasso.y))
    inside = cached(("lasso", item.key(), lasso), lambda: inside_polygon(x, y, np.array(lasso.polygon)))
    return join_people(study).keys_of(components)[inside]
