"""Each haplotype's ancestry at given variants, a block at a time."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Bools, Ints
from analysis.errors import InputError
from analysis.membership import is_among
from analysis.readers.genotypes.files import groups
from analysis.readers.tracts import AnyTracts
from analysis.readers.tracts.model import places_in

_MOST_ANCESTRIES = np.iinfo(np.int8).max


class _Tracks(NamedTuple):
    """One chromosome's haplotypes in turn, at five bytes a tract.

    Attributes
    ----------
    edges, codes
        After each of these positions, the ancestry is the code less 1. A haplotype's last code is 0.
    columns, sizes
        Each haplotype's column, and its number of edges.
    """

    edges: Ints
    codes: Ints
    columns: Ints
    sizes: Ints


def _tracks(column: Ints, start: Ints, end: Ints, code: Ints) -> _Tracks:
    is_last = np.append(column[1:] != column[:-1], True)
    closes = is_last | (np.roll(start, -1) - 1 != end)
    places = np.arange(len(start)) + np.cumsum(closes) - closes
    edges, codes = np.empty(places[-1] + 2, np.int32), np.zeros(places[-1] + 2, np.int8)
    edges[places + 1] = end
    edges[places], codes[places] = start - 1, code + 1
    sizes = np.diff(places[is_last] + 2, prepend=0)
    return _Tracks(edges, codes, column[is_last].astype(np.int32), sizes.astype(np.int32))


class AncestryLookup:
    """Tracts matched to `samples` by name. Build it once, then ask `at` for each block of variants.

    Attributes
    ----------
    ancestries
        The names that the codes stand for.
    found
        Which of `samples` have tracts.
    """

    def __init__(self, tracts: AnyTracts, samples: Iterable[str]) -> None:
        if len(tracts.ancestries) > _MOST_ANCESTRIES:
            raise InputError(f"There are more than {_MOST_ANCESTRIES} ancestries. Merge some of them.")
        self.ancestries = tracts.ancestries
        wanted = pd.Index(list(samples), dtype="str")
        if wanted.has_duplicates:
            raise InputError(
                f"Two people are called {wanted[wanted.duplicated()][0]}, so their local ancestry cannot be "
                "told apart. Give each an ID of their own."
            )
        self.found: Bools = is_among(wanted, tracts.samples)
        parts: defaultdict[int, list[_Tracks]] = defaultdict(list)
        for frame in tracts.frames:
            column = 2 * places_in(wanted, frame["sample"]) + frame["haplotype"].to_numpy()
            rows, code = np.flatnonzero(column >= 0), frame["ancestry"].cat.codes.to_numpy()
            values = column, frame["start"].to_numpy(), frame["end"].to_numpy(), code
            for chrom, own in groups(frame["chrom"].to_numpy()[rows]):
                parts[chrom].append(_tracks(*(each[rows[own]] for each in values)))
        self._by_chromosome = {
            chrom: _Tracks(*map(np.concatenate, zip(*parts.pop(chrom), strict=True))) for chrom in list(parts)
        }

    def at(self, chrom: Ints, pos: Ints) -> NDArray[np.int8]:
        """Indices into `ancestries`, shaped like `Genotypes.haplotypes`: person i in columns 2i and 2i + 1.

        The code is -1 where no ancestry is called, or the person has no tracts. Variants may come in any
        order.
        """
        chrom, pos = np.asarray(chrom), np.asarray(pos)
        order = np.lexsort((pos, chrom))
        codes = np.zeros((len(pos), 2 * len(self.found)), np.int8)
        for code, first, count in zip(*np.unique(chrom[order], True, return_counts=True), strict=True):
            rows = slice(first, first + count)
            self._fill(codes[rows], int(code), pos[order[rows]])
        return codes if (np.diff(order) == 1).all() else codes[np.argsort(order)]

    def _fill(self, codes: NDArray[np.int8], chrom: int, pos: Ints) -> None:
        """Mark where tracts open and close, then add up the rows."""
        if chrom in self._by_chromosome:
            edges, code, columns, sizes = self._by_chromosome[chrom]
            near = np.flatnonzero((edges[:-1] < int(pos[-1])) & (edges[1:] >= int(pos[0])))
            near = near[code[near] > 0]
            column, code = columns[np.searchsorted(np.cumsum(sizes), near, "right")], code[near]
            opens, closes = (np.searchsorted(pos, edges[own], "right") for own in (near, near + 1))
            covers = opens < closes
            codes[opens[covers], column[covers]] = code[covers]
            covers &= closes < len(pos)
            codes[closes[covers], column[covers]] -= code[covers]
        codes[0] -= 1
        for previous, row in pairwise(codes):
            row += previous
