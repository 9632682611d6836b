"""Centimorgans for tracts, from the best source at hand."""

from dataclasses import replace

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.genome import Build, chromosomes
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.tracts import Tracts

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


def with_centimorgans(tracts: Tracts, genetic_map: GeneticMap | None, build: Build) -> Tracts:
    """The tracts' own values where they have them, then the map's, then an even rate, which is noted."""
    frame = tracts.frame
    unknown = (frame["start_cm"].isna() | frame["end_cm"].isna()).to_numpy()
    if not unknown.any():
        return tracts
    if genetic_map and genetic_map.account.build not in (None, build):
        genetic_map = None
    chrom, ends = frame["chrom"].to_numpy(), frame[["start", "end"]].to_numpy()
    cm, account = frame[["start_cm", "end_cm"]].to_numpy(np.float32, copy=True), tracts.account
    for code in map(int, np.unique(chrom[unknown])):
        rows = np.flatnonzero(chrom == code)
        if genetic_map and code in genetic_map.points:
            cm[rows] = genetic_map.cm_at(code, ends[rows])
        elif chromosome := chromosomes(build).get(code):
            first = chromosome.centromere_end if code in _ACROCENTRIC else 0
            cm[rows] = np.interp(ends[rows], (first, chromosome.length), (0, chromosome.length_cm))
            account = replace(account, notes=(*tracts.account.notes, NO_MAP))
    return replace(tracts, account=account, frame=frame.assign(start_cm=cm[:, 0], end_cm=cm[:, 1]))
