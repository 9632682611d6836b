"""One chromosome's haplotypes on disk: written a few markers at a time, and read a few people at a time."""

import threading
from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np

from analysis.arrays import Ints, columns_of, slices
from analysis.local_ancestry.windows import Haplotypes
from analysis.readers.genotypes.files import groups
from analysis.readers.tracts.scratch import Scratch

SLAB_BYTES = 8 << 20


class Slabs:
    """A slab holds consecutive people: their ALT bits by block of markers, and then their missing ones.

    `pieces` are those two, for everyone, at consecutive blocks.
    """

    def __init__(self, pieces: Iterable[tuple[Ints, Ints]], blocks: int, people: int) -> None:
        self._size = max(1, min(people, SLAB_BYTES // (4 * blocks)))
        self._blocks, self._lock = blocks, threading.Lock()
        slabs, scratch, first = slices(2 * people, 2 * self._size), Scratch(4 * blocks * people), 0
        for piece in pieces:
            for plane, bits in enumerate(piece):
                for own in slabs if bits.any() else ():  # Most cohorts have nothing missing.
                    start = 2 * blocks * own.start + (plane * blocks + first) * (own.stop - own.start)
                    scratch.write(start, bits[:, own].ravel())
            first += len(piece[0])
        self._slab = lru_cache(2)(partial(_read, scratch, slabs, blocks))

    def of_people(self, people: Ints) -> Haplotypes:
        bits = np.empty((2, self._blocks, 2 * len(people)), np.uint8)
        for index, places in groups(people // self._size):
            with self._lock:
                slab = self._slab(index)
            bits[..., columns_of(places)] = slab.take(columns_of(people[places] % self._size), axis=2)
        return Haplotypes(bits[0], ~bits[1])


def _read(scratch: Scratch, slabs: list[slice], blocks: int, index: int) -> Ints:
    own = slabs[index]
    data = scratch.read(2 * blocks * own.start, 2 * blocks * (own.stop - own.start))
    return np.frombuffer(data, np.uint8).reshape(2, blocks, -1)
