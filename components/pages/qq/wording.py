"""Words, colours and tables that the tabs share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.association.strata import Stratum
from analysis.study.inputs import Input
from components.figures.palette import Look, Palette, look
from components.figures.qq import Curve
from components.figures.theme import GREY
from components.pages.common import looks_for
from components.spec.page import Visit

BEFORE = Look(GREY, "circle")
LAMBDA_FORMATS = dict.fromkeys(("λ", "95% low", "95% high", "λ by mean"), ".3f")
_SLOTS = (1, 4, 2, 3, 0, 5, 6, 7)


def nth_look(index: int) -> Look:
    return look(_SLOTS[index % len(_SLOTS)])


def looks_of(visit: Visit, items: Sequence[Input]) -> Palette:
    """A set has its group's colour where that tells the sets apart."""
    groups = [item.entry.group for item in items if item.entry.group]
    if len(set(groups)) == len(items):
        looks = looks_for(visit, groups)
        return {item.label: looks[group] for item, group in zip(items, groups, strict=True)}
    return {item.label: nth_look(index) for index, item in enumerate(items)}


def curve_of(stratum: Stratum, curve_look: Look) -> Curve:
    reading = (
        f"n = {stratum.qq.variants:,}" if np.isnan(stratum.lambda_gc) else f"λ = {stratum.lambda_gc:.3f}"
    )
    return Curve(stratum.name, reading, stratum.qq, curve_look)


def strata_table(strata: Sequence[Stratum]) -> pd.DataFrame:
    """Without columns of lambdas where there are none."""
    return pd.DataFrame(
        {
            "Group": stratum.name,
            "Variants": stratum.qq.variants,
            "λ": stratum.lambda_gc,
            "95% low": stratum.low,
            "95% high": stratum.high,
            "λ by mean": stratum.lambda_mean,
            "p < 5×10⁻⁸": stratum.significant,
        }
        for stratum in strata
    ).dropna(axis="columns", how="all")
