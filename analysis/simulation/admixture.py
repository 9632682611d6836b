"""Chromosomes as mosaics: ancestry tracts after a pulse of admixture, and their inheritance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.simulation.genetic_map import GeneticMap

# Breakpoints fall on a grid of this many base pairs, which keeps tract files small.
_GRID = 1_000


@dataclass(frozen=True)
class Mosaic:
    """One copy of a chromosome: piece `i` ends at `ends[i]`, inclusive, and comes from `sources[i]`."""

    ends: Ints
    sources: Ints

    @classmethod
    def merged(cls, ends: Ints, sources: Ints) -> Self:
        """Drop empty pieces, and join neighbours of the same source."""
        filled = np.diff(ends, prepend=0) > 0
        ends, sources = ends[filled], sources[filled]
        last = np.append(sources[:-1] != sources[1:], True)
        return cls(ends[last], sources[last])

    def at(self, positions: Ints) -> Ints:
        return self.sources[np.searchsorted(self.ends, positions)]


def draw_mosaic(
    genetic_map: GeneticMap, proportions: Floats, generations: float, rng: np.random.Generator
) -> Mosaic:
    """Ancestry tracts under one pulse of admixture.

    Ancestry is redrawn from `proportions` at `generations` points per Morgan, so the tracts of an
    ancestry with proportion m are exponential with rate generations * (1 - m). This Markov model
    ignores drift and is poor for the first few generations (Gravel 2012, Genetics 191:607).
    """
    length, length_cm = genetic_map.positions[-1], genetic_map.cm[-1]
    redraws = np.sort(rng.uniform(0, length_cm, rng.poisson(generations * length_cm / 100)))
    ends = np.append(genetic_map.to_positions(redraws).astype(np.int64) // _GRID * _GRID, length)
    return Mosaic.merged(ends, rng.choice(len(proportions), len(ends), p=proportions))


def draw_gamete(genetic_map: GeneticMap, rng: np.random.Generator) -> Mosaic:
    """Which of a parent's two copies (0 or 1) is passed on, with no crossover interference."""
    # Half of all redraws change the copy, so two per Morgan give one crossover per Morgan.
    return draw_mosaic(genetic_map, np.array([0.5, 0.5]), 2, rng)


def inherit(gamete: Mosaic, first: Mosaic, second: Mosaic) -> Mosaic:
    """The tracts that `gamete` carries from a parent's two copies."""
    ends = np.unique(np.concatenate([gamete.ends, first.ends, second.ends]))
    return Mosaic.merged(ends, np.where(gamete.at(ends) == 0, first.at(ends), second.at(ends)))
