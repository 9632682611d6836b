"""`clinal accuracy`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from components.cli.terminal import JsonOption, show, show_json, show_notes

if TYPE_CHECKING:
    import pandas as pd

    from analysis.scores.accuracy import Accuracy


def accuracy(
    scores: Annotated[
        list[Path], typer.Argument(help="Files of scores, or a folder with one per chromosome.")
    ],
    phenotypes: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help="A table of traits, groups or covariates. Repeat for more."),
    ],
    trait: Annotated[str, typer.Option(metavar="COLUMN")],
    covariates: Annotated[str, typer.Option(metavar="A,B", help="Columns to adjust for.")] = "",
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Without it, everyone is one group.")
    ] = None,
    pcs: Annotated[Path | None, typer.Option(metavar="FILE", help="PCs to adjust for.")] = None,
    components: Annotated[int, typer.Option(min=1, help="How many of the PCs.")] = 4,
    prevalence: Annotated[
        float | None, typer.Option(help="In the population, such as 0.05. Adds liability R².")
    ] = None,
    relative_to: Annotated[
        str | None, typer.Option(metavar="GROUP", help="The training group. Adds ratios to it.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="SCORE", help="Adds paired differences from this score.")
    ] = None,
    combine: Annotated[
        bool, typer.Option("--combine", help="Adds the cross-validated mix of the scores.")
    ] = False,
    tune: Annotated[
        bool, typer.Option("--tune", help="Adds the cross-validated best of the scores.")
    ] = False,
    along: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Bins of a number in place of groups; or 'PC distance' from --relative-to."
        ),
    ] = None,
    bins: Annotated[int, typer.Option(help="With --along.")] = 5,
    as_json: JsonOption = False,
) -> None:
    """Measure each score's accuracy by group, with bootstrap intervals."""
    import pandas as pd

    from analysis.errors import InputError
    from analysis.readers.source import Kind
    from analysis.scores.catalog import study_scores
    from analysis.scores.relative import RATIO_COLUMNS, relative_accuracy
    from analysis.scores.study_evaluation import BEST, COMBINED, comparison_of, continuum_of, cross_validated
    from analysis.scores.study_scores import Question, accuracy_of
    from analysis.study.study import study_of
    from components.pages.common import dropped_note

    if along and (against or combine or tune):
        raise InputError("--against, --combine and --tune work within groups. Leave them out, or --along.")
    study = study_of({Kind.SCORES: scores, Kind.SAMPLES: phenotypes, Kind.PCS: [pcs] if pcs else []})
    notes = [note for item in study.inputs for note in dropped_note(item.label, item.dataset().account)]
    names = tuple(name.strip() for name in covariates.split(",") if name.strip())
    question, found = Question(trait, group, names, components if pcs else 0, prevalence), study_scores(study)
    if against and against not in found:
        raise InputError(f"There is no score “{against}”. Choose from: {', '.join(found)}.")

    results = {}
    for label, score in found.items():
        if along:
            continuum = continuum_of(study, score, question, along, bins, relative_to)
            results[label] = continuum.accuracy
            notes += continuum.notes
        else:
            results[label] = accuracy_of(study, score, question)
    for how in [COMBINED] * combine + [BEST] * tune:
        tuned = cross_validated(study, list(found.values()), question, how)
        results[f"{how}, cross-validated"] = tuned.accuracy
        for name, weights in tuned.weights.iterrows():
            used = ", ".join(f"{label} {weight:.3g}" for label, weight in weights[weights != 0].items())
            notes.append(f"Weights per SD of the {how} score in {name}: {used}.")

    tables = []
    for label, result in results.items():
        tables.append(_columns(label, result))
        notes += result.notes
        if relative_to and not along:
            relative = relative_accuracy(result, relative_to)
            tables[-1][RATIO_COLUMNS] = relative.table[RATIO_COLUMNS]
            notes += relative.notes
    table = pd.concat(tables)
    if against:
        paired = comparison_of(
            study, sorted(found.values(), key=lambda score: score.label != against), question
        )
        table = table.merge(
            paired.table.filter(regex="^score$|^group$|difference"), "left", ["score", "group"]
        )
        notes += paired.notes
    table["note"] = table.pop("note")
    show_notes(notes)
    if as_json:
        show_json(table.to_dict("records"))
    else:
        show(table.to_string(index=False, float_format="{:.4f}".format, na_rep=""))


def _columns(label: str, result: "Accuracy") -> "pd.DataFrame":
    measures = [metric + end for metric in result.metrics for end in ("", "_low", "_high")]
    wanted = [
        "score",
        "group",
        "lowest",
        "median",
        "highest",
        "n",
        *["cases"] * result.binary,
        "left_out",
        *measures,
        "note",
    ]
    return result.table.assign(score=label).filter(wanted).astype({"cases": int} if result.binary else {})
