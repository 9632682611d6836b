"""The settings of the PCA procedure, with their defaults. Light to import."""

from dataclasses import dataclass
from typing import Literal

from analysis.errors import InputError

MAX_COMPONENTS = 100
MIN_PROBABILITY = 0.9
FEWEST_MEMBERS = 5
"""So many people make a group: they can be assigned to, and are not outliers."""
UNASSIGNED = "unassigned"


@dataclass(frozen=True)
class Options:
    """
    Attributes
    ----------
    as_is
        Use every person and every variant that varies; only `components` and `regress` then apply.
    max_missing, max_person_missing
        The largest share of missing calls for a variant, and for a person who helps to define the axes.
    hardy_weinberg
        What expected genotypes are conditioned on. Variants with p below `hardy_weinberg_p` go.
    window, step
        In variants. None means 1,500 and 150 for r², and 50 and 5 for VIF.
    regress
        Replace each variant by its residual on this many before it.
    max_kinship
        One of each pair above this is left out of the fit. The default is second degree or closer.
    outlier_sd, outlier_rounds
        People and variants this far out on a useful axis are left out, and the fit is repeated.
        A group of five or more people stays.
    """

    components: int = 10
    as_is: bool = False
    min_maf: float = 0.01
    max_missing: float = 0.05
    max_person_missing: float = 0.1
    hardy_weinberg: Literal["pcs", "groups", "none"] = "pcs"
    hardy_weinberg_p: float = 1e-6
    drop_long_range: bool = True
    prune: Literal["r2", "vif", "none"] = "r2"
    window: int | None = None
    step: int | None = None
    max_r2: float = 0.2
    max_vif: float = 2.0
    regress: int = 0
    max_kinship: float = 0.0884
    outlier_sd: float = 6.0
    outlier_rounds: int = 5

    def __post_init__(self) -> None:
        limits = {
            "The number of components": (self.components, 1, MAX_COMPONENTS),
            "The minor allele frequency": (self.min_maf, 0, 0.5),
            "A variant's share of missing calls": (self.max_missing, 0, 1),
            "A person's share of missing calls": (self.max_person_missing, 0, 1),
            "The Hardy-Weinberg p-value": (self.hardy_weinberg_p, 1e-300, 1),
            "r²": (self.max_r2, 0, 1),
            "The VIF": (self.max_vif, 1.01, 1000),
            "The number of variants to regress on": (self.regress, 0, 10),
            "Kinship": (self.max_kinship, 0.04, 0.5),
            "The outlier limit": (self.outlier_sd, 3, 100),
            "The number of outlier rounds": (self.outlier_rounds, 0, 20),
        }
        for name, (value, low, high) in limits.items():
            if not low <= value <= high:
                raise InputError(f"{name} must lie between {low:g} and {high:g}, not at {value:g}.")
