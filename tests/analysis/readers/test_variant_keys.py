import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.readers import variant_keys
from analysis.readers.variant_keys import KeyIndex, name_keys, place_keys


@given(st.lists(st.none() | st.text("a.é\0", max_size=3) | st.text("ab", min_size=7, max_size=20)))
def test_a_key_depends_on_the_name_alone(names):
    keys = name_keys(pd.Series(names, dtype="str")).tolist()
    assert keys == [name_keys(pd.Series([name], dtype="str"))[0] for name in names]
    assert [key == 0 for key in keys] == [name in (None, "", ".") for name in names]
    assert len(set(keys) - {0}) == len(set(names) - {None, "", "."})


def test_similar_names_have_keys_of_their_own():
    numbers = pd.Series(np.arange(9_900_000, 10_100_000)).astype("str")
    names = pd.concat(["rs" + numbers, "1:" + numbers + ":A:G", "1:" + numbers + ":G:A", numbers + numbers])
    turned = name_keys(pd.Series(["AAAAAAAACCCCCCCC", "CCCCCCCCAAAAAAAA"]))
    assert pd.Index(np.r_[name_keys(names), turned]).is_unique


@given(st.lists(st.integers(0, 40)), st.integers(1, 50))
def test_the_index_gives_first_rows_and_repeats_for_any_block_size(held, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(variant_keys, "CHUNK", size)
        index = KeyIndex(np.array(held, np.int64))
        found = index.first_rows(np.arange(45, dtype=np.int64))
    assert found.tolist() == [held.index(key) if key and key in held else -1 for key in range(45)]
    repeats = [[row, held.index(key)] for row, key in enumerate(held) if key and held.index(key) < row]
    assert sorted(index.repeats.T.tolist()) == repeats


def test_a_variant_without_a_chromosome_or_position_has_no_place():
    keys = place_keys(pd.DataFrame({"chrom": [0, 1, 1, 2], "pos": [5, 0, 5, 5]}))
    assert (keys > 0).tolist() == [False, False, True, True] and keys[2] != keys[3]
