"""A consortium of a dozen cohorts that study one disease, some with a fault planted in their results."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analysis.arrays import Bools, Floats
from analysis.simulation.design import Cohort, Layout, Trait
from analysis.simulation.gwas import Associations, draw_cohort_gwas, draw_info
from analysis.simulation.haplotypes import minor_frequency
from analysis.simulation.sample import Sample
from analysis.simulation.streams import stream
from analysis.simulation.traits import draw_effects

Fault = Literal["swapped alleles", "trait scale", "ancestry", "duplicate", "inflation", "p against beta/SE"]
FREEZES = EARLIER, LATER = "freeze 1", "freeze 2"
DISEASE = Trait("disease", 0.07, 14, environment=(0, 0, 0, 0), prevalence=0.1)
_VARIANTS, _DROPPED_SHARE, _LEAST_MAF = 9_000, 0.03, 0.005
_POOR_SHARE, _POOR_NOISE = 0.4, 2.2
_MODELS_ALIKE = 0.95


@dataclass(frozen=True)
class Member:
    """One file. `source` is a mislabelled one's true ancestry, or the cohort that a duplicate copies."""

    cohort: str
    group: str
    cases: int
    controls: int
    layout: Layout
    fault: Fault | None = None
    source: str = ""
    freeze: str = EARLIER


MEMBERS = (
    Member("Alder", "EUR", 9_200, 21_000, "regenie"),
    Member("Alder", "AFR", 3_100, 7_400, "regenie"),
    Member("Alder", "EAS1", 2_600, 6_100, "regenie"),
    Member("Birch", "EUR", 4_300, 5_200, "daner"),
    Member("Birch", "AFR", 2_200, 2_900, "daner"),
    Member("Cedar", "EUR", 5_100, 8_800, "ssf", "swapped alleles"),
    Member("Elm", "EAS1", 6_400, 11_500, "regenie"),
    Member("Fir", "EUR", 3_600, 14_200, "regenie", "trait scale"),
    Member("Hazel", "AFR", 2_400, 3_300, "daner", "ancestry", "EUR", LATER),
    Member("Juniper", "EUR", 2_900, 4_100, "regenie", "inflation"),
    Member("Larch", "EAS1", 3_300, 4_700, "daner"),
    Member("Maple", "EAS1", 3_300, 4_700, "ssf", "duplicate", "Larch", LATER),
    Member("Oak", "AFR", 3_800, 6_200, "ssf", "p against beta/SE"),
    Member("Rowan", "AFR", 2_700, 4_400, "daner", "swapped alleles"),
    Member("Rowan", "AFR", 4_500, 7_300, "daner", freeze=LATER),
    Member("Willow", "EUR", 1_900, 2_600, "daner"),
    Member("Willow", "EAS1", 2_100, 2_500, "daner", freeze=LATER),
)


@dataclass(frozen=True, kw_only=True)
class _WithOtherP(Associations):
    """Its p-values come from another model than its effects do."""

    tested_z: Floats

    @property
    def z(self) -> Floats:
        return self.tested_z


def simulate_consortium(sample: Sample, seed: int) -> tuple[dict[Member, Associations], Floats]:
    """Each member's results, and the disease's true effects. The sample needs a pool of each group."""
    variants, haplotypes = sample.variants, sample.haplotypes
    effects = draw_effects(DISEASE, variants, haplotypes, {}, stream(seed, "consortium", "effects"))
    shared = (stream(seed, "consortium", "variants").random(len(variants)) < _VARIANTS / len(variants)) | (
        effects != 0
    )

    def draw(member: Member) -> Associations:
        rng = stream(seed, "consortium", member.cohort, member.group, member.freeze)
        pool = haplotypes.pools[member.source if member.fault == "ancestry" else member.group]
        size, info = member.cases + member.controls, draw_info(variants, pool.mean(axis=1), rng)
        is_poor: Bools = (rng.random(len(info)) < _POOR_SHARE) & (member.fault == "inflation")
        info = np.where(is_poor, rng.uniform(0.4, 0.79, len(info)), info)
        cohort = Cohort(member.cohort, member.group, DISEASE.name, size, member.layout, member.cases)
        results = draw_cohort_gwas(cohort, DISEASE, effects, pool, haplotypes.block_rows, info, rng)
        # Cases and controls that were imputed apart differ where imputation is poor.
        beta = results.beta + is_poor * _POOR_NOISE * results.se * rng.standard_normal(len(info))
        is_sent = (
            shared
            & (rng.random(len(info)) > _DROPPED_SHARE)
            & (minor_frequency(results.frequency) >= _LEAST_MAF)
        )
        beta = np.where(is_sent, beta.round(4), np.nan)
        return replace(
            results,
            frequency=results.frequency.round(3),
            beta=beta,
            se=results.se.round(4),
            info=info.round(2),
        )

    def submit(member: Member) -> Associations:
        if member.fault == "duplicate":
            return draw(next(other for other in MEMBERS if other.cohort == member.source))
        results = draw(member)
        if member.fault == "swapped alleles":
            return replace(results, beta=-results.beta, frequency=1 - results.frequency)
        if member.fault == "trait scale":
            share = results.cases / results.size
            factor = share * (1 - share)
            return replace(results, beta=results.beta * factor, se=results.se * factor)
        if member.fault == "p against beta/SE":
            noise = stream(seed, "consortium", "other model").standard_normal(len(variants))
            return _WithOtherP(
                **vars(results), tested_z=_MODELS_ALIKE * results.z + np.sqrt(1 - _MODELS_ALIKE**2) * noise
            )
        return results

    return {member: submit(member) for member in MEMBERS}, effects
