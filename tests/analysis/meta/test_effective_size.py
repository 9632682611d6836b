import numpy as np
import pytest

from analysis.meta.cohort import cohort_of
from analysis.study.study import open_study


@pytest.mark.parametrize(
    ("columns", "listed"),
    [
        ({"N": 10_000}, "cases = 1000\ncontrols = 9000"),
        ({"Neff": 3_600}, "cases = 1000\ncontrols = 9000"),
        ({"N_effective": 3_600, "NCAS": 1_000}, ""),
        ({"NEFF": 3_600, "NCAS": 1_000, "NCON": 9_000}, ""),
    ],
)
def test_the_share_of_cases_counts_once(simulate, saved, columns, listed):
    (path,) = saved(simulate(0).drop(columns="N").assign(**columns))
    (path.parent / "study.toml").write_text(f'[[file]]\npath = "{path.name}"\n{listed}')
    (item,) = open_study(path.parent).inputs
    np.testing.assert_allclose(cohort_of(item).values["n_effective"], 4 / (1 / 1_000 + 1 / 9_000), rtol=1e-6)
