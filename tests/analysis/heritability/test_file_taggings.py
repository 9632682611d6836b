"""Enrichment from partitioned LD score files, whose .annot files hold rare variants too."""

from types import SimpleNamespace

import numpy as np
import pytest

from analysis.heritability.enrichment import enrichment_table
from analysis.heritability.file_taggings import from_ld_scores
from analysis.heritability.fit import Fit

ROWS = np.arange(1_000)
COMMON, CODING = ROWS < 600, (ROWS % 10 == 0) | (ROWS >= 900)


def enrichment(columns, taus):
    """The table and the notes, and each variant's heritability."""
    names, values = tuple(columns), np.column_stack(list(columns.values())).astype(np.float32)
    scores = SimpleNamespace(annotations=names, values=values, m=values.sum(0), m_5_50=values[COMMON].sum(0))
    table = SimpleNamespace(names=names, values=values)
    tagging = from_ld_scores(scores, ROWS, np.ones(len(ROWS)), [table], common_only=True)
    coefficients = np.r_[taus, 1]
    deleted = coefficients + np.random.default_rng(0).normal(0, 0.01, (20, len(coefficients)))
    found = enrichment_table(tagging, Fit(coefficients, deleted, True))
    return found.set_index("annotation"), tagging.notes, values @ taus


def test_maf_bins_give_the_enrichment_among_common_variants():
    bins = {"MAFbin1": ROWS < 300, "MAFbin2": COMMON & (ROWS >= 300)}
    found, notes, h2 = enrichment({"base": ROWS >= 0, "coding": CODING, **bins}, [1, 4, 1, 2])
    assert found.loc["coding", "enrichment"] == pytest.approx(h2[CODING & COMMON].mean() / h2[COMMON].mean())
    assert not notes


def test_a_partition_without_a_base_shares_out_all_of_h2_and_says_among_what():
    found, notes, h2 = enrichment({"coding": CODING, "other": ~CODING}, [5, 1])
    assert found["h2_share"].sum() == pytest.approx(1)
    assert found.loc["coding", "enrichment"] == pytest.approx(h2[CODING].mean() / h2.mean())
    assert "--frqfile" in notes[0]
