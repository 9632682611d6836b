"""A study's scores: those in files, and those that its weights and genotypes can make."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.readers.filenames import stem
from analysis.readers.match_summaries import MatchSummary
from analysis.readers.names import normalise
from analysis.readers.scores import Scores
from analysis.readers.source import Kind
from analysis.study.inputs import Input
from analysis.study.people import join_people, readable
from analysis.study.study import Study
from analysis.study.variables import is_usual_covariate


@dataclass(frozen=True)
class Score:
    """
    Attributes
    ----------
    source
        The file of scores that has `column`, or the genotypes that `weights` are to be applied to.
    name
        What other files would call it.
    """

    label: str
    name: str
    source: Input
    column: str | None
    weights: Input | None
    trained_in: str | None
    trait: str | None

    def key(self) -> tuple[object, ...]:
        return self.label, self.source.key(), self.weights and (self.weights.key(), self.weights.entry.build)


def study_scores(study: Study) -> dict[str, Score]:
    """By label. If there are score files but none can be read, says why."""
    items, weights = study.of_kind(Kind.SCORES), study.of_kind(Kind.WEIGHTS)
    by_name = {name: item for item in weights for name in (stem(item.sources[0].path), item.label)}
    trained, scores = match_summaries(study)["trained_in"].dropna(), {}
    for item in [item for item, _ in readable(items)] or items:
        columns = item.read(Scores).frame.columns
        for column in columns:
            label = (
                item.label if len(columns) == 1 else column if len(items) == 1 else f"{item.label} · {column}"
            )
            names = [column, *[stem(item.sources[0].path)] * (len(columns) == 1)]
            name = next((name for name in names if name in by_name), column)
            own = by_name.get(name)
            group = item.entry.group or (own and own.entry.group) or trained.get(column)
            scores[label] = Score(
                label, name, item, column, own, group, item.entry.trait or (own.entry.trait if own else None)
            )
    applied = [score.weights for score in scores.values()]
    for genotypes in study_genotypes(study)[:1]:
        for item in (item for item in weights if item not in applied):
            label = f"{item.label} (from weights)" if item.label in scores else item.label
            scores[label] = Score(
                label, item.label, genotypes, None, item, item.entry.group, item.entry.trait
            )
    return scores


def study_genotypes(study: Study) -> list[Input]:
    """The largest first."""
    return sorted(study.of_kind(Kind.GENOTYPES), key=lambda item: -size_of(item))


def size_of(item: Input) -> int:
    return sum(source.path.stat().st_size for source in item.sources)


def match_summaries(study: Study) -> pd.DataFrame:
    """`MatchSummary.frame` for the whole study. Files that disagree about a score say nothing of it."""
    frames = [
        data.frame for _, data in readable(study.of_kind(Kind.MATCHES)) if isinstance(data, MatchSummary)
    ]
    if not frames:
        return pd.DataFrame({"trained_in": []})
    frame = pd.concat(frames).reset_index().drop_duplicates()
    return frame.drop_duplicates("score", keep=False).set_index("score")


def score_values(study: Study, score: Score) -> pd.Series:
    """Indexed by the study's keys for people."""
    if score.column is not None:
        table = score.source.read(Scores)
        return table.frame[score.column].set_axis(join_people(study).keys_of(table)).rename(score.label)
    from analysis.scores.study_building import Scorer

    assert score.weights
    scorer = Scorer(study, score.source)
    return pd.Series(np.array(scorer.sums([score.weights]).values[:, 0]), scorer.keys(), name=score.label)


def known_trait(score: Score, traits: list[str]) -> str | None:
    """The trait that `study.toml` gives the score, else one that it is named after."""
    outcomes = (name for name in traits if len(name) > 2 and not is_usual_covariate(name))
    named = [name for name in outcomes if normalise(name) in normalise(score.label)]
    return next((name for name in (score.trait, *sorted(named, key=len)[-1:]) if name in traits), None)


def rivals(score: Score, scores: dict[str, Score], traits: list[str]) -> list[Score]:
    """The scores for the same trait, this one first, without the adjusted copies that pgsc_calc adds."""
    trait = known_trait(score, traits)
    others = (other for other in scores.values() if other != score and not other.name.endswith(")"))
    return [score, *(other for other in others if known_trait(other, traits) == trait)]
