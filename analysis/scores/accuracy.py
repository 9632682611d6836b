"""How well a polygenic score predicts a trait in each group."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from analysis.arrays import Bools, Floats
from analysis.covariates import covariate_columns, covariate_width
from analysis.errors import InputError
from analysis.scores.binary import binary_accuracy, liability_r2
from analysis.scores.design import Design, Sample, UnjudgeableError
from analysis.scores.quantitative import quantitative_accuracy
from analysis.scores.resampling import Resamples

QUANTITATIVE_METRICS = ("incremental_r2", "partial_r2", "partial_r")
BINARY_METRICS = ("auc", "or_per_sd", "incremental_nagelkerke_r2")
LIABILITY = "liability_r2"
EVERYONE = "All"

MIN_PEOPLE = 30
MIN_CASES = 10
MIN_PEOPLE_PER_COLUMN = 3
MAX_GROUPS = 200
MAX_COVARIATE_COLUMNS = 100
MIN_RESAMPLES, MAX_RESAMPLES = 100, 10_000
KEPT_DRAWS = 120_000_000  # over all groups, since the last would otherwise push the first out of memory


@dataclass(frozen=True)
class Accuracy:
    """Accuracy by group.

    `table` has a row per group, by name: group, n, cases, left_out; each metric with `_low` and `_high`
    (NaN for the other kind of trait, and where the group cannot be judged); negative, which is true where
    higher scores go with a lower trait or risk; and note.
    """

    table: pd.DataFrame
    binary: bool
    metrics: tuple[str, ...]  # those that apply to this kind of trait
    covariates: tuple[str, ...]
    without_group: int  # people left out for having no group
    resampled_r: Floats  # (groups, resamples): the root of the incremental R², signed as the association
    seed: int
    notes: tuple[str, ...]

    @property
    def r2_metric(self) -> str:
        """The column that groups and scores are compared on."""
        return "incremental_nagelkerke_r2" if self.binary else "incremental_r2"

    @property
    def r2_name(self) -> str:
        return "incremental Nagelkerke R²" if self.binary else "incremental R²"

    @property
    def r(self) -> Floats:
        """For each group, what `resampled_r` resamples."""
        return np.asarray(np.sqrt(self.table[self.r2_metric]) * np.where(self.table["negative"], -1, 1))

    def r_of(self, group: str) -> Floats:
        """One group's r, followed by its resamples; all NaN if it is absent or cannot be judged."""
        for row in np.flatnonzero(self.table["group"] == group):
            return np.append(self.r[row], self.resampled_r[row])
        return np.full(1 + self.resampled_r.shape[1], np.nan)


def score_accuracy(
    score: "pd.Series[Any]",
    trait: "pd.Series[Any]",
    covariates: pd.DataFrame | None = None,
    group: "pd.Series[Any] | None" = None,
    *,
    binary: bool = False,
    prevalence: float | None = None,
    pairing: "pd.Series[Any] | None" = None,
    resamples: int = 1_000,
    seed: int = 0,
) -> Accuracy:
    """Measure a score's accuracy within each group, on complete cases, with 95% bootstrap intervals.

    A quantitative trait gets the incremental R² over the covariates, the partial R² and its signed root.
    A binary one gets the AUC of the score alone, the adjusted odds ratio per SD of the score within the
    group, and the incremental Nagelkerke R². Assumes unrelated people who had no part in training the score.

    Parameters
    ----------
    score, trait, covariates, group
        On one index. Covariates that are not numeric are categories. Without `group`, all form one group.
    binary
        Whether `trait` is coded 0 (control) and 1 (case).
    prevalence
        Of a binary trait in the population. With it, the incremental R² is also put on the liability scale.
    pairing
        Numbers that order the people. Scores given the same ones get the same resamples, and no AUC.

    References
    ----------
    Nagelkerke (1991), Biometrika 78:691. Efron and Tibshirani (1993), An Introduction to the Bootstrap.
    """
    options: dict[str, Any] = {"prevalence": prevalence, "pairing": pairing, "resamples": resamples}
    return accuracies([score], trait, covariates, group, binary=binary, seed=seed, **options)[0]


def accuracies(
    scores: Sequence["pd.Series[Any]"],
    trait: "pd.Series[Any]",
    covariates: pd.DataFrame | None = None,
    group: "pd.Series[Any] | None" = None,
    *,
    binary: bool = False,
    prevalence: float | None = None,
    pairing: "pd.Series[Any] | None" = None,
    resamples: int = 1_000,
    seed: int = 0,
) -> list[Accuracy]:
    """`score_accuracy` of each score, in the people who have them all. Each group is set up only once."""
    if covariates is None or not covariates.shape[1]:
        covariates = pd.DataFrame(index=trait.index)
    if group is None:
        group = pd.Series(EVERYONE, index=trait.index)
    if not all(trait.index.equals(other.index) for other in (*scores, covariates, group)):
        raise ValueError("The score, trait, covariates and group must share one index.")
    if not MIN_RESAMPLES <= resamples <= MAX_RESAMPLES:
        raise InputError(f"Choose {MIN_RESAMPLES} to {MAX_RESAMPLES:,} resamples, not {resamples:,}.")
    if prevalence is not None and not (binary and 0 < prevalence < 1):
        raise InputError("A prevalence goes with a binary trait, and lies between 0 and 1: 0.05 for 5%.")
    columns, traits = [_numbers(score, "score") for score in scores], _numbers(trait, "trait")
    if binary and not np.isin(traits[~np.isnan(traits)], (0, 1)).all():
        raise InputError("A binary trait must be coded 0 for controls and 1 for cases.")
    covariates, group = covariates.reset_index(drop=True), group.reset_index(drop=True)
    codes, names = pd.factorize(group.astype(str).mask(group.isna()), sort=True)
    check_group_count(len(names))
    complete = (codes >= 0) & complete_rows(covariates)
    for values in (traits, *columns):
        complete &= np.isfinite(values)
    if not complete.any():
        raise InputError(
            "Nobody has a score, the trait, a group and every covariate. "
            "Check that the files use the same IDs, or choose fewer covariates."
        )
    check_covariates(covariates, traits, complete)

    done = np.append(0, np.bincount(codes[complete], minlength=len(names)).cumsum()) / complete.sum()
    keep, passes = complete.sum() * resamples <= KEPT_DRAWS, len(scores) * (1 + bool(prevalence))

    def judge(code: int, name: str) -> Iterator[tuple[dict[str, Any], Floats]]:
        """For each score, the group's row and its resampled r."""
        used = np.flatnonzero(complete & (codes == code))
        own_trait, own_pairing = traits[used], None if pairing is None else pairing.to_numpy()[used]
        row = {"group": name, "n": len(used), "left_out": (codes == code).sum() - len(used)}
        row["cases"] = int(own_trait.sum()) if binary else np.nan
        sample = cache(lambda: Sample(own_trait, covariates.iloc[used]))
        progress = done[code], done[code + 1]
        draws = Resamples(len(used), resamples, _group_seed(seed, name), progress, passes=passes, keep=keep)
        for values in columns:
            try:
                check_group(values[used], own_trait, binary)
                cells, r = _measure(sample().design(values[used], own_pairing), draws, binary, prevalence)
            except UnjudgeableError as reason:
                cells, r = {"negative": False, "note": str(reason)}, np.full(resamples, np.nan)
            yield row | cells, r

    by_group = [list(judge(code, name)) for code, name in enumerate(names)]
    without_group = int((codes < 0).sum())
    return [
        Accuracy(
            table=pd.DataFrame([row for row, _ in judged]).reindex(columns=_table_columns()),
            binary=binary,
            metrics=BINARY_METRICS + (LIABILITY,) * bool(prevalence) if binary else QUANTITATIVE_METRICS,
            covariates=tuple(map(str, covariates.columns)),
            without_group=without_group,
            resampled_r=np.array([r for _, r in judged]),
            seed=seed,
            notes=_exclusion_notes(len(codes) - without_group - int(complete.sum()), without_group),
        )
        for judged in zip(*by_group, strict=True)
    ]


def _measure(
    design: Design, draws: Resamples, binary: bool, prevalence: float | None
) -> tuple[dict[str, Any], Floats]:
    if len(design.trait) < MIN_PEOPLE_PER_COLUMN * design.columns.shape[1]:
        raise UnjudgeableError("Too few people to judge with this many covariates.")
    values = (binary_accuracy if binary else quantitative_accuracy)(design, draws)
    if prevalence:
        observed = quantitative_accuracy(design, draws)["incremental_r2"]
        values[LIABILITY] = liability_r2(observed, prevalence, design.trait.mean())
    signed_r = _signed_r(values, binary)
    note = _group_note(signed_r, design.dropped, binary)
    return _summarise(values) | {"negative": signed_r[0] < 0, "note": note}, signed_r[1:]


def interval(resampled: Floats) -> tuple[float, float]:
    """The 95% percentile interval."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    return float(low), float(high)


def with_interval(name: str, values: Floats) -> dict[str, float]:
    """A table's cells, from an estimate followed by its resamples."""
    low, high = interval(values[1:])
    return {name: float(values[0]), f"{name}_low": low, f"{name}_high": high}


def differs_from_zero(resampled_r: Floats) -> bool:
    """Asked of r, since the interval of an R² never holds zero."""
    low, high = interval(resampled_r)
    return low > 0 or high < 0


def _numbers(values: "pd.Series[Any]", role: str) -> Floats:
    if not is_numeric_dtype(values):
        raise InputError(f"The {role} '{values.name}' is not numeric. Choose a column of numbers.")
    return values.to_numpy(float, na_value=np.nan)


def complete_rows(covariates: pd.DataFrame) -> Bools:
    complete = np.ones(len(covariates), bool)
    for _, values in covariates.items():
        known = np.isfinite(_numbers(values, "covariate")) if is_numeric_dtype(values) else values.notna()
        complete &= np.asarray(known)
    return complete


def check_covariates(covariates: pd.DataFrame, trait: Floats, used: Bools) -> None:
    """In the `used` people. A column at a time, so as not to copy the table."""
    covariates, trait = covariates.reset_index(drop=True), trait[used]
    widths = [covariate_width(values[used]) for _, values in covariates.items()]
    if sum(widths) > MAX_COVARIATE_COLUMNS:
        widest = f"'{covariates.columns[widths.index(max(widths))]}' has {max(widths) + 1:,} categories. "
        raise InputError(
            f"The covariates make {sum(widths):,} columns and the limit is {MAX_COVARIATE_COLUMNS}. "
            f"{widest if max(widths) > 1 else ''}Choose fewer covariates."
        )
    if len(trait) < MIN_PEOPLE or np.ptp(trait) == 0:
        return
    for width, (name, values) in zip(widths, covariates.items(), strict=True):
        if width != 1:
            continue
        column = covariate_columns(values[used])[0]
        if np.ptp(column) > 0 and abs(np.corrcoef(column, trait)[0, 1]) > 1 - 1e-10:
            raise InputError(f"The covariate '{name}' is the trait itself. Remove it from the covariates.")


def check_group_count(count: int) -> None:
    if count > MAX_GROUPS:
        raise InputError(
            f"The grouping has {count:,} groups and the limit is {MAX_GROUPS}. Choose a column with fewer "
            "values."
        )


def check_group(score: Floats, trait: Floats, binary: bool) -> None:
    if len(trait) < MIN_PEOPLE:
        raise UnjudgeableError(f"Too few people to judge: at least {MIN_PEOPLE} are needed.")
    if binary and min(trait.sum(), len(trait) - trait.sum()) < MIN_CASES:
        rarer = "cases" if trait.mean() < 0.5 else "controls"
        raise UnjudgeableError(f"Too few {rarer} to judge: at least {MIN_CASES} are needed.")
    for role, values in (("score", score), ("trait", trait)):
        if np.ptp(values) == 0:
            raise UnjudgeableError(f"The {role} is the same for everyone in this group.")


def _group_seed(seed: int, name: str) -> np.random.SeedSequence:
    """Seeding by name keeps a group's resamples apart from the others', whichever of them are there."""
    return np.random.SeedSequence([seed, int.from_bytes(hashlib.sha256(name.encode()).digest()[:16])])


def _signed_r(values: dict[str, Floats], binary: bool) -> Floats:
    if binary:
        return np.asarray(np.sign(values["or_per_sd"] - 1) * np.sqrt(values["incremental_nagelkerke_r2"]))
    return np.asarray(np.sign(values["partial_r"]) * np.sqrt(values["incremental_r2"]))


def _summarise(values: dict[str, Floats]) -> dict[str, float]:
    return {
        name: cell
        for metric, series in values.items()
        for name, cell in with_interval(metric, series).items()
    }


def _table_columns() -> list[str]:
    metrics = [
        name + end
        for name in (*QUANTITATIVE_METRICS, *BINARY_METRICS, LIABILITY)
        for end in ("", "_low", "_high")
    ]
    return ["group", "n", "cases", "left_out", *metrics, "negative", "note"]


def _group_note(signed_r: Floats, dropped: tuple[str, ...], binary: bool) -> str:
    sentences = []
    if signed_r[0] < 0:
        sentences.append(f"Higher scores go with {'lower risk' if binary else 'lower trait values'} here.")
    if not differs_from_zero(signed_r[1:]):
        sentences.append("The association cannot be told from zero.")
    if dropped:
        sentences.append(f"Dropped as constant or collinear in this group: {', '.join(dropped)}.")
    return " ".join(sentences)


def _exclusion_notes(incomplete: int, without_group: int) -> tuple[str, ...]:
    reasons = {"a missing score, trait or covariate": incomplete, "having no group": without_group}
    return tuple(
        f"{count:,} {'person' if count == 1 else 'people'} left out for {reason}."
        for reason, count in reasons.items()
        if count
    )
