import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from analysis.hashing import text_hashes

WORDS = st.lists(st.none() | st.text("Aa\0é", max_size=20))


@given(WORDS, st.sampled_from(["str", "category"]), st.integers(0, 3))
def test_a_hash_depends_on_the_whole_word_and_on_nothing_else(words, dtype, skipped):
    column = pd.Series(words, dtype="str").astype(dtype).iloc[skipped:]
    hashes, words = text_hashes(column).tolist(), [word or "" for word in words[skipped:]]
    assert hashes == [text_hashes(pd.Series([word], dtype="str"))[0] for word in words]
    assert len(set(hashes)) == len(set(words))
    assert [value == 0 for value in hashes] == [not word for word in words]


def test_names_that_differ_in_a_digit_or_two_do_not_collide():
    numbers = pd.Series(range(200_000)).astype("str")
    names = pd.concat(["rs" + numbers, "chr1:" + numbers + ":A:G", "chr1:" + numbers + ":G:A"])
    assert len(set(text_hashes(names).tolist())) == len(names)
