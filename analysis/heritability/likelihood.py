"""SumHer's approximate likelihood of summary statistics under any heritability model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.arrays import Floats, spans_of
from analysis.errors import InputError
from analysis.heritability.fit import BLOCKS, Fit, block_edges, design_of, inverse
from analysis.heritability.tagging import Statistics, Tagging
from analysis.runtime.progress import report_progress

Inflation = Literal["intercept", "none", "scaled"]
"""Confounding adds to every χ², is absent, or multiplies them, as genomic control does."""

_FOR_ZERO_CHISQ = 1e-6
_TOLERANCE, _MOST_STEPS, _MOST_HALVINGS = 1e-5, 200, 40


@dataclass(frozen=True)
class _Point:
    """The derivatives are by block. `value` leaves out the terms that no model changes."""

    parameters: Floats
    value: float
    gradients: Floats
    expected: Floats
    observed: Floats

    @property
    def curvatures(self) -> Floats:
        """The observed information if it is positive definite, and otherwise the expected."""
        scale = 1 / np.sqrt(np.maximum(np.diag(self.expected.sum(axis=0)), 1e-300))
        smallest = np.linalg.eigvalsh(self.observed.sum(axis=0) * np.outer(scale, scale))[0]
        return self.observed if smallest > 0 else self.expected


class Likelihood:
    """log L = -½ Σ [S/e + log(2π S e)] / u, for statistics S with expectations e and overcounts u.

    Each S is taken as e times a χ² on one degree of freedom, which assumes many small effects.
    Log-likelihoods can be compared between the models fitted through one instance.

    References
    ----------
    Speed and Balding (2019), Nature Genetics 51:277.
    Speed, Holmes and Balding (2020), Nature Genetics 52:458.
    """

    def __init__(
        self, tests: Statistics, overcount: Floats, inflation: Inflation = "intercept", blocks: int = BLOCKS
    ) -> None:
        self.inflation, self._mean_n = inflation, float(tests.n.mean())
        self._chisq = np.where(tests.z**2 > 0, tests.z**2, _FOR_ZERO_CHISQ)
        self._weights, self._sizes = 1 / np.maximum(overcount, 1, dtype=float), tests.n / self._mean_n
        self._spans = spans_of(block_edges(len(self._chisq), blocks))
        self._constant = -0.5 * float(np.sum(self._weights * np.log(2 * np.pi * self._chisq)))

    @property
    def null(self) -> float:
        """With no heritability and no inflation."""
        return self._constant - 0.5 * float(np.sum(self._weights * self._chisq))

    def fit(self, scores: Floats, start: Fit | None = None) -> Fit:
        """Maximise by Newton's method. The jackknife takes one step from the maximum for each block."""
        offsets = {"intercept": self._sizes, "scaled": np.ones(1), "none": None}[self.inflation]
        design = design_of(scores, self._sizes, offsets)
        point = self._maximum(design, None if start is None else self._parameters(start, len(design)))
        curvatures = point.curvatures
        total = curvatures.sum(axis=0)
        others = point.gradients.sum(axis=0) - point.gradients
        moves = np.einsum("bij,bj->bi", inverse(total - curvatures), others)
        coefficients = self._coefficients(point.parameters)
        tiny = 1e-6 * np.eye(len(design))
        slopes = (self._coefficients(point.parameters + tiny) - coefficients).T / 1e-6
        return Fit(
            coefficients,
            self._coefficients(point.parameters + moves),
            self.inflation != "none",
            slopes @ inverse(total) @ slopes.T,
            self._constant + point.value,
        )

    def _coefficients(self, parameters: Floats) -> Floats:
        if self.inflation == "none":
            return np.concatenate([parameters / self._mean_n, np.ones_like(parameters[..., :1])], axis=-1)
        level = 1 + parameters[..., -1:]
        divisor = self._mean_n * (level if self.inflation == "scaled" else 1)
        return np.concatenate([parameters[..., :-1] / divisor, level], axis=-1)

    def _parameters(self, fit: Fit, count: int) -> Floats:
        """A fit with fewer terms starts the others at 0."""
        level, parameters = fit.coefficients[-1], np.zeros(count)
        taus = fit.coefficients[:-1] * self._mean_n * (level if self.inflation == "scaled" else 1)
        parameters[-1] = level - 1
        parameters[: len(taus)] = taus
        return parameters

    def _maximum(self, design: Floats, start: Floats | None) -> _Point:
        point = None if start is None else self._at(design, start)
        point = point or self._at(design, np.zeros(len(design)))
        assert point
        for number in range(_MOST_STEPS):
            report_progress("Fitting the model", 1 - 0.7**number)
            gradient = point.gradients.sum(axis=0)
            # Far from the maximum, Fisher scoring takes the longer and safer step.
            step = inverse(point.expected.sum(axis=0)) @ gradient
            if gradient @ step < 1e-3 * abs(point.value):
                step = inverse(point.curvatures.sum(axis=0)) @ gradient
            if gradient @ step < _TOLERANCE:
                return point
            trials = (self._at(design, point.parameters + step / 2**k) for k in range(_MOST_HALVINGS))
            better = next((trial for trial in trials if trial and trial.value > point.value), None)
            if better is None:
                return point
            point = better
        raise InputError(
            "The likelihood has no clear maximum. Use fewer annotations, or LD score regression."
        )

    def _at(self, design: Floats, parameters: Floats) -> _Point | None:
        """None if some variant's expected χ² is not positive."""
        value, gradients, expected, observed = 0.0, [], [], []
        for span in self._spans:
            x, weights = design[:, span].astype(float, copy=False), self._weights[span]
            mean = 1 + parameters @ x
            if mean.min() <= 0:
                return None
            precision = 1 / mean
            ratio, relative = self._chisq[span] * precision, x * precision
            weighted = relative * weights
            value -= 0.5 * float(weights @ (ratio + np.log(mean)))
            gradients.append(weighted @ (ratio - 1))
            expected.append(weighted @ relative.T)
            observed.append((weighted * (2 * ratio - 1)) @ relative.T)
        return _Point(parameters, value, *(0.5 * np.array(part) for part in (gradients, expected, observed)))


def maximise(tagging: Tagging, tests: Statistics, inflation: Inflation = "intercept") -> Fit:
    return Likelihood(tests, tagging.overcount, inflation).fit(tagging.scores)
