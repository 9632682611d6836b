"""`clinal pca`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from analysis.structure.options import MIN_PROBABILITY, Options
from components.cli.inputs import dropped_notes
from components.cli.scheduler import SchedulerOption
from components.cli.terminal import show, show_notes

_USUAL = Options()


def pca(
    genotypes: Annotated[
        Path, typer.Argument(help="A .bed, .pgen, VCF or BCF, or a folder with one per chromosome.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    components: Annotated[int, typer.Option(metavar="K")] = _USUAL.components,
    as_is: Annotated[
        bool, typer.Option("--as-is", help="Skip filters, pruning and outlier removal.")
    ] = False,
    reference: Annotated[
        Path | None, typer.Option(metavar="GENOTYPES", help="A panel to project onto.")
    ] = None,
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="The panel's IDs and groups.")] = None,
    label_column: Annotated[str | None, typer.Option(metavar="COLUMN")] = None,
    min_probability: Annotated[
        float, typer.Option(min=0, max=1, help="Needed to assign a group.")
    ] = MIN_PROBABILITY,
    samples: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Columns to compare the axes with. Repeat for more."),
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Groups for Fst, markers and --hwe groups.")
    ] = None,
    supervised: Annotated[
        bool, typer.Option("--supervised", help="Estimate proportions of the panel's groups.")
    ] = False,
    ancestries: Annotated[
        int | None, typer.Option(metavar="K", help="Estimate proportions of K ancestries, with no panel.")
    ] = None,
    clusters: Annotated[
        int | None, typer.Option(metavar="K", min=1, help="Write IBS distances, MDS and K clusters.")
    ] = None,
    maf: Annotated[float, typer.Option(help="The lowest minor allele frequency.")] = _USUAL.min_maf,
    max_missing: Annotated[float, typer.Option(help="Per variant.")] = _USUAL.max_missing,
    max_person_missing: float = _USUAL.max_person_missing,
    hwe: Annotated[
        Literal["pcs", "groups", "none"], typer.Option(help="What the Hardy-Weinberg test allows for.")
    ] = _USUAL.hardy_weinberg,
    hwe_p: float = _USUAL.hardy_weinberg_p,
    keep_long_range: Annotated[
        bool, typer.Option("--keep-long-range", help="Keep known long-range LD regions.")
    ] = False,
    prune: Literal["r2", "vif", "none"] = _USUAL.prune,
    window: Annotated[int | None, typer.Option(min=2, help="In variants: 1500 for r2, 50 for vif.")] = None,
    step: Annotated[int | None, typer.Option(min=1, help="A tenth of the window, unless given.")] = None,
    r2: float = _USUAL.max_r2,
    vif: float = _USUAL.max_vif,
    regress: Annotated[
        int, typer.Option(metavar="N", help="Regress each variant on the N before it; 5 is usual.")
    ] = 0,
    max_kinship: Annotated[float, typer.Option(help="0.5 keeps relatives in the fit.")] = _USUAL.max_kinship,
    outlier_sd: float = _USUAL.outlier_sd,
    outlier_rounds: int = _USUAL.outlier_rounds,
    scheduler: SchedulerOption = None,
) -> None:
    """Compute principal components from genotypes, or project them onto a reference panel."""
    from analysis.structure.folder import Extras, study_and_recipe, write_folder
    from analysis.structure.tables import pcs_table

    options = Options(
        components,
        as_is,
        min_maf=maf,
        max_missing=max_missing,
        max_person_missing=max_person_missing,
        hardy_weinberg=hwe,
        hardy_weinberg_p=hwe_p,
        drop_long_range=not keep_long_range,
        prune=prune,
        window=window,
        step=step,
        max_r2=r2,
        max_vif=vif,
        regress=regress,
        max_kinship=max_kinship,
        outlier_sd=outlier_sd,
        outlier_rounds=outlier_rounds,
    )
    study, recipe = study_and_recipe(
        genotypes, options, samples or (), group, reference, labels, label_column
    )
    structure = write_folder(
        study, recipe, Extras(min_probability, group, supervised, ancestries, clusters), out, labels
    )
    show_notes([*dropped_notes(study.inputs), *structure.notes])
    show(structure.fit.steps.to_string(index=False))
    test = structure.fit.test
    show(
        f"Of {components} axes, significant by the Tracy-Widom test: {test.significant}; worth using: "
        f"{test.useful}."
    )
    if recipe.panel:
        counts = pcs_table(structure, min_probability)["most_similar"].value_counts()
        show(
            f"Most similar “{recipe.panel.column}”: "
            + ", ".join(f"{label} {count:,}" for label, count in counts.items())
            + "."
        )
    show(f"Wrote {out}. Open it with `clinal serve {out}`.")
