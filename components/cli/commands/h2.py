"""`clinal h2`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from components.cli import ld_options as option
from components.cli.scheduler import SchedulerOption
from components.cli.terminal import JsonOption, show, show_json, show_notes


def h2(
    sumstats: Annotated[Path, typer.Argument(help="GWAS results, or a folder of one file per chromosome.")],
    ld_scores: Annotated[
        Path | None, typer.Option(metavar="PREFIX", help="LDSC's files, whole or by chromosome.")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(metavar="PREFIX", help="LD scores over the regression's variants.")
    ] = None,
    tagging: Annotated[Path | None, typer.Option(metavar="FILE", help="From LDAK's --calc-tagging.")] = None,
    panel: Annotated[Path | None, typer.Option(metavar="GENOTYPES", help="People like the GWAS's.")] = None,
    method: Annotated[
        Literal["ldsc", "likelihood"] | None, typer.Option(help="The likelihood, except with --ld-scores.")
    ] = None,
    alpha: option.Alpha = None,
    thin: option.Thin = False,
    annotations: option.Annotations = None,
    flank: option.Flank = 0,
    no_intercept: Annotated[bool, typer.Option("--no-intercept", help="Assume no confounding.")] = False,
    genomic_control: Annotated[
        bool, typer.Option("--genomic-control", help="Let inflation multiply χ², not add to it.")
    ] = False,
    all_variants: Annotated[
        bool, typer.Option("--all-variants", help="With ldsc, report more than the h² of MAF over 5%.")
    ] = False,
    compare: Annotated[bool, typer.Option("--compare", help="Rank the usual models by AIC.")] = False,
    alpha_inside: Annotated[
        str | None, typer.Option(metavar="NAME", help="Estimate α inside and outside this annotation.")
    ] = None,
    rg: Annotated[Path | None, typer.Option(metavar="SUMSTATS", help="Correlate with these results.")] = None,
    rg_panel: Annotated[
        Path | None, typer.Option(metavar="GENOTYPES", help="Their panel, if they are of another ancestry.")
    ] = None,
    rg_group: Annotated[str | None, typer.Option(metavar="LABEL", help="Their group in the panel.")] = None,
    rg_n: Annotated[float | None, typer.Option(min=1, help="Their sample size.")] = None,
    n: option.Size = None,
    prevalence: Annotated[
        float | None, typer.Option(help="In the population, for the liability scale.")
    ] = None,
    case_share: Annotated[
        float | None, typer.Option(help="In the sample, if the file has no counts.")
    ] = None,
    samples: option.Samples = None,
    group: option.Group = None,
    genetic_map: option.Map = None,
    window_cm: option.WindowCm = None,
    window_kb: option.WindowKb = None,
    pcs: option.Pcs = None,
    as_json: JsonOption = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Estimate heritability, confounding, enrichment and genetic correlation from summary statistics."""
    from dataclasses import replace

    from analysis.errors import InputError
    from analysis.heritability import from_files, summary
    from analysis.heritability.setup import Model, Setup
    from analysis.heritability.window import window_asked

    if sum(path is not None for path in (ld_scores, tagging, panel)) != 1:
        raise InputError("Give one source of LD: --ld-scores, --tagging or --panel.")
    for_panels: dict[str, object] = {
        "--alpha": alpha,
        "--thin": thin,
        "--flank": flank,
        "--compare": compare,
        "--group": group,
    }
    for_panels |= {
        "--alpha-inside": alpha_inside,
        "--rg-panel": rg_panel,
        "--rg-group": rg_group,
        "--pcs": pcs,
    }
    for_panels |= {"--window-cm": window_cm, "--window-kb": window_kb, "--map": genetic_map}
    needs: list[tuple[str, object, str, object]] = [
        (name, value, "--panel", panel) for name, value in for_panels.items()
    ]
    needs += [("--weights", weights, "--ld-scores", ld_scores), ("--rg-panel", rg_panel, "--rg", rg)]
    needs += [("--rg-group", rg_group, "--rg", rg), ("--case-share", case_share, "--prevalence", prevalence)]
    needs += [("--annotations", annotations, "--panel or --ld-scores", not tagging)]
    needs += [("--alpha-inside", alpha_inside, "--annotations", annotations)]
    needs += [("--genomic-control", genomic_control, "an intercept", not no_intercept)]
    for name, value, needed, given in needs:
        if value and not given:
            raise InputError(f"{name} needs {needed}.")

    method = method or ("ldsc" if ld_scores else "likelihood")
    if panel:
        window = window_asked(window_cm, window_kb)
        study, reference = from_files.panel_at(panel, samples, group, genetic_map, window, pcs)
    else:
        study, reference = (
            from_files.scores_at(ld_scores, weights) if ld_scores else from_files.tagging_at(tagging)
        )
    model = Model(
        method,
        option.alpha_asked(alpha, Model(method).alpha),
        thin,
        from_files.annotations_at(annotations or [], reference),
        flank,
        "none" if no_intercept else "scaled" if genomic_control else "intercept",
        all_variants,
    )
    setup = Setup(study, from_files.results_at(sumstats), reference, n)
    # The comparison goes first, as its one pass over the genotypes serves the fit too.
    compared = summary.of_models(setup, model) if compare else {}
    found = summary.of_fit(setup, model, prevalence, case_share) | compared
    inputs = [setup.results, reference.item, *model.annotations]
    if alpha_inside:
        found |= summary.of_contrast(setup, model, alpha_inside)
    if rg:
        other = replace(setup, results=from_files.results_at(rg), size=rg_n)
        if panel and (rg_panel or rg_group):
            study, reference = from_files.panel_at(
                rg_panel or panel, samples, rg_group, genetic_map, window, pcs
            )
            other = replace(other, study=study, reference=reference)
        found |= summary.of_correlation(setup, other, model)
        inputs.append(other.results)
    show_notes([*summary.unread(inputs), *found["notes"], *found.get("rg_notes", ())])
    if as_json:
        show_json(found)
    else:
        show(option.as_text(found))
