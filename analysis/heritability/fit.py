"""A fitted model, with errors for anything that is computed from its coefficients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.uncertainty import Z_95, jackknife_error

BLOCKS = 200
Function = Callable[[Floats], Floats]
"""Of coefficients on the last axis, for any number of rows."""


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float

    @property
    def low(self) -> float:
        return self.value - Z_95 * self.se

    @property
    def high(self) -> float:
        return self.value + Z_95 * self.se

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.se * abs(factor))


@dataclass(frozen=True)
class Fit:
    """
    Attributes
    ----------
    coefficients
        Each term's τ, then the intercept.
    deleted
        The coefficients without each block of variants in turn.
    covariance
        From the likelihood's curvature; None for a regression.
    """

    coefficients: Floats
    deleted: Floats
    has_intercept: bool
    covariance: Floats | None = None
    log_likelihood: float = np.nan

    def jackknife_error(self, function: Function) -> Floats:
        return jackknife_error(function(self.deleted))

    def curvature_error(self, function: Function) -> Floats:
        """By the delta method; 0 for a regression."""
        if self.covariance is None:
            return np.zeros_like(function(self.coefficients))
        steps = 1e-4 * np.sqrt(np.diag(self.covariance))
        change = function(self.coefficients + np.diag(steps)) - function(self.coefficients - np.diag(steps))
        slopes = change.T / np.where(steps > 0, 2 * steps, 1)
        return np.asarray(np.sqrt(np.maximum(((slopes @ self.covariance) * slopes).sum(axis=-1), 0)))

    def error(self, function: Function) -> Floats:
        """The larger of the two: curvature alone understates it when a few loci hold much of the signal."""
        return np.maximum(self.jackknife_error(function), self.curvature_error(function))

    def estimate(self, function: Function) -> Estimate:
        return Estimate(float(function(self.coefficients)), float(self.error(function)))


def block_edges(variants: int, blocks: int = BLOCKS) -> Ints:
    return np.linspace(0, variants, min(blocks, variants) + 1).astype(int)


def design_of(scores: Floats, sizes: Floats, intercept: Floats | None) -> Floats:
    """Shaped (parameters, variants), and as precise as `scores`."""
    terms = scores.shape[1]
    design = np.empty((terms + (intercept is not None), len(scores)), scores.dtype)
    np.multiply(scores.T, sizes, out=design[:terms], casting="same_kind")
    if intercept is not None:
        design[terms] = intercept
    return design


def inverse(matrices: Floats) -> Floats:
    """Of symmetric matrices on any scale. One is singular if a left-out block held a whole annotation."""
    diagonal = np.abs(np.diagonal(matrices, axis1=-2, axis2=-1))
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
    scales = scale[..., None] * scale[..., None, :]
    return np.asarray(np.linalg.pinv(matrices * scales, 1e-12, hermitian=True) * scales)


def liability_factor(prevalence: float, case_share: float) -> float:
    """Turns h² of the 0/1 trait in a sample into h² of liability (Lee et al. 2011, AJHG 88:294)."""
    for name, value in (("prevalence", prevalence), ("share of cases", case_share)):
        if not 0 < value < 1:
            raise InputError(f"The {name} is {value:g}. Give a proportion between 0 and 1.")
    density = np.exp(-(ndtri(prevalence) ** 2) / 2) / np.sqrt(2 * np.pi)
    return float((prevalence * (1 - prevalence) / density) ** 2 / (case_share * (1 - case_share)))
