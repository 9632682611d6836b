"""One chromosome's haplotypes on disk: written a few markers at a time, and read a few people at a time."""

import threading
from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np

from analysis.arrays import Ints, columns_of, slices
from analysis.local_ancestry.windows import Haplotypes
from analysis.readers.genotypes.files import groups
from analysis.runtime.scratch import Scratch, Stored

SLAB_BYTES = 8 << 20
_Strip = tuple[int, slice, Stored]


class Slabs:
    """A slab holds consecutive people: their ALT bits by block of markers, and then their missing ones.

    `pieces` are those two, for everyone, at consecutive blocks.
    """

    def __init__(self, pieces: Iterable[tuple[Ints, Ints]], blocks: int, people: int) -> None:
        self._size = max(1, min(people, SLAB_BYTES // (4 * blocks)))
        self._blocks, self._lock = blocks, threading.Lock()
        slabs, scratch, first = slices(2 * people, 2 * self._size), Scratch(), 0
        strips: list[_Strip] = []
        for piece in pieces:
            rows = slice(first, first := first + len(piece[0]))
            for plane, bits in enumerate(piece):
                if bits.any():  # Most cohorts have nothing missing.
                    by_slab = np.concatenate([bits[:, own].ravel() for own in slabs])
                    strips.append((plane, rows, scratch.put_bytes(by_slab)))
        self._slab = lru_cache(2)(partial(_read, strips, slabs, blocks))

    def of_people(self, people: Ints) -> Haplotypes:
        bits = np.empty((2, self._blocks, 2 * len(people)), np.uint8)
        for index, places in groups(people // self._size):
            with self._lock:
                slab = self._slab(index)
            bits[..., columns_of(places)] = slab.take(columns_of(people[places] % self._size), axis=2)
        return Haplotypes(bits[0], ~bits[1])


def _read(strips: list[_Strip], slabs: list[slice], blocks: int, index: int) -> Ints:
    own = slabs[index]
    slab = np.zeros((2, blocks, own.stop - own.start), np.uint8)
    for plane, rows, read in strips:
        height = rows.stop - rows.start
        slab[plane, rows] = np.frombuffer(read(height * own.start, height * own.stop), np.uint8).reshape(
            height, -1
        )
    return slab
