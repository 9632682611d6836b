"""How much of the spread of some coordinates lies between groups."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats


def share_between_groups(coordinates: Floats, labels: pd.Series) -> float:
    """The between-group sum of squares over the total, for (people, axes), among labelled people."""
    codes = pd.factorize(labels)[0]
    codes, centred = codes[codes >= 0], coordinates[codes >= 0] - coordinates[codes >= 0].mean(axis=0)
    between = sum((np.bincount(codes, axis) ** 2 / np.bincount(codes)).sum() for axis in centred.T)
    return float(between / ((centred**2).sum() or 1))
