"""One person's chromosomes, to scale, painted by ancestry."""

from collections.abc import Iterable, Mapping
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.arrays import Floats
from analysis.genome import LAST_AUTOSOME, Build, Chromosome, X, chromosome_name, chromosomes
from components.figures.palette import Palette
from components.figures.theme import GREY, new_figure, plain, translucent

_HALF_WIDTH, _APART = 0.16, 0.19
_TIP_MB, _PINCH_MB, _PINCH_DEPTH = 2.8, 3.2, 0.62
UNSURE_OPACITY = 0.4
_PATTERNS = ("", "/", ".", "x", "-", "\\", "+")

Outline = tuple[Floats, Floats]


def karyogram_figure(
    tracts: pd.DataFrame,
    build: Build,
    shares: Mapping[str, float],
    looks: Palette,
    *,
    patterns: bool = False,
    confident_from: float = 0.0,
) -> go.Figure:
    """`tracts` are one person's. X is drawn if it is called, and once if only one copy is."""
    sizes = chromosomes(build)
    tracts = tracts[tracts["chrom"].isin(list(sizes))]
    x_copies = sorted(set(tracts["haplotype"][tracts["chrom"] == X]))
    places = {
        (code, copy): code + (2 * copy - 1) * _APART
        for code in range(1, LAST_AUTOSOME + 1)
        for copy in (0, 1)
    }
    places |= {(X, copy): X + (2 * copy - 1) * _APART * (len(x_copies) - 1) for copy in x_copies}
    profiles = {code: _profile(chromosome) for code, chromosome in sizes.items()}
    whole = _joined(_slice(profiles[code], centre, 0, np.inf) for (code, _), centre in places.items())

    figure = new_figure("", f"Position (Mb, {build})")
    flat = {"mode": "lines", "fill": "toself", "hoverinfo": "skip", "line": {"width": 0, "simplify": False}}
    figure.add_scatter(**whole, **flat, name="Not called", fillcolor=translucent(GREY, 0.14), legendrank=2000)

    def outlines(own: pd.DataFrame) -> dict[str, Floats]:
        rows = zip(own["chrom"].tolist(), own["haplotype"].tolist(), own["start"], own["end"], strict=True)
        return _joined(
            _slice(profiles[c], places[c, h], (start - 1) / 1e6, end / 1e6) for c, h, start, end in rows
        )

    unsure = tracts["confidence"] < confident_from
    for (ancestry, look), pattern in zip(looks.items(), cycle(_PATTERNS)):
        is_own = tracts["ancestry"] == ancestry
        share = f"  {shares[ancestry]:.1%}" if np.isfinite(shares[ancestry]) else ""
        texture = {"shape": pattern, "size": 5, "solidity": 0.3, "fgcolor": "white", "bgcolor": look.colour}
        figure.add_scatter(
            **outlines(tracts[is_own & ~unsure]),
            **flat,
            name=plain(ancestry) + share,
            fillcolor=look.colour,
            fillpattern=texture if patterns else None,
        )
        if (is_own & unsure).any():
            figure.add_scatter(
                **outlines(tracts[is_own & unsure]),
                **flat,
                name=f"{plain(ancestry)}, low confidence",
                fillcolor=translucent(look.colour, UNSURE_OPACITY),
                legendrank=1500,
            )
    edge = {"width": 0.7, "color": GREY, "simplify": False}
    figure.add_scatter(**whole, mode="lines", line=edge, hoverinfo="skip", showlegend=False)
    figure.add_trace(_hover_targets(tracts, places))
    codes = sorted({code for code, _ in places})
    return figure.update_layout(
        xaxis={
            "title": {"text": "Chromosome", "standoff": 6},
            "side": "top",
            "tickvals": codes,
            "ticktext": [chromosome_name(code) for code in codes],
            "range": [0.35, codes[-1] + 0.65],
            "ticks": "",
            "tickangle": 0,
            "showgrid": False,
            "showline": False,
        },
        yaxis={"range": [sizes[1].length / 1e6 + 3, -2], "showgrid": False},
        legend={
            "x": 0.99,
            "xanchor": "right",
            "y": 0.02,
            "yanchor": "bottom",
            "title_text": "Share of called autosomes",
            "font_size": 13,
            "title_font_size": 13,
            "traceorder": "normal",
        },
        margin={"t": 50, "b": 20, "r": 28},
        barmode="overlay",
    )


def _profile(chromosome: Chromosome) -> Outline:
    """Positions in Mb with the half-width at each: round tips, and a pinch at the centromere."""
    length = chromosome.length / 1e6
    middle = (chromosome.centromere_start + chromosome.centromere_end) / 2e6
    angle = np.linspace(0, np.pi / 2, 7)
    along, across = 1 - np.cos(angle), np.sin(angle)
    waist = 1 - _PINCH_DEPTH * (1 - across)
    positions = [
        _TIP_MB * along,
        middle - _PINCH_MB * along[::-1],
        middle + _PINCH_MB * along[1:],
        length - _TIP_MB * along[::-1],
    ]
    return np.concatenate(positions), _HALF_WIDTH * np.concatenate(
        [across, waist[::-1], waist[1:], across[::-1]]
    )


def _slice(profile: Outline, centre: float, start: float, end: float) -> Outline:
    """The polygon of a chromosome between two positions."""
    positions, widths = profile
    start, end = min(start, positions[-1]), min(end, positions[-1])
    y = np.concatenate([[start], positions[(positions > start) & (positions < end)], [end]])
    half = np.interp(y, positions, widths)
    x = np.concatenate([centre - half, centre + half[::-1], [centre - half[0], np.nan]])
    return x, np.concatenate([y, y[::-1], [start, np.nan]])


def _joined(shapes: Iterable[Outline]) -> dict[str, Floats]:
    """One trace for many polygons. The first gap keeps an ancestry with no tract in the legend."""
    x, y = zip((np.array([np.nan]),) * 2, *shapes, strict=True)
    return {"x": np.concatenate(x, dtype=np.float32), "y": np.concatenate(y, dtype=np.float32)}


def tract_labels(tracts: pd.DataFrame) -> list[str]:
    """What hovering over each tract says."""
    names = ("ancestry", "haplotype", "chrom", "start", "end", "confidence")
    rows = zip(*(tracts[name].tolist() for name in names), tracts["end_cm"] - tracts["start_cm"], strict=True)
    return [
        f"<b>{plain(ancestry)}</b>, haplotype {copy + 1}<br>chr{chromosome_name(code)}:{start:,}–{end:,}"
        f"<br>{(end - start + 1) / 1e6:.2f} Mb"
        + (f", {cm:.1f} cM" if np.isfinite(cm) else "")
        + (f"<br>Confidence {confidence:.2f}" if np.isfinite(confidence) else "")
        for ancestry, copy, code, start, end, confidence, cm in rows
    ]


def _hover_targets(tracts: pd.DataFrame, places: Mapping[tuple[int, int], float]) -> go.Bar:
    """Filled polygons have one label per trace, so invisible bars lie over the tracts."""
    return go.Bar(
        x=[places[key] for key in zip(tracts["chrom"].tolist(), tracts["haplotype"].tolist(), strict=True)],
        base=((tracts["start"] - 1) / 1e6).tolist(),
        y=((tracts["end"] - tracts["start"] + 1) / 1e6).to_numpy(),
        width=2 * _HALF_WIDTH,
        marker={"opacity": 0, "line": {"width": 0}},
        customdata=[chromosome_name(code) for code in tracts["chrom"]],
        hovertext=tract_labels(tracts),
        hoverinfo="text",
        showlegend=False,
    )
