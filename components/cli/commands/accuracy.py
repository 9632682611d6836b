"""`clinal accuracy`."""

from pathlib import Path
from typing import Annotated

import typer

from components.cli.terminal import JsonOption, show, show_json, show_notes


def accuracy(
    scores: Annotated[Path, typer.Argument(help="A file of scores, or a folder with one per chromosome.")],
    phenotypes: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help="A table of traits, groups or covariates. Repeat for more."),
    ],
    trait: Annotated[str, typer.Option(metavar="COLUMN")],
    covariates: Annotated[str, typer.Option(metavar="A,B", help="Columns to adjust for.")] = "",
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Without it, everyone is one group.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure each score's accuracy by group, with bootstrap intervals."""
    import pandas as pd

    from analysis.readers.source import Kind
    from analysis.scores.study_scores import Question, accuracy_of, study_scores
    from analysis.study.study import study_of
    from components.pages.common import dropped_note

    study = study_of({Kind.SCORES: [scores], Kind.SAMPLES: phenotypes})
    notes = [note for item in study.inputs for note in dropped_note(item.label, item.dataset().account)]
    names = tuple(name.strip() for name in covariates.split(",") if name.strip())
    tables = []
    for score in study_scores(study).values():
        result = accuracy_of(study, Question(score, trait, group, names))
        measures = [metric + end for metric in result.metrics for end in ("", "_low", "_high")]
        table = result.table[["group", "n", *["cases"] * result.binary, "left_out", *measures, "note"]]
        tables.append(
            table.astype({"cases": int} if result.binary else {}).assign(score=score.label)[
                ["score", *table.columns]
            ]
        )
        notes += result.notes
    show_notes(notes)
    if as_json:
        show_json(pd.concat(tables).to_dict("records"))
    else:
        show(pd.concat(tables).to_string(index=False, float_format="{:.4f}".format, na_rep=""))
