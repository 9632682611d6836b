"""Covariates as orthogonal columns, and what they leave of another variable."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from analysis.arrays import Floats

COLLINEAR = 1e-7  # the tolerance of R's lm


def covariate_columns(covariate: "pd.Series[float]") -> Floats:
    """A number as it is; a category as an indicator of each level but the first. One row per column."""
    if is_numeric_dtype(covariate):
        return covariate.to_numpy(float)[None]
    codes, levels = pd.factorize(covariate.astype(str), sort=True)
    return np.asarray(codes == np.arange(1, len(levels))[:, None], dtype=float)


def covariate_width(covariate: pd.Series) -> int:
    """How many columns it makes."""
    return 1 if is_numeric_dtype(covariate) else covariate.nunique() - 1


def covariate_basis(covariates: pd.DataFrame) -> tuple[Floats, list[int]]:
    """The intercept and covariates as orthogonal columns of mean square 1, for people who have them all.

    Also gives the places of the covariates that add no column, being constant or collinear with earlier ones.
    """
    coded = [covariate_columns(values) for _, values in covariates.items()]
    basis = np.ones((1 + sum(map(len, coded)), len(covariates)))
    rank, dropped = 1, []
    for place, columns in enumerate(coded):
        rank_before = rank
        for column in columns:
            if (residual := standardised_residual(column, basis[:rank].T)) is not None:
                basis[rank] = residual
                rank += 1
        if rank == rank_before:
            dropped.append(place)
    return basis[:rank].T, dropped


def standardised_residual(values: Floats, basis: Floats) -> Floats | None:
    """What the orthogonal columns of `basis` leave of `values`, at mean square 1; None if nothing."""
    residual = values
    for _ in range(2):  # the second pass removes the first's rounding error
        residual = residual - basis @ (residual @ basis / len(values))
    length = np.linalg.norm(residual)
    if length <= COLLINEAR * np.linalg.norm(values):
        return None
    return np.asarray(residual * (np.sqrt(len(values)) / length))
