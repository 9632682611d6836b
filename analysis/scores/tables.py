"""The evaluation of several scores as flat tables, with a row for each score and group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.errors import InputError
from analysis.scores.accuracy import Accuracy
from analysis.scores.catalog import Score, known_trait
from analysis.scores.relative import RATIO_COLUMNS, relative_accuracy
from analysis.scores.study_evaluation import (
    RAW,
    calibration_of,
    comparison_of,
    continuum_of,
    cross_validated,
    distributions_of,
    quantiles_of,
    ratios_over_traits,
)
from analysis.scores.study_scores import Question, accuracy_of
from analysis.study.study import Study


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    notes: list[str]


def accuracy_table(
    study: Study,
    scores: Sequence[Score],
    question: Question,
    reference: str | None = None,
    against: str | None = None,
    tunings: Sequence[str] = (),
) -> Table:
    """`reference` adds ratios to that group, `against` differences from that score, and `tunings` rows."""
    if against and against not in (labels := [score.label for score in scores]):
        raise InputError(f"There is no score “{against}”. Choose from: {', '.join(labels)}.")
    results, notes, frames = {score.label: accuracy_of(study, score, question) for score in scores}, [], {}
    for how in tunings:
        tuned = cross_validated(study, scores, question, how)
        results[f"{how}, cross-validated"] = tuned.accuracy
        for name, weights in tuned.weights.iterrows():
            used = ", ".join(f"{label} {weight:.3g}" for label, weight in weights[weights != 0].items())
            notes.append(f"Weights per SD of the {how} score in {name}: {used}.")
    for label, result in results.items():
        frames[label] = _measures(result)
        notes += result.notes
        if reference:
            relative = relative_accuracy(result, reference)
            frames[label][RATIO_COLUMNS] = relative.table[RATIO_COLUMNS]
            notes += relative.notes
    frame = _stacked(frames)
    if against:
        paired = comparison_of(study, sorted(scores, key=lambda score: score.label != against), question)
        frame = frame.merge(
            paired.table.filter(regex="^score$|^group$|difference"), "left", ["score", "group"]
        )
        notes += paired.notes
    frame["note"] = frame.pop("note")
    return Table(frame, notes)


def continuum_table(
    study: Study, scores: Sequence[Score], question: Question, axis: str, bins: int, centre: str | None
) -> Table:
    results = {score.label: continuum_of(study, score, question, axis, bins, centre) for score in scores}
    return Table(
        _stacked({label: _measures(each.accuracy) for label, each in results.items()}),
        [note for each in results.values() for note in (*each.notes, *each.accuracy.notes)],
    )


def quantile_table(study: Study, scores: Sequence[Score], question: Question, count: int) -> Table:
    results = {score.label: quantiles_of(study, score, question, count) for score in scores}
    frame = _stacked({label: each.table for label, each in results.items()})
    notes = [note for each in results.values() for note in each.notes]
    if frame.empty:
        raise InputError(" ".join(["No group can be judged.", *notes[:1]]))
    measure = "odds_ratio" if "cases" in frame else "difference"
    return Table(
        frame.rename(columns=lambda name: name.replace("effect", measure)),
        [
            f"Each quantile is compared with quantile {results[scores[0].label].baseline} of its group.",
            *notes,
        ],
    )


def calibration_table(
    study: Study, scores: Sequence[Score], question: Question, reference: str, count: int
) -> Table:
    results = {score.label: calibration_of(study, score, question, reference, count) for score in scores}
    return Table(
        _stacked({label: each.bins_with_slopes for label, each in results.items()}),
        [f"Predictions are from the score alone, without covariates, fitted in {reference}."]
        + [note for each in results.values() for note in each.notes],
    )


def distribution_table(
    study: Study, scores: Sequence[Score], grouping: str | None, top_share: float, pcs: int
) -> Table:
    """With PCs, each score also comes adjusted for them, in its mean and in its mean and variance."""
    frames, notes = {}, ["Differences in mean score are not differences in the trait."]
    for score in scores:
        results = {
            how: distributions_of(study, score, grouping, top_share, how, pcs)
            for how in ((RAW, "mean", "variance") if pcs else (RAW,))
        }
        parts = {how: each.table.assign(cutoff=each.cutoff) for how, each in results.items()}
        frames[score.label] = _stacked(parts, "adjusted")
        notes += [note for each in results.values() for note in each.notes]
    return Table(_stacked(frames), notes)


def over_traits_table(
    study: Study, scores: Sequence[Score], traits: list[str], question: Question, reference: str
) -> Table:
    """A score goes with the trait that it is named after; the others go with the rest, in order."""
    named = [known_trait(score, traits) for score in scores]
    by_trait = {trait: score for trait, score in zip(named, scores, strict=True) if trait}
    unnamed = [score for trait, score in zip(named, scores, strict=True) if not trait]
    if len(scores) != len(set(traits)) or len(by_trait) + len(unnamed) != len(scores):
        raise InputError(
            f"Give one score for each trait. The traits are {', '.join(traits)}, and the scores "
            f"{', '.join(score.label for score in scores)}."
        )
    by_trait = {trait: by_trait.get(trait) or unnamed.pop(0) for trait in dict.fromkeys(traits)}
    frame = ratios_over_traits(study, by_trait, question, reference)
    if frame.empty:
        raise InputError(f"There is no group “{reference}” with accuracy above zero. Choose another one.")
    pairs = "; ".join(f"{score.label} for {trait}" for trait, score in by_trait.items())
    lacking = [trait for trait in traits if trait not in set(frame["trait"])]
    notes = [f"Left out, with no accuracy above zero in {reference}: {', '.join(lacking)}."] * bool(lacking)
    return Table(frame.infer_objects(), [f"Scores: {pairs}.", *notes])


def _measures(result: Accuracy) -> pd.DataFrame:
    measures = [metric + end for metric in result.metrics for end in ("", "_low", "_high")]
    counts = ["n", *["cases"] * result.binary, "left_out"]
    wanted = ["group", "lowest", "median", "highest", *counts, *measures, "note"]
    return result.table.filter(wanted).astype(dict.fromkeys(counts, int))


def _stacked(frames: Mapping[str, pd.DataFrame], name: str = "score") -> pd.DataFrame:
    return pd.concat(frames, names=[name, None]).reset_index(name).reset_index(drop=True)
