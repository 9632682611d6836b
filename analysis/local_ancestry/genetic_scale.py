"""Centimorgans for tracts, from the best source at hand."""

from dataclasses import replace

import numpy as np

from analysis.genome import Build, chromosomes
from analysis.readers.genetic_maps import GeneticMap
from analysis.readers.tracts import Tracts

NO_MAP = (
    "No genetic map was given, so centimorgans assume an even rate along each chromosome. "
    "Add a map for sound lengths."
)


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
            cm[rows] = ends[rows] * (chromosome.length_cm / chromosome.length)
            account = replace(account, notes=(*tracts.account.notes, NO_MAP))
    return replace(tracts, account=account, frame=frame.assign(start_cm=cm[:, 0], end_cm=cm[:, 1]))
