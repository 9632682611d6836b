import numpy as np
import pytest

from analysis.errors import InputError
from analysis.finemapping.prior import choose_prior

FREQUENCY = np.array([0.1, 0.5])


@pytest.mark.parametrize(
    ("columns", "source", "variance"),
    [
        ({"se": np.array([0.02, 0.04])}, "se", [100, 25]),
        ({"se": np.array([0.4, 0.8]), "cases": 50}, "se", [0.25, 0.0625]),
        ({"frequency": FREQUENCY, "cases": 1000, "controls": 4000}, "case_control", [5.76, 16]),
        ({"frequency": 1 - FREQUENCY, "cases": 1000, "n": 5000}, "case_control", [5.76, 16]),
        ({"frequency": FREQUENCY, "n": 10_000}, "quantitative", [40.5, 112.5]),
        ({"frequency": FREQUENCY}, "z", [100, 100]),
        ({"se": np.full(2, np.nan), "z_sd": 3}, "z", [9, 9]),
    ],
)
def test_prior_follows_the_columns_that_are_there(columns, source, variance):
    prior = choose_prior(2, **columns)
    assert prior.source == source
    np.testing.assert_allclose(prior.variance, variance)


def test_the_traits_units_do_not_matter():
    se = 1 / np.sqrt(2 * FREQUENCY * (1 - FREQUENCY) * 10_000)
    np.testing.assert_allclose(
        choose_prior(2, se=500 * se, frequency=FREQUENCY, n=1e4).variance, [40.5, 112.5]
    )
    np.testing.assert_allclose(choose_prior(2, se=np.array([30.0, 30.0])).variance, 100)


def test_missing_values_take_the_median_and_are_counted():
    prior = choose_prior(3, se=np.array([0.02, np.nan, 0]))
    np.testing.assert_allclose(prior.variance, 100)
    assert "2 with missing values" in prior.description


@pytest.mark.parametrize("columns", [{"frequency": FREQUENCY * 100}, {"z_sd": 0}, {"se": np.ones(3)}])
def test_bad_columns_are_refused(columns):
    with pytest.raises(InputError):
        choose_prior(2, **columns)
