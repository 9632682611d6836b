"""Genotypes with known structure, as PLINK files."""

import numpy as np
import pandas as pd

from analysis.readers.genotypes.packing import pack
from analysis.readers.source import Kind
from analysis.study.study import study_of


def drifted(rng, variants, groups, fst):
    """Balding-Nichols frequencies, shaped (variants, groups)."""
    base = rng.uniform(0.1, 0.9, (variants, 1))
    return rng.beta(base * (1 / fst - 1), (1 - base) * (1 / fst - 1), (variants, groups))


def populations(rng, sizes, variants=3000, fst=0.05):
    """Allele counts (variants, people), and each person's group."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return rng.binomial(2, drifted(rng, variants, len(sizes), fst)[:, group]).astype(np.int8), group


def with_missing(rng, counts, share):
    return np.where(rng.random(counts.shape) < share, -1, counts).astype(np.int8)


def sites(count, chromosomes=10):
    """Evenly spaced along 120 Mb of each chromosome."""
    each = -(-count // chromosomes)
    index = np.arange(count)
    return pd.DataFrame(
        {
            "chrom": index // each + 1,
            "id": [f"rs{i}" for i in index],
            "cm": 0,
            "pos": (index % each + 1) * (120_000_000 // each),
            "alt": "A",
            "ref": "G",
        }
    )


def write_bed(path, counts, variants=None, prefix="p"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(bytes([0x6C, 0x1B, 1]) + pack(counts).tobytes())
    variants = sites(len(counts)) if variants is None else variants
    variants.to_csv(path.with_suffix(".bim"), sep="\t", header=False, index=False)
    path.with_suffix(".fam").write_text(
        "".join(f"f{i} {prefix}{i} 0 0 0 -9\n" for i in range(counts.shape[1]))
    )
    return path


def write_columns(path, prefix="p", **columns):
    table = pd.DataFrame(columns)
    table.insert(0, "sample", [f"{prefix}{i}" for i in range(len(table))])
    table.to_csv(path, sep="\t", index=False)
    return path


def read_bed(path):
    return study_of({Kind.GENOTYPES: [path]}).only(Kind.GENOTYPES).dataset()


def standardised(counts):
    doses = np.where(counts < 0, np.nan, counts)
    mean = np.nanmean(doses, axis=1, keepdims=True)
    return np.nan_to_num((doses - mean) / np.sqrt(mean * (1 - mean / 2)))
