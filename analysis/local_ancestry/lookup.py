"""Each haplotype's ancestry at given variants, a block at a time."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Bools, Ints, columns_of
from analysis.errors import InputError
from analysis.membership import is_among
from analysis.readers.tracts import AnyTracts
from analysis.readers.tracts.tracks import Tracks, tracks_of

_MOST_ANCESTRIES = np.iinfo(np.int8).max


class AncestryLookup:
    """Tracts matched to `samples` by name. Build it once, then ask `at` for each block of variants.

    Attributes
    ----------
    ancestries
        The names that the codes stand for.
    found
        Which of `samples` have tracts.
    """

    def __init__(self, tracts: AnyTracts | Tracks, samples: Iterable[str]) -> None:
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
        self._columns = columns_of(wanted.get_indexer(pd.Index(tracts.samples, dtype="str")))
        self._by_chromosome = (tracts if isinstance(tracts, Tracks) else tracks_of(tracts)).by_chromosome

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
            track = self._by_chromosome[chrom]
            near = np.flatnonzero((track.edges[:-1] < int(pos[-1])) & (track.edges[1:] >= int(pos[0])))
            column = self._columns[track.haplotypes[np.searchsorted(np.cumsum(track.sizes), near, "right")]]
            wanted = (track.codes[near] > 0) & (column >= 0)
            near, column, code = near[wanted], column[wanted], track.codes[near[wanted]]
            opens, closes = (np.searchsorted(pos, track.edges[own], "right") for own in (near, near + 1))
            covers = opens < closes
            codes[opens[covers], column[covers]] = code[covers]
            covers &= closes < len(pos)
            codes[closes[covers], column[covers]] -= code[covers]
        codes[0] -= 1
        for previous, row in pairwise(codes):
            row += previous
