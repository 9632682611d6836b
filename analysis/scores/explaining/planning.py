"""Expected accuracy and power from formulas, for a trait with M independent segments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from analysis.arrays import Floats
from analysis.scores.accuracy import Accuracy


@dataclass(frozen=True)
class Architecture:
    """`segments` belongs to both the trait and the population.

    References
    ----------
    Daetwyler, Villanueva and Woolliams (2008), PLoS ONE 3:e3395. Dudbridge (2013), PLoS Genetics 9:e1003348.
    """

    heritability: float
    segments: float

    def expected_r2(self, training: ArrayLike) -> Floats:
        signal = np.asarray(training, float) * self.heritability
        return np.asarray(self.heritability * signal / (signal + self.segments))

    def training_for(self, r2: ArrayLike) -> Floats:
        """The inverse of `expected_r2`: infinite from the heritability upwards."""
        r2 = np.asarray(r2, float)
        with np.errstate(divide="ignore"):
            return np.asarray(
                self.segments * r2 / (self.heritability * np.maximum(self.heritability - r2, 0))
            )

    def thresholded(self, training: float, causal_share: float, max_p: Floats) -> tuple[Floats, Floats]:
        """The share of segments with p under `max_p`, and the R² of a score made of them.

        A `causal_share` of the segments have normally distributed effects, and the rest have none.
        """
        effect = self.heritability / (self.segments * causal_share)
        cut, included, squares = -ndtri(max_p / 2) / np.sqrt(training), [], []
        for share, variance in ((causal_share, effect + 1 / training), (1 - causal_share, 1 / training)):
            z = cut / np.sqrt(variance)
            included.append(2 * share * ndtr(-z))
            squares.append(2 * share * variance * (ndtr(-z) + z * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)))
        covariance = squares[0] * effect / (effect + 1 / training)
        return included[0] + included[1], self.segments * covariance**2 / (squares[0] + squares[1])


def segments_for(r2: float, training: float, heritability: float) -> float:
    """The M at which a training sample of this size is expected to give `r2`, which must be under h²."""
    return training * heritability * (heritability / r2 - 1)


def parity_table(
    ratios: pd.DataFrame, trained: Architecture, training: float, diversity: float = 1
) -> pd.DataFrame:
    """The training sample of each group's own that would lift its R² to the training group's: `needed`.

    What the present score achieves in a group counts as the sample of its own that would achieve as much.

    Parameters
    ----------
    ratios
        From `relative_accuracy`. Its bounds give those of `needed`.
    diversity
        The groups' number of segments over the training group's.
    """
    goal, target = (
        trained.expected_r2(training),
        Architecture(trained.heritability, diversity * trained.segments),
    )
    needed = {
        f"needed{end}": target.training_for(goal)
        - target.training_for(goal * ratios[f"relative_r{other}"].clip(0, 1) ** 2)
        for end, other in (("", ""), ("_low", "_high"), ("_high", "_low"))
    }
    return ratios[["group", "n", "relative_r2"]].assign(
        **needed, from_nothing=float(target.training_for(goal))
    )


def power_table(accuracy: Accuracy, people: float, alpha: float) -> pd.DataFrame:
    """For each group that can be judged: its observed-scale r2, and the power in `people`, with bounds."""
    table = accuracy.table[np.isfinite(accuracy.r)]
    ends = ("", "_low", "_high")
    if accuracy.binary:
        r = np.array(
            [_r_of_odds_ratio(table[f"or_per_sd{end}"], table["cases"] / table["n"]) for end in ends]
        )
    else:
        r = np.array([table[f"partial_r{end}"] for end in ends])
    r2 = np.minimum([r[0] ** 2, np.clip(0, r[1], r[2]) ** 2, (r[1:] ** 2).max(axis=0)], 1 - 1e-9)
    power = {f"power{end}": association_power(own, people, alpha) for end, own in zip(ends, r2, strict=True)}
    return table[["group", "n"]].assign(
        r2=r2[0], **power, people_for_80_percent=people_for_power(r2[0], 0.8, alpha)
    )


def association_power(r2: ArrayLike, people: ArrayLike, alpha: float) -> Floats:
    """Of a two-sided test of the score, in large samples; `r2` is the partial R² on the observed scale."""
    r2, critical = np.asarray(r2, float), -ndtri(alpha / 2)
    shift = np.sqrt(np.asarray(people) * r2 / (1 - r2))
    return np.asarray(ndtr(shift - critical) + ndtr(-shift - critical))


def people_for_power(r2: ArrayLike, power: float, alpha: float) -> Floats:
    r2 = np.asarray(r2, float)
    with np.errstate(divide="ignore"):
        return np.asarray(np.ceil((ndtri(power) - ndtri(alpha / 2)) ** 2 * (1 - r2) / r2))


def _r_of_odds_ratio(odds_ratio: pd.Series, case_share: pd.Series) -> Floats:
    """The r with the same power as an odds ratio per SD (Hsieh et al. 1998, Stat Med 17:1623)."""
    signal = np.sqrt(case_share * (1 - case_share)) * np.log(odds_ratio)
    return np.asarray(signal / np.sqrt(1 + signal**2))
