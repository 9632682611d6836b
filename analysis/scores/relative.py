"""Accuracy relative to a chosen group, from the stored resamples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.scores.accuracy import Accuracy, differs_from_zero, interval, with_interval

RATIO_COLUMNS = [f"relative_{scale}{end}" for scale in ("r2", "r") for end in ("", "_low", "_high")]


@dataclass(frozen=True)
class RelativeAccuracy:
    """`table` has a row per group: group, n, `RATIO_COLUMNS` (NaN where undefined) and note."""

    table: pd.DataFrame
    reference: str
    metric: str  # the column of `Accuracy.table` that is compared
    metric_name: str
    defined: bool
    notes: tuple[str, ...]


def relative_accuracy(accuracy: Accuracy, reference: str) -> RelativeAccuracy:
    """Divide each group's incremental R² (Nagelkerke's for a binary trait) by that of `reference`.

    The r scale is the ratio's root, negative where the score works in the opposite direction. Intervals
    pair the two groups' independent resamples. A ratio to an accuracy that cannot be told from zero has
    no bounded interval (Fieller 1954), and is left undefined.
    """
    groups = accuracy.table["group"].tolist()
    if reference not in groups:
        raise InputError(f"There is no group '{reference}'. Choose one of: {', '.join(groups)}.")
    position = groups.index(reference)
    metric, metric_name, r = accuracy.r2_metric, accuracy.r2_name, accuracy.r
    table = accuracy.table[["group", "n", "note"]].reindex(columns=["group", "n", *RATIO_COLUMNS, "note"])

    reference_r = accuracy.resampled_r[position]
    if np.isnan(r[position]) or not differs_from_zero(reference_r):
        reason = "cannot be judged" if np.isnan(r[position]) else "cannot be told from zero"
        note = f"Relative accuracy is undefined: accuracy in {reference} {reason}. Choose another reference."
        return RelativeAccuracy(table, reference, metric, metric_name, defined=False, notes=(note,))

    usable = reference_r != 0
    ratios = accuracy.resampled_r[:, usable] / reference_r[usable]
    table[RATIO_COLUMNS] = np.array(
        [
            [estimate**2, *interval(resampled**2), estimate, *interval(resampled)]
            for estimate, resampled in zip(r / r[position], ratios, strict=True)
        ]
    )
    notes = []
    if opposite := table["group"][table["relative_r"] < 0].tolist():
        notes.append(f"The score's direction in {', '.join(opposite)} is opposite to that in {reference}.")
    if accuracy.binary:
        notes.append("Nagelkerke R² depends on the share of cases, so compare groups with similar shares.")
    return RelativeAccuracy(table, reference, metric, metric_name, defined=True, notes=tuple(notes))


def ratio_in_r(accuracy: Accuracy, group: str, reference_r: Floats) -> Floats:
    """The ratio and its resamples; NaN unless `reference_r` (from `r_of`) can be told from zero."""
    if not differs_from_zero(reference_r[1:]):
        return np.full(len(reference_r), np.nan)
    return accuracy.r_of(group) / np.where(reference_r == 0, np.finfo(np.float32).eps, reference_r)


def mean_relative_accuracy(traits: Sequence[tuple[Accuracy, str]]) -> pd.DataFrame:
    """Each group's ratio to the reference, averaged over (accuracy, reference) pairs, one for each trait.

    The traits are taken as given, and their errors as independent: measure each with a seed of its own.
    The table has group, n (the largest), traits and `RATIO_COLUMNS`.

    References
    ----------
    Martin et al. (2019), Nature Genetics 51:584.
    """
    sizes = pd.concat([accuracy.table for accuracy, _ in traits]).groupby("group")["n"].max()
    rows = []
    for group, n in sizes.items():
        ratios = np.array([ratio_in_r(each, str(group), each.r_of(reference)) for each, reference in traits])
        if len(ratios := ratios[np.isfinite(ratios[:, 0])]):
            cells = with_interval("relative_r2", (ratios**2).mean(axis=0))
            cells |= with_interval("relative_r", ratios.mean(axis=0))
            rows.append({"group": group, "n": n, "traits": len(ratios)} | cells)
    return pd.DataFrame(rows, columns=["group", "n", "traits", *RATIO_COLUMNS])
