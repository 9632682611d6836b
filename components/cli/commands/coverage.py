"""`clinal coverage`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from components.cli.terminal import JsonOption, show, show_json, show_notes


def coverage(
    locus: Annotated[Path, typer.Argument(help="z-scores, or betas with their SEs, for one region.")],
    ld: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Signed correlations. Without them, nothing is corrected."),
    ] = None,
    ties: Annotated[
        Literal["together", "split"], typer.Option(help="Variants in perfect LD; split follows corrcoverage.")
    ] = "together",
    threshold: Annotated[float, typer.Option(help="The probability that the set must pass.")] = 0.95,
    prior_sd: Annotated[
        float | None, typer.Option(help="The prior SD of z, for z-scores alone. By default 10.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: JsonOption = False,
) -> None:
    """Build a locus's credible set, and correct its coverage."""
    from analysis.finemapping.credible_sets import corrected_set, credible_set
    from analysis.finemapping.prior import DEFAULT_Z_SD
    from analysis.finemapping.study_loci import Locus, map_locus
    from analysis.readers.source import Kind
    from analysis.study.study import study_of

    study = study_of({Kind.SUMSTATS: [locus], Kind.LD: [ld] if ld else []})
    files = Locus(study.only(Kind.SUMSTATS), study.only(Kind.LD) if ld else None)
    mapped = map_locus(files, ties=ties, z_sd=DEFAULT_Z_SD if prior_sd is None else prior_sd, seed=seed)
    mapping, chosen = mapped.mapping, credible_set(mapped.mapping, threshold)
    names = mapped.variants["variant"]
    result: dict[str, object] = {
        "variants": len(names),
        "threshold": threshold,
        "set_size": chosen.size,
        "claimed_coverage": chosen.claimed_coverage,
        "corrected_coverage": chosen.corrected_coverage,
        "corrected_low": chosen.corrected_low,
        "corrected_high": chosen.corrected_high,
        "mu_hat": mapping.mu_hat,
    }
    if ld:
        needed = corrected_set(mapping, threshold)
        result |= {"corrected_threshold": needed.threshold, "corrected_set_size": needed.size}
    members, notes = (
        names.iloc[chosen.members].tolist(),
        [mapping.prior.description, *mapping.notes, *mapped.notes],
    )
    show_notes(notes)
    if as_json:
        show_json(result | {"set": members, "notes": notes})
    else:
        lines = [
            f"{name:<21}{value:.4g}" if isinstance(value, float) else f"{name:<21}{value}"
            for name, value in result.items()
        ]
        show(
            "\n".join(
                [*(line for line in lines if not line.endswith("nan")), f"{'set':<21}{', '.join(members)}"]
            )
        )
