"""What judging a score holds for each person."""

import tracemalloc

import numpy as np
import pandas as pd

from analysis.readers.source import Kind
from analysis.scores import accuracy
from analysis.scores.catalog import study_scores
from analysis.scores.study_scores import Question, accuracy_of
from analysis.study.study import study_of

COVARIATES = tuple(f"c{number}" for number in range(10))


def peak_bytes(folder, people):
    folder.mkdir()
    rng = np.random.default_rng(people)
    ids = pd.Index([f"person{number}" for number in range(people)], name="IID")
    table = pd.DataFrame(rng.normal(size=(people, 12)).round(3), ids, ["PRS", "y", *COVARIATES])
    table[["PRS"]].to_csv(folder / "scores.csv")
    traits = table.drop(columns="PRS").assign(group=rng.choice(list("ABCDEFGH"), people))
    traits.sample(frac=1, random_state=0).to_csv(folder / "traits.csv")
    study = study_of({Kind.SCORES: [folder / "scores.csv"], Kind.SAMPLES: [folder / "traits.csv"]})
    (score,) = study_scores(study).values()
    study.only(Kind.SAMPLES).dataset()
    tracemalloc.start()
    try:
        assert accuracy_of(study, score, Question("y", "group", COVARIATES)).table["n"].sum() == people
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_no_copy_of_the_table_or_its_ids_is_made(tmp_path, monkeypatch):
    """The table's numbers take 88 bytes a person, and IDs as objects about 100."""
    monkeypatch.setattr(accuracy, "KEPT_DRAWS", 0)
    peak_bytes(tmp_path / "imports", 400)
    small, large = peak_bytes(tmp_path / "small", 4_000), peak_bytes(tmp_path / "large", 24_000)
    assert (large - small) / 20_000 < 100
