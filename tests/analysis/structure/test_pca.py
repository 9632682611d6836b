import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.structure.packed_kernels import decode
from analysis.structure.pca import principal_components
from analysis.structure.standardised import (
    GenotypeMatrix,
    alt_frequency,
    genotype_counts,
    read_packed,
    standard_values,
)
from analysis.structure.tracy_widom import detectable_fst, significance, tracy_widom_neglog10p
from analysis.structure.variance_left import axis_significance
from tests.planted import populations, sites, standardised, with_missing


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 20))
def test_products_equal_those_of_the_decoded_matrix(genotypes, variants, people, columns):
    rng = np.random.default_rng([variants, people])
    counts, values = rng.integers(-1, 3, (variants, people)), rng.normal(size=(variants, 4)).astype("f")
    dense = np.take_along_axis(values, np.array([3, 2, 0, 1])[counts], axis=1)
    matrix = GenotypeMatrix(genotypes(counts), np.arange(variants), values)
    right, left = rng.normal(size=(people, columns)), rng.normal(size=(variants, columns))
    np.testing.assert_allclose(matrix.by_variant(right, ""), dense @ right, atol=1e-4)
    np.testing.assert_allclose(matrix.by_person(left, ""), dense.T @ left, atol=1e-4)


def test_blocks_are_standardised_with_missing_calls_at_the_mean(genotypes, rng):
    counts = with_missing(rng, populations(rng, [103], 50)[0], 0.1)
    stored, rows = genotypes(counts), np.arange(50)
    frequency = alt_frequency(genotype_counts(stored, rows, np.ones(103, bool)))
    block = decode(read_packed(stored, rows), standard_values(frequency), 103)
    np.testing.assert_allclose(block, standardised(counts), atol=1e-5)


@pytest.mark.parametrize(
    ("sizes", "variants"), [([30, 21, 20], 900), ([250, 201, 150], 2000), ([300, 200, 99], 30)]
)
def test_it_agrees_with_a_full_eigendecomposition(genotypes, rng, sizes, variants):
    counts = with_missing(rng, populations(rng, sizes, variants)[0], 0.03)
    scaled, data = standardised(counts), genotypes(counts)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(scaled.T @ scaled / variants))
    pca = principal_components(data, 6)
    np.testing.assert_allclose(pca.values, values[:6], rtol=1e-3)
    np.testing.assert_allclose(np.abs((pca.vectors * vectors[:, :6]).sum(axis=0))[:2], 1, atol=1e-5)
    whole = significance(values[:6], values[6:].sum(), (values[6:] ** 2).sum(), sum(sizes))
    np.testing.assert_allclose(
        axis_significance(data, pca).table["statistic"], whole.table["statistic"], atol=0.05
    )


def test_allele_coding_and_the_order_of_people_do_not_matter(genotypes, rng):
    counts, order = populations(rng, [60, 40, 25], 800)[0], rng.permutation(125)
    swapped = np.where(rng.random((800, 1)) < 0.5, 2 - counts, counts)[:, order]
    first, second = (principal_components(genotypes(each), 3) for each in (counts, swapped))
    np.testing.assert_allclose(first.vectors[order], second.vectors, atol=1e-3)


def test_regression_on_previous_variants_is_least_squares(genotypes, rng):
    counts = populations(rng, [80, 70], 300)[0]
    counts[1::2] = np.where(rng.random((150, 150)) < 0.7, counts[::2], counts[1::2])
    scaled, residuals = standardised(counts), []
    for row, own in enumerate(scaled):
        before = scaled[max(row // 150 * 150, row - 5) : row].T
        residuals.append(own - before @ np.linalg.lstsq(before, own)[0])
    expected = np.linalg.svd(residuals, compute_uv=False)[:3] ** 2 / 300
    found = principal_components(genotypes(counts, sites(300, 2)), 3, regress=5)
    np.testing.assert_allclose(found.values, expected, rtol=1e-3)


def test_too_few_people_variants_or_dimensions_are_refused(genotypes, rng):
    counts = populations(rng, [8], 200)[0]
    with pytest.raises(InputError, match="at least 11 people, but there are 8"):
        principal_components(genotypes(counts), 10)
    with pytest.raises(InputError, match="variants that vary"):
        principal_components(genotypes(counts * 0), 2)
    with pytest.raises(InputError, match="only 7 axes"):
        principal_components(genotypes(np.tile(counts, 3)), 10)


@pytest.mark.parametrize(
    ("statistic", "p"), [(0.9793, 0.05), (2.0234, 0.01), (3.2724, 0.001), (-1.2686, 0.5)]
)
def test_tracy_widom_tail_has_the_published_quantiles(statistic, p):
    assert 10 ** -tracy_widom_neglog10p(statistic) == pytest.approx(p, rel=1e-3)


def test_the_far_tail_joins_on():
    assert tracy_widom_neglog10p(29.9999) == pytest.approx(tracy_widom_neglog10p(30.0001), rel=1e-3)


@pytest.mark.parametrize(("times_threshold", "axes"), [(0.3, 0), (3, 1)])
def test_structure_appears_at_the_threshold(genotypes, rng, times_threshold, axes):
    data = genotypes(populations(rng, [250, 250], 4000, times_threshold * detectable_fst(500, 4000))[0])
    pca = principal_components(data, 4)
    exact = axis_significance(data, pca)
    probed = [axis_significance(data, pca, quick=True, seed=seed).table["statistic"][1] for seed in range(20)]
    assert exact.significant == exact.useful == axes
    assert np.mean(probed) == pytest.approx(exact.table["statistic"][1], abs=0.35) and np.std(probed) < 1
