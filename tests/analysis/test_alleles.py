import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from analysis.alleles import Outcome, match_alleles

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def variants(pairs, **columns):
    table = pd.DataFrame([pair.split("/") for pair in pairs], columns=["effect_allele", "other_allele"])
    numbers = np.arange(len(table)) + 1
    return table.assign(id=[f"rs{n}" for n in numbers], chrom=1, pos=100 * numbers).assign(**columns)


def test_each_outcome():
    target = variants(["A/G"] * 5 + ["A/T", "AT/A"])
    match = match_alleles(variants(["a/g", "G/A", "T/C", "C/T", "A/C", "A/T", "AT/A", "A/G"]), target)
    assert match.outcomes.tolist() == [
        0,
        1,
        2,
        3,
        Outcome.OTHER_ALLELES,
        Outcome.AMBIGUOUS,
        0,
        Outcome.ABSENT,
    ]
    assert match.signs.tolist() == [1, -1, 1, -1, 0, 0, 1, 0]
    assert match.counts()["same alleles"] == 2


def test_palindromes_are_kept_when_the_others_show_one_strand():
    table = variants(["A/G"] * 20 + ["A/T"])
    assert match_alleles(table, table).palindromic.tolist() == [False] * 20 + [True]
    assert match_alleles(table, table, "drop").rows[-1] == -1
    assert match_alleles(variants(["A/G"] * 10 + ["T/C"] * 10 + ["A/T"]), table).rows[-1] == -1


def test_frequencies_settle_palindromes_away_from_a_half():
    query = variants(["A/T", "A/T", "T/A", "A/T"], frequency=[0.1, 0.9, 0.9, 0.45])
    match = match_alleles(query, variants(["A/T"] * 4, frequency=0.12))
    assert match.outcomes.tolist() == [0, Outcome.FLIPPED_AND_SWAPPED, Outcome.SWAPPED, Outcome.AMBIGUOUS]


def test_a_multiallelic_site_gives_the_row_with_the_same_alleles():
    target = variants(["C/A", "G/A"], id=".", pos=100)
    assert match_alleles(variants(["A/G"]), target).rows.tolist() == [1]


def test_positions_are_not_used_across_builds():
    query = variants(["A/G"] * 3, pos=[200, 300, 100], id=["rs1", "rs2", "rs9"])
    match = match_alleles(query, variants(["A/G"] * 3))
    assert match.moved == 1 and match.rows.tolist() == [0, 1, -1]


def test_without_the_other_allele_and_with_repeats_or_no_rows():
    target = variants(["A/G"] * 3)
    query = variants(["A/G", "G/A", "T/C", "A/G"], id=["rs1", "rs2", "rs3", "rs1"])[["id", "effect_allele"]]
    assert match_alleles(query, target).outcomes.tolist() == [0, 1, Outcome.OTHER_ALLELES, Outcome.REPEATED]
    assert not match_alleles(query, target[:0]).matched.any() and not len(
        match_alleles(query[:0], target).rows
    )


@given(st.lists(st.tuples(st.sampled_from(["A/G", "C/A", "T/G"]), st.booleans(), st.booleans()), min_size=1))
def test_swaps_flips_and_row_order_are_undone(cases):
    written = [
        (pair[::-1] if swap else pair).translate(COMPLEMENT if flip else {}) for pair, swap, flip in cases
    ]
    match = match_alleles(variants(written)[::-1], variants([pair for pair, _, _ in cases]))
    assert match.rows[::-1].tolist() == list(range(len(cases)))
    assert match.swapped[::-1].tolist() == [swap for _, swap, _ in cases]


def test_a_variant_with_one_allele_seen_matches_whichever_allele_has_the_effect():
    match = match_alleles(variants(["A/G", "G/A", "C/T"]), variants(["0/G"] * 3))
    assert match.outcomes.tolist() == [Outcome.SAME, Outcome.SWAPPED, Outcome.OTHER_ALLELES]


def test_a_palindrome_is_known_from_the_query_when_the_target_names_one_allele():
    query = variants(["A/G"] * 20 + ["A/T"])
    same, mixed = variants(["A/."] * 20 + ["T/."]), variants(["A/."] * 12 + ["T/."] * 9)
    assert match_alleles(query, same).signs[-1] == -1
    assert match_alleles(query, same, "drop").outcomes[-1] == Outcome.AMBIGUOUS
    assert match_alleles(query, mixed).outcomes[-1] == Outcome.AMBIGUOUS
