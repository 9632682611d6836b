"""Which points of a large scatter to draw. Statistics never see this."""

import numpy as np

from analysis.arrays import Floats, Ints

MAX_DRAWN = 15_000
_CELLS, _SPARSE = 150, 5


def points_to_draw(x: Floats, y: Floats, most: int = MAX_DRAWN) -> Ints:
    """All points in the sparse cells of a grid and one in each other cell, topped up with a uniform sample.

    No outlier is ever lost, so more than `most` come back if there are that many.
    """
    if len(x) <= most:
        return np.arange(len(x))
    column, row = (((v - v.min()) * ((_CELLS - 1) / (np.ptp(v) or 1))).astype(np.int32) for v in (x, y))
    cell = column * _CELLS + row
    owner = np.full(_CELLS * _CELLS, -1)
    owner[cell] = np.arange(len(x))
    drawn = (np.bincount(cell) <= _SPARSE)[cell]
    drawn[owner[owner >= 0]] = True
    drawn[np.random.default_rng(0).choice(len(x), max(most // 3, most - drawn.sum()), replace=False)] = True
    return np.flatnonzero(drawn)
