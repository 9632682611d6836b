"""`clinal paint`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from analysis.runtime.workers import CORES
from components.cli.inputs import comma_list, dropped_notes
from components.cli.scheduler import SchedulerOption
from components.cli.terminal import show, show_notes


class Export(StrEnum):
    MSP = "msp"
    VCF = "vcf"
    PARTS = "parts"


ExportOption = Annotated[
    list[Export] | None,
    typer.Option(
        help=(
            "Also write RFMix's msp, the repaired VCF, or each ancestry's part of the cohort. Repeat for "
            "more."
        )
    ),
]


def paint(
    query: Annotated[Path, typer.Argument(help="Phased genotypes, or a folder with a file per chromosome.")],
    reference: Annotated[Path, typer.Option(metavar="VCF", help="The panel's phased genotypes.")],
    labels: Annotated[Path, typer.Option(metavar="FILE", help="The ancestry of each person in the panel.")],
    genetic_map: Annotated[
        Path, typer.Option("--map", metavar="FILE", help="A genetic map, or a folder of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    label_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="If the labels have several.")
    ] = None,
    ancestries: Annotated[str, typer.Option(metavar="A,B", help="Use only these labels.")] = "",
    second_pass: Annotated[
        bool, typer.Option("--second-pass", help="Call again on the repaired haplotypes.")
    ] = False,
    export: ExportOption = None,
    threads: Annotated[int, typer.Option(min=1, max=256)] = CORES,
    scheduler: SchedulerOption = None,
) -> None:
    """Call local ancestry, and repair phase switches."""
    from analysis.local_ancestry import folder, painting
    from analysis.local_ancestry.study_painting import panel_labels
    from analysis.readers.genetic_maps import GeneticMap
    from analysis.readers.genotypes import Genotypes
    from analysis.readers.source import Kind
    from analysis.study.people import join_people
    from analysis.study.study import study_of
    from analysis.writing import output_paths, replacing, together
    from components.wording import dropped_note, people, ranked_shares

    given = (
        (Kind.GENOTYPES, query),
        (Kind.GENOTYPES, reference),
        (Kind.MAP, genetic_map),
        (Kind.SAMPLES, labels),
    )
    studies = [study_of({kind: [path]}) for kind, path in given]
    items = [study.only(kind) for study, (kind, _) in zip(studies, given, strict=True)]
    inputs = [path for item in items for path in item.paths]
    *tables, model_file = output_paths(out, [*folder.TABLES, folder.MODEL], inputs)
    notes = dropped_notes(items[::-1])
    result = painting.paint_blocks(
        items[0].read(Genotypes),
        items[1].read(Genotypes),
        panel_labels(join_people(studies[3]), label_column, comma_list(ancestries)),
        items[2].read(GeneticMap),
        second_pass=second_pass,
        threads=threads,
    )
    with together():
        folder.write_tables(tables, result.tracts, result.repaired, result.switches, inputs)
        with replacing(model_file) as file:
            file.write((json.dumps(result.facts(), indent=2) + "\n").encode())
        if export:
            cohort = folder.repaired_cohort(items[0], result.repaired, result.switches)
            files = folder.exported_files(export, result.tracts, result.repaired, cohort)
            folder.write_exports(out, files, inputs)

    show_notes([*notes, *dropped_note("Variants to paint", result.account), *result.account.notes])
    model = result.model
    show(
        f"Painted {people(len(result.tracts.samples))} at {result.account.rows:,} variants: "
        f"{ranked_shares(result.proportions)}, with {model.generations:.1f} generations fitted, which tends "
        f"to run low.\nPhase switches: {model.switches_per_cm:.2g} per cM; {result.undone:,} "
        f"undone.\nOn mosaics of held-out panel haplotypes, {result.panel_accuracy:.1%} of calls are right."
    )
