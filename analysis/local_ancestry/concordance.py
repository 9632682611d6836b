"""Proportions from tracts, checked against an estimate that does not use them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.readers.tracts.calls import folded

FAR_APART, _FEWEST_PEOPLE, _MOST_PCS, _PEOPLE_PER_PC = 0.1, 10, 10, 10


@dataclass(frozen=True)
class Concordance:
    """
    Attributes
    ----------
    other
        The other estimate of each column of `own`, for the same people.
    sources
        For each ancestry, what that estimate is made from.
    """

    own: pd.DataFrame
    other: pd.DataFrame
    sources: dict[str, str]

    @property
    def correlations(self) -> pd.Series:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.own.corrwith(self.other)

    @property
    def gaps(self) -> pd.Series:
        """Each person's largest difference."""
        return (self.own - self.other).abs().max(axis=1)


def against_proportions(own: pd.DataFrame, other: pd.DataFrame) -> Concordance:
    """Columns are paired by name or else, as ADMIXTURE's have none, with the one that differs least."""
    own, other = _same_people(own, other)
    named = {folded(str(name)): str(name) for name in other.columns}
    sources = {
        name: named.get(folded(name)) or str(other.sub(own[name], axis=0).pow(2).sum().idxmin())
        for name in own.columns
    }
    return Concordance(own, pd.DataFrame({name: other[column] for name, column in sources.items()}), sources)


def against_components(own: pd.DataFrame, components: pd.DataFrame) -> Concordance:
    """Each person's proportions as the leading PCs predict them, from a regression on everybody else.

    An admixed person's PCs are close to linear in their proportions (McVean 2009, PLoS Genetics 5:e1000686).
    """
    own, components = _same_people(own, components)
    count = min(
        components.shape[1], _MOST_PCS, max(own.shape[1] - 1, len(own) // _PEOPLE_PER_PC), len(own) // 2
    )
    basis = np.linalg.qr(np.column_stack([np.ones(len(own)), components.iloc[:, :count]]))[0]
    residuals = own - basis @ (basis.T @ own.to_numpy())
    predicted = (own - residuals.div(1 - np.sum(basis**2, axis=1), axis=0)).clip(0, 1)
    return Concordance(
        own, predicted, dict.fromkeys(own.columns, f"PC1 to PC{count}" if count > 1 else "PC1")
    )


def _same_people(own: pd.DataFrame, other: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    other = other[~other.index.duplicated(keep=False)].dropna()
    both = own.dropna().index.intersection(other.index)
    if len(both) < _FEWEST_PEOPLE:
        raise InputError(
            f"The comparison needs {_FEWEST_PEOPLE} people who are in both files, and there are {len(both)}. "
            "Check that the IDs agree."
        )
    return own.loc[both], other.loc[both]
