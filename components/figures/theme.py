"""The one Plotly theme, light and dark. Figures leave out ink and background colours; it adds them."""

import html
from typing import Any, Literal

import plotly.graph_objects as go

Scheme = Literal["light", "dark"]

FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'
# These read well on both backgrounds.
ACCENT, WARM, GREY = "#3d6fe0", "#d9622b", "#8a93a3"
FAINT = "rgba(138, 147, 163, 0.2)"
_SVG_POINTS = 4_000

_SCHEMES = {
    "light": {"paper": "#ffffff", "ink": "#1d2433", "soft": "#566074", "grid": "#edf0f4", "axis": "#c9cfda"},
    "dark": {"paper": "#1a1f2b", "ink": "#e8ebf2", "soft": "#a6afc0", "grid": "#272e3d", "axis": "#465066"},
}
GRAPH_CONFIG: Any = {
    "displaylogo": False,
    "showSendToCloud": False,
    "responsive": True,
    "doubleClickDelay": 600,
    "modeBarButtonsToRemove": ["toImage", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}


def plain(text: object) -> str:
    """Users' text, safe inside a figure, where Plotly would read tags and `%{...}`."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"


def new_figure(x_title: str = "", y_title: str = "", **layout: Any) -> go.Figure:
    """Without Plotly's default template, which is slow to copy."""
    axes = {"xaxis_title_text": x_title, "yaxis_title_text": y_title}
    return go.Figure(layout={"template": {}}).update_layout(**axes, **layout)


def themed(figure: go.Figure, scheme: Scheme, *, simulated: bool, large: bool = False) -> dict[str, Any]:
    """The figure as it is sent to a browser."""
    content: dict[str, Any] = figure.to_dict()
    if large:
        _enlarge_fonts(content["layout"])
    content["layout"]["template"] = _template(scheme, 4 * large)
    if simulated:
        mark = {"text": "Simulated data", "font": {"size": 11, "color": _SCHEMES[scheme]["soft"]}}
        top_is_free = content["layout"].get("xaxis", {}).get("side") != "top"
        place = {"xref": "paper", "yref": "paper", "x": 1, "xanchor": "right"}
        place |= {"y": 1, "yanchor": "bottom", "xshift": -16} if top_is_free else {"y": 0, "yanchor": "top"}
        content["layout"]["annotations"] = [*content["layout"].get("annotations", ()), mark | place]
    return content


def _enlarge_fonts(part: object) -> None:
    """A figure that sets its own sizes is a dense one, so these grow less than the theme's."""
    for key, value in (
        part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list | tuple) else ()
    ):
        if str(key).endswith("font") and "size" in value:
            value["size"] += 2
        else:
            _enlarge_fonts(value)


def _template(scheme: Scheme, extra_points: int) -> dict[str, Any]:
    colours = _SCHEMES[scheme]
    axis = {
        "automargin": True,
        "gridcolor": colours["grid"],
        "linecolor": colours["axis"],
        "showline": True,
        "zeroline": False,
        "zerolinecolor": colours["axis"],
        "ticks": "outside",
        "ticklen": 4,
        "tickcolor": colours["axis"],
        "tickfont": {"size": 12 + extra_points, "color": colours["soft"]},
        "title": {"font": {"size": 13 + extra_points}, "standoff": 10},
    }
    ink = [{"line": {"color": colours["ink"]}, "marker": {"color": colours["ink"]}}]
    return {
        "data": {"scatter": ink, "scattergl": ink},
        "layout": {
            "font": {"family": FONT, "size": 13 + extra_points, "color": colours["ink"]},
            "paper_bgcolor": colours["paper"],
            "plot_bgcolor": colours["paper"],
            "margin": {"l": 56, "r": 16, "t": 24, "b": 44},
            "xaxis": axis,
            "yaxis": axis,
            "hovermode": "closest",
            "hoverlabel": {
                "bgcolor": colours["paper"],
                "bordercolor": colours["axis"],
                "font": {"family": FONT, "size": 12 + extra_points, "color": colours["ink"]},
                "align": "left",
            },
            "legend": {
                "font": {"size": 12 + extra_points},
                "itemsizing": "constant",
                "bgcolor": "rgba(0,0,0,0)",
            },
            "annotationdefaults": {"showarrow": False, "font": {"size": 12 + extra_points}},
            "shapedefaults": {"line": {"color": GREY, "width": 1}},
            "modebar": {
                "bgcolor": colours["paper"],
                "color": GREY,
                "activecolor": ACCENT,
                "orientation": "v",
            },
        },
    }


def scatter(points_in_figure: int, **properties: Any) -> go.Scatter | go.Scattergl:
    """SVG starts faster and looks sharper; WebGL copes with many points."""
    return (go.Scatter if points_in_figure <= _SVG_POINTS else go.Scattergl)(**properties)
