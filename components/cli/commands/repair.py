"""`clinal repair`."""

from pathlib import Path
from typing import Annotated

import typer

from components.cli.commands.paint import Export, ExportOption
from components.cli.inputs import dropped_notes
from components.cli.terminal import show, show_notes


def repair(
    tracts: Annotated[
        Path, typer.Argument(help="Local ancestry from any caller: a file, or a folder of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    genetic_map: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="For tracts without centimorgans.")
    ] = None,
    genotypes: Annotated[
        Path | None, typer.Option(metavar="VCF", help="The phased genotypes that the tracts were called on.")
    ] = None,
    export: ExportOption = None,
) -> None:
    """Repair phase switches in another tool's local ancestry."""
    from analysis.errors import InputError
    from analysis.local_ancestry import folder
    from analysis.local_ancestry.genetic_scale import NO_MAP, with_centimorgans
    from analysis.local_ancestry.repair import repair_blocks
    from analysis.local_ancestry.study_tracts import ASSUMED_BUILD
    from analysis.readers.genetic_maps import GeneticMap
    from analysis.readers.source import Kind
    from analysis.study.study import study_of
    from analysis.writing import output_paths, together
    from components.pages.karyogram.controls import repair_sentence
    from components.wording import dropped_note

    if not genotypes and set(export or ()) - {Export.MSP}:
        raise InputError("Exporting a VCF or the ancestries' parts needs the genotypes. Add --genotypes.")
    given = {Kind.TRACTS: tracts, Kind.MAP: genetic_map, Kind.GENOTYPES: genotypes}
    items = {kind: study_of({kind: [path]}).only(kind) for kind, path in given.items() if path}
    inputs = [path for item in items.values() for path in item.paths]
    tables = output_paths(out, folder.TABLES, inputs)
    item = items.pop(Kind.TRACTS)
    called = item.tract_blocks()
    scale = items[Kind.MAP].read(GeneticMap) if genetic_map else None
    mapped = scale.account.build if scale else None
    build = called.account.build or mapped or ASSUMED_BUILD
    if mapped not in (None, build):
        raise InputError(
            f"The tracts are on {build}, but the genetic map is on {mapped}. Give a {build} map."
        )
    called = with_centimorgans(called, scale, build)
    if NO_MAP in called.account.notes:
        raise InputError(
            "The tracts have no centimorgans. Give a genetic map of their chromosomes with --map."
        )
    result = repair_blocks(called)
    cohort = (
        folder.repaired_cohort(items[Kind.GENOTYPES], result.tracts, result.switches) if genotypes else None
    )
    with together():
        folder.write_tables(tables, called, result.tracts, result.switches, inputs)
        folder.write_exports(out, folder.exported_files(export or (), called, result.tracts, cohort), inputs)
    notes = [*dropped_note(item.label, called.account), *dropped_notes(items.values())]
    if cohort and (left_out := len(cohort.genotypes.samples) - len(cohort.people)):
        notes.append(f"People with genotypes but no tracts, who are not exported: {left_out:,}.")
    show_notes(notes)
    show(repair_sentence(result))
