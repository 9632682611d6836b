"""Score accuracy against R's lm, glm and wilcox.test."""

import numpy as np
import pandas as pd
import pytest

from analysis.scores.accuracy import score_accuracy

QUANTITATIVE = {"n": "n_trait", "incremental_r2": "incremental_r2", "partial_r2": "partial_r2"}
BINARY = {
    "n": "n_disease",
    "cases": "cases",
    "auc": "auc_score_only",
    "or_per_sd": "or_per_sd",
    "incremental_nagelkerke_r2": "incremental_nagelkerke_r2",
}


@pytest.mark.parametrize(("trait", "columns"), [("sim_trait", QUANTITATIVE), ("sim_disease", BINARY)])
def test_every_column_matches_r(shared, trait, columns):
    people = pd.read_csv(shared / "study/phenotypes.tsv", sep="\t", index_col="IID", na_values=["-9"])
    people["sim_disease"] -= 1
    people["score"] = pd.read_csv(shared / "study/sim_trait.sscore", sep="\t", index_col="IID").SCORE1_SUM
    expected = pd.read_csv(shared / "reference/prs/accuracy.tsv", sep="\t")

    found = score_accuracy(
        people.score, people[trait], people[["age"]], people.group, binary=columns is BINARY
    ).table

    assert found.group.tolist() == expected.group.tolist()
    for ours, theirs in columns.items():
        np.testing.assert_allclose(found[ours], expected[theirs], rtol=1e-6, err_msg=ours)
