"""Haplotypes of unadmixed populations, from msprime (Baumdicker et al. 2022, Genetics 220:iyab229)."""

import msprime
import numpy as np

from analysis.arrays import Ints
from analysis.simulation.demography import MUTATION_RATE, out_of_africa
from analysis.simulation.genetic_map import Block, GeneticMap


def simulate_block(
    block: Block,
    genetic_map: GeneticMap,
    haplotypes: dict[str, int],
    variant_share: float,
    rng: np.random.Generator,
) -> tuple[Ints, dict[str, Ints]]:
    """Positions, and for each population the derived alleles (0 or 1) as variants by haplotypes.

    Outside the block's locus only `variant_share` of the mutations are drawn. Mutations are a Poisson
    process, so this equals drawing them all and keeping a random share.
    """
    ancestry_seed, mutation_seed = rng.integers(1, 2**32, 2).tolist()
    inside = (genetic_map.positions >= block.start) & (genetic_map.positions <= block.end)
    knots = genetic_map.positions[inside]
    trees = msprime.sim_ancestry(
        [msprime.SampleSet(count, population=name, ploidy=1) for name, count in haplotypes.items()],
        demography=out_of_africa(),
        recombination_rate=msprime.RateMap(
            position=knots - block.start, rate=np.diff(genetic_map.cm[inside]) / np.diff(knots) / 100
        ),
        random_seed=ancestry_seed,
    )
    edges = [block.start, *(block.window if block.locus else ()), block.end]
    shares = [variant_share, 1, variant_share] if block.locus else [variant_share]
    trees = msprime.sim_mutations(
        trees,
        rate=msprime.RateMap(
            position=np.subtract(edges, block.start), rate=np.multiply(shares, MUTATION_RATE)
        ),
        model=msprime.BinaryMutationModel(),
        random_seed=mutation_seed,
    )
    alleles = np.empty((trees.num_sites, trees.num_samples), np.uint8)
    for row, variant in enumerate(trees.variants(alleles=("0", "1"), copy=False)):
        alleles[row] = variant.genotypes
    by_population = np.split(alleles, np.cumsum(list(haplotypes.values()))[:-1], axis=1)
    positions = trees.sites_position.astype(np.int64) + block.start + 1
    return positions, dict(zip(haplotypes, by_population, strict=True))
