"""Genomic control: every test statistic divided by the inflation of markers taken to be null."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.arrays import CHUNK, Floats, slices
from analysis.association.inflation import median_lambda
from analysis.association.lambdas import knots, mean_lambda, upper_limit
from analysis.errors import InputError
from analysis.readers.sumstats.pvalues import neglog10p_of_z
from analysis.tails import chisq_of, f_tail

Method = Literal["median", "mean", "upper", "f"]
METHODS: dict[Method, str] = {
    "median": "Median",
    "mean": "Mean",
    "upper": "Mean's upper limit",
    "f": "Mean, with the F test",
}
FEWEST_MARKERS = 20
MOST_TRIMMED = 0.25


@dataclass(frozen=True)
class Factor:
    """Lambda as estimated from `markers` null markers."""

    method: Method
    estimate: float
    markers: int

    @property
    def divisor(self) -> float:
        """Never below 1: control must not make a result more significant."""
        return max(self.estimate, 1.0)


def estimate_factor(ascending: Floats, method: Method, trim: float = 0.0) -> Factor:
    """Lambda by the median (Devlin and Roeder 1999), or the mean or its limit (Reich and Goldstein 2001).

    Assumes that the markers are null and that inflation is the same for every variant. `trim` is the share
    of the largest statistics left out of a mean; the median is immune to them already.
    """
    if len(ascending) < FEWEST_MARKERS:
        raise InputError(
            f"Genomic control needs at least {FEWEST_MARKERS} null markers, and there are {len(ascending)}."
        )
    if not 0 <= trim <= MOST_TRIMMED:
        raise InputError(f"The share to trim must be from 0 to {MOST_TRIMMED}, not {trim:g}.")
    if method == "median":
        return Factor(method, median_lambda(ascending)[0], len(ascending))
    mean, markers = mean_lambda(ascending, trim), len(ascending) - int(trim * len(ascending))
    return Factor(method, upper_limit(mean, markers) if method == "upper" else mean, markers)


def corrected(neglog10p: Floats, factor: Factor) -> Floats:
    """-log10 p after control. The F version allows for lambda's error."""
    statistic = chisq_of(neglog10p) / factor.divisor
    if factor.method == "f":
        return f_tail(statistic, 1, factor.markers)
    return neglog10p_of_z(np.sqrt(statistic))


def corrected_curve(ascending: Floats, factor: Factor) -> Floats:
    """`corrected` to about six digits and many times faster, for drawing."""
    if not len(ascending):
        return ascending
    at, curve = knots(ascending), np.empty(len(ascending), np.float32)
    heights = corrected(at, factor)
    for part in slices(len(ascending), CHUNK):
        curve[part] = np.interp(ascending[part], at, heights)
    return curve
