"""The controls for a published table of accuracy."""

from dataclasses import dataclass

import pandas as pd

from analysis.readers.accuracy_tables import AccuracyTable
from analysis.scores.evaluation.published import is_r2, labelled
from analysis.study.inputs import Input
from components.spec.form import Form


@dataclass(frozen=True)
class PublishedView:
    """`frame` has the rows of one `metric`; `of_trait` and `of_score` narrow them in turn."""

    metric: str
    frame: pd.DataFrame
    of_trait: pd.DataFrame
    of_score: pd.DataFrame
    reference: str
    scale: str
    notes: tuple[str, ...]


def published_view(item: Input, form: Form) -> PublishedView:
    table = item.read(AccuracyTable)

    def narrowed(rows: pd.DataFrame, column: str, name: str, label: str) -> pd.DataFrame:
        """What was measured in most ancestries within one cohort comes first."""
        options = (
            rows.groupby([column, "cohort"], sort=False)["ancestry"]
            .nunique()
            .groupby(column, sort=False)
            .max()
            .sort_values(ascending=False, kind="stable")
        )
        return rows[rows[column] == form.source(name, label, list(options.index))]

    frame = narrowed(labelled(table.frame), "metric", "measure", "Measure")
    of_trait = of_score = narrowed(frame, "trait", "published_trait", "Trait")
    if form.tab == "accuracy":
        of_score = narrowed(of_trait, "score", "published_score", "Score")
    metric, ancestries = frame["metric"].iloc[0], list(frame["ancestry"].value_counts().index)
    reference, scale = ancestries[0], "r2"
    if len(ancestries) > 1 and is_r2(metric):
        reference = form.choice("reference", "Relative to", ancestries)
        scale = form.choice("scale", "Relative scale", {"r2": "R²", "r": "r"}, style="segments")
    return PublishedView(metric, frame, of_trait, of_score, reference, scale, table.account.notes)
