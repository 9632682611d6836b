import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.meta.cohort import cohort_of
from analysis.meta.harmonise import CommonList, align
from analysis.meta.selection import open_pool

COMPLEMENT = dict(zip("ACGT", "TGCA", strict=True))
NUMBERS = ["beta", "se", "q", "frequency", "z_sample_size", "beta_random"]


def swapped(table, rows):
    turned = table.assign(A1=table.A2, A2=table.A1, BETA=-table.BETA, EAF=1 - table.EAF)
    return table.mask(pd.Series(rows, table.index), turned, axis=0)


def flipped(table, rows=True):
    turned = table.assign(A1=table.A1.map(COMPLEMENT), A2=table.A2.map(COMPLEMENT))
    return table.mask(pd.Series(rows, table.index), turned, axis=0)


def some(table, seed, share=0.5):
    return np.random.default_rng(seed).random(len(table)) < share


def palindromic(table):
    return table.A1.map(COMPLEMENT) == table.A2


@pytest.mark.parametrize(
    "rewritten",
    [
        lambda t: swapped(t, some(t, 1)).sample(frac=1, random_state=0),
        lambda t: flipped(swapped(t, some(t, 2))),
        lambda t: t.assign(A1=t.A1.str.lower(), A2=t.A2.str.lower(), CHR="chr" + t.CHR.astype(str)),
        lambda t: swapped(t, some(t, 3)).drop(columns=["CHR", "BP"]),
        lambda t: swapped(t, some(t, 4)).drop(columns="SNP"),
        lambda t: t.assign(SNP=t.CHR.astype(str) + ":" + t.BP.astype(str)),
        lambda t: t.assign(BP=t.BP + 1_000_000),
        lambda t: pd.concat([t, t.head(20).assign(BETA=9.0)]),
    ],
    ids=["swapped", "other strand", "case", "no positions", "no IDs", "other IDs", "other build", "repeats"],
)
def test_the_way_a_file_is_written_changes_nothing(simulate, pool, results, rewritten):
    first, second = simulate(0), simulate(1, ancestry=1)
    want, found = results(pool(first, second)), results(pool(first, rewritten(second)))
    pd.testing.assert_frame_equal(found[NUMBERS], want[NUMBERS], atol=1e-5)
    assert list(found["direction"]) == list(want["direction"])


@pytest.mark.parametrize(("ancestry", "least_kept", "most_wrong"), [(0, 0.7, 0), (1, 0.15, 0.01)])
def test_mixed_strands_are_settled_by_frequency_or_left_out(
    simulate, pool, results, ancestry, least_kept, most_wrong
):
    first, second = simulate(0), simulate(1, ancestry=ancestry)
    analysis = pool(first, flipped(swapped(second, some(second, 5)), some(second, 6)))
    want, found, unsure = results(pool(first, second)), results(analysis), palindromic(first).to_numpy()
    kept, entry = (found["cohorts"] == 2).to_numpy(), analysis.found.entries[1]
    assert kept[~unsure].all()
    assert least_kept < kept[unsure].mean() < 1
    assert np.mean(~np.isclose(found["beta"], want["beta"], atol=1e-7)[kept & unsure]) <= most_wrong
    assert (entry.by_frequency, entry.counts["A/T or C/G, strand unknown"]) == (
        kept[unsure].sum(),
        (~kept).sum(),
    )
    assert sum(entry.counts.values()) == len(second)


def test_a_lone_flipped_palindrome_is_caught_within_an_ancestry(simulate, pool, results):
    first, second = simulate(0), simulate(1)
    odd = palindromic(second) & (second.EAF < 0.1)
    want, found = results(pool(first, second)), results(pool(first, flipped(second, odd)))
    assert odd.sum() > 5
    np.testing.assert_allclose(found["beta"], want["beta"], atol=1e-7)


def test_variants_first_seen_on_the_other_strand_join_on_the_lists(simulate, pool, results):
    tables = [simulate(0).iloc[8:], simulate(1, ancestry=1), simulate(2, ancestry=2)]
    want, found = results(pool(*tables)), results(pool(tables[0], flipped(tables[1]), tables[2]))
    assert palindromic(tables[1].head(8)).any()
    pd.testing.assert_frame_equal(found[NUMBERS], want[NUMBERS], atol=1e-5)


def test_indels_and_third_alleles(simulate, pool, results):
    first, second = simulate(0), simulate(1)
    first.loc[:3, ["A1", "A2"]] = [["A", "AT"], ["CAG", "C"], ["A", "C"], ["G", "GT"]]
    second.loc[:3, ["A1", "A2"]] = [["AT", "A"], ["D", "I"], ["A", "G"], ["G", "GT"]]
    second = pd.concat([second, second.loc[[3]].assign(A1="GT", A2="G")])
    analysis = pool(first, second)
    found = results(analysis)
    for row in (0, 1):
        weights = [first.SE[row] ** -2, second.SE[row] ** -2]
        want = np.average([first.BETA[row], -second.BETA[row]], weights=weights)
        assert found.loc[first.SNP[row], "beta"] == pytest.approx(want, abs=1e-7)
    assert sorted(found.loc["rs3", "direction"].str.index("?")) == [0, 1]
    assert found.loc["rs4", "cohorts"] == 1
    assert analysis.found.entries[1].recoded == 1


def test_a_file_without_positions_does_not_cost_the_others_theirs(simulate, pool, results):
    found = results(pool(simulate(0).drop(columns=["CHR", "BP"]), simulate(1)))
    assert (found["pos"] > 0).all()
    assert (found["cohorts"] == 2).all()


def test_files_with_nothing_in_common_are_refused(simulate, pool):
    elsewhere = simulate(1).drop(columns="SNP").assign(BP=lambda table: table.BP + 7)
    with pytest.raises(InputError, match="one genome build"):
        pool(simulate(0), elsewhere).found  # noqa: B018


def test_cohorts_line_up_on_a_common_list(simulate, saved):
    first, second = simulate(0), simulate(1)
    paths = saved(first.iloc[100:], swapped(second, some(second, 7) & (second.index >= 100)))
    cohorts = [cohort_of(member.item) for member in open_pool(paths)[1].members]
    common = CommonList()
    common.extend(earlier := align(cohorts[0], common))
    common.extend(later := align(cohorts[1], common))
    frequency = later.spread("frequency", len(common))
    np.testing.assert_allclose(frequency, second.set_index("SNP").EAF[common.table()["id"]], atol=1e-6)
    assert np.isnan(earlier.spread("beta", len(common))).sum() == 100
