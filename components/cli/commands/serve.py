"""`clinal serve`."""

from pathlib import Path
from typing import Annotated

import typer

StudyPaths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...", help="Folders, files or a study.toml. With none, the demo.", show_default=False
    ),
]


def serve(
    paths: StudyPaths = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default, the first free one from 8050.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    aggregate_only: Annotated[
        bool, typer.Option("--aggregate-only", help="Serve no individual, ID or count under 20.")
    ] = False,
) -> None:
    """Open a study in the dashboard."""
    from components.server.serve import serve as run_server

    run_server(paths or [], host, port, open_browser=browser, aggregate_only=aggregate_only)
