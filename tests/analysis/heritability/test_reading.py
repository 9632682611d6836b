"""What is said of an intercept."""

import numpy as np
import pytest

from analysis.heritability.fit import Estimate
from analysis.heritability.reading import intercept_reading
from analysis.heritability.references import scores_for
from analysis.heritability.setup import REGRESSION, Setup
from analysis.heritability.study_fits import heritability_of
from analysis.study.study import DEMO, open_study


@pytest.mark.parametrize(
    ("intercept", "se", "mean_chisq", "words"),
    [
        (1.14, 0.01, 5, "mostly polygenicity"),
        (1.10, 0.044, 1.19, "not established"),
        (1.30, 0.02, 1.5, "60% (52% to 68%) of the inflation does not rise with LD, which points to conf"),
        (1.30, 0.02, 1.29, "None of the inflation"),
        (1.05, 0.01, 0.99, "no inflation"),
        (1.01, 0.02, 1.5, "points to polygenicity"),
    ],
)
def test_the_reading_weighs_the_intercept_against_the_inflation(intercept, se, mean_chisq, words):
    ratio = Estimate(intercept - 1, se).times(1 / (mean_chisq - 1) if mean_chisq > 1 else np.nan)
    assert words in intercept_reading(Estimate(0.3, 0.02), Estimate(intercept, se), ratio)


@pytest.mark.parametrize(("label", "confounded"), [("EUR biobank", False), ("All groups, without PCs", True)])
def test_only_the_demos_confounded_study_is_called_so(label, confounded):
    study = open_study(DEMO)
    (item,) = (item for item in study.inputs if item.label == label)
    fit = heritability_of(Setup(study, item, scores_for(study, item)), REGRESSION)
    assert fit.intercept.low > 1
    assert ("points to confounding" in intercept_reading(fit.h2, fit.intercept, fit.ratio)) == confounded
