"""Centimorgans for tracts, from the best source at hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.genome import Build, chromosomes
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.source import Account
from analysis.readers.tracts import AnyTracts, Tracts
from analysis.readers.tracts.model import Held

_ACROCENTRIC = (13, 14, 15, 21, 22)
"""Their short arms are not in genetic maps."""
NO_MAP = (
    "No genetic map was given, so centimorgans assume an even rate along each chromosome. "
    "Add a map for sound lengths."
)


def implied_map(tracts: Tracts) -> GeneticMap:
    """The map that tracts' own centimorgans trace, for the chromosomes on which they have some."""
    points: dict[int, tuple[Ints, Floats]] = {}
    for _, own in tracts.frame.dropna(subset=["start_cm", "end_cm"]).groupby("chrom"):
        pos, first = np.unique(np.append(own["start"], own["end"]), return_index=True)
        cm = np.append(own["start_cm"], own["end_cm"])[first]
        points[int(own["chrom"].iloc[0])] = pos, np.maximum.accumulate(cm)
    return GeneticMap(tracts.account, points)


def with_centimorgans(tracts: Held, genetic_map: GeneticMap | None, build: Build) -> Held:
    """The tracts' own values where they have them, then the map's, then an even rate, which is noted."""
    if not (unknown := _unmeasured(tracts)):
        return tracts
    if genetic_map and genetic_map.account.build not in (None, build):
        genetic_map = None
    account: Account = tracts.account
    if unknown.difference(genetic_map.points if genetic_map else ()) & chromosomes(build).keys():
        account = replace(account, notes=(*account.notes, NO_MAP))

    def measured(frame: pd.DataFrame) -> pd.DataFrame:
        chrom, ends = frame["chrom"].to_numpy(), frame[["start", "end"]].to_numpy()
        cm = frame[["start_cm", "end_cm"]].to_numpy(np.float32, copy=True)
        for code in unknown:
            rows = np.flatnonzero(chrom == code)
            if genetic_map and code in genetic_map.points:
                cm[rows] = genetic_map.cm_at(code, ends[rows])
            elif chromosome := chromosomes(build).get(code):
                first = chromosome.centromere_end if code in _ACROCENTRIC else 0
                cm[rows] = np.interp(ends[rows], (first, chromosome.length), (0, chromosome.length_cm))
        return frame.assign(start_cm=cm[:, 0], end_cm=cm[:, 1])

    return replace(tracts.mapped(measured), account=account)


def _unmeasured(tracts: AnyTracts) -> set[int]:
    """The chromosomes on which some tract lacks centimorgans."""
    found: set[int] = set()
    for frame in [tracts.frame] if isinstance(tracts, Tracts) else tracts.frames:
        lacking = np.isnan(frame["start_cm"].to_numpy()) | np.isnan(frame["end_cm"].to_numpy())
        found.update(np.flatnonzero(np.bincount(frame["chrom"].to_numpy()[lacking])).tolist())
    return found
