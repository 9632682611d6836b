"""How much of the spread of some coordinates lies between groups."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats


def share_between_groups(coordinates: Floats, labels: pd.Series) -> float:
    """The between-group sum of squares over the total, for (people, axes), among labelled people."""
    codes, between, total = pd.factorize(labels)[0], 0.0, 0.0
    known = codes >= 0
    codes = codes[known]
    sizes = np.bincount(codes)
    for axis in coordinates.T:
        centred = axis[known] - axis[known].mean()
        between, total = (
            between + (np.bincount(codes, centred) ** 2 / sizes).sum(),
            total + (centred**2).sum(),
        )
    return float(between / (total or 1))
