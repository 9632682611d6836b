"""Groups and ancestries: stacked proportions, Fst, and the Fst that a study can detect."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.arrays import Floats
from components.figures.palette import UNLABELLED, Palette
from components.figures.pca_axes import HEAT, write_cells
from components.figures.theme import ACCENT, GREY, WARM, new_figure, plain, translucent

MAX_BARS = 1_500
_GAP_SHARE, _NUMBERED_GROUPS, _LEVEL_LABELS = 0.006, 12, 8


def proportions_figure(shares: pd.DataFrame, groups: pd.Series | None, looks: Palette) -> go.Figure:
    """A bar per person, in order within each group. With over `MAX_BARS`, neighbours are averaged."""
    labels = np.full(len(shares), "") if groups is None else groups.fillna(UNLABELLED).to_numpy(str)
    values, per_bar, start = shares.to_numpy(), -(-len(shares) // MAX_BARS), 0.0
    edges, heights, ticks = [], [], {}
    means = {label: values[labels == label].mean(axis=0) for label in np.unique(labels).tolist()}
    for label in sorted(means, key=lambda name: (means[name].argmax(), -means[name].max())):
        own = values[labels == label]
        main = own.argmax(axis=1) if groups is None else np.full(len(own), own.mean(axis=0).argmax())
        own = own[np.lexsort((-own[np.arange(len(own)), main], main))]
        firsts = np.arange(0, len(own), per_bar)
        ends = np.append(firsts, len(own))
        edges.append(start + ends)
        heights += [np.add.reduceat(own, firsts) / np.diff(ends)[:, None], np.zeros((1, own.shape[1]))]
        ticks[start + len(own) / 2] = plain(label)
        start += len(own) + _GAP_SHARE * len(shares)
    x, height = np.concatenate(edges), np.vstack(heights)
    figure = new_figure("People", "Ancestry proportion", hovermode="x unified", showlegend=True)
    for name, own_height, top in zip(shares.columns, height.T, height.cumsum(axis=1).T, strict=True):
        figure.add_scatter(
            x=x,
            y=top.astype(np.float32),
            customdata=own_height.astype(np.float32),
            name=plain(name),
            mode="lines",
            line={"shape": "hv", "width": 0, "simplify": False},
            fill="tonexty",
            fillcolor=looks[name].colour,
            hovertemplate="%{customdata:.1%}",
        )
    names = {
        "tickvals": list(ticks),
        "ticktext": list(ticks.values()),
        "tickangle": 0 if len(ticks) <= _LEVEL_LABELS else -90,
    }
    figure.update_xaxes(**names, ticks="", showgrid=False, range=[0, x[-1]], unifiedhovertitle_text=" ")
    legend = {"traceorder": "reversed", "itemclick": False, "itemdoubleclick": False}
    return figure.update_layout(
        yaxis={"range": [0, 1], "tickformat": ".0%", "fixedrange": True}, legend=legend
    )


def fst_figure(groups: list[str], sizes: list[int], fst: Floats, se: Floats) -> go.Figure:
    places, names = list(range(len(groups))), list(map(plain, groups))
    about = [
        [f"<b>{names[i]} and {names[j]}</b><br>Fst = {fst[i, j]:.4f} ± {se[i, j]:.4f} (SE)" for j in places]
        for i in places
    ]
    figure = new_figure()
    figure.add_heatmap(
        z=np.where(np.eye(len(groups)), np.nan, fst),
        hovertext=about,
        hovertemplate="%{hovertext}<extra></extra>",
        hoverongaps=False,
        zmin=0,
        zmax=max(float(np.nanmax(fst)), 1e-4),
        colorscale=HEAT,
        xgap=2,
        ygap=2,
        colorbar={"title": {"text": "Fst"}, "thickness": 12, "outlinewidth": 0},
    )
    if len(groups) <= _NUMBERED_GROUPS:
        write_cells(figure, [["" if i == j else f"{fst[i, j]:.3f}" for j in places] for i in places])
    bare = {"showgrid": False, "showline": False, "ticks": "", "tickvals": places}
    counted = [f"{name} ({size:,})" for name, size in zip(names, sizes, strict=True)]
    rows = {"ticktext": counted, "range": [len(places) - 0.5, -0.5]}
    return figure.update_layout(
        xaxis=bare | {"ticktext": names, "range": [-0.5, len(places) - 0.5]}, yaxis=bare | rows
    )


def detectability_figure(people: Floats, thresholds: Floats, size: int, fst: float) -> go.Figure:
    """`thresholds` at each number of `people`, with the study's own `size` and the `fst` asked about."""
    figure = new_figure("People", "Fst", showlegend=False)
    figure.add_scatter(
        x=people,
        y=thresholds,
        mode="lines",
        line={"color": ACCENT, "width": 2.5},
        fill="tozeroy",
        fillcolor=translucent(GREY, 0.15),
        hovertemplate="%{x:,.0f} people detect Fst over %{y:.2~g}<extra></extra>",
    )
    figure.add_scatter(
        x=[size],
        y=[fst],
        mode="markers+text",
        text=["This study"],
        textposition="top center",
        marker={"color": WARM, "size": 11, "symbol": "diamond"},
        hoverinfo="skip",
        cliponaxis=False,
    )
    figure.add_annotation(xref="paper", yref="paper", x=0.02, y=0.03, text="Hidden in noise")
    heights = np.log10([min(thresholds.min(), fst / 3), max(thresholds.max(), fst * 3)])
    figure.update_xaxes(type="log", dtick=1, tickformat="~s")
    return figure.update_yaxes(type="log", dtick=1, tickformat="~f", range=heights)
