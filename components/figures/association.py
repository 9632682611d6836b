"""Several tests of one trait, side by side: QQ panels, stacked Manhattan plots and a locus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from analysis.association.inflation import Inflation
from analysis.association.manhattan import Manhattan
from analysis.association.qq import QQ, null_band
from analysis.genome import chromosome_name
from components.figures.manhattan import NEGLOG10P, manhattan_figure
from components.figures.marks import LEGEND_ABOVE, axis_suffix, band, bars, diagonal
from components.figures.palette import Look
from components.figures.theme import ACCENT, FAINT, GREY, WARM, new_figure, plain, scatter, translucent

if TYPE_CHECKING:
    import pandas as pd

    from analysis.gwas.loci import Signal

_MOST_COLUMNS = 4
_HEADROOM, _BAND_ROOM = 1.2, 1.1
_MARK = {"color": WARM, "symbol": "diamond", "size": 10, "line": {"color": "white", "width": 1}}


@dataclass(frozen=True)
class Panel:
    """`marked` is the -log10 p of the lactase-like variant. Without a `qq`, the panel has only its words."""

    label: str
    reading: str
    look: Look
    qq: QQ | None = None
    marked: float | None = None


def _domain(index: int, count: int, gap: float) -> list[float]:
    size = (1 - gap * (count - 1)) / count
    return [index * (size + gap), min(index * (size + gap) + size, 1)]


def _shared_titles(figure: go.Figure, y_title: str, x_title: str = "") -> go.Figure:
    paper = {"xref": "paper", "yref": "paper", "font_size": 13}
    figure.add_annotation(text=y_title, x=0, y=0.5, xanchor="right", xshift=-34, textangle=-90, **paper)
    if x_title:
        figure.add_annotation(text=x_title, x=0.5, y=0, yanchor="top", yshift=-24, **paper)
    return figure


def qq_panels(panels: Sequence[Panel], ceiling: float | None) -> go.Figure:
    """On common axes. Points above `ceiling` are drawn at it, as triangles."""
    drawn = [panel.qq for panel in panels if panel.qq]
    width = 1.06 * max(float(qq.expected[0]) for qq in drawn)
    height = _HEADROOM * max(
        _BAND_ROOM * width, min(max(float(qq.observed[0]) for qq in drawn), ceiling or np.inf)
    )
    rows = -(-len(panels) // _MOST_COLUMNS)
    columns = -(-len(panels) // rows)
    traces: list[Any] = []
    axes, labels = {}, []
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        x, y = f"x{axis_suffix(index)}", f"y{axis_suffix(index)}"
        common = {"fixedrange": True, "showgrid": False}
        across = {"domain": _domain(column, columns, 0.025), "anchor": y, "range": [0, width], "dtick": 1}
        up = {"domain": _domain(rows - 1 - row, rows, 0.07), "anchor": x, "range": [0, height], "nticks": 6}
        axes[f"xaxis{axis_suffix(index)}"] = (
            common | across | {"showticklabels": index + columns >= len(panels)}
        )
        axes[f"yaxis{axis_suffix(index)}"] = common | up | {"showticklabels": not column}
        place = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0.02, "y": 1, "align": "left"}
        text = f"<b>{plain(panel.label)}</b><br>{plain(panel.reading)}"
        labels.append({"text": text, "xanchor": "left", "yanchor": "top", **place})
        own = _qq_traces(panel, panel.qq, ceiling) if panel.qq else [{}]
        traces += [trace | {"type": "scatter", "xaxis": x, "yaxis": y, "showlegend": False} for trace in own]
    if is_marked := any(panel.marked is not None for panel in panels):
        key = {"name": "Lactase-like variant, which has no effect", "mode": "markers", "marker": _MARK}
        traces.append(key | {"x": [None], "y": [None]})
    # In one call: Plotly takes several times as long to update a figure as to make it.
    layout = {"template": {}, "annotations": labels, "legend": LEGEND_ABOVE, "margin": {"b": 50}}
    figure = go.Figure(traces, layout | axes | {"showlegend": is_marked})
    return _shared_titles(figure, f"Observed {NEGLOG10P}", f"Expected {NEGLOG10P}")


def _qq_traces(panel: Panel, qq: QQ, ceiling: float | None) -> list[dict[str, Any]]:
    expected, low, high = null_band(qq.variants)
    traces = [band(expected, low, high, FAINT), diagonal(0, expected[0], "solid")]
    traces, top = [trace.to_plotly_json() for trace in traces], ceiling or np.inf
    hover = f"{plain(panel.label)}<br>expected %{{x:.2f}}, observed %{{customdata:.2f}}<extra></extra>"
    for rows, symbol in ((qq.observed <= top, "circle"), (qq.observed > top, "triangle-up-open")):
        if rows.any():
            x, y = (values[rows].astype(np.float32) for values in (qq.expected, qq.observed))
            marker = {"color": panel.look.colour, "symbol": symbol, "size": 4.5}
            style = {"mode": "markers", "marker": marker, "hovertemplate": hover}
            traces.append({"x": x, "y": np.minimum(y, top), "customdata": y} | style)
    if panel.marked is not None:
        traces.append(
            {
                "x": [np.interp(panel.marked, qq.observed[::-1], qq.expected[::-1])],
                "y": [min(panel.marked, top)],
                "mode": "markers",
                "marker": _MARK,
                "cliponaxis": False,
                "hovertemplate": f"Lactase-like variant: {NEGLOG10P} = {panel.marked:.2f}<extra></extra>",
            }
        )
    return traces


def _stack(figure: go.Figure, labels: Sequence[str], top: float) -> go.Figure:
    """Give the figure a vertical axis for each label, from the top down, over one horizontal axis."""
    for index, label in enumerate(labels):
        domain = _domain(len(labels) - 1 - index, len(labels), 0.25 / len(labels))
        axis = {"domain": domain, "range": [0, top], "fixedrange": True, "nticks": 4, "title_text": ""}
        figure.update_layout({f"yaxis{axis_suffix(index)}": axis | {"anchor": "x", "zeroline": True}})
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": domain[1]}
        figure.add_annotation(text=label, xanchor="left", yanchor="bottom", **place)
    figure.update_layout(xaxis_anchor=f"y{axis_suffix(len(labels) - 1)}", showlegend=False)
    return _shared_titles(figure, NEGLOG10P)


def manhattan_stack(plots: Sequence[tuple[str, Manhattan, Look]], threshold: float) -> go.Figure:
    """The plots must share a genome axis. They are drawn on one scale."""
    parts = [manhattan_figure(manhattan, look, threshold) for _, manhattan, look in plots]
    figure = new_figure().update_layout(xaxis=parts[0].layout.xaxis)
    points = sum(len(manhattan.points) for _, manhattan, _ in plots)
    for index, part in enumerate(parts):
        axis = f"y{axis_suffix(index)}"
        for trace in part.data:
            properties = {name: trace[name] for name in trace.to_plotly_json() if name != "type"}
            figure.add_trace(
                scatter(points, **properties | {"marker": trace.marker.to_plotly_json(), "yaxis": axis})
            )
        figure.add_shape(part.layout.shapes[0].update(yref=axis))
    top = max(part.layout.yaxis.range[1] for part in parts)
    return _stack(figure, [f"<b>{plain(label)}</b>" for label, _, _ in plots], top)


def locus_figure(
    variants: "pd.DataFrame", signals: Sequence[tuple[str, str, "Signal", Look]], causal: Sequence[int]
) -> go.Figure:
    """Each signal has a label and a reading. Its credible set is coloured, and `causal` positions dashed."""
    x, names = variants["pos"].to_numpy() / 1e6, variants["id"].fillna("").map(plain).to_numpy(object)
    figure = new_figure(f"Position on chromosome {chromosome_name(variants['chrom'].iloc[0])} (Mb)")
    hover = f"%{{text}} at %{{x:.6f}} Mb<br>{NEGLOG10P} = %{{y:.2f}}<extra></extra>"
    for index, (_, _, signal, look) in enumerate(signals):
        axis, y = f"y{axis_suffix(index)}", signal.neglog10p
        outside = {"color": translucent(GREY, 0.6), "size": 5}
        inside = {"color": look.colour, "symbol": look.symbol, "size": 8}
        for rows, marker in ((~signal.in_set, outside), (signal.in_set, inside)):
            own = {"x": x[rows], "y": y[rows], "text": names[rows], "marker": marker, "yaxis": axis}
            figure.add_trace(scatter(len(x) * len(signals), mode="markers", hovertemplate=hover, **own))
        column = {"yref": f"{axis} domain", "y0": 0, "y1": 1, "layer": "below"}
        if signal.span:
            ends = {"x0": x[signal.in_set].min(), "x1": x[signal.in_set].max()}
            figure.add_shape(
                type="rect", fillcolor=translucent(look.colour, 0.14), line_width=0, **ends, **column
            )
        for position in causal:
            figure.add_shape(type="line", x0=position / 1e6, x1=position / 1e6, line_dash="dash", **column)
    top = 1.15 * max(float(np.nan_to_num(signal.neglog10p).max(initial=4)) for _, _, signal, _ in signals)
    labels = [f"<b>{plain(label)}</b>  {plain(reading)}" for label, reading, _, _ in signals]
    return _stack(figure.update_layout(xaxis_showgrid=False), labels, top)


def lambda_by_pcs_figure(inflations: Sequence[Inflation], chosen: int) -> go.Figure:
    """A point's `customdata` is its number of PCs."""
    figure = new_figure("PCs adjusted for", "λ, with its 95% interval", showlegend=False)
    value, low, high = (
        np.array([getattr(i, name) for i in inflations]) for name in ("lambda_gc", "low", "high")
    )
    counts = list(range(len(value)))
    figure.add_scatter(
        x=counts,
        y=value,
        customdata=counts,
        mode="lines+markers",
        line_color=ACCENT,
        marker={
            "color": [WARM if count == chosen else ACCENT for count in counts],
            "size": [13 if count == chosen else 8 for count in counts],
            "opacity": 1,
        },
        error_y=bars(value - low, high - value, GREY),
        hovertemplate="%{x} PCs: λ = %{y:.3f}<extra></extra>",
    )
    figure.add_shape(type="line", xref="paper", x0=0, x1=1, y0=1, y1=1, line_dash="dash")
    return figure.update_xaxes(dtick=1, showgrid=False)
