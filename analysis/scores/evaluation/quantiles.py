"""The trait by quantile of the score, and whether predictions hold in each group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.scores.accuracy import MIN_PEOPLE_PER_COLUMN, check_group
from analysis.scores.cohort import Cohort
from analysis.scores.design import UnjudgeableError
from analysis.scores.evaluation.estimates import regress, wald, wilson
from analysis.scores.evaluation.tuning import FOLDS, folds_of

MIN_PER_QUANTILE = 10
_SEPARATED_SE = 5


@dataclass(frozen=True)
class ByQuantile:
    """`table`: group, quantile (from 1), n, cases and effect (an odds ratio or a difference), with bounds."""

    table: pd.DataFrame
    baseline: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Calibration:
    """`bins`: group, n, predicted, observed. `table`: group, n, cases, slope. Estimates have bounds."""

    bins: pd.DataFrame
    table: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def bins_with_slopes(self) -> pd.DataFrame:
        return self.bins.merge(self.table.filter(regex="group|slope"), on="group")


def quantile_of(values: Floats, count: int) -> Ints:
    """From 0. Equal values share a quantile, so some may be empty."""
    return np.quantile(values, np.arange(1, count) / count).searchsorted(values)


def by_quantile(cohort: Cohort, score: pd.Series, count: int = 5) -> ByQuantile:
    """Compare each quantile of the score within a group with the middle one, adjusting for covariates.

    One logistic or linear model per group gives Wald intervals. A quantile without cases, or without
    controls, has no estimate.
    """
    rows, notes, baseline = [], [], (count - 1) // 2
    for name, own, values in cohort.groups(score.to_frame()):
        trait, bins, basis = own.trait.to_numpy(float), quantile_of(values[:, 0], count), own.basis()
        sizes = np.bincount(bins, minlength=count)
        try:
            check_group(values[:, 0], trait, cohort.binary)
            if sizes.min() < MIN_PER_QUANTILE or len(trait) < MIN_PEOPLE_PER_COLUMN * (
                count + basis.shape[1]
            ):
                raise UnjudgeableError(f"Too few people, or too many ties, for {count} quantiles.")
        except UnjudgeableError as reason:
            notes.append(f"{name}: {reason}")
            continue
        others = np.delete(np.arange(count), baseline)
        fit = regress(np.column_stack([basis, bins[:, None] == others]), trait, binary=cohort.binary)
        effects, errors = (np.insert(part[-len(others) :], baseline, 0) for part in fit)
        if cohort.binary and (errors > _SEPARATED_SE).any():
            effects[errors > _SEPARATED_SE] = np.nan
            notes.append(f"{name}: a quantile has no cases or no controls, and so no odds ratio.")
        for quantile in range(count):
            cells = wald("effect", effects[quantile], errors[quantile])
            rows.append(
                {"group": name, "quantile": quantile + 1, "n": sizes[quantile]}
                | ({"cases": int(trait[bins == quantile].sum())} if cohort.binary else {})
                | {key: np.exp(cell) if cohort.binary else cell for key, cell in cells.items()}
            )
    return ByQuantile(pd.DataFrame(rows), baseline + 1, tuple(notes))


def calibration(cohort: Cohort, score: pd.Series, reference: str, count: int = 5) -> Calibration:
    """Fit the trait on the score alone in `reference`, and compare its predictions with every group's trait.

    People in `reference` are predicted from the other folds. A slope under 1 means that predictions are
    too extreme; for a binary trait it is on the log-odds scale.

    References
    ----------
    Van Calster et al. (2019), BMC Medicine 17:230.
    """
    usable, notes = {}, []
    for name, own, values in cohort.groups(score.to_frame()):
        try:
            check_group(values[:, 0], own.trait.to_numpy(float), cohort.binary)
            usable[name] = own, values[:, 0]
        except UnjudgeableError as reason:
            notes.append(f"{name}: {reason}")
    if reference not in usable:
        raise InputError(
            f"There is no group “{reference}” large enough to fit a model in. "
            f"Those that are: {', '.join(usable) or 'none'}."
        )
    trained, known = usable[reference]

    def predict(values: Floats, fitted_in: np.ndarray | slice) -> Floats:
        columns = np.column_stack([np.ones(len(known)), (known - known.mean()) / known.std()])[fitted_in]
        line = regress(columns, trained.trait.to_numpy(float)[fitted_in], binary=cohort.binary)[0]
        return np.asarray(line[0] + line[1] * (values - known.mean()) / known.std())

    bins, rows = [], []
    for name, (own, values) in usable.items():
        trait, linear = own.trait.to_numpy(float), predict(values, slice(None))
        if name == reference:
            folds = folds_of(own)
            for fold in range(FOLDS):
                linear[folds == fold] = predict(values[folds == fold], folds != fold)
        fit, errors = regress(
            np.column_stack([np.ones(len(trait)), linear - linear.mean()]), trait, binary=cohort.binary
        )
        cases = {"cases": int(trait.sum())} if cohort.binary else {}
        rows.append({"group": name, "n": len(trait), **cases, **wald("slope", fit[1], errors[1])})
        people = pd.DataFrame({"predicted": expit(linear) if cohort.binary else linear, "trait": trait})
        for _, part in people.groupby(quantile_of(linear, min(count, len(trait) // MIN_PER_QUANTILE))):
            seen = part["trait"].to_numpy()
            observed = (
                wilson("observed", seen.sum(), len(seen))
                if cohort.binary
                else wald("observed", seen.mean(), seen.std() / np.sqrt(max(len(seen) - 1, 1)))
            )
            bins.append({"group": name, "n": len(part), "predicted": part["predicted"].mean()} | observed)
    return Calibration(pd.DataFrame(bins), pd.DataFrame(rows), tuple(notes))
