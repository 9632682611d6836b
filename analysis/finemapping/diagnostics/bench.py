"""A window set up for many simulations: its LD is factored, and its noise drawn, once."""

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.finemapping.diagnostics.windows import Window
from analysis.finemapping.ld import correlations, perfect_ld_groups
from analysis.finemapping.prior import bayes_factor_terms, choose_prior
from analysis.finemapping.ranking import ranked_groups
from analysis.finemapping.simulation import Noise, can_compete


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
        drawn = self._source.draw((draws + 1) // 2, generator).T
        self._noise = np.empty((len(drawn), 2 * drawn.shape[1]), np.float32)
        self._noise[:, ::2] = drawn
        np.negative(self._noise[:, ::2], out=self._noise[:, 1::2])

    def draw_z(self, causal: int, mus: Floats, generator: np.random.Generator) -> Floats:
        """A fresh dataset, as a row, for each of `mus`."""
        noise = self._source.draw(len(mus), generator) / self._scale
        return np.asarray(np.outer(mus.astype(np.float32), self._ld[causal]) + noise)

    def masses(self, candidates: Ints, causal: Ints, mu: float) -> tuple[Floats, Floats]:
        """`causal_masses` for datasets in which `candidates[causal]` is the causal variant, in order."""
        from analysis.finemapping.diagnostics.kernels import simulated_masses

        links = self._ld[candidates]
        kept = np.flatnonzero(can_compete(np.abs(links), candidates, self._scale, self._offset, mu))
        signals, ends = links * (np.float32(mu) * self._scale), np.bincount(causal).cumsum()
        sizes = self.sizes.astype(np.float32)
        return simulated_masses(signals, self._noise, self._offset, sizes, candidates, ends, kept)
