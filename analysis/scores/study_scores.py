"""A study's scores, joined to its traits, groups and covariates."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.errors import InputError
from analysis.readers.names import normalise
from analysis.readers.pcs import Components
from analysis.readers.scores import Scores
from analysis.readers.source import Kind
from analysis.runtime.cache import cached
from analysis.scores.accuracy import Accuracy, score_accuracy
from analysis.structure.selection import Lasso, selected_people
from analysis.study import variables
from analysis.study.inputs import Input
from analysis.study.people import is_reference, join_people, readable
from analysis.study.study import Study

SELECTED = "Selection"


@dataclass(frozen=True)
class Score:
    label: str
    source: Input
    column: str


@dataclass(frozen=True)
class Question:
    """How well does `score` predict `trait` in each group, beyond the covariates and the first `pcs` PCs?"""

    score: Score
    trait: str
    grouping: str | None = None
    covariates: tuple[str, ...] = ()
    pcs: int = 0


def study_scores(study: Study) -> dict[str, Score]:
    """By label. If there are score files but none can be read, says why."""
    items = study.of_kind(Kind.SCORES)
    scores = {}
    for item in [item for item, _ in readable(items)] or items:
        columns = item.read(Scores).frame.columns
        for column in columns:
            label = (
                item.label if len(columns) == 1 else column if len(items) == 1 else f"{item.label} · {column}"
            )
            scores[label] = Score(label, item, column)
    return scores


def likely_trait(score: Score, traits: list[str]) -> str:
    """The trait that `study.toml` gives the score, else one that it is named after, else the first."""
    named = [name for name in traits if len(name) > 2 and normalise(name) in normalise(score.label)]
    return next(
        name for name in (score.source.entry.trait, *sorted(named, key=len)[-1:], *traits) if name in traits
    )


def accuracy_of(study: Study, question: Question, lasso: Lasso | None = None) -> Accuracy:
    """With a lasso, of the people inside it alone, as the one group `SELECTED`."""
    inputs = [
        (item.label, item.key())
        for item in study.of_kind(Kind.SAMPLES, Kind.PCS, Kind.PROPORTIONS, Kind.SCORES)
    ]
    asked = question.score.label, question.trait, question.grouping, question.covariates, question.pcs
    return cached(("accuracy", inputs, asked, lasso), lambda: _accuracy(study, question, lasso))


def _accuracy(study: Study, question: Question, lasso: Lasso | None) -> Accuracy:
    people = join_people(study)
    trait = variables.trait(people, question.trait)
    frame = pd.DataFrame(
        {name: variables.column(people, name) for name in question.covariates}, index=people.frame.index
    )
    if question.pcs:
        components = next(
            data for _, data in readable(study.of_kind(Kind.PCS)) if isinstance(data, Components)
        )
        frame = pd.concat([frame, people.aligned(components).iloc[:, : question.pcs]], axis=1)
    score = people.aligned(question.score.source.read(Scores))[question.score.column]
    if not (score.notna() & trait.values.notna()).any():
        ours, theirs = (
            series.dropna().index[0] if series.notna().any() else "" for series in (score, trait.values)
        )
        raise InputError(
            f"Nobody has both the score and the trait: their IDs look like “{ours}” and “{theirs}”. Write "
            "IDs the same way in both files."
        )
    group = variables.grouping(people, question.grouping) if question.grouping else None
    wanted = ~is_reference(frame.index)
    if lasso and (selected := selected_people(study, lasso)) is not None:
        wanted &= frame.index.isin(selected)
        group = pd.Series(SELECTED, frame.index)
    accuracy = score_accuracy(
        score[wanted],
        trait.values[wanted],
        frame[wanted],
        None if group is None else group[wanted],
        binary=trait.binary,
    )
    coding = (f"In {question.trait}, {trait.coding}.",) if trait.coding else ()
    return replace(accuracy, notes=coding + accuracy.notes)
