"""Accuracy relative to a chosen group, from the stored resamples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.scores.accuracy import Accuracy, differs_from_zero, interval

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
    metric = "incremental_nagelkerke_r2" if accuracy.binary else "incremental_r2"
    metric_name = "incremental Nagelkerke R²" if accuracy.binary else "incremental R²"
    r = np.sqrt(accuracy.table[metric].to_numpy()) * np.where(accuracy.table["negative"], -1, 1)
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
