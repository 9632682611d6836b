"""Everything that is chosen, rather than drawn, in a simulated study. The defaults give the demo."""

from dataclasses import dataclass, field
from typing import Literal

from analysis.genome import LAST_AUTOSOME, Build

BUILD: Build = "GRCh37"
# Per-ancestry tuples and ancestry codes follow this order.
ANCESTRIES = ("AFR", "EUR", "EAS1", "EAS2")

Layout = Literal["plink2", "regenie", "saige", "ssf", "daner"]


@dataclass(frozen=True)
class Group:
    """`size` people, of whom `trios` are children of two others.

    Each founder's expected ancestry is Dirichlet with mean `proportions`; a lower `concentration`
    spreads people further apart.
    """

    name: str
    size: int
    trios: int
    proportions: tuple[float, ...]
    generations: int = 0
    concentration: float = 1.0

    @property
    def admixed(self) -> bool:
        return max(self.proportions) < 1


@dataclass(frozen=True)
class Trait:
    """An additive trait, or with a `prevalence` a liability, of variance near 1 within an ancestry.

    `environment` is each ancestry's non-genetic shift, in those standard deviations.
    """

    name: str
    heritability: float
    causal_variants: int
    environment: tuple[float, ...]
    prevalence: float | None = None
    alpha: float = -0.25
    enrichment: float = 6.0
    male_effect: float = 0.3
    effect_per_decade: float = 0.1


@dataclass(frozen=True)
class Cohort:
    """A GWAS that exists only as summary statistics. `score` names a score to train on it."""

    name: str
    ancestry: str
    trait: str
    size: int
    layout: Layout
    cases: int = 0
    score: str | None = None


@dataclass(frozen=True)
class Polygenic:
    """Two traits to which every variant contributes, and the cohorts that report them.

    `relative_variance` is that of effects in the enriched class. `between_ancestries` and
    `between_traits` are correlations of effects. Another `draw` gives other effects on the same genomes.
    """

    heritabilities: dict[str, float] = field(default_factory=lambda: {"polygenic": 0.3, "correlated": 0.2})
    alpha: float = -0.25
    relative_variance: float = 5.0
    between_ancestries: float = 0.8
    between_traits: float = 0.5
    draw: int = 5
    cohorts: tuple[Cohort, ...] = (
        Cohort("eur_polygenic", "EUR", "polygenic", 30_000, "regenie"),
        Cohort("afr_polygenic", "AFR", "polygenic", 25_000, "regenie"),
        Cohort("eas1_polygenic", "EAS1", "polygenic", 25_000, "regenie"),
        Cohort("eur_correlated", "EUR", "correlated", 25_000, "regenie"),
    )


@dataclass(frozen=True)
class Locus:
    """A sequenced window holding one causal variant of the binary trait, which has about `proxies`."""

    name: str
    chrom: int
    length: int
    cm_per_mb: float
    proxies: int
    variance_explained: float = 0.008


@dataclass(frozen=True)
class Design:
    """The first trait is quantitative and the second binary; the first cohort's ancestry picks the loci."""

    groups: tuple[Group, ...] = (
        Group("AFR", 400, 25, (1, 0, 0, 0)),
        Group("EUR", 500, 50, (0, 1, 0, 0)),
        Group("EAS1", 350, 15, (0, 0, 1, 0)),
        Group("EAS2", 300, 15, (0, 0, 0, 1)),
        Group("ADMIX2", 550, 25, (0.8, 0.2, 0, 0), generations=9, concentration=14),
        Group("ADMIX3", 400, 20, (0.15, 0.5, 0.35, 0), generations=12, concentration=9),
    )
    traits: tuple[Trait, Trait] = (
        Trait("quantitative", 0.4, 60, environment=(-0.08, 0.08, -0.28, 0.65)),
        Trait("binary", 0.25, 30, environment=(0.1, -0.1, 0.0, 0.0), prevalence=0.25),
    )
    cohorts: tuple[Cohort, ...] = (
        Cohort("eur_biobank", "EUR", "quantitative", 4_500, "regenie", score="quantitative_EUR"),
        Cohort("afr_biobank", "AFR", "quantitative", 4_000, "ssf", score="quantitative_AFR"),
        Cohort("eas1_biobank", "EAS1", "quantitative", 4_500, "regenie", score="quantitative_EAS1"),
        Cohort("eur_case_control", "EUR", "binary", 8_000, "daner", cases=3_500, score="binary_EUR"),
        Cohort("afr_case_control", "AFR", "binary", 6_500, "saige", cases=2_500),
        Cohort("eas1_case_control", "EAS1", "binary", 7_000, "ssf", cases=3_000),
    )
    loci: tuple[Locus, ...] = (
        Locus("medium_ld", 10, 120_000, 0.8, proxies=12),
        Locus("low_ld", 5, 140_000, 8.0, proxies=5, variance_explained=0.005),
        Locus("high_ld", 17, 140_000, 0.12, proxies=35),
    )
    locus_variants: int = 200
    polygenic: Polygenic = field(default_factory=Polygenic)

    chromosomes: tuple[int, ...] = tuple(range(1, LAST_AUTOSOME + 1))
    # Genotypes cover this share of each chromosome, and `long_stretch` base pairs of the first.
    segment_share: float = 0.035
    long_stretch: int = 30_000_000
    # The share of all mutations kept outside the loci, and the share of those on the array.
    variant_share: float = 0.048
    typed_share: float = 0.6
    # Haplotypes, apart from the study's, that stand for the population of each cohort.
    pool_haplotypes: int = 3_000

    sweep_chrom: int = 2
    sweep_ancestry: str = "EAS2"
    sweep_frequency: float = 0.85

    components: int = 10
    missing_status: float = 0.01

    @property
    def pooled_ancestries(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cohort.ancestry for cohort in self.cohorts))
