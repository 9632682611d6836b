"""`clinal simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from components.cli.terminal import show


def simulate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    seed: Annotated[int, typer.Option(min=0)] = 1,
) -> None:
    """Simulate a whole study like the demo, with its truth."""
    from analysis.simulation.study import simulate_study

    simulate_study(out, seed=seed)
    show(f"Wrote {out}. Open it with: clinal serve {out}")
