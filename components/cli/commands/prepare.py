"""`clinal prepare`."""

from pathlib import Path
from typing import Annotated

import typer

from components.cli.scheduler import SchedulerOption
from components.cli.terminal import JsonOption, show, show_json, show_notes


def prepare(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="A study's folder, or files.")],
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1, max=64, help="Files to read at once; by default up to 4, and fewer of large ones."
        ),
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Delete what was prepared of this study.")] = False,
    meta: Annotated[bool, typer.Option(help="Also pool each trait's cohorts, for the /meta page.")] = True,
    as_json: JsonOption = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Read and check every file ahead of time, so that pages open at once. Run it again to resume."""
    from analysis.review.preparing import forget_study, prepare_study
    from analysis.study.study import open_study

    study = open_study(paths)
    if forget:
        freed = forget_study(study)
        return show_json({"bytes_freed": freed}) if as_json else show(f"Freed {freed / 1e6:,.1f} MB.")
    done = prepare_study(study, jobs, meta=meta)
    failed = {each.label: each.error for each in done.outcomes if each.error}
    ready = [each.label for each in done.outcomes if each.was_ready]
    read = [each.label for each in done.outcomes if not each.was_ready and not each.error]
    flags = [
        {"trait": review.trait, "cohort": flag.name, "check": flag.check.value, "sentence": flag.sentence}
        for review in done.reviews
        for flag in review.flags
    ]
    pooled = [each.label for each in done.pools if not each.error]
    show_notes(
        f"The meta-analysis of {each.label or 'the cohorts'} is not prepared. {each.error}"
        for each in done.pools
        if each.error
    )
    if as_json:
        files = {"prepared": read, "ready": ready, "failed": failed}
        show_json(files | {"pooled": pooled, "flags": flags, "bytes": done.size})
    else:
        for flag in flags:
            show(f"{' · '.join(filter(None, [flag['trait'], flag['cohort']]))}: {flag['sentence']}")
        show(
            f"Prepared {len(read):,}, found {len(ready):,} ready, and {len(failed):,} failed. "
            f"Meta-analyses ready: {len(pooled):,}. {done.size / 1e6:,.1f} MB are kept in {done.folder}."
        )
    faults = [*failed.values(), *(fault for review in done.reviews for fault in review.faults)]
    show_notes(f"clinal: {fault}" for fault in faults)
    if faults:
        raise typer.Exit(1)
