"""Differences between scores, measured in the same people and on the same resamples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.scores.accuracy import with_interval
from analysis.scores.cohort import Cohort
from analysis.scores.evaluation.estimates import wald


@dataclass(frozen=True)
class Comparison:
    """`table`: score, group, n, cases, r2, r2_difference and, if binary, auc_difference, with bounds."""

    table: pd.DataFrame
    baseline: str
    r2_name: str
    notes: tuple[str, ...]


def compare_scores(cohort: Cohort, scores: pd.DataFrame, baseline: str, resamples: int = 1_000) -> Comparison:
    """Each score's accuracy minus that of `baseline`, within each group, in people who have every score.

    The difference in incremental R² (Nagelkerke's for a binary trait) has a paired bootstrap interval, and
    the difference in AUC has DeLong's.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837.
    """
    if baseline not in scores or scores.shape[1] < 2:
        raise InputError(
            f"A comparison needs “{baseline}” and another score. There are: {', '.join(scores.columns)}."
        )
    scores = scores.reindex(cohort.trait.index)
    lacking = int((scores.isna().any(axis=1) & scores.notna().any(axis=1)).sum())
    scores = scores.where(scores.notna().all(axis=1), axis=0)
    results = cohort.accuracies(scores, pairing=scores[baseline], resamples=resamples)
    base, rows = results.pop(baseline), []
    for group, own, values in cohort.groups(scores):
        for name, result in results.items():
            r2 = result.r_of(group) ** 2
            row = {
                "score": name,
                "group": group,
                "n": len(values),
                "cases": own.trait.sum() if cohort.binary else np.nan,
            }
            row |= with_interval("r2", r2) | with_interval("r2_difference", r2 - base.r_of(group) ** 2)
            if cohort.binary and np.isfinite(r2[0]):
                pair = values[:, scores.columns.get_indexer(pd.Index([name, baseline]))]
                row |= wald("auc_difference", *auc_difference(pair, own.trait.to_numpy()))
            rows.append(row)
    notes = [f"{lacking:,} people who lack one of the scores are left out of all."] * bool(lacking)
    return Comparison(pd.DataFrame(rows), baseline, base.r2_name, tuple(notes))


def auc_difference(pair: Floats, outcome: Floats) -> tuple[float, float]:
    """The first column's AUC minus the second's, and its SE."""

    def share_below(own: Floats, others: Floats) -> Floats:
        others = np.sort(others)
        return (others.searchsorted(own, "left") + others.searchsorted(own, "right")) / (2 * len(others))

    cases, controls = pair[outcome == 1], pair[outcome == 0]
    gaps = [
        share_below(own[:, 0], others[:, 0]) - share_below(own[:, 1], others[:, 1])
        for own, others in ((cases, controls), (controls, cases))
    ]
    return float(gaps[0].mean()), float(np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps)))
