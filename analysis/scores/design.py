"""One group's regression design."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from analysis.arrays import Floats, Ints

COLLINEAR = 1e-7  # the tolerance of R's lm


class UnjudgeableError(Exception):
    """A group whose accuracy cannot be measured. The message is the note shown in its place."""


@dataclass(frozen=True)
class Design:
    """One group's people. Orthogonal columns keep single-precision sums accurate."""

    score: Floats
    trait: Floats
    columns: Floats  # the intercept, the covariates, then the score: orthogonal, of mean square 1
    dropped: tuple[str, ...]  # covariates that add no column in this group
    by_score: bool  # whether people are sorted by score, then trait, as the AUC's resamples need


def covariate_columns(covariate: "pd.Series[float]") -> Floats:
    """A number as it is; a category as an indicator of each level but the first. One row per column."""
    if is_numeric_dtype(covariate):
        return covariate.to_numpy(float)[None]
    codes, levels = pd.factorize(covariate.astype(str), sort=True)
    return np.asarray(codes == np.arange(1, len(levels))[:, None], dtype=float)


def build_design(
    score: Floats, trait: Floats, covariates: pd.DataFrame, pairing: Floats | None = None
) -> Design:
    # Sorting by content makes the resamples independent of the input's row order.
    keys: list[Floats | Ints] = [trait, score if pairing is None else pairing]
    if covariates.shape[1]:
        keys.insert(0, pd.util.hash_pandas_object(covariates, index=False).to_numpy())
    order = np.lexsort(keys)
    score, trait = score[order], trait[order]
    coded = [(str(name), covariate_columns(values.iloc[order])) for name, values in covariates.items()]
    basis = np.ones((2 + sum(len(columns) for _, columns in coded), len(score)))
    rank, dropped = 1, []
    for name, columns in coded:
        rank_before = rank
        for column in columns:
            if (residual := standardised_residual(column, basis[:rank].T)) is not None:
                basis[rank] = residual
                rank += 1
        if rank == rank_before:
            dropped.append(name)
    if (residual := standardised_residual(score - score.mean(), basis[:rank].T)) is None:
        raise UnjudgeableError("The covariates determine the score, so it can add nothing.")
    basis[rank] = residual
    return Design(score, trait, basis[: rank + 1].T, tuple(dropped), by_score=pairing is None)


def standardised_residual(values: Floats, basis: Floats) -> Floats | None:
    """What the orthogonal columns of `basis` leave of `values`, at mean square 1; None if nothing."""
    residual = values
    for _ in range(2):  # the second pass removes the first's rounding error
        residual = residual - basis @ (residual @ basis / len(values))
    length = np.linalg.norm(residual)
    if length <= COLLINEAR * np.linalg.norm(values):
        return None
    return np.asarray(residual * (np.sqrt(len(values)) / length))
