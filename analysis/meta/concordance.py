"""Effects in one group against those in another, at lead variants."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.meta.loci import lead_rows
from analysis.meta.scan import group_column

FEWEST_LEADS = 3
_ANGLES = 4_000
_CHISQ_95 = 3.841


@dataclass(frozen=True)
class Slope:
    """With its 95% interval, whose ends are infinite if the data allow a vertical line."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Concordance:
    """`leads` gain the `allele` that raises the trait, and its `x`, `x_se`, `x_frequency`, `y` and so on.

    `missing` leads are not in both groups.
    """

    leads: pd.DataFrame
    missing: int
    same_sign: int
    slope: Slope | None


def slope_through_origin(x: Floats, x_se: Floats, y: Floats, y_se: Floats) -> Slope:
    """The maximum-likelihood slope with errors in both variables, which least squares would pull towards 0.

    Assumes independent variants. The profile-likelihood interval widens if the points scatter more than
    their errors allow.

    References
    ----------
    York (1966), Canadian Journal of Physics 44:1079.
    """
    slopes = np.tan(np.linspace(-np.pi / 2, np.pi / 2, _ANGLES + 1)[1:-1])
    misfit = np.array([np.sum((y - b * x) ** 2 / (y_se**2 + (b * x_se) ** 2)) for b in slopes])
    allowed = np.flatnonzero(misfit <= misfit.min() + _CHISQ_95 * max(misfit.min() / (len(x) - 1), 1))
    is_open = allowed[0] == 0 or allowed[-1] == len(slopes) - 1
    low, high = (-np.inf, np.inf) if is_open else slopes[allowed[[0, -1]]]
    return Slope(float(slopes[misfit.argmin()]), float(low), float(high))


def concordance(strong: pd.DataFrame, first: str, second: str, threshold: float, flank: int) -> Concordance:
    """Leads are those of the joint fixed effect: choosing them in one group would favour that group."""
    leads = strong.iloc[lead_rows(strong, strong["neglog10p"].to_numpy(), threshold, flank)]
    lowers, columns = leads["beta"].to_numpy() < 0, dict[str, Floats]()
    for axis, group in (("x", first), ("y", second)):
        beta, se, frequency = (
            leads[group_column(name, group)].to_numpy(float) for name in ("beta", "se", "frequency")
        )
        columns |= {axis: np.where(lowers, -beta, beta), f"{axis}_se": se}
        columns[f"{axis}_frequency"] = np.where(lowers, 1 - frequency, frequency)
    raising = leads["effect_allele"].mask(lowers, leads["other_allele"])
    both = leads.assign(allele=raising, **columns).dropna(subset=["x", "y"]).reset_index(drop=True)
    x, x_se, y, y_se = (both[name].to_numpy() for name in ("x", "x_se", "y", "y_se"))
    slope = slope_through_origin(x, x_se, y, y_se) if len(both) >= FEWEST_LEADS else None
    return Concordance(both, len(leads) - len(both), int((x * y > 0).sum()), slope)
