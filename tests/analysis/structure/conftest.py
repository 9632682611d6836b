from itertools import count

import numpy as np
import pytest

from tests.planted import read_bed, write_bed


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def genotypes(tmp_path_factory):
    """From allele counts, by way of a file."""
    folder, numbers = tmp_path_factory.mktemp("beds"), count()
    return lambda counts, variants=None: read_bed(
        write_bed(folder / f"set{next(numbers)}x.bed", counts, variants)
    )
