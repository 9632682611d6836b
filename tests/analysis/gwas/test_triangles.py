import numpy as np
import pytest

from analysis.gwas.triangles import add_products, factorise, pack, unpack, whiten


def test_the_routines_match_numpy_and_refuse_other_layouts():
    rng = np.random.default_rng(0)
    columns, rows = np.asfortranarray(rng.normal(size=(7, 11)), np.float32), rng.normal(size=(3, 7))
    matrix = np.eye(7, dtype=np.float32, order="F")
    add_products(matrix, columns)
    wanted = np.linalg.cholesky(np.eye(7) + columns @ columns.T)
    assert factorise(matrix) and np.tril(matrix) == pytest.approx(wanted, abs=1e-5)
    assert whiten(matrix, rows) == pytest.approx(np.linalg.solve(wanted, rows.T).T, abs=1e-5)
    assert not factorise(-np.eye(7, dtype=np.float32, order="F"))
    with pytest.raises(ValueError, match="Fortran"):
        add_products(matrix, np.ascontiguousarray(columns))


def test_a_lower_triangle_survives_packing():
    matrix, room = np.arange(16, dtype=np.float32).reshape(4, 4).T, np.zeros((4, 4), np.float32, order="F")
    unpack(pack(matrix), room)
    np.testing.assert_array_equal(room, np.tril(matrix))
