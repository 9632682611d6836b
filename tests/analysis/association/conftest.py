import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.readers.source import Kind
from analysis.readers.sumstats.dataset import Variants
from analysis.study.study import study_of


@pytest.fixture
def genome():
    """`genome(count)` is a table of null variants, evenly spread over 22 chromosomes of 100 Mb."""

    def make(count=44_000, seed=0):
        rng, each = np.random.default_rng(seed), count // 22
        return pd.DataFrame(
            {
                "SNP": [f"rs{i}" for i in range(22 * each)],
                "CHR": np.repeat(np.arange(1, 23), each),
                "BP": np.tile(np.arange(1, each + 1) * (100_000_000 // each), 22),
                "FRQ": rng.beta(0.4, 0.8, 22 * each).round(5),
                "INFO": rng.beta(5, 1, 22 * each).round(3),
                "N": rng.integers(5_000, 10_000, 22 * each),
                "Z": rng.normal(size=22 * each),
            }
        )

    return make


@pytest.fixture
def as_variants():
    def convert(table):
        neglog10p = -(stats.norm.logsf(table["Z"].abs()) + np.log(2)) / np.log(10)
        chrom, pos = table["CHR"].to_numpy(np.int8), table["BP"].to_numpy(np.int32)
        return Variants(neglog10p.astype(np.float32), chrom, pos, np.empty(0, int), ())

    return convert


@pytest.fixture
def as_input(tmp_path):
    def write(table, name="gwas.tsv"):
        table.to_csv(tmp_path / name, sep="\t", index=False, na_rep="NA")
        return study_of({Kind.SUMSTATS: [tmp_path / name]}).only(Kind.SUMSTATS)

    return write
