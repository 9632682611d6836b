"""Axes, panels and marks that the fine-mapping figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.arrays import Floats, Ints
from analysis.genome import chromosome_name
from components.figures.marks import LEGEND_BELOW, axis_suffix
from components.figures.theme import GREY, plain, translucent


def variant_axis(variants: pd.DataFrame) -> tuple[Floats, str]:
    if (variants["pos"] > 0).all():
        title = f"Position on chromosome {chromosome_name(variants['chrom'].iloc[0])} (Mb)"
        return variants["pos"].to_numpy() / 1e6, title
    return np.arange(1.0, len(variants) + 1), "Variant, in file order"


def names_of(variants: pd.DataFrame, rows: Ints) -> list[str]:
    return [plain(name) for name in variants["variant"].iloc[rows].tolist()]


def stems(x: Floats, y: Floats, colour: str, **axes: str) -> go.Scatter:
    gaps = np.full(len(x), np.nan)
    return go.Scatter(
        x=np.column_stack([x, x, gaps]).ravel(),
        y=np.column_stack([np.zeros(len(x)), y, gaps]).ravel(),
        mode="lines",
        line={"color": translucent(colour, 0.35), "width": 1},
        hoverinfo="skip",
        showlegend=False,
        **axes,
    )


def on_panel(index: int) -> dict[str, str]:
    """The axes of a trace in a panel of `side_by_side` or `stacked`."""
    suffix = axis_suffix(index)
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def side_by_side(axes: Sequence[tuple[dict[str, Any], dict[str, Any]]], gap: float = 0.1) -> go.Figure:
    """A panel for each pair of x and y axes."""
    width = (1 - gap * (len(axes) - 1)) / len(axes)
    layout: dict[str, Any] = {}
    for index, (x, y) in enumerate(axes):
        own, left = on_panel(index), index * (width + gap)
        layout[f"xaxis{own['xaxis'][1:]}"] = x | {
            "domain": [left, min(left + width, 1)],
            "anchor": own["yaxis"],
        }
        layout[f"yaxis{own['yaxis'][1:]}"] = y | {"anchor": own["xaxis"]}
    return _figure(layout)


def stacked(titles: Sequence[str], x: dict[str, Any], y: dict[str, Any], gap: float = 0.08) -> go.Figure:
    """A titled panel under another. They share an x axis, and the middle one names the y axis."""
    height = (1 - gap * (len(titles) - 1)) / len(titles)
    layout: dict[str, Any] = {"annotations": []}
    for index, title in enumerate(titles):
        own, top = on_panel(index), 1 - index * (height + gap)
        hidden = {} if index == len(titles) - 1 else {"showticklabels": False, "ticks": "", "title_text": ""}
        shared = {"anchor": own["yaxis"], "matches": "x" if index else None}
        layout[f"xaxis{own['xaxis'][1:]}"] = x | hidden | shared
        named = {} if index == len(titles) // 2 else {"title_text": ""}
        layout[f"yaxis{own['yaxis'][1:]}"] = (
            y | named | {"domain": [max(top - height, 0), top], "anchor": own["xaxis"]}
        )
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(place | {"text": title})
    return _figure(layout)


def _figure(layout: dict[str, Any]) -> go.Figure:
    """In one call: Plotly takes several times as long to update a layout as to make it."""
    return go.Figure(layout={"template": {}, "legend": LEGEND_BELOW} | layout)


def credited(figure: go.Figure, source: str) -> go.Figure:
    """With a line above it that stays in a downloaded image."""
    place = {"xref": "container", "yref": "container", "x": 0, "y": 1, "xanchor": "left", "yanchor": "top"}
    title = place | {"text": plain(source), "font": {"size": 11, "color": GREY}, "pad": {"t": 4, "l": 2}}
    return figure.update_layout(title=title, margin_t=42)


def coverage_axis(lowest: float) -> dict[str, Any]:
    """Up to 100%, with room for a marker there, even when every value is 100%."""
    span = max(1 - lowest, 0.02)
    return {"tickformat": ".1~%", "range": [1 - 1.06 * span, 1 + 0.06 * span]}
