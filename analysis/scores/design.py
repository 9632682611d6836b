"""One group's regression design."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.covariates import covariate_basis, standardised_residual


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


class Sample:
    """One group's people, with what all their scores share."""

    def __init__(self, trait: Floats, covariates: pd.DataFrame) -> None:
        # Sorting by content makes the resamples independent of the input's row order.
        keys: list[Floats | Ints] = [trait]
        if covariates.shape[1]:
            keys.insert(0, pd.util.hash_pandas_object(covariates, index=False).to_numpy())
        self._order = np.lexsort(keys)
        self._trait = trait[self._order]
        self._basis, dropped = covariate_basis(covariates.iloc[self._order])
        self._dropped = tuple(str(covariates.columns[place]) for place in dropped)

    def design(self, score: Floats, pairing: Floats | None = None) -> Design:
        score = score[self._order]
        if (residual := standardised_residual(score - score.mean(), self._basis)) is None:
            raise UnjudgeableError("The covariates determine the score, so it can add nothing.")
        order = np.argsort(score if pairing is None else pairing[self._order], kind="stable")
        columns = np.empty((self._basis.shape[1] + 1, len(score)))
        for source, target in zip((*self._basis.T, residual), columns, strict=True):
            target[:] = source[order]
        return Design(score[order], self._trait[order], columns.T, self._dropped, by_score=pairing is None)
