"""QQ and Manhattan plots."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.association.inflation import GENOME_WIDE_NEGLOG10P
from analysis.association.manhattan import Manhattan
from analysis.association.qq import TAIL_NEGLOG10P, null_band
from analysis.association.summary import AssociationSummary
from analysis.genome import chromosome_name
from components.figures.palette import Look, Palette
from components.figures.theme import FAINT, GREY, new_figure, plain, scatter

NEGLOG10P = "−log<sub>10</sub> <i>p</i>"
_LABEL_ROOM = 0.021


def qq_figure(
    results: Mapping[str, AssociationSummary], looks: Palette, ceiling: float | None = None
) -> go.Figure:
    """Points above `ceiling` are drawn at it, as triangles."""
    figure = new_figure(f"Expected {NEGLOG10P}", f"Observed {NEGLOG10P}")
    largest = max(result.qq.variants for result in results.values())
    expected, low, high = null_band(largest)
    figure.add_scatter(
        x=np.concatenate([expected, expected[::-1]]),
        y=np.concatenate([high, low[::-1]]),
        mode="lines",
        fill="toself",
        fillcolor=FAINT,
        line_width=0,
        hoverinfo="skip",
        name=f"95% band under the null ({largest:,} tests)",
        legendrank=2000,
    )
    figure.add_scatter(
        x=[0, expected[0]],
        y=[0, expected[0]],
        mode="lines",
        line={"color": GREY, "width": 1},
        hoverinfo="skip",
        showlegend=False,
    )
    points = sum(len(result.qq.rank) for result in results.values())
    for label, result in results.items():
        inflation, look, observed = result.inflation, looks[label], result.qq.observed
        reading = f"λ = {inflation.lambda_gc:.3f}" if inflation.is_meaningful else inflation.covers
        is_cut = observed > (ceiling or np.inf)
        for rows, symbol in ((~is_cut, look.symbol), (is_cut, "triangle-up-open")):
            figure.add_trace(
                scatter(
                    points,
                    x=result.qq.expected[rows].astype(np.float32),
                    y=np.minimum(observed[rows], ceiling or np.inf),
                    customdata=observed[rows],
                    mode="markers",
                    marker={"color": look.colour, "symbol": symbol, "size": 5.5},
                    name=f"{plain(label)}: {reading}",
                    legendgroup=plain(label),
                    showlegend=symbol == look.symbol,
                    hovertemplate=(
                        f"{plain(label)}<br>expected %{{x:.2f}}, observed %{{customdata:.2f}}<extra></extra>"
                    ),
                )
            )
    legend = {"x": 0.01, "y": 0.99, "yanchor": "top", "traceorder": "normal"}
    return figure.update_layout(legend=legend, xaxis_rangemode="tozero", yaxis_rangemode="tozero")


def manhattan_figure(manhattan: Manhattan, look: Look) -> go.Figure:
    axis, points = manhattan.axis, manhattan.points
    chrom, pos = points["chrom"].to_numpy(np.intp), points["pos"].to_numpy()
    is_single = len(axis.codes) == 1
    x = (pos / 1e6 if is_single else axis.place(chrom, pos)).astype(np.float32)
    y = points["neglog10p"].to_numpy()
    title = (
        f"Position on chromosome {chromosome_name(int(axis.codes[0]))} (Mb)" if is_single else "Chromosome"
    )
    figure = new_figure(title, NEGLOG10P, showlegend=False)
    is_odd, is_tail = np.searchsorted(axis.codes, chrom) % 2 == 1, y >= TAIL_NEGLOG10P
    for side, colour in ((~is_odd, look.colour), (is_odd, GREY)):
        bulk, tail = side & ~is_tail, side & is_tail
        figure.add_trace(
            scatter(
                len(y),
                x=x[bulk],
                y=y[bulk],
                mode="markers",
                marker={"color": colour, "size": 4},
                hoverinfo="skip",
            )
        )
        figure.add_trace(
            scatter(
                len(y),
                x=x[tail],
                y=y[tail],
                mode="markers",
                marker={"color": colour, "size": 5},
                text=_labels(points[tail]),
                hovertemplate=f"%{{text}}<br>{NEGLOG10P} = %{{y:.2f}}<extra></extra>",
            )
        )
    figure.add_shape(
        type="line",
        xref="paper",
        x0=0,
        x1=1,
        y0=GENOME_WIDE_NEGLOG10P,
        y1=GENOME_WIDE_NEGLOG10P,
        line_dash="dash",
    )
    figure.update_layout(
        yaxis_range=[0, 1.06 * max(float(y.max()), GENOME_WIDE_NEGLOG10P + 0.5)], xaxis_showgrid=False
    )
    if not is_single:
        middles: list[float] = []
        labels = []
        for code in axis.codes.tolist():
            middle = (axis.left[code] + axis.right[code]) / 2
            if not middles or middle - middles[-1] >= _LABEL_ROOM:
                middles.append(middle)
                labels.append(chromosome_name(code))
        figure.update_xaxes(
            tickvals=middles, ticktext=labels, tickangle=0, tickfont_size=11, range=[-0.004, 1.004]
        )
    return figure


def _labels(points: pd.DataFrame) -> np.ndarray:
    rows = zip(*(points[name].tolist() for name in ("variant", "chrom", "pos")), strict=True)
    return np.array(
        [
            f"<b>{plain(name)}</b><br>" * bool(name) + f"chr{chromosome_name(code)}:{pos:,}"
            for name, code, pos in rows
        ],
        object,
    )
