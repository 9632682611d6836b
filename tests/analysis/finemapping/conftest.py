import numpy as np
import pytest


@pytest.fixture(scope="session")
def genotypes():
    """40 variants in 300 haplotypes. Each copies its neighbour with noise; 5, 6 and 7 are in perfect LD."""
    generator = np.random.default_rng(0)
    rows = [generator.random(300) < 0.4]
    for variant in range(1, 40):
        redrawn = generator.random(300) < (0 if variant in (6, 7) else 0.9 if variant % 10 == 0 else 0.06)
        row = np.where(redrawn, generator.random(300) < 0.4, rows[-1])
        rows.append(~row if variant % 7 == 0 else row)
    centred = np.array(rows, float) - np.mean(rows, axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


@pytest.fixture(scope="session")
def ld(genotypes):
    return genotypes @ genotypes.T


@pytest.fixture(scope="session")
def draw_z(genotypes, ld):
    """Draws z from N(mu R[causal], R), exactly equal in size where LD is perfect."""

    def draw(causal, mu, seed, shape=()):
        noise = np.random.default_rng(seed).standard_normal((*shape, 300)) @ genotypes.T
        return (mu * ld[causal] + noise).round(9)

    return draw
