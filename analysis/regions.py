"""Stretches of the genome: reading them from text, and finding the variants inside them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.arrays import CHUNK, Bools, Ints, slices
from analysis.errors import InputError
from analysis.genome import MT, UNPLACED, chromosome_code, chromosome_name

LAST_POSITION = 2**31 - 1

_TILE_BITS = 16
_TILES = (LAST_POSITION >> _TILE_BITS) + 1
_PLACE = re.compile(r"(\w+)(?::(\d[\d,]{0,12})(?:[-–](?:(\w+):)?(\d[\d,]{0,12}))?)?")


class Region(NamedTuple):
    """From `start` on `chrom` to `end` on `last_chrom`, both included."""

    chrom: int
    start: int
    last_chrom: int
    end: int

    def __str__(self) -> str:
        first, last = chromosome_name(self.chrom), chromosome_name(self.last_chrom)
        if first != last:
            return f"{first}:{self.start}-{last}:{self.end}"
        return f"{first}:{self.start}" + f"-{self.end}" * (self.end != self.start)

    def widened(self, flank: int) -> "Region":
        """A single position gains `flank` bases on each side; a stretch stays as it was given."""
        if (self.chrom, self.start) != (self.last_chrom, self.end):
            return self
        return self._replace(start=max(self.start - flank, 1), end=min(self.end + flank, LAST_POSITION))


MHC = Region(6, 25_000_000, 6, 34_000_000)
"""The extended MHC with its long-range LD; wide enough for GRCh37 and GRCh38 alike."""


def position(chrom: int, pos: int) -> Region:
    return Region(chrom, pos, chrom, pos)


def parse_region(text: str) -> Region | None:
    """`X`, `chr2:136,608,646`, `6:25000000-34000000` or `2:1-5:1000`. None for other text, such as a name."""
    match = _PLACE.fullmatch(text.replace(" ", ""))
    if not match:
        return None
    chrom, last = chromosome_code(match[1]), chromosome_code(match[3] or match[1])
    if UNPLACED in (chrom, last):
        return None
    if not match[2]:
        return Region(chrom, 1, chrom, LAST_POSITION)
    start, end = (min(int(part.replace(",", "")), LAST_POSITION) for part in (match[2], match[4] or match[2]))
    if (last, end) < (chrom, start):
        raise InputError(f"{text} is not a region: it ends before it starts. Write it like 6:100-900.")
    return Region(chrom, start, last, end)


def genome_keys(chrom: Ints, pos: Ints) -> Ints:
    """Integers that sort in genome order, with chromosomes further apart than any two positions."""
    keys: Ints = chrom.astype(np.int64) << 32 | pos
    return keys


def within(chrom: Ints, pos: Ints, regions: Sequence[Region]) -> Bools:
    """Which variants lie in any of the regions, which may overlap. Row order does not matter."""
    inside = np.zeros(len(chrom), bool)
    if not regions:
        return inside
    first_chrom, start, last_chrom, end = np.array(regions, np.int64).T
    starts, ends = np.sort(genome_keys(first_chrom, start)), np.sort(genome_keys(last_chrom, end))
    # Only variants in a tile that holds a region's edge need a search; others share their tile's answer.
    first_tile = first_chrom * _TILES + (start >> _TILE_BITS)
    last_tile = last_chrom * _TILES + (end >> _TILE_BITS)
    size = (MT + 1) * _TILES
    depth = np.cumsum(np.bincount(first_tile, minlength=size) - np.bincount(last_tile, minlength=size))
    tiles = (depth > 0).astype(np.uint8)
    tiles[first_tile] = tiles[last_tile] = 2
    for part in slices(len(chrom), CHUNK):
        codes, places = chrom[part], pos[part]
        state = tiles.take(codes.astype(np.int32) * _TILES + (places >> _TILE_BITS))
        edge = np.flatnonzero(state == 2)
        state[edge] = _between(genome_keys(codes[edge], places[edge]), starts, ends)
        inside[part] = state
    return inside


def in_intervals(chrom: Ints, pos: Ints, intervals: pd.DataFrame, flank: int = 0) -> Bools:
    """As `within`, for a table of `chrom`, `start` and `end`, with `flank` bases added on each side."""
    codes, start, end = (intervals[name].to_numpy(np.int64) for name in ("chrom", "start", "end"))
    starts, ends = genome_keys(codes, np.maximum(start - flank, 0)), genome_keys(codes, end + flank)
    return _between(genome_keys(chrom, pos), np.sort(starts), np.sort(ends))


def _between(keys: Ints, starts: Ints, ends: Ints) -> Bools:
    """More regions have begun than have ended. Starts and ends are each sorted."""
    return np.asarray(starts.searchsorted(keys, "right") > ends.searchsorted(keys))
