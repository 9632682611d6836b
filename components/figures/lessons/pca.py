"""Simulated people on two PCs, and the panels that go beside them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from analysis.arrays import Floats
from components.figures.lessons.truth import with_truth
from components.figures.marks import LEGEND_BELOW
from components.figures.palette import look
from components.figures.pca_axes import loadings_figure
from components.figures.theme import ACCENT, GREY, WARM, new_figure

if TYPE_CHECKING:
    from analysis.teaching.pca import Apportionment, Detection, Inversion, Picture, TwoPopulations

POPULATIONS = tuple(f"Population {letter}" for letter in "ABCD")
_ARRANGEMENTS = ("No inverted copy", "One", "Two")
_SECOND = {"xaxis": "x2", "yaxis": "y2"}
_LEFT, _RIGHT = [0, 0.42], [0.55, 1]


def people_traces(picture: "Picture", names: Sequence[str] | None) -> list[dict[str, Any]]:
    """Without `names`, nothing tells the groups apart, not even the order of the points."""
    common = {"type": "scatter", "mode": "markers", "hoverinfo": "skip"}
    if names is None:
        x, y = picture.coordinates[np.argsort(picture.coordinates[:, 1])].T
        marker = {"color": ACCENT, "size": 6, "opacity": 0.6}
        return [common | {"x": x, "y": y, "marker": marker, "showlegend": False}]
    traces = []
    for code in np.unique(picture.groups).tolist():
        x, y = picture.coordinates[picture.groups == code].T
        marker = {"color": look(code).colour, "symbol": look(code).symbol, "size": 6, "opacity": 0.75}
        traces.append(common | {"x": x, "y": y, "marker": marker, "name": f"{names[code]} ({len(x)})"})
    return traces


def _beside(traces: list[dict[str, Any]], x_axis: dict[str, Any], y_axis: dict[str, Any]) -> go.Figure:
    """People on the left, and another panel with these axes."""
    return new_figure(
        "PC1",
        "PC2",
        xaxis_domain=_LEFT,
        xaxis2=x_axis | {"domain": _RIGHT, "anchor": "y2"},
        yaxis2=y_axis | {"anchor": "x2"},
        legend=LEGEND_BELOW,
    ).add_traces(traces)


def scree_beside_people(found: "Detection") -> go.Figure:
    numbers = np.arange(1, len(found.eigenvalues) + 1)
    values = {
        "x": numbers,
        "y": found.eigenvalues,
        "mode": "markers",
        "marker": {"color": ACCENT, "size": 8, "symbol": "diamond"},
        "showlegend": False,
        "hovertemplate": "PC%{x}: %{y:.2f}<extra></extra>",
    }
    edge = {
        "x": [0.5, numbers[-1] + 0.5],
        "y": [found.noise_edge] * 2,
        "mode": "lines",
        "line": {"color": GREY, "dash": "dash", "width": 1.5},
        "name": "Largest eigenvalue of noise (theory)",
        "hoverinfo": "skip",
    }
    height = [0.95 * found.eigenvalues[-1], max(1.4 * found.noise_edge, 1.05 * found.eigenvalues[0])]
    return _beside(
        [*people_traces(found.picture, None), edge | _SECOND, values | _SECOND],
        {"title": {"text": "Principal component"}, "dtick": 1, "showgrid": False},
        {"title": {"text": "Eigenvalue"}, "range": height},
    )


def sweep_beside_people(
    picture: "Picture", design: "TwoPopulations", swept: Sequence[float], r2: Floats
) -> go.Figure:
    grid = np.linspace(0, swept[-1], 121)
    theory = {
        "x": grid,
        "y": design.expected_r2(grid),
        "mode": "lines",
        "line": {"color": GREY, "width": 1.5},
        "name": "Theory",
    }
    simulated = {"x": swept, "y": r2, "mode": "markers", "marker": {"size": 7}, "name": "Simulated"}
    own = {
        "x": [design.fst],
        "y": [picture.between_groups(1)],
        "mode": "markers",
        "marker": {"color": WARM, "symbol": "diamond-open", "size": 14, "line": {"width": 2}},
        "name": "Yours",
    }
    hover = _SECOND | {"hovertemplate": "Fst %{x:.4f}: r² %{y:.2f}<extra></extra>"}
    figure = _beside(
        [*people_traces(picture, POPULATIONS), *(trace | hover for trace in (theory, simulated, own))],
        {"title": {"text": "Fst"}, "dtick": 0.004},
        {"title": {"text": "r² of PC1 with population"}, "range": [-0.06, 1.04]},
    )
    at = {"xref": "x2", "yref": "y2"}
    figure.add_shape(
        type="line", x0=design.threshold, x1=design.threshold, y0=0, y1=1, line_dash="dash", **at
    )
    return figure.add_annotation(x=design.threshold, y=1, yanchor="bottom", text="1/√(<i>nm</i>)", **at)


def inversion_figure(result: "Inversion", revealed: bool) -> go.Figure:
    """The people, beside PC1's loadings along the genome."""
    figure = loadings_figure(result.loadings, 0, result.peak if revealed else None)
    figure.update_traces(showlegend=False, marker_size=3.5)
    figure.add_traces(
        [trace | _SECOND for trace in people_traces(result.picture, _ARRANGEMENTS if revealed else None)]
    )
    ticks = figure.layout.xaxis
    return figure.update_layout(
        xaxis={"domain": [0.48, 1], "tickvals": ticks.tickvals[1::2], "ticktext": ticks.ticktext[1::2]},
        xaxis2={"domain": [0, 0.36], "anchor": "y2", "title": {"text": "PC1"}},
        yaxis2={"anchor": "x2", "title": {"text": "PC2"}},
        legend=LEGEND_BELOW,
        showlegend=True,
    )


def sampling_figure(picture: "Picture", true_fst: float | None) -> go.Figure:
    """With `true_fst`, the populations' centres are joined by lines that are truly of one length."""
    figure = new_figure("PC1", "PC2", yaxis_scaleanchor="x", legend={"y": 0.5, "yanchor": "middle"})
    if true_fst is not None:
        x, y = picture.centres()[[0, 1, 2, 3, 0, 2, 1, 3]].T
        line = {"color": GREY, "dash": "dot", "width": 1.5}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)
        with_truth(figure, f"every dotted line spans the same Fst, {true_fst:g}")
    return figure.add_traces(people_traces(picture, POPULATIONS))


def apportionment_figure(result: "Apportionment", revealed: bool) -> go.Figure:
    rows = ["On PC1<br>and PC2", "Over all<br>markers"]
    between = np.array([result.picture.between_groups(2), result.between][: 1 + revealed])
    bars = [
        _SECOND
        | {
            "type": "bar",
            "x": list(range(len(shares))),
            "y": shares,
            "width": 0.7,
            "marker": {"color": colour, "line": {"width": 0}},
            "text": [f"{share:.0%} {word}" if share >= 0.06 else "" for share in shares],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "constraintext": "none",
            "textangle": 0,
            "textfont": {"color": "white", "size": 12},
            "showlegend": False,
            "hovertemplate": f"%{{y:.1%}} {word} populations<extra></extra>",
        }
        for word, shares, colour in (("between", between, look(8).colour), ("within", 1 - between, "#6b7486"))
    ]
    figure = _beside(
        [*people_traces(result.picture, POPULATIONS), *bars],
        {"tickvals": [0, 1], "ticktext": rows, "range": [-0.5, 1.5], "showgrid": False, "ticks": ""},
        {"title": {"text": "Share of the variance"}, "tickformat": ".0%", "range": [0, 1]},
    )
    if not revealed:
        figure.add_annotation(xref="x2", yref="y2", x=1, y=0.5, text="?", font={"size": 32, "color": GREY})
    return figure.update_layout(barmode="stack", legend_traceorder="normal")
