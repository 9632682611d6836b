import numpy as np
import pytest

from analysis.errors import InputError
from analysis.finemapping.ld import check_ld, check_order, coarse_r2, correlations, factor_ld, running_purity


def with_cell(ld, row, column, value):
    changed = ld.copy()
    changed[row, column] = value
    return changed


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda ld: ld[1:, 1:], "39 × 39, but there are 40"),
        (np.tril, "not symmetric"),
        (lambda ld: with_cell(ld, 2, 3, np.nan), "missing values.*row 3"),
        (lambda ld: with_cell(ld, 2, 3, 1.2), "between -1 and 1"),
        (lambda ld: with_cell(ld, 2, 3, np.inf), "between -1 and 1"),
        (lambda ld: ld / 4, "diagonal"),
        (np.square, "r²"),
        (np.abs, "signed r"),
    ],
)
def test_a_faulty_matrix_is_named(ld, draw_z, spoil, message):
    with pytest.raises(InputError, match=message):
        check_ld(spoil(ld), draw_z(3, 5, seed=0))


def test_r2_is_recognised_within_one_block_of_strong_ld(ld, draw_z):
    with pytest.raises(InputError, match="r²"):
        check_ld(ld[:10, :10] ** 2, draw_z(3, 10, seed=0)[:10])


def test_a_positive_textbook_matrix_is_not_taken_for_r2():
    ld = 0.9 ** np.abs(np.subtract.outer(np.arange(100), np.arange(100)))
    for z in np.random.default_rng(0).multivariate_normal(7 * ld[50], ld, size=30):
        assert check_ld(ld, z) is None


def test_an_oversized_locus_is_refused():
    with pytest.raises(InputError, match="limit is 10,000"):
        check_ld(np.broadcast_to(1.0, (10_001, 10_001)), np.zeros(10_001))


@pytest.mark.parametrize(("decimals", "tolerance"), [(12, 1e-4), (4, 2e-3), (2, 0.03)])
def test_singular_and_rounded_matrices_are_factored(decimals, tolerance):
    ld = np.corrcoef(np.random.default_rng(0).standard_normal((300, 40)))
    factor, gap = factor_ld(ld.round(decimals).astype(np.float32))
    assert np.abs(factor @ factor.T - ld).max() < tolerance
    assert gap < tolerance


def test_purity_is_the_weakest_pair_so_far():
    generator = np.random.default_rng(0)
    ld = np.corrcoef(generator.standard_normal((300, 50)) + 3 * generator.standard_normal(50))
    order = generator.permutation(300)
    expected = [np.abs(ld[np.ix_(order[:size], order[:size])]).min() for size in range(1, 301)]
    np.testing.assert_allclose(running_purity(ld, order), expected)


def test_another_order_is_refused_and_the_right_one_never(ld, draw_z):
    for seed in range(200):
        check_order(ld, draw_z(seed % 40, seed % 13, seed))
    z = draw_z(13, 12, seed=0)
    with pytest.raises(InputError, match="another order"):
        check_order(ld, np.random.default_rng(0).permutation(z))
    by_size = np.argsort(-np.abs(z))
    with pytest.raises(InputError, match="sorted by size"):
        check_order(ld, z[by_size])
    check_order(ld[np.ix_(by_size, by_size)], z[by_size])


def test_correlations_and_their_coarse_squares(genotypes, ld):
    np.testing.assert_allclose(correlations(genotypes), ld, atol=1e-5)
    starts, r2 = coarse_r2(ld, 14)
    assert starts[-1] == 39
    assert (r2[1, 2], r2[-1, 0]) == pytest.approx(((ld[3:6, 6:9] ** 2).mean(), (ld[39, :3] ** 2).mean()))
