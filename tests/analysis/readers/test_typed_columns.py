"""Columns that are typed a block at a time."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.readers import archives, table
from analysis.readers.numbers import DecimalMark, parse_numbers
from analysis.readers.typed_columns import _all_numbers
from tests.files import read, write

_PIECES = ["1", "234", "0", ".", ",", "-", "+", "−", "e", "E", " ", "'", "inf", "Infinity", "nAn", "0x", "_"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=5), st.sampled_from(DecimalMark))
def test_the_quick_way_to_numbers_agrees_with_the_careful_one(pieces, mark):
    cells = pa.array(["".join(pieces).strip(), None], pa.string())
    values, is_text = parse_numbers(cells, mark)
    np.testing.assert_equal(_all_numbers(cells, mark), None if is_text.any() else values)


@pytest.mark.parametrize("block_bytes", [300, 5_000])
def test_a_table_does_not_depend_on_its_blocks(tmp_path, monkeypatch, block_bytes):
    rows = [f"s{i} {i / 8} {i % 3:02} {i}" for i in range(3_000)]
    rows += ["late -9 pilot unknown", "s7 0.8750 01 7", "NA total 1 1"]
    text = "ID y batch age\n" + "\n".join(rows)
    whole = read(write(tmp_path / "whole" / "p.txt", text))
    monkeypatch.setattr(archives, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(table, "body_lines", partial(table.body_lines, block_bytes=block_bytes))
    cut = read(write(tmp_path / "cut" / "p.txt", text))
    pd.testing.assert_frame_equal(cut.frame, whole.frame)
    assert cut.account.dropped == whole.account.dropped
    assert cut.frame["y"].dtype == float
    assert set(cut.frame["batch"]) == {"00", "01", "02", "pilot"}
    assert "line 3,002: “unknown” in column age" in cut.faults["age"]


def test_a_repeated_row_may_spell_its_numbers_another_way(tmp_path):
    found = read(write(tmp_path / "p.txt", "ID y \n a 1.5 \n a 1.50 \n b 2"))
    assert found.frame["y"].to_dict() == {"a": 1.5, "b": 2}
    assert found.account.dropped == {"repeated row": 1}
