import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from analysis.meta.pooling import MetaAnalysis
from analysis.meta.selection import open_pool

VARIANTS = 1_200


@pytest.fixture
def simulate():
    """A cohort's results for the same variants. Cohorts of one `ancestry` share their frequencies."""

    def cohort(seed, effects=0.0, n=10_000, ancestry=0):
        shared, own = np.random.default_rng(0), np.random.default_rng(seed + 1)
        first = shared.integers(0, 4, VARIANTS)
        second = (first + shared.integers(1, 4, VARIANTS)) % 4
        drift = np.random.default_rng(1000 + ancestry).normal(0, 0.8, VARIANTS)
        frequency = 1 / (1 + np.exp(shared.normal(0, 1.2, VARIANTS) + drift))
        frequency = np.clip(frequency + own.normal(0, 0.004, VARIANTS), 0.02, 0.98)
        se = 1 / np.sqrt(2 * n * frequency * (1 - frequency))
        beta = effects + own.normal(size=VARIANTS) * se
        return pd.DataFrame(
            {
                "SNP": [f"rs{index + 1}" for index in range(VARIANTS)],
                "CHR": 1 + np.arange(VARIANTS) // 100,
                "BP": 1_000_000 * (1 + np.arange(VARIANTS) % 100),
                "A1": np.array(list("ACGT"))[first],
                "A2": np.array(list("ACGT"))[second],
                "EAF": frequency,
                "BETA": beta,
                "SE": se,
                "P": 2 * ndtr(-np.abs(beta / se)),
                "N": n,
            }
        )

    return cohort


@pytest.fixture
def saved(tmp_path_factory):
    """Writes tables to a new folder, and returns their paths."""

    def save(*tables):
        folder = tmp_path_factory.mktemp("cohorts")
        paths = [folder / f"{'abcdefghijklmnop'[index]}.tsv" for index in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            table.to_csv(path, sep="\t", index=False, na_rep="NA")
        return paths

    return save


@pytest.fixture
def pool(saved):
    def analyse(*tables, groups=(), **settings):
        return MetaAnalysis(open_pool(saved(*tables), groups=groups)[1], **settings)

    return analyse


@pytest.fixture
def results():
    return lambda analysis: pd.concat(analysis.each_block(lambda block: block.table)).set_index("variant")
