"""The regression engine: any terms of a variant, added to a model of the trait that is fitted once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.arrays import Bools, Floats, Ints
from analysis.covariates import covariate_basis, covariate_width, standardised_residual
from analysis.errors import InputError
from analysis.gwas import kernels
from analysis.scores.logistic import fit_sample
from analysis.tails import chisq_tail, f_tail

MOST_COLUMNS = 200
_SPARE_PEOPLE = 5
_CERTAIN = 1e-8


@dataclass(frozen=True)
class Null:
    """The model without a variant.

    Attributes
    ----------
    people
        Who is in it, as the index of the trait that it was given.
    rows
        The working response, then an orthogonal basis of the intercept and covariates.
    gram
        The rows' weighted products.
    offset
        The fitted log odds of a logistic model.
    has_intercept
        False once the rows have been whitened, when terms must not be centred.
    """

    people: Ints
    logistic: bool
    rows: Floats
    gram: Floats
    weights: Floats
    offset: Floats
    has_intercept: bool = True
    notes: tuple[str, ...] = ()

    @property
    def columns(self) -> int:
        return len(self.rows) - 1


@dataclass(frozen=True)
class Fit:
    """A row per variant. `beta` is NaN for a term that the others determine, or if the fit failed.

    `freedom` is the residual degrees of freedom, and `means` each term's mean over the `n` people.
    """

    beta: Floats
    covariance: Floats
    means: Floats
    n: Ints
    freedom: Ints
    firth: Bools

    @property
    def se(self) -> Floats:
        return np.where(np.isnan(self.beta), np.nan, np.sqrt(np.einsum("vii->vi", self.covariance)))

    @staticmethod
    def blank(variants: int, terms: int) -> "Fit":
        """For a kernel to fill in."""
        return Fit(
            np.full((variants, terms), np.nan),
            np.zeros((variants, terms, terms)),
            np.empty((variants, terms)),
            np.empty(variants, np.int32),
            np.empty(variants, np.int32),
            np.zeros(variants, bool),
        )

    @staticmethod
    def joined(parts: Sequence["Fit"]) -> "Fit":
        return Fit(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Fit)))


def null_model(trait: pd.Series, covariates: pd.DataFrame, *, logistic: bool, strict: bool = True) -> Null:
    """Fit `trait` on an intercept and `covariates`, which share its index and have no missing value.

    Text covariates become indicators. One that the others determine is an error if `strict`, and is
    otherwise dropped. People whose case status the covariates determine say nothing of any variant, and are
    left out.
    """
    check_varies(trait)
    y = trait.to_numpy(float)
    basis, people = _basis(covariates, strict), trait.index.to_numpy()
    if not logistic:
        if (residual := standardised_residual(y, basis.T)) is None:
            raise InputError(f"The covariates determine {trait.name}. Remove the one that repeats it.")
        return linear_null(people, residual * (residual @ y / len(y)), basis)
    log_odds = fit_sample(basis.T, y).coefficients[0] @ basis
    miss = expit(np.where(y > 0, -log_odds, log_odds))
    if (certain := miss < _CERTAIN).any():
        if len(np.unique(y[~certain])) < 2:
            raise InputError(f"The covariates separate {trait.name}'s cases from its controls. Remove one.")
        rest = null_model(trait[~certain], covariates[~certain], logistic=True, strict=False)
        note = f"Left out, as their covariates occur only in cases or only in controls: {certain.sum():,}."
        return replace(rest, notes=(note, *rest.notes))
    return _null(people, True, (2 * y - 1) / (1 - miss), basis, miss * (1 - miss), log_odds)


def check_varies(trait: pd.Series) -> None:
    if trait.nunique() == 1:
        raise InputError(
            f"{trait.name} is the same in all {len(trait):,} people analysed. Choose another trait."
        )


def linear_null(people: Ints, residual: Floats, basis: Floats) -> Null:
    return _null(people, False, residual, basis, np.ones(len(people)), np.zeros(len(people)))


def _null(
    people: Ints, logistic: bool, response: Floats, basis: Floats, weights: Floats, offset: Floats
) -> Null:
    rows, weights = np.vstack([response, basis]).astype(np.float32), weights.astype(np.float32)
    exact = rows.astype(float)
    return Null(people, logistic, rows, (exact * weights) @ exact.T, weights, offset.astype(np.float32))


def _basis(covariates: pd.DataFrame, strict: bool) -> Floats:
    widths = [covariate_width(values) for _, values in covariates.items()]
    if sum(widths) > MOST_COLUMNS:
        raise InputError(
            f"The covariates make {sum(widths):,} columns, and at most {MOST_COLUMNS} are allowed. "
            f"Remove {covariates.columns[int(np.argmax(widths))]}, or merge its categories."
        )
    if len(covariates) < 1 + sum(widths) + _SPARE_PEOPLE:
        raise InputError(
            f"{len(covariates):,} people are too few for {sum(widths)} covariate columns. Use fewer, or add "
            "people."
        )
    basis, dropped = covariate_basis(covariates)
    if strict and dropped:
        name, earlier = covariates.columns[dropped[0]], ", ".join(covariates.columns[: dropped[0]])
        if covariates.iloc[:, dropped[0]].nunique() == 1:
            raise InputError(f"The covariate {name} is the same in everyone analysed. Remove it.")
        raise InputError(f"The covariate {name} is collinear with {earlier}. Remove one of them.")
    return basis.T


def fit(null: Null, terms: Floats, *, score: bool = False) -> Fit:
    """Add each variant's terms to the null model: by least squares, or by logistic maximum likelihood.

    A logistic fit that does not settle, as under separation, is redone with Firth's (1993) penalty. People
    are assumed unrelated.

    Parameters
    ----------
    terms
        Variants by terms by `null.people`. NaN in all of a person's terms leaves them out at that variant.
    score
        Stop a logistic fit after its first step, which makes Wald tests into score tests.
    """
    variants, count, people = terms.shape
    if people != len(null.people):
        raise ValueError(f"the terms are of {people} people, and the model of {len(null.people)}")
    result = Fit.blank(variants, count)
    mode = (kernels.SCORE if score else kernels.LIKELIHOOD) if null.logistic else kernels.LEAST_SQUARES
    kernels.fit_variants(
        mode,
        null.rows,
        null.gram,
        null.weights,
        null.offset,
        null.has_intercept,
        np.ascontiguousarray(terms, np.float32),
        *(getattr(result, field.name) for field in fields(Fit)),
    )
    return result


def wald_tail(null: Null, fitted: Fit, statistic: Floats, freedom: Ints | int = 1) -> Floats:
    """-log10 p: of F for a linear model, and of chi-square for a logistic one."""
    if null.logistic:
        return chisq_tail(statistic, freedom)
    return f_tail(statistic, freedom, np.maximum(fitted.freedom, 1))


def joint_tests(null: Null, fitted: Fit, tested: Bools) -> tuple[Floats, Floats]:
    """-log10 p that each variant's `tested` terms are all zero, and that they are all equal.

    The second statistic is the first, less what a common effect explains: Cochran's Q, for correlated
    estimates. Both are NaN where there are too few terms.
    """
    tested = tested & ~np.isnan(fitted.beta)
    count, beta = tested.sum(axis=1), np.where(tested, fitted.beta, 0)
    covariance = np.where(tested[:, None] & tested[..., None], fitted.covariance, np.eye(tested.shape[1]))
    weighted = np.linalg.solve(covariance, np.stack([beta, tested], axis=2))
    joint = np.vecdot(beta, weighted[..., 0])
    with np.errstate(invalid="ignore"):
        common = np.vecdot(beta, weighted[..., 1]) ** 2 / np.vecdot(tested, weighted[..., 1])
    return (
        wald_tail(null, fitted, np.where(count > 0, joint, np.nan), count),
        wald_tail(null, fitted, np.where(count > 1, np.maximum(joint - common, 0), np.nan), count - 1),
    )
