"""The views of a study's scores that go back to its genotypes, through the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.readers.source import Kind
from analysis.readers.sumstats import read_fields
from analysis.readers.weights import Weights
from analysis.runtime.cache import cached
from analysis.scores.accuracy import Accuracy
from analysis.scores.building.grid import ALL_VARIANTS, Grid, Recipe
from analysis.scores.catalog import Score, match_summaries, study_genotypes
from analysis.scores.cohort import Cohort
from analysis.scores.evaluation.segments import SegmentAccuracy, segment_accuracy
from analysis.scores.evaluation.tuning import best_score
from analysis.scores.explaining.loss import PredictedLoss, predicted_loss
from analysis.scores.study_building import Scorer, source_of
from analysis.scores.study_scores import Question, cohort_of, evaluated, groups_of, in_cohort
from analysis.study.inputs import Input
from analysis.study.people import join_people
from analysis.study.study import Study

GRID_RESAMPLES = 400


@dataclass(frozen=True)
class JudgedGrid:
    """`table` is `Grid.choices` joined to each score's accuracy. `chosen` is each group's best score."""

    table: pd.DataFrame
    all_variants: Accuracy
    tuned: Accuracy
    chosen: pd.Series


@dataclass(frozen=True)
class GridRequest:
    """`ld_group` is one of the groups of `grouping`; without it, LD is that of everyone."""

    genotypes: Input
    sumstats: Input
    recipe: Recipe
    grouping: str | None
    ld_group: str | None


def grid_of(study: Study, request: GridRequest) -> Grid:
    scorer = Scorer(study, request.genotypes)
    in_group = (groups_of(study, request.grouping, scorer.keys()) == request.ld_group).to_numpy()
    return scorer.grid(request.sumstats, request.recipe, ld_people=in_group if request.ld_group else None)


def judged_grid(study: Study, request: GridRequest, question: Question) -> JudgedGrid:
    grid, scorer = grid_of(study, request), Scorer(study, request.genotypes)

    def compute() -> JudgedGrid:
        cohort = cohort_of(study, question)
        scores = pd.DataFrame(grid.sums.values, scorer.keys(), list(grid.choices["score"]))
        in_cohort(cohort, scores[ALL_VARIANTS])
        results = cohort.accuracies(scores, resamples=GRID_RESAMPLES)
        table = pd.concat(result.table.assign(score=name) for name, result in results.items())
        tuned = best_score(cohort, scores)
        return JudgedGrid(
            grid.choices.merge(table.dropna(axis=1, how="all"), on="score"),
            results[ALL_VARIANTS],
            cohort.accuracy(tuned.score),
            tuned.weights.idxmax(axis=1),
        )

    asked = scorer.key(request.sumstats), request.recipe, request.grouping, request.ld_group, question
    return cached(("judged grid", join_people(study).key, asked), compute)


def gwas_size(item: Input) -> float | None:
    if item.entry.cases and item.entry.controls:
        return item.entry.cases + item.entry.controls
    sizes = read_fields(item.sources, ["n"]).get("n")
    return None if sizes is None or sizes.isna().all() else float(sizes.median())


def segments_of(
    study: Study, score: Score, question: Question, training: str | None, others: Sequence[Score]
) -> SegmentAccuracy:
    """Of `others`, those trained in one of the tracts' ancestries give its specific weights."""
    scorer, tracts, weights = (
        Scorer(study, study_genotypes(study)[0]),
        study.of_kind(Kind.TRACTS)[0],
        score.weights,
    )
    assert weights
    ancestries = tracts.tracks().ancestries
    specific = {
        str(other.trained_in): other.weights
        for other in reversed(others)
        if other.weights
        and other.trained_in in ancestries
        and other.trained_in != score.trained_in
        and not scorer.match(other.weights).refusal()
    }

    def compute(cohort: Cohort, values: pd.DataFrame) -> SegmentAccuracy:
        split = scorer.split(tracts, weights, {})
        keys = scorer.keys()[split.parts.index]
        own = scorer.split(tracts, weights, specific).parts.sum(axis=1).set_axis(keys) if specific else None
        whole = cohort.accuracy(values[score.label])
        result = segment_accuracy(
            cohort, split.parts.set_axis(keys), split.shares.set_axis(keys), whole, training, own
        )
        used = ", ".join(f"{item.label} for {name}" for name, item in sorted(specific.items()))
        note = f"Ancestry-specific weights: {used}. They must be for one trait, in the same units."
        return replace(result, notes=result.notes + (note,) * bool(specific))

    inputs = tracts.key(), scorer.key(weights), [(name, scorer.key(item)) for name, item in specific.items()]
    return evaluated(study, [score], question, ("segment accuracy", inputs, training), compute)


def loss_of(study: Study, weights: Input, genotypes: Input, grouping: str, training: str) -> PredictedLoss:
    scorer = Scorer(study, genotypes)

    def compute() -> PredictedLoss:
        labels = groups_of(study, grouping, scorer.keys())
        groups = {name: np.flatnonzero(labels == name) for name in sorted(labels.dropna().unique())}
        return predicted_loss(scorer.genotypes, scorer.accepted(weights).weights, groups, training)

    return cached(
        ("predicted loss", join_people(study).key, scorer.key(weights), grouping, training), compute
    )


def score_cards(study: Study, scores: Sequence[Score]) -> pd.DataFrame:
    """A row per score, with whatever the study says of its origin and its variants."""
    summaries, rows = match_summaries(study), []
    for score in scores:
        row: dict[str, object] = {"score": score.label, "trained_in": score.trained_in, "trait": score.trait}
        if score.weights:
            try:
                row |= _from_weights(study, score, score.weights)
            except InputError as error:
                row["basis"] = str(error)
        for name in summaries.index.intersection([score.name, score.name.rpartition(" (")[0]]):
            row |= {str(key): value for key, value in summaries.loc[name].dropna().items()} | {
                "basis": "match summary"
            }
        rows.append(row)
    columns = ["score", "source", "trait", "trained_in", "variants", "matched", "weight_share", "basis"]
    table = pd.DataFrame(rows).reindex(columns=columns)
    return table.assign(match_rate=table["matched"] / table["variants"])


def _from_weights(study: Study, score: Score, item: Input) -> dict[str, object]:
    weights = item.read(Weights)
    row: dict[str, object] = {
        "source": source_of(item),
        "trait": score.trait or weights.metadata.get("trait"),
        "variants": weights.account.rows + sum(weights.account.dropped.values()),
    }
    for genotypes in study_genotypes(study)[:1]:
        match = Scorer(study, genotypes).match(item)
        row |= {
            "matched": len(match.weights.rows),
            "weight_share": match.weight_share,
            "basis": genotypes.files[0],
        }
    return row
