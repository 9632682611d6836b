import numpy as np
import pandas as pd

from analysis.long_tables import short_rows
from analysis.writing import tsv_bytes


def test_numbers_keep_six_significant_digits_or_all():
    anything = np.random.default_rng(0).integers(0, 2**32, 20_000, np.uint32).view(np.float32)
    ordinary = np.random.default_rng(1).normal(size=20_000) * 10.0 ** (np.arange(20_000) % 14 - 7)
    edges = np.outer(10.0 ** np.arange(-44, 38), [1, 0.9999994, 0.9999995, 0.9999996, 1.0000001]).ravel()
    values = np.concatenate([anything[np.isfinite(anything)], ordinary, edges], dtype=np.float32)
    cells = short_rows(pd.DataFrame({"x": values})).decode().split()
    np.testing.assert_allclose(np.array(cells, float), values.astype(float), rtol=5.0001e-6)
    exact = short_rows(pd.DataFrame({"x": values}), exact=["x"]).decode().split()
    np.testing.assert_array_equal(np.array(exact, np.float32), values)
    few = np.float32([0, 100, 0.25, -0.000123456789, 1234567, 1.5e-7, np.nan, np.inf, -np.inf])
    assert short_rows(pd.DataFrame({"x": few})).decode().split() == [
        *("0", "100", "0.25", "-0.000123457", "1.23457e06", "1.5e-07", "NA", "inf", "-inf")
    ]


def test_everything_else_is_written_as_in_any_table():
    frame = pd.DataFrame(
        {
            "id": pd.array(["rs1", "=1+1", None, "a\tb", "Zürich"], "str"),
            "allele": pd.Categorical(["A", None, "@x", "-", "A"]),
            "direction": ["+-?", "---", "0+0", "?", ""],
            "n": [0, 10, -205, 2**62, 9],
            "pos": pd.array([1, None, 3, 4, 5], "Int32"),
            "exact": [0.1234567891, np.nan, 1, 2, 3],
        }
    )
    assert b"'=1+1\tNA" in short_rows(frame)
    assert b"NA\t'@x" in short_rows(frame)
    for rows in (frame, frame.iloc[2:], frame.iloc[:0], pd.concat([frame, frame])):
        assert short_rows(rows) == tsv_bytes(rows, header=False)
