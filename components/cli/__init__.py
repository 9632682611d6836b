"""The `clinal` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from analysis import __version__
from analysis.errors import ClinalError
from analysis.runtime.progress import listening
from components.cli import commands
from components.cli.commands.serve import serve
from components.cli.terminal import ProgressLine

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


@app.callback(invoke_without_command=True)
def main(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Explore cross-ancestry genetic results. With no command, serves the demo."""
    if version:
        print(f"clinal {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve()
    if context.invoked_subcommand == "pca":
        # BLAS's idle threads would spin on the cores that the kernels need. `--scheduler` loads it early.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def run() -> None:
    try:
        with ProgressLine() as progress, listening(progress.show):
            app(prog_name="clinal")
    except ClinalError as error:
        sys.exit(f"clinal: {error}")
    except OSError as error:
        sys.exit(f"clinal: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
