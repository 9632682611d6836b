"""`clinal shrink`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from components.cli import ld_options as option
from components.cli.terminal import show, show_notes


def shrink(
    sumstats: Annotated[Path, typer.Argument(help="GWAS results, or a folder of one file per chromosome.")],
    panel: Annotated[Path, typer.Option(metavar="GENOTYPES", help="People like the GWAS's.")],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    prior: Literal["bayesr", "ridge"] = "bayesr",
    alpha: option.Alpha = None,
    thin: option.Thin = False,
    annotations: option.Annotations = None,
    flank: option.Flank = 0,
    n: option.Size = None,
    samples: option.Samples = None,
    group: option.Group = None,
    genetic_map: option.Map = None,
    window_cm: option.WindowCm = None,
    window_kb: option.WindowKb = None,
    pcs: option.Pcs = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Turn GWAS results into score weights, shrunk as a heritability model expects."""
    from analysis.heritability.export import export_weights
    from analysis.heritability.from_files import annotations_at, panel_at, results_at
    from analysis.heritability.setup import USUAL_ALPHA, Model, Setup
    from analysis.heritability.summary import left_out, unread
    from analysis.heritability.window import window_asked

    study, reference = panel_at(panel, samples, group, genetic_map, window_asked(window_cm, window_kb), pcs)
    setup, given = (
        Setup(study, results_at(sumstats), reference, n),
        annotations_at(annotations or [], reference),
    )
    model = Model("likelihood", option.alpha_asked(alpha, USUAL_ALPHA), thin, given, flank)
    path, weights = export_weights(setup, model, prior, seed, out)
    show_notes([*unread([setup.results, *given]), *left_out(weights.dropped), *weights.notes])
    show(
        f"Wrote weights for {len(weights.table):,} variants. Apply them with: clinal score GENOTYPES "
        f"--weights {path}"
    )
