"""What a variant is called, whether it is on the array, and the functional classes it falls in."""

import numpy as np
import pandas as pd

from analysis.simulation.haplotypes import Haplotypes

# Causal variants are enriched in the first class; the second is a control.
ENRICHED, CONTROL = "enriched", "control"
_ELEMENT_LENGTH = 20_000
_ELEMENT_SHARE = 0.15
# Transitions are two thirds of human substitutions.
_SUBSTITUTIONS = ["AG", "GA", "CT", "TC"] * 4 + ["AC", "CA", "GT", "TG", "AT", "TA", "CG", "GC"]


def annotate(haplotypes: Haplotypes, typed_share: float, rng: np.random.Generator) -> pd.DataFrame:
    """The variants with id, ref (ancestral), alt (derived), frequency in the study, typed and classes."""
    variants = haplotypes.variants.copy()
    count = len(variants)
    variants["id"] = [f"sim{number}" for number in range(1, count + 1)]
    variants[["ref", "alt"]] = [list(pair) for pair in rng.choice(_SUBSTITUTIONS, count)]
    variants["frequency"] = haplotypes.study.mean(axis=1)
    variants["typed"] = rng.random(count) < typed_share
    element = variants.groupby([variants["chrom"], variants["pos"] // _ELEMENT_LENGTH]).ngroup().to_numpy()
    for name in (ENRICHED, CONTROL):
        variants[name] = (rng.random(element.max() + 1) < _ELEMENT_SHARE)[element]
    return variants
