"""`clinal accuracy`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from components.cli.inputs import comma_list, dropped_notes
from components.cli.terminal import JsonOption, show, show_json, show_notes


def accuracy(
    scores: Annotated[
        list[Path], typer.Argument(help="Files of scores, or a folder with one per chromosome.")
    ],
    phenotypes: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A table of traits, groups or covariates. Repeat for more."),
    ] = None,
    trait: Annotated[str, typer.Option(metavar="COLUMN", help="For over-traits, several: A,B.")] = "",
    table: Annotated[
        Literal["accuracy", "quantiles", "calibration", "distributions", "over-traits"],
        typer.Option(help="What to print. Distributions need no trait."),
    ] = "accuracy",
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
    bins: Annotated[int, typer.Option(min=2, max=20, help="For --along, quantiles and calibration.")] = 5,
    top: Annotated[
        float, typer.Option(min=0.0001, max=0.5, help="For distributions: the share called high risk.")
    ] = 0.1,
    as_json: JsonOption = False,
) -> None:
    """Measure each score's accuracy by group, with bootstrap intervals."""
    # Arrow's own allocator would keep as much again as a biobank's table takes.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from analysis.errors import InputError
    from analysis.readers.source import Kind
    from analysis.runtime.cache import hold_in_memory
    from analysis.scores import tables
    from analysis.scores.accuracy import EVERYONE, KEPT_DRAWS
    from analysis.scores.catalog import study_scores
    from analysis.scores.study_evaluation import BEST, COMBINED
    from analysis.scores.study_scores import Question
    from analysis.study.study import study_of

    if table != "accuracy" and (along or against or combine or tune or prevalence is not None):
        raise InputError("--along, --against, --combine, --tune and --prevalence go with --table accuracy.")
    if along and (against or combine or tune):
        raise InputError("--against, --combine and --tune work within groups. Leave them out, or --along.")
    if not trait and table != "distributions":
        raise InputError("Give --trait. Without a phenotype there is only --table distributions.")
    if table == "over-traits" and not (group and relative_to):
        raise InputError("The mean over traits needs --group, and the training group as --relative-to.")
    if table == "calibration" and group and not relative_to:
        raise InputError("Calibration needs the group to fit its model in. Give it as --relative-to.")
    study = study_of({Kind.SCORES: scores, Kind.SAMPLES: phenotypes or [], Kind.PCS: [pcs] if pcs else []})
    notes = dropped_notes(study.inputs)
    question = Question(trait, group, tuple(comma_list(covariates)), components if pcs else 0, prevalence)
    found, reference = list(study_scores(study).values()), relative_to or EVERYONE
    if len(found) > 1:  # The scores share their resamples.
        hold_in_memory(KEPT_DRAWS)

    if table == "distributions":
        result = tables.distribution_table(study, found, group, top, question.pcs)
    elif table == "quantiles":
        result = tables.quantile_table(study, found, question, bins)
    elif table == "calibration":
        result = tables.calibration_table(study, found, question, reference, bins)
    elif table == "over-traits":
        result = tables.over_traits_table(study, found, comma_list(trait), question, reference)
    elif along:
        result = tables.continuum_table(study, found, question, along, bins, relative_to)
    else:
        tunings = [COMBINED] * combine + [BEST] * tune
        result = tables.accuracy_table(study, found, question, relative_to, against, tunings)
    show_notes([*notes, *result.notes])
    if as_json:
        show_json(result.frame.to_dict("records"))
    else:
        show(result.frame.to_string(index=False, float_format=_number, na_rep=""))


def _number(value: float) -> str:
    """Scores that are averages per allele can be far smaller than four decimals show."""
    return f"{value:.2e}" if 0 < abs(value) < 0.001 else f"{value:.4f}"
