from dataclasses import replace

import pytest

from analysis.simulation.design import Design


@pytest.fixture(scope="session")
def tiny_design():
    pytest.importorskip("msprime")
    demo = Design()
    return replace(
        demo,
        groups=tuple(replace(group, size=40, trios=4) for group in demo.groups),
        traits=tuple(replace(trait, causal_variants=10) for trait in demo.traits),
        loci=(replace(demo.loci[0], chrom=21, length=40_000),),
        locus_variants=30,
        chromosomes=(20, 21, 22),
        segment_share=0.006,
        long_stretch=2_100_000,
        pool_haplotypes=300,
        sweep_chrom=22,
    )


@pytest.fixture(scope="session")
def tiny_sample(tiny_design):
    from analysis.simulation.sample import simulate_sample

    return simulate_sample(tiny_design, 3)
