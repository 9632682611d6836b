import numpy as np
import pytest

from tests.analysis.heritability.cohorts import draw_dosages, panel_of


@pytest.fixture(scope="session")
def dosages():
    """12,000 variants by 600 people. They are both the panel and the population behind each GWAS."""
    return draw_dosages(np.random.default_rng(1), 600, 12_000)


@pytest.fixture(scope="session")
def source(dosages, tmp_path_factory):
    return panel_of(tmp_path_factory.mktemp("panel") / "panel", dosages)
