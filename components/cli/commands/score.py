"""`clinal score`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from components.cli.scheduler import SchedulerOption
from components.cli.terminal import show, show_notes


def score(
    genotypes: Annotated[
        Path, typer.Argument(help="A .bed, .pgen, VCF or BCF file, or a folder with one per chromosome.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    weights: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A weight file, or a folder of them. Repeat for more."),
    ] = None,
    sumstats: Annotated[
        Path | None, typer.Option(metavar="FILE", help="GWAS results, to build a grid of scores from.")
    ] = None,
    trained_in: Annotated[
        str, typer.Option(metavar="A,B", help="Each score's training group, in order.")
    ] = "",
    tracts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Local ancestry, to split each weight file's score by."),
    ] = None,
    ambiguous: Annotated[
        Literal["auto", "keep", "drop"],
        typer.Option(help="A/T and C/G variants; auto keeps them if the rest share a strand."),
    ] = "auto",
    min_match: Annotated[
        float, typer.Option(min=0, max=1, help="The share of variants, and of weight, needed.")
    ] = 0.75,
    ld_panel: Annotated[
        Path | None,
        typer.Option(metavar="GENOTYPES", help="LD of the GWAS's ancestry, to clump and prune by."),
    ] = None,
    genotyped: Annotated[
        Path | None,
        typer.Option(metavar="GENOTYPES", help="The array's variants. By default, those with INFO 1."),
    ] = None,
    clump_r2: float = 0.1,
    clump_kb: float = 250,
    prune_r2: Annotated[float, typer.Option(min=0, max=1)] = 0.2,
    scheduler: SchedulerOption = None,
) -> None:
    """Compute polygenic scores from weights, or build them from summary statistics."""
    from analysis.errors import InputError
    from analysis.readers.source import Kind
    from analysis.scores.building.grid import Recipe
    from analysis.scores.outputs import FILE_NAMES, apply_weights, build_grid
    from analysis.scores.study_building import Scorer
    from analysis.study.inputs import Input
    from analysis.study.result_folders import any_simulated, describe_results
    from analysis.study.study import study_of
    from analysis.writing import output_paths, together, write_tsv
    from components.wording import dropped_note

    if bool(weights) == bool(sumstats):
        raise InputError("Give either --weights or --sumstats.")
    if (tracts and sumstats) or (weights and (ld_panel or genotyped)):
        raise InputError("--tracts goes with --weights; --ld-panel and --genotyped go with --sumstats.")

    def opened(kind: Kind, path: Path | None) -> Input | None:
        return study_of({kind: [path]}).only(kind) if path else None

    study = study_of({Kind.GENOTYPES: [genotypes], Kind.WEIGHTS: weights or []})
    gwas, painted = opened(Kind.SUMSTATS, sumstats), opened(Kind.TRACTS, tracts)
    panel, array = opened(Kind.GENOTYPES, ld_panel), opened(Kind.GENOTYPES, genotyped)
    inputs = list(filter(None, [*study.inputs, gwas, painted, panel, array]))
    paths = output_paths(out, FILE_NAMES, [path for item in inputs for path in item.paths])
    scorer = Scorer(study, study.only(Kind.GENOTYPES), ambiguous, min_match)
    groups = [name.strip() or None for name in trained_in.split(",")] if trained_in else []
    if gwas:
        result = build_grid(scorer, gwas, groups, Recipe(clump_r2, clump_kb, prune_r2), panel, array)
    else:
        result = apply_weights(scorer, study.of_kind(Kind.WEIGHTS), groups, painted)
    written = [path for path in paths if path.name in result.tables]
    with together():
        for path in written:
            write_tsv(path, result.tables[path.name])
        if any_simulated([genotypes]):
            describe_results(out, "score", [], simulated=True)
    for item in inputs:
        account = item.account()
        show_notes([*dropped_note(item.label, account), *(f"{item.label}: {note}" for note in account.notes)])
    show_notes(result.notes)
    show("\n".join(map(str, written)))
