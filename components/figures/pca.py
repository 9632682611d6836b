"""People on two principal components, and the scree plot."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.arrays import Bools, Ints
from analysis.structure.spectrum import Spectrum
from components.figures.palette import UNLABELLED, Look, Palette
from components.figures.theme import ACCENT, GREY, new_figure, plain, scatter
from components.figures.thinning import points_to_draw

_SCREE_AXES = 20


def pca_figure(
    coordinates: pd.DataFrame,
    titles: tuple[str, str],
    colour_by: pd.Series | None,
    looks: Palette | None,
    selected: Bools | None,
) -> go.Figure:
    """`coordinates` has the two axes, indexed by ID. Each point's `customdata` is its row.

    `looks` colours labels; without it, `colour_by` is a number.
    """
    x, y = (coordinates.iloc[:, axis].to_numpy(np.float32) for axis in (0, 1))
    drawn = points_to_draw(x, y)
    figure = new_figure(*titles, dragmode="lasso", uirevision="|".join(titles))
    size = 6 if len(drawn) < 5_000 else 4 if len(drawn) < 20_000 else 3

    def add(rows: Ints, name: str, marker: dict[str, object], detail: str, *, in_legend: bool = True) -> None:
        trace = scatter(
            len(drawn),
            x=x[rows],
            y=y[rows],
            customdata=rows.astype(np.int32),
            text=np.array([plain(person) for person in coordinates.index[rows].tolist()], object),
            name=name,
            showlegend=in_legend,
            mode="markers",
            marker={"size": size, "opacity": 0.75, **marker},
            unselected={"marker": {"opacity": 0.1}},
            hovertemplate=f"<b>%{{text}}</b>{detail}<extra></extra>",
        )
        if selected is not None:
            trace.selectedpoints = np.flatnonzero(selected[rows]).tolist()
        figure.add_trace(trace)

    if colour_by is None:
        add(drawn, "Everyone", {"color": ACCENT}, "", in_legend=False)
    elif looks is not None:
        codes = pd.Categorical(colour_by.fillna(UNLABELLED), categories=list(looks)).codes
        counts = np.bincount(codes, minlength=len(looks))
        for code, (label, look) in enumerate(looks.items()):
            if counts[code]:
                add(
                    drawn[codes[drawn] == code],
                    f"{plain(label)} ({counts[code]:,})",
                    _marker(look),
                    f"<br>{plain(label)}",
                )
        figure.update_layout(showlegend=True, legend_title_text=plain(colour_by.name))
    else:
        values = colour_by.to_numpy(np.float32)
        known, unknown = drawn[~np.isnan(values[drawn])], drawn[np.isnan(values[drawn])]
        add(unknown, "no value", {"color": GREY, "symbol": "circle-open"}, "<br>no value")
        bar = {
            "title": {"text": plain(colour_by.name), "side": "right"},
            "thickness": 12,
            "len": 0.8,
            "outlinewidth": 0,
        }
        scale = {"color": values[known], "colorscale": "Viridis", "colorbar": bar}
        add(known, "", scale, f"<br>{plain(colour_by.name)}: %{{marker.color:.4~g}}", in_legend=False)
        figure.update_layout(showlegend=bool(len(unknown)))
    # A new value makes Plotly drop its own idea of what is selected.
    return figure.update_layout(selectionrevision=str(None if selected is None else hash(selected.tobytes())))


def _marker(look: Look) -> dict[str, object]:
    return {"color": look.colour, "symbol": look.symbol}


def scree_figure(spectrum: Spectrum, shown: tuple[str, str]) -> go.Figure:
    values = spectrum.values[:_SCREE_AXES]
    numbers = np.arange(1, len(values) + 1)
    figure = new_figure(
        "Principal component", "Eigenvalue" if spectrum.are_eigenvalues else "Variance of the coordinates"
    )
    figure.add_bar(
        x=numbers,
        y=values,
        marker={
            "color": [ACCENT if f"PC{number}" in shown else GREY for number in numbers],
            "line": {"width": 0},
        },
        hovertemplate="PC%{x}: %{y:.4~g}<extra></extra>",
    )
    return figure.update_layout(xaxis={"dtick": 1, "showgrid": False, "tickangle": 0}, barcornerradius=3)
