import numpy as np
import pandas as pd
import pytest

from analysis.errors import FileError
from analysis.readers import ld_matrices
from analysis.readers.head import read_head
from analysis.readers.registry import recognise
from analysis.readers.source import Choices, Kind

R = np.array([[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]])
IDS = ("rs1", "1:200:A:G", "rs3")
PAIRS = "CHR_A BP_A SNP_A CHR_B BP_B SNP_B R\n1 1 rs1 1 2 1:200:A:G 0.5\n1 1 rs1 1 3 rs3 -0.25\n"


def load(path, text=None):
    if text is not None:
        path.write_text(text)
    sources = recognise(path)
    assert sources[0].kind is Kind.LD
    return ld_matrices.read(sources)


@pytest.mark.parametrize("name", ["x.ld", "x.txt.gz"])
@pytest.mark.parametrize(("separator", "decimal"), [("\t", "."), (",", "."), (" ", "."), (";", ",")])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("index", [False, True])
def test_labels_and_separators(tmp_path, name, separator, decimal, header, index):
    pd.DataFrame(R, IDS, IDS).to_csv(
        tmp_path / name, sep=separator, decimal=decimal, header=header, index=index
    )
    found = load(tmp_path / name)
    assert np.array_equal(found.values, R)
    assert found.variants == (IDS if header or index else None)


@pytest.mark.parametrize(
    ("text", "variants"),
    [
        (",0,1\n0,1,0.5\n1,0.5,1\n", None),
        ("0,1\n1,0.5\n0.5,1\n", None),
        ('"V1" "V2"\n"1" 1 0.5\n"2" 0.5 1\n', None),
        ('"","a","b"\n"a",1,0.5\n"b",0.5,1\n', ("a", "b")),
        ("SNP a b\na 1 0.5\nb 0.5 1\n", ("a", "b")),
        ("1000 2000\n1 0.5\n0.5 1\n", ("1000", "2000")),
        ("1\t0.5\t\n\n0.5\t1\t\n", None),
    ],
)
def test_as_r_pandas_and_plink_write_it(tmp_path, text, variants):
    found = load(tmp_path / "x.ld", text)
    assert (found.values.tolist(), found.variants) == ([[1, 0.5], [0.5, 1]], variants)


def test_missing_and_asymmetric_values_are_passed_on(tmp_path):
    found = load(tmp_path / "x.ld", "1 0.2 NA\n0.7 1 NA\nNA NA NA\n")
    assert found.values[:2, :2].tolist() == [[1, 0.2], [0.7, 1]]
    assert "5 values are missing" in found.account.notes[0]


def test_table_of_pairs(tmp_path):
    found = load(tmp_path / "x.ld", PAIRS + "1 2 1:200:A:G 1 3 rs3 0.125\n")
    assert np.array_equal(found.values, R) and found.variants == IDS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0.5 0.1\n0.5 1 0.2\n", "2 rows and 3 columns"),
        ("1 0.5\n0.5 1\n0.1 0.2\n", "more rows"),
        ("1 0.5 0.1\n0.5 1 0.2\n0.1 0.2", "cut short"),
        ("1\n0.5 1\n0.1 0.2 1\n", "square"),
        ("1 0.5 0\n0.5 1 oops\n0 0 1\n", "line 2.*oops"),
        ("a b\nb 1 0.5\na 0.5 1\n", "different orders"),
        (("1 " * 15_001 + "\n") * 2, "up to 15,000"),
        (PAIRS, "not listed"),
        (PAIRS.replace(" R\n", " R2\n"), "signs"),
        (PAIRS + "1 1 rs1 1 4 rs3 0.9\n", "two values"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(FileError, match=message):
        load(tmp_path / "x.ld", text)


@pytest.mark.parametrize(("name", "text"), [("x.2.Q", "1 0\n0 1\n"), ("x.txt", "0.9 0.1\n0.2 0.8\n")])
def test_proportions_are_not_ld(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert ld_matrices.recognise(read_head(tmp_path / name), Choices()) == []
