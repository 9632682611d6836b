"""The people in whom scores are judged, and what is known of them besides the scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats
from analysis.covariates import covariate_basis
from analysis.scores.accuracy import (
    Accuracy,
    accuracies,
    check_covariates,
    check_group_count,
    complete_rows,
    score_accuracy,
)


@dataclass(frozen=True)
class Cohort:
    """The series and the table share one index. A binary trait is 0 for a control and 1 for a case."""

    trait: pd.Series
    binary: bool
    covariates: pd.DataFrame
    group: pd.Series

    def accuracy(self, score: pd.Series, **options: Any) -> Accuracy:
        """`score_accuracy`, with the score matched by index."""
        aligned = score.reindex(self.trait.index)
        return score_accuracy(aligned, self.trait, self.covariates, self.group, binary=self.binary, **options)

    def accuracies(self, scores: pd.DataFrame, **options: Any) -> dict[str, Accuracy]:
        """Of each column, in the people who have them all."""
        aligned = [values for _, values in scores.reindex(self.trait.index).items()]
        found = accuracies(aligned, self.trait, self.covariates, self.group, binary=self.binary, **options)
        return dict(zip(scores.columns, found, strict=True))

    def only(self, people: Bools) -> "Cohort":
        if people.all():
            return self
        return replace(
            self, trait=self.trait[people], covariates=self.covariates[people], group=self.group[people]
        )

    def complete(self, scores: pd.DataFrame) -> Bools:
        """Who has every score, the trait, a group and every covariate."""
        known = np.isfinite(scores.reindex(self.trait.index).to_numpy(float)).all(axis=1)
        return np.asarray(
            known & np.isfinite(self.trait) & self.group.notna() & complete_rows(self.covariates)
        )

    def groups(self, scores: pd.DataFrame) -> Iterator[tuple[str, "Cohort", Floats]]:
        """Each group's complete cases, with their scores shaped (people, scores)."""
        complete = self.complete(scores)
        names = sorted(self.group[complete].unique())
        check_group_count(len(names))
        check_covariates(self.covariates, self.trait.to_numpy(float), complete)
        aligned = scores.reindex(self.trait.index)
        for name in names:
            own = complete & (self.group == name).to_numpy()
            yield str(name), self.only(own), aligned[own].to_numpy(float)

    def basis(self) -> Floats:
        """Of complete cases: the intercept and covariates as orthogonal columns of mean square 1."""
        return covariate_basis(self.covariates)[0]
