"""A window set up for many simulations: its LD is factored, and its noise drawn, once."""

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.finemapping.diagnostics.windows import Window
from analysis.finemapping.ld import correlations, perfect_ld_groups
from analysis.finemapping.prior import bayes_factor_terms, choose_prior
from analysis.finemapping.ranking import ranked_groups
from analysis.finemapping.simulation import Noise, can_compete, causal_masses

_ROWS = 1_000


class Population:
    """A window's variants, merged where LD is perfect, in a GWAS with as many cases as controls."""

    def __init__(self, window: Window, people: int) -> None:
        self.ld = correlations(window.alleles)
        self.groups = ranked_groups(perfect_ld_groups(self.ld), np.zeros(len(self.ld)))
        self.alleles = window.alleles[self.groups.variant]
        self.prior_variance = choose_prior(
            len(self.alleles), frequency=self.alleles.mean(axis=1), cases=people / 2, controls=people / 2
        ).variance


class Bench:
    """Simulates a population's groups with the LD of `alleles`, leaving out those that do not vary there."""

    def __init__(
        self, population: Population, alleles: Ints, draws: int, generator: np.random.Generator
    ) -> None:
        self.present = np.flatnonzero(alleles.any(axis=1) & ~alleles.all(axis=1))
        self.sizes = population.groups.size[self.present]
        terms = bayes_factor_terms(population.prior_variance[self.present])
        self._scale, self._offset = (term.astype(np.float32) for term in terms)
        self._ld = correlations(alleles[self.present])
        self._source = Noise(self._ld.copy(), self._scale)
        self._noise = np.repeat(self._source.draw((draws + 1) // 2, generator), 2, axis=0)
        self._noise[1::2] *= -1

    def draw_z(self, causal: int, mus: Floats, generator: np.random.Generator) -> Floats:
        """A fresh dataset, as a row, for each of `mus`."""
        noise = self._source.draw(len(mus), generator) / self._scale
        return np.asarray(np.outer(mus.astype(np.float32), self._ld[causal]) + noise)

    def masses(self, candidates: Ints, causal: Ints, mu: float) -> tuple[Floats, Floats]:
        """`causal_masses` for datasets in which `candidates[causal]` is the causal variant."""
        links = self._ld[candidates]
        kept = np.flatnonzero(can_compete(np.abs(links), candidates, self._scale, self._offset, mu))
        signals = links.take(kept, axis=1) * (np.float32(mu) * self._scale[kept])
        columns, offset, sizes = np.searchsorted(kept, candidates), self._offset[kept], self.sizes[kept]
        ahead, own = np.empty((2, len(causal)), np.float32)
        for start in range(0, len(causal), _ROWS):
            rows = slice(start, min(start + _ROWS, len(causal)))
            scaled_z = signals[causal[rows]]
            scaled_z += (
                self._noise[rows] if len(kept) == len(links.T) else self._noise[rows].take(kept, axis=1)
            )
            log_abf = np.add(np.square(scaled_z, out=scaled_z), offset, out=scaled_z)
            ahead[rows], own[rows] = causal_masses(log_abf, sizes, columns[causal[rows]])
        return ahead, own
