"""Putting the web application together."""

from typing import Any

from dash import Dash
from flask import Flask

from analysis.runtime.cache import AMPLE_BYTES, hold_in_memory
from components import ASSETS
from components.pages.aggregate import aggregate_only
from components.pages.catalog import PAGES
from components.pages.learn import learn_pages
from components.server.access import Access, guard
from components.server.cards import explain, register_cards
from components.server.classroom import compress_scripts, read_only
from components.server.decisions import register_decisions
from components.server.file_tools import register_file_tools
from components.server.meeting import register_meeting
from components.server.routing import register_routing
from components.server.shell import shell
from components.server.workspace import Workspace
from components.spec.page import Page


def create_app(workspace: Workspace, access: Access) -> Dash:
    hold_in_memory(AMPLE_BYTES)
    server = Flask("clinal", static_folder=None)
    server.extensions["clinal"] = workspace
    guard(server, access)  # Before Dash adds its own hooks, so that none runs for a stranger.
    app = Dash(
        "clinal",
        server=server,  # type: ignore[arg-type]
        assets_folder=str(ASSETS),
        requests_pathname_prefix=access.prefix + "/",
        routes_pathname_prefix="/",
        title="Clinal",
        update_title="",
        on_error=explain,
        suppress_callback_exceptions=True,
        meta_tags=[{"name": "viewport", "content": "width=device-width, initial-scale=1"}],
    )
    icon = f'<link rel="icon" href="{app.get_asset_url("icons/logo.svg")}">'
    app.index_string = app.index_string.replace("<html>", '<html lang="en">').replace("{%favicon%}", icon)
    classroom = workspace.classroom
    study_pages = aggregate_only(PAGES) if workspace.aggregate_only else list(PAGES)
    study_pages = read_only(study_pages) if classroom else study_pages

    def pages() -> dict[str, Page[Any]]:
        lessons = learn_pages(workspace.lessons, classroom.link if classroom else None)
        return {page.path: page for page in (*study_pages, *lessons)}

    app.layout = shell(
        [*PAGES, pages()["/learn"]], aggregate_only=workspace.aggregate_only, offers_report=not classroom
    )
    register_routing(app, pages)
    register_cards(app, pages)
    if classroom:
        compress_scripts(server)
    else:
        register_meeting(app)
        register_decisions(app)
        if not workspace.aggregate_only:
            register_file_tools(app)
    return app
