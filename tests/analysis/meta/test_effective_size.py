import numpy as np
import pytest

from analysis.errors import InputError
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
    ((_, values),) = cohort_of(item).values.each("")
    np.testing.assert_allclose(values["n_effective"], 4 / (1 / 1_000 + 1 / 9_000), rtol=1e-6)


@pytest.mark.parametrize(
    ("first", "second", "is_weighted"),
    [
        ({"NCAS": 500, "NCON": 9_500}, {"N": 10_000}, False),
        ({"NCAS": 500, "NCON": 9_500}, {"Neff": 1_900}, True),
        ({"NCAS": 500, "NCON": 9_500}, {"NCAS": 900, "NCON": 9_100}, True),
        ({"Neff": 9_000}, {"N": 10_000}, True),  # Of a quantitative trait.
    ],
)
def test_weights_never_mix_totals_with_effective_sizes(simulate, pool, results, first, second, is_weighted):
    sizes = enumerate((first, second))
    analysis = pool(*(simulate(seed, n=400).drop(columns="N").assign(**own) for seed, own in sizes))
    assert ("z_sample_size" in results(analysis)) == is_weighted and "fixed" in analysis.fitted
    if not is_weighted:
        with pytest.raises(InputError, match=r"only a total in b\b"):
            analysis.require("sample_size")
