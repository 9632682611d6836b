"""How far LD is summed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.readers.genetic_maps import GeneticMap

USUAL_CM, ADMIXED_CM = 1.0, 20.0
_BP_PER_CM = 1e6


@dataclass(frozen=True)
class Window:
    width: float
    unit: Literal["cM", "kb"]

    def __str__(self) -> str:
        return f"{self.width:,g} {self.unit}"


def window_asked(cm: float | None, kb: float | None) -> Window | None:
    if cm is not None and kb is not None:
        raise InputError("Give the window in cM or in kb, not both.")
    window = Window(cm, "cM") if cm is not None else None if kb is None else Window(kb, "kb")
    if window and not 0 < window.width < np.inf:
        raise InputError(f"The window is {window}. Give a width above 0.")
    return window


def centimorgans(variants: pd.DataFrame, genetic_map: GeneticMap | None) -> Floats | None:
    """From a map, extended at 1 cM per Mb past its ends, or else from the variants' own column."""
    chrom, pos = variants["chrom"].to_numpy(), variants["pos"].to_numpy()
    if genetic_map is not None:
        cm = np.empty(len(variants))
        for code in np.unique(chrom).tolist():
            own = pos[chrom == code]
            beyond = own - np.clip(own, *genetic_map.span(code))
            cm[chrom == code] = genetic_map.cm_at(code, own) + beyond / _BP_PER_CM
        return cm
    if "cm" not in variants:
        return None
    given = variants["cm"].fillna(0).astype(float)
    rising = given.groupby(chrom).cummax()
    spans = rising.groupby(chrom).agg(np.ptp).sum(), pd.Series(pos).groupby(chrom).agg(np.ptp).sum()
    # A column of zeros, of Morgans or of base pairs is no use as centimorgans.
    return rising.to_numpy() if 0.05 < spans[0] * _BP_PER_CM / max(spans[1], 1) < 50 else None
