"""A locus's posterior probabilities, and its credible sets' coverage."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.finemapping.credible_sets import CredibleSet
from analysis.finemapping.study_loci import MappedLocus
from analysis.genome import chromosome_name
from components.figures.theme import ACCENT, GREY, WARM, new_figure, plain, scatter, translucent

_LEGEND_BELOW = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0}


def posterior_figure(locus: MappedLocus, chosen: CredibleSet) -> go.Figure:
    variants, posterior = locus.variants, locus.mapping.posterior
    is_placed = bool((variants["pos"] > 0).all())
    x = variants["pos"].to_numpy() / 1e6 if is_placed else np.arange(1.0, len(variants) + 1)
    title = (
        f"Position on chromosome {chromosome_name(variants['chrom'].iloc[0])} (Mb)"
        if is_placed
        else "Variant, in file order"
    )
    figure = new_figure(
        title, "Posterior probability of being causal", legend=_LEGEND_BELOW, yaxis_rangemode="tozero"
    )
    members, gaps = chosen.members, np.full(chosen.size, np.nan)
    figure.add_scatter(
        x=np.column_stack([x[members], x[members], gaps]).ravel(),
        y=np.column_stack([np.zeros(chosen.size), posterior[members], gaps]).ravel(),
        mode="lines",
        line={"color": translucent(ACCENT, 0.35), "width": 1},
        hoverinfo="skip",
        showlegend=False,
    )
    others = np.setdiff1d(np.arange(len(x)), members)
    for rows, name, marker in (
        (others, "Other variants", {"color": GREY, "size": 6, "symbol": "circle-open"}),
        (members, f"In the {100 * chosen.threshold:.4g}% set", {"color": ACCENT, "size": 9, "opacity": 0.85}),
    ):
        figure.add_trace(
            scatter(
                len(x),
                x=x[rows],
                y=posterior[rows],
                mode="markers",
                marker=marker,
                name=name,
                text=[plain(name) for name in variants["variant"].iloc[rows].tolist()],
                customdata=locus.mapping.z[rows],
                hovertemplate=(
                    "<b>%{text}</b><br>probability %{y:.3~g}<br>z = %{customdata:.2f}<extra></extra>"
                ),
            )
        )
    return figure.update_layout(
        legend_traceorder="reversed", yaxis_range=np.array([-0.03, 1.08]) * posterior.max()
    )


def coverage_figure(curves: pd.DataFrame, chosen: CredibleSet) -> go.Figure:
    figure = new_figure("Threshold", "Coverage", legend=_LEGEND_BELOW, hovermode="x unified")
    x = curves["threshold"].to_numpy()
    figure.add_scatter(
        x=[x[0], 1],
        y=[x[0], 1],
        mode="lines",
        line={"color": GREY, "width": 1, "dash": "dot"},
        hoverinfo="skip",
        showlegend=False,
    )
    lines = [("Claimed", "claimed_coverage", chosen.claimed_coverage, ACCENT, "hv", "circle")]
    if curves["corrected_coverage"].notna().all():
        lines.append(
            ("Corrected", "corrected_coverage", chosen.corrected_coverage, WARM, "linear", "diamond")
        )
        figure.add_scatter(
            x=np.concatenate([x, x[::-1]]),
            y=np.concatenate([curves["spread_high"], curves["spread_low"][::-1]]),
            mode="lines",
            fill="toself",
            fillcolor=translucent(WARM, 0.16),
            line_width=0,
            hoverinfo="skip",
            name="95% spread",
            legendrank=2000,
        )
    for name, column, at_threshold, colour, shape, symbol in lines:
        line = {"color": colour, "width": 2, "shape": shape}
        figure.add_scatter(
            x=x, y=curves[column].to_numpy(), mode="lines", line=line, name=name, hovertemplate="%{y:.1%}"
        )
        marker = {"color": colour, "size": 10, "symbol": symbol}
        figure.add_scatter(
            x=[chosen.threshold],
            y=[at_threshold],
            mode="markers",
            marker=marker,
            hoverinfo="skip",
            showlegend=False,
            cliponaxis=False,
        )
    figure.add_shape(
        type="line",
        yref="paper",
        x0=chosen.threshold,
        x1=chosen.threshold,
        y0=0,
        y1=1,
        line_dash="dash",
        layer="below",
    )
    lowest = min(0.5, curves[["corrected_coverage", "spread_low"]].min().fillna(1).min())
    return figure.update_layout(
        xaxis={"tickformat": ".0%", "hoverformat": ".1%", "range": [0.5, 1]},
        yaxis={"tickformat": ".0%", "range": [lowest - 0.01, 1.005]},
        legend_traceorder="normal",
    )
