"""Which points of a large scatter to draw. Statistics never see this."""

import numpy as np

from analysis.arrays import Floats, Ints

MAX_DRAWN = 50_000
_CELLS = 200


def points_to_draw(x: Floats, y: Floats, most: int = MAX_DRAWN) -> Ints:
    """One point from every occupied cell of a grid, so that no outlier is lost, plus a uniform sample."""
    if len(x) <= most:
        return np.arange(len(x))
    column, row = (((v - v.min()) * ((_CELLS - 1) / (np.ptp(v) or 1))).astype(np.intp) for v in (x, y))
    owner = np.full(_CELLS * _CELLS, -1)
    owner[column * _CELLS + row] = np.arange(len(x))
    owners = owner[owner >= 0]
    return np.union1d(
        owners, np.random.default_rng(0).choice(len(x), max(0, most - len(owners)), replace=False)
    )
