"""What shows in place of a figure: progress, nothing to show, or an error."""

import dash_mantine_components as dmc
from dash import html

from components.widgets.icons import icon


def empty_state(message: str) -> html.Div:
    return html.Div([icon("folder"), html.P(message)], className="state")


def error_state(message: str) -> html.Div:
    return html.Div([icon("alert"), html.P(message)], className="state error", role="alert")


def progress_state(step: str, fraction: float | None) -> html.Div:
    known = fraction is not None
    bar = dmc.Progress(
        value=100 * (fraction or 0) if known else 100, animated=not known, **{"aria-label": step}
    )
    return html.Div([html.P(f"{step}… {fraction:.0%}" if known else f"{step}…"), bar], role="status")
