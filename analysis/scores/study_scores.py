"""A study's scores, joined to its traits, groups and covariates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd

from analysis.errors import InputError
from analysis.membership import is_among
from analysis.readers.pcs import Components
from analysis.readers.source import Kind
from analysis.readers.typed_columns import release_freed_memory
from analysis.runtime.cache import cached
from analysis.scores.accuracy import EVERYONE, Accuracy
from analysis.scores.catalog import Score, score_values
from analysis.scores.cohort import Cohort
from analysis.structure.selection import Lasso, selected_people
from analysis.study import variables
from analysis.study.inputs import Input
from analysis.study.people import in_order_of, is_reference, join_people, readable
from analysis.study.study import Study

SELECTED = "Selection"
T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    """How well is `trait` predicted in each group, beyond the covariates and the first `pcs` PCs?"""

    trait: str
    grouping: str | None = None
    covariates: tuple[str, ...] = ()
    pcs: int = 0
    prevalence: float | None = None


def first_pcs(study: Study) -> Input | None:
    return next((item for item, _ in readable(study.of_kind(Kind.PCS))), None)


def study_pcs(study: Study, count: int) -> pd.DataFrame:
    """The first `count` PCs, indexed by the study's keys for people."""
    item = first_pcs(study)
    if item is None or count > item.read(Components).frame.shape[1]:
        raise InputError(
            f"{count} PCs are asked for, and there are fewer. Give a file of PCs, or ask for fewer."
        )
    components = item.read(Components)
    return components.frame.iloc[:, :count].set_axis(join_people(study).keys_of(components))


def groups_of(study: Study, grouping: str | None, keys: pd.Index) -> pd.Series:
    if grouping is None:
        return pd.Series(EVERYONE, keys)
    return in_order_of(variables.grouping(join_people(study), grouping), keys)


def cohort_of(study: Study, question: Question) -> Cohort:
    """Without the people of a reference panel."""
    people = join_people(study)
    trait, keys = variables.trait(people, question.trait), people.frame.index
    columns = {name: variables.column(people, name) for name in question.covariates}
    frame = pd.DataFrame(columns, index=keys, copy=False)
    if question.pcs:
        frame = pd.concat([frame, in_order_of(study_pcs(study, question.pcs), keys)], axis=1)
    cohort = Cohort(trait.values, trait.binary, frame, groups_of(study, question.grouping, keys))
    return cohort.only(~is_reference(keys))


def in_cohort(cohort: Cohort, score: pd.Series) -> pd.Series:
    """The score of each of the cohort's people, of whom some must have the trait too."""
    matched = in_order_of(score, cohort.trait.index)
    if not (matched.notna() & cohort.trait.notna()).any():
        ours, theirs = score.dropna().index, cohort.trait.dropna().index
        raise InputError(
            f"Nobody has both the score and the trait: their IDs look like “{''.join(ours[:1])}” and "
            f"“{''.join(theirs[:1])}”. Write IDs the same way in both files."
        )
    return matched


def evaluated(
    study: Study,
    scores: Sequence[Score],
    question: Question,
    name: tuple[object, ...],
    compute: Callable[[Cohort, pd.DataFrame], T],
) -> T:
    """`compute` of the cohort and a column per score, cached. `name` holds all else that it uses."""

    def run() -> T:
        cohort, columns = cohort_of(study, question), [score_values(study, score) for score in scores]
        frame = pd.DataFrame({values.name: in_cohort(cohort, values) for values in columns})
        release_freed_memory()
        return compute(cohort, frame)

    people, keys = join_people(study), [(score.key(), score.source.entry.build) for score in scores]
    return cached((*name, people.key, study.build, keys, question), run)


def accuracy_of(
    study: Study, score: Score, question: Question, lasso: Lasso | None = None, seed: int = 0
) -> Accuracy:
    """With a lasso, of the people inside it alone, as the one group `SELECTED`."""

    def compute(cohort: Cohort, values: pd.DataFrame) -> Accuracy:
        if lasso and (selected := selected_people(study, lasso)) is not None:
            keys = cohort.trait.index
            cohort = replace(cohort, group=pd.Series(SELECTED, keys)).only(is_among(keys, selected))
        accuracy = cohort.accuracy(values[score.label], prevalence=question.prevalence, seed=seed)
        table = accuracy.table
        counts = pd.concat([table["n"], table["cases"], table["n"] - table["cases"]], axis=1)
        if study.smallest_group and (too_small := (counts < study.smallest_group).any(axis=1)).any():
            if too_small.all():
                raise InputError(f"No group has {study.smallest_group} people, cases and controls.")
            cohort = replace(cohort, group=cohort.group.mask(cohort.group.isin(table["group"][too_small])))
            accuracy = cohort.accuracy(values[score.label], prevalence=question.prevalence, seed=seed)
        coding = variables.trait(join_people(study), question.trait).coding
        return replace(accuracy, notes=(f"In {question.trait}, {coding}.",) * bool(coding) + accuracy.notes)

    return evaluated(study, [score], question, ("accuracy", lasso, seed), compute)
