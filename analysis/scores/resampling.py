"""Bootstrap resamples as counts of each person, a block of people at a time to bound memory."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.runtime.cache import remembered
from analysis.runtime.progress import report_progress

BLOCK_PEOPLE = 256  # one random byte picks a person within a block
STEP = "Resampling people"


class Resamples:
    """Iterates over (people, counts), counts being shaped (people, resamples). Every pass is the same.

    Draws are shared out among the blocks and then within each, which is exactly the multinomial bootstrap.
    `progress` is the part of the whole job's progress that `passes` passes cover. Every score and model
    that is judged in a group asks for the same draws, which `keep` holds in memory, at a byte each.
    """

    def __init__(
        self,
        people: int,
        count: int,
        seed: np.random.SeedSequence,
        progress: tuple[float, float] = (0, 1),
        *,
        passes: int = 1,
        keep: bool = True,
    ) -> None:
        self.people, self.count = people, count
        self._seed, self._keep = seed, keep
        self._stages = pairwise(np.linspace(*progress, passes + 1).tolist())
        self._end = progress[1]

    @cached_property
    def _kept(self) -> list[tuple[slice, Ints]]:
        key = "resamples", self.people, self.count, self._seed.pool.tolist()
        return remembered(key, self.people * self.count, lambda: list(self._draw()))

    def __iter__(self) -> Iterator[tuple[slice, Floats]]:
        start, stop = next(self._stages, (self._end, self._end))
        for people, counts in self._kept if self._keep else self._draw():
            report_progress(STEP, start + (stop - start) * people.start / self.people)
            yield people, counts.astype(np.float32).T

    def _draw(self) -> Iterator[tuple[slice, Ints]]:
        generator = np.random.default_rng(self._seed)
        draws_left = np.full(self.count, self.people)
        for start in range(0, self.people, BLOCK_PEOPLE):
            size = min(BLOCK_PEOPLE, self.people - start)
            draws = generator.binomial(draws_left, size / (self.people - start))
            draws_left -= draws
            cells = np.repeat(np.arange(self.count) * size, draws)
            if size == BLOCK_PEOPLE:
                cells += np.frombuffer(generator.bytes(len(cells)), np.uint8)
            else:
                cells += generator.integers(size, size=len(cells))
            counts = np.bincount(cells, minlength=self.count * size).astype(np.uint8)
            yield slice(start, start + size), counts.reshape(self.count, size)


def pair_products(columns: Floats) -> Floats:
    """Each row's products of two columns, so that one matrix product gives every resample's X'X."""
    first, second = _pairs(columns.shape[1])
    return np.asarray(columns[:, first] * columns[:, second])


def symmetric_matrices(summed_products: Floats, side: int) -> Floats:
    """Unpack rows of summed `pair_products` into matrices."""
    first, second = _pairs(side)
    matrices = np.empty((len(summed_products), side, side))
    matrices[:, first, second] = matrices[:, second, first] = summed_products
    return matrices


@cache
def _pairs(side: int) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(side)
    return first, second
