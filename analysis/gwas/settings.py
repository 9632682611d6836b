"""The ways to analyse a trait, and their settings. Light enough for a page to import."""

from dataclasses import dataclass
from enum import StrEnum

from analysis.errors import InputError


class Method(StrEnum):
    NONE = "none"
    CONTROL = "gc"
    EIGENSTRAT = "eigenstrat"
    REGRESSION = "regression"
    STRATIFIED = "stratified"
    GROUPS = "groups"
    TRANSMISSION = "tdt"
    MIXED = "mixed"


TITLES = {
    Method.NONE: "No correction",
    Method.CONTROL: "Genomic control",
    Method.EIGENSTRAT: "EIGENSTRAT",
    Method.REGRESSION: "Regression on PCs",
    Method.STRATIFIED: "Stratified",
    Method.GROUPS: "Within groups",
    Method.TRANSMISSION: "Trios (TDT)",
    Method.MIXED: "Mixed model",
}
MOST_CLUSTERS = 12


@dataclass(frozen=True)
class Settings:
    """
    Attributes
    ----------
    pcs
        How many PCs EIGENSTRAT and the regressions adjust for.
    group
        The column that gives strata and groups. Without one, they are `clusters` clusters of the PCs.
    least_frequency
        Variants with a rarer minor allele are left out of results, and of lambda.
    """

    pcs: int = 0
    group: str | None = None
    clusters: int = 4
    least_frequency: float = 0.0


@dataclass(frozen=True)
class Scenario:
    """A cohort admixed from ancestries A and B, and one variant.

    Attributes
    ----------
    odds_ratio
        Per allele on A's haplotypes.
    effect_b
        The log odds ratio on B's haplotypes, as a multiple of that on A's.
    share
        The cohort's mean share of A.
    """

    odds_ratio: float = 1.6
    effect_b: float = 0.0
    people: float = 5_000
    prevalence: float = 0.2
    share: float = 0.5
    frequency_a: float = 0.2
    frequency_b: float = 0.2


def methods_named(text: str) -> list[Method]:
    """From names joined by commas, or `all`."""
    names = [name.strip().lower() for name in text.split(",")]
    if unknown := set(names) - {*Method, "all"}:
        raise InputError(f"There is no method “{min(unknown)}”. Choose from: {', '.join(Method)}, all.")
    return [method for method in Method if {method, "all"} & set(names)]
