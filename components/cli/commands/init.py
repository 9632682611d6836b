"""`clinal init`."""

from pathlib import Path
from typing import Annotated

import typer

from components.cli.terminal import show


def init(folder: Annotated[Path, typer.Argument(help="The folder that holds the study's files.")]) -> None:
    """Write a commented study.toml of what a folder holds. Never overwrites."""
    from analysis.study.template import write_template

    show(f"Wrote {write_template(folder)}")
