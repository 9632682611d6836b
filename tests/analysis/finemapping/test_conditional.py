import numpy as np
import pytest

from analysis.finemapping.conditional import conditional_set
from analysis.finemapping.locus import fine_map
from analysis.finemapping.prior import choose_prior

PRIOR = choose_prior(40)


@pytest.mark.parametrize(("causal", "mu"), [(4, 3), (6, 6), (13, 5)])
def test_the_set_covers_each_causal_variant_at_its_level(ld, draw_z, causal, mu):
    datasets = enumerate(draw_z(causal, mu, seed=0, shape=(250,)))
    covered = [
        causal in conditional_set(fine_map(z, PRIOR, ld, replicates=100), ld, 0.7, seed=seed).members
        for seed, z in datasets
    ]
    assert 0.7 - 0.07 < np.mean(covered) < 0.95


def test_p_values_agree_with_a_plain_twin(ld, draw_z):
    def mass_ahead(z, variant):
        ratios = np.exp(z**2 / 2 * 100 / 101)
        return (ratios * (ratios > ratios[..., [variant]] * 1.000001)).sum(axis=-1) / ratios.sum(axis=-1)

    z, noise = draw_z(13, 5, seed=2), draw_z(0, 0, seed=1, shape=(20_000,))
    locus = fine_map(z, PRIOR, ld, replicates=100)
    found = conditional_set(locus, ld)
    for variant in range(40):
        given_z = noise + np.outer(z[variant] - noise[:, variant], ld[variant])
        p = np.mean(mass_ahead(given_z, variant) >= mass_ahead(z, variant))
        assert found.p_values[variant] == pytest.approx(p, abs=0.01 + 3.5 * np.sqrt(p * (1 - p) / 160))
        assert (variant in found.members) == (p > 0.05) or abs(p - 0.05) < 0.015
