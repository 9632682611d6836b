"""Only where each haplotype's ancestry changes: all that a look-up by position needs."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.readers.genotypes.files import groups
from analysis.readers.source import Account
from analysis.readers.tracts.model import AnyTracts, places_in


@dataclass(frozen=True)
class Track:
    """One chromosome's haplotypes in turn, at five bytes a tract.

    Attributes
    ----------
    edges, codes
        After each of these positions, the ancestry is the code less 1. A haplotype's last code is 0.
    haplotypes, sizes
        Twice each one's person, plus 0 or 1; and its number of edges.
    """

    edges: Ints
    codes: Ints
    haplotypes: Ints
    sizes: Ints


@dataclass(frozen=True)
class Tracks:
    account: Account
    samples: tuple[str, ...]
    ancestries: tuple[str, ...]
    by_chromosome: dict[int, Track]


def tracks_of(tracts: AnyTracts) -> Tracks:
    names = pd.Index(tracts.samples, dtype="str")
    parts: defaultdict[int, list[tuple[Ints, ...]]] = defaultdict(list)
    for frame in tracts.frames:
        haplotype = 2 * places_in(names, frame["sample"]) + frame["haplotype"].to_numpy()
        code = frame["ancestry"].cat.codes.to_numpy()
        values = haplotype, frame["start"].to_numpy(), frame["end"].to_numpy(), code
        for chrom, rows in groups(frame["chrom"].to_numpy()):
            parts[chrom].append(_track(*(each[rows] for each in values)))
    joined = {
        chrom: Track(*map(np.concatenate, zip(*parts.pop(chrom), strict=True))) for chrom in list(parts)
    }
    return Tracks(tracts.account, tracts.samples, tracts.ancestries, joined)


def _track(haplotype: Ints, start: Ints, end: Ints, code: Ints) -> tuple[Ints, ...]:
    is_last = np.append(haplotype[1:] != haplotype[:-1], True)
    closes = is_last | (np.roll(start, -1) - 1 != end)
    places = np.arange(len(start)) + np.cumsum(closes) - closes
    edges, codes = np.empty(places[-1] + 2, np.int32), np.zeros(places[-1] + 2, np.int8)
    edges[places + 1] = end
    edges[places], codes[places] = start - 1, code + 1
    sizes = np.diff(places[is_last] + 2, prepend=0)
    return edges, codes, haplotype[is_last].astype(np.int32), sizes.astype(np.int32)
