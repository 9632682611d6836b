"""Choosing or mixing scores within each group. Nobody's own trait has a part in their score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.scores.accuracy import MIN_PEOPLE, MIN_PEOPLE_PER_COLUMN
from analysis.scores.cohort import Cohort

FOLDS = 10


@dataclass(frozen=True)
class Tuned:
    """
    Attributes
    ----------
    score
        Each person's score, under the weights learnt in the other folds of their group.
    weights
        By group, the weight of each score per SD, learnt in the whole group: those to use in new people.
    """

    score: pd.Series
    weights: pd.DataFrame


def folds_of(cohort: Cohort, seed: int = 0) -> Ints:
    """Folds of equal size and share of cases, whatever the order of the rows."""
    shuffled = pd.util.hash_array(cohort.trait.index.astype(str).to_numpy(object), hash_key=f"{seed:016d}")
    order = np.lexsort([shuffled, *[cohort.trait.to_numpy()] * cohort.binary])
    return np.argsort(order) % FOLDS


def best_score(cohort: Cohort, scores: pd.DataFrame, seed: int = 0) -> Tuned:
    """Take the score with the highest partial correlation with the trait, by cross-validation."""

    def choose(products: Floats, with_trait: Floats) -> Floats:
        spread = np.sqrt(np.maximum(products.diagonal(), 0))
        strength = np.divide(with_trait, spread, out=np.full(len(spread), -np.inf), where=spread > 1e-6)
        return np.asarray(np.arange(len(spread)) == strength.argmax(), float)

    return _cross_validate(cohort, scores, choose, seed)


def combined_score(cohort: Cohort, scores: pd.DataFrame, seed: int = 0) -> Tuned:
    """Mix the scores by least squares beside the covariates, by cross-validation.

    Assumes unrelated people: relatives in other folds would make the mix look better than it is.

    References
    ----------
    Márquez-Luna, Loh and Price (2017), Genetic Epidemiology 41:811.
    """
    return _cross_validate(
        cohort, scores, lambda products, with_trait: np.linalg.pinv(products, 1e-8) @ with_trait, seed
    )


def _cross_validate(
    cohort: Cohort, scores: pd.DataFrame, learn: Callable[[Floats, Floats], Floats], seed: int
) -> Tuned:
    tuned, weights = pd.Series(np.nan, cohort.trait.index), {}
    for name, own, values in cohort.groups(scores):
        basis, folds = own.basis(), folds_of(own, seed)
        if len(values) < max(MIN_PEOPLE, MIN_PEOPLE_PER_COLUMN * basis.shape[1]):
            # Too few to tune in, or to judge; they still count towards the group's n.
            tuned[own.trait.index] = 0.0
            continue
        spread = values.std(axis=0)
        standard = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, spread, np.inf)
        columns = np.column_stack([basis, standard, own.trait - own.trait.mean()])
        moments, held_out, k = columns.T @ columns, np.empty(len(values)), basis.shape[1]
        for fold in range(FOLDS):
            rows = columns[folds == fold]
            held_out[folds == fold] = rows[:, k:-1] @ learn(*_adjusted(moments - rows.T @ rows, k))
        tuned[own.trait.index], weights[name] = held_out, learn(*_adjusted(moments, k))
    return Tuned(tuned, pd.DataFrame.from_dict(weights, orient="index", columns=list(scores.columns)))


def _adjusted(moments: Floats, covariates: int) -> tuple[Floats, Floats]:
    """The scores' cross-products, and theirs with the trait, once the covariates are regressed out."""
    cross = moments[:covariates, covariates:]
    left = (
        moments[covariates:, covariates:]
        - cross.T @ np.linalg.pinv(moments[:covariates, :covariates], 1e-10) @ cross
    )
    return left[:-1, :-1], left[:-1, -1]
