"""A number for each group: counts as bars, estimates as points with intervals."""

import pandas as pd
import plotly.graph_objects as go

from components.figures.palette import Palette
from components.figures.theme import new_figure, plain


def counts_figure(counts: pd.Series, looks: Palette) -> go.Figure:
    figure = new_figure("People", "", barcornerradius=3, bargap=0.3)
    figure.add_bar(
        x=counts.to_numpy(),
        y=list(range(len(counts))),
        orientation="h",
        marker={"color": [looks[label].colour for label in counts.index], "line": {"width": 0}},
        texttemplate="%{x:,}",
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    return figure.update_layout(
        yaxis=_rows(list(map(plain, counts.index))), xaxis_range=[0, 1.15 * counts.max()]
    )


def estimates_figure(
    table: pd.DataFrame, metric: str, title: str, looks: Palette, *, null: float, number_format: str = ".3f"
) -> go.Figure:
    """`table` has group, n, and `metric` with its `_low` and `_high`. `null` gets a line."""
    figure = new_figure(title, "", showlegend=False)
    labels = []
    for place, row in enumerate(table.to_dict("records")):
        value, low, high = (row[metric + end] for end in ("", "_low", "_high"))
        cases = f", {row['cases']:,.0f} cases" if pd.notna(row.get("cases")) else ""
        gap = "<br>" if len(table) <= 10 else "  "
        labels.append(
            f"<b>{plain(row['group'])}</b>{gap}<span style='font-size:11px'>n = {row['n']:,}{cases}</span>"
        )
        if pd.isna(value):
            figure.add_annotation(xref="paper", x=0.5, y=place, text="<i>cannot be judged</i>", font_size=11)
            continue
        look, text = looks[row["group"]], f"{value:{number_format}}"
        figure.add_scatter(
            x=[low, high],
            y=[place] * 2,
            mode="lines",
            line={"color": look.colour, "width": 2.5},
            hoverinfo="skip",
        )
        figure.add_scatter(
            x=[value],
            y=[place],
            mode="markers+text" if len(table) <= 14 else "markers",
            marker={"color": look.colour, "symbol": look.symbol, "size": 12},
            text=[text + " (opposite direction)" * bool(row.get("negative") and null == 0)],
            textposition="top center",
            textfont_size=12,
            cliponaxis=False,
            hovertemplate=(
                f"<b>{plain(row['group'])}</b><br>{text} ({low:{number_format}} to "
                f"{high:{number_format}})<extra></extra>"
            ),
        )
    figure.add_shape(type="line", yref="paper", x0=null, x1=null, y0=0, y1=1, line_dash="dash", layer="below")
    ends = [null, *table[[f"{metric}_low", f"{metric}_high"]].stack().dropna()]
    margin = 0.08 * (max(ends) - min(ends)) or 1
    return figure.update_layout(yaxis=_rows(labels), xaxis_range=[min(ends) - margin, max(ends) + margin])


def _rows(labels: list[str]) -> dict[str, object]:
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.6],
        "ticks": "",
        "ticklabelstandoff": 8,
        "showgrid": False,
        "showline": False,
        "fixedrange": True,
    }
