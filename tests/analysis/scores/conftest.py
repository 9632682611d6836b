import numpy as np
import pandas as pd
import pytest

from analysis.readers.genotypes.packing import pack
from analysis.readers.source import Kind
from analysis.study.study import open_study


@pytest.fixture
def write_bed(tmp_path):
    """Writes ALT counts (variants, people; -1 is missing) as cohort.bed, 1 kb apart, and opens them."""

    def write(counts):
        variants, people = counts.shape
        (tmp_path / "cohort.bed").write_bytes(b"\x6c\x1b\x01" + pack(counts.astype(np.int8)).tobytes())
        (tmp_path / "cohort.fam").write_text("".join(f"p{i} p{i} 0 0 0 -9\n" for i in range(people)))
        (tmp_path / "cohort.bim").write_text(
            "".join(f"1 rs{i} 0 {1000 * i + 1} A G\n" for i in range(variants))
        )
        return open_study(tmp_path / "cohort.bed").only(Kind.GENOTYPES).dataset()

    return write


@pytest.fixture
def linked_counts():
    """Counts in which each variant copies the one before it on most haplotypes."""

    def simulate(variants, people, seed=0, missing=0.0):
        generator = np.random.default_rng(seed)
        alleles = generator.random((variants, 2 * people)) < generator.uniform(0.05, 0.6, (variants, 1))
        for row in range(1, variants):
            copied = generator.random(2 * people) < 0.85
            alleles[row, copied] = alleles[row - 1, copied]
        counts = alleles[:, ::2].astype(int) + alleles[:, 1::2]
        return np.where(generator.random(counts.shape) < missing, -1, counts)

    return simulate


@pytest.fixture
def weights_table():
    """Weights of the ALT allele for the variants that `write_bed` writes."""

    def table(weights):
        rows = np.arange(len(weights))
        columns = {"id": [f"rs{i}" for i in rows], "chrom": 1, "pos": 1000 * rows + 1}
        return pd.DataFrame(columns | {"effect_allele": "A", "other_allele": "G", "weight": weights})

    return table
