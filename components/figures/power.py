"""Power curves of the local-ancestry test and the ordinary one."""

import pandas as pd
import plotly.graph_objects as go

from components.figures.marks import LEGEND_BELOW, band
from components.figures.palette import look
from components.figures.theme import GREY, new_figure, translucent

TEST_NAMES = {"ordinary": "Ordinary", "joint": "Joint", "ancestry_a": "A alone", "ancestry_b": "B alone"}
_STYLES = {
    "ordinary": (GREY, "circle", "solid"),
    "joint": (look(8).colour, "diamond", "solid"),
    "ancestry_a": (look(0).colour, "triangle-up", "dot"),
    "ancestry_b": (look(1).colour, "triangle-down", "dot"),
}


def power_figure(curve: pd.DataFrame, x_title: str) -> go.Figure:
    figure = new_figure(x_title, "Power, by simulation", legend=LEGEND_BELOW)
    for test, (colour, symbol, dash) in _STYLES.items():
        own = curve[curve["test"] == test]
        x, is_main = own["value"].to_numpy(), dash == "solid"
        fill = translucent(colour, 0.18 if is_main else 0.08)
        figure.add_trace(band(x, own["low"], own["high"], fill, showlegend=False, legendgroup=test))
        figure.add_scatter(
            x=x,
            y=own["power"],
            mode="lines+markers",
            line={"color": colour, "dash": dash, "width": 2.5 if is_main else 1.5},
            marker={"color": colour, "symbol": symbol, "size": 7},
            name=TEST_NAMES[test],
            legendgroup=test,
            hovertemplate=f"{TEST_NAMES[test]}: %{{y:.0%}} at %{{x}}<extra></extra>",
        )
    return figure.update_yaxes(range=[-0.03, 1.03], tickformat=".0%")
