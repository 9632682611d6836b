"""Traits laid over a simulated sample, and the analyses that a study of it would report."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats
from analysis.runtime.progress import report_progress
from analysis.simulation.design import Cohort, Design, Locus
from analysis.simulation.gwas import Associations, draw_cohort_gwas, draw_info, linear_gwas
from analysis.simulation.loci import choose_causal
from analysis.simulation.polygenic import simulate_polygenic
from analysis.simulation.principal_components import Components, principal_components
from analysis.simulation.sample import Sample
from analysis.simulation.scores import train_score
from analysis.simulation.streams import stream
from analysis.simulation.traits import Phenotype, draw_effects, draw_phenotype


@dataclass(frozen=True)
class Findings:
    """`effects` and `phenotypes` are by trait name; `locus_causals` holds rows of the variant table.

    `without_pcs` and `with_pcs` test the quantitative trait in the founders, given sex and age.
    """

    locus_causals: dict[Locus, int]
    effects: dict[str, Floats]
    phenotypes: dict[str, Phenotype]
    components: Components
    without_pcs: Associations
    with_pcs: Associations
    cohorts: dict[Cohort, Associations]
    weights: dict[Cohort, Floats]
    polygenic: dict[Cohort, Associations]


def simulate_findings(sample: Sample, design: Design, seed: int) -> Findings:
    people, variants, haplotypes = sample.people, sample.variants, sample.haplotypes
    dosages, founders, block_rows = haplotypes.dosages, people.founders, haplotypes.block_rows

    causals = {locus: choose_causal(haplotypes, locus, design.cohorts[0].ancestry) for locus in design.loci}
    effects, phenotypes = {}, {}
    for trait in design.traits:
        planted = {row: locus.variance_explained for locus, row in causals.items() if trait.prevalence}
        rng = stream(seed, "trait", trait.name)
        effects[trait.name] = draw_effects(trait, variants, haplotypes, planted, rng)
        phenotypes[trait.name] = draw_phenotype(
            trait, effects[trait.name], dosages, people, sample.ancestry, rng
        )

    report_progress("Analysing the study", 0)
    components = principal_components(variants, haplotypes, founders, design.components, stream(seed, "pca"))
    outcome = phenotypes[design.traits[0].name].value
    without_pcs, with_pcs = (
        linear_gwas(dosages[:, founders], outcome[founders], np.column_stack(covariates)[founders])
        for covariates in ([people.male, people.age], [people.male, people.age, components.vectors])
    )

    traits = {trait.name: trait for trait in design.traits}
    cohorts, weights = {}, {}
    for done, cohort in enumerate(design.cohorts, 1):
        report_progress("Analysing the study", done / (len(design.cohorts) + 1))
        rng, pool = stream(seed, "cohort", cohort.name), haplotypes.pools[cohort.ancestry]
        info = draw_info(variants, pool.mean(axis=1), rng)
        cohorts[cohort] = draw_cohort_gwas(
            cohort, traits[cohort.trait], effects[cohort.trait], pool, block_rows, info, rng
        )
        if cohort.score:
            weights[cohort] = train_score(cohorts[cohort], variants["typed"].to_numpy(), pool, block_rows)
    polygenic = simulate_polygenic(sample, design, seed)
    return Findings(
        causals, effects, phenotypes, components, without_pcs, with_pcs, cohorts, weights, polygenic
    )
