"""A simulated sample in memory: people and their genomes, before any trait."""

from dataclasses import dataclass

import pandas as pd

from analysis.arrays import Floats
from analysis.runtime.progress import report_progress
from analysis.simulation.annotations import annotate
from analysis.simulation.design import Design
from analysis.simulation.genetic_map import GeneticMap, draw_map, lay_out_blocks
from analysis.simulation.haplotypes import Haplotypes, simulate_haplotypes
from analysis.simulation.people import Descent, People, draw_descent, draw_people, global_ancestry
from analysis.simulation.streams import stream


@dataclass(frozen=True)
class Sample:
    """`ancestry` is each person's realised share of each ancestry; `variants` is annotated."""

    people: People
    maps: dict[int, GeneticMap]
    descents: dict[int, Descent]
    ancestry: Floats
    haplotypes: Haplotypes
    variants: pd.DataFrame


def simulate_sample(design: Design, seed: int) -> Sample:
    people = draw_people(design.groups, stream(seed, "people"))
    blocks, maps, descents = [], {}, {}
    for done, chrom in enumerate(design.chromosomes):
        report_progress("Drawing ancestry tracts", done / len(design.chromosomes))
        segment = lay_out_blocks(design, chrom)
        blocks += segment
        maps[chrom] = draw_map(segment, stream(seed, "map", chrom))
        descents[chrom] = draw_descent(people, maps[chrom], stream(seed, "tracts", chrom))
    haplotypes = simulate_haplotypes(design, people, blocks, maps, descents, seed)
    variants = annotate(haplotypes, design.typed_share, stream(seed, "annotations"))
    return Sample(people, maps, descents, global_ancestry(list(descents.values())), haplotypes, variants)
