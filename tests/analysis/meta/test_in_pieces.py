import shutil
import tracemalloc
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.alleles import match_alleles
from analysis.meta import matching, pieces, stretches
from analysis.meta.accounts import cohort_table
from analysis.meta.cohort import Rows
from analysis.meta.columns import names_at, packed_frame, unpack_names
from analysis.meta.forest import forest
from analysis.meta.harmonise import CommonList, align
from analysis.meta.keys import keyed
from analysis.meta.pieces import Pieces
from analysis.meta.pooling import MetaAnalysis
from analysis.meta.scan import scan
from analysis.runtime import cache
from analysis.runtime.progress import listening

COMPLEMENT = dict(zip("ACGT", "TGCA", strict=True))


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def shrink(monkeypatch):
    def to(rows):
        monkeypatch.setattr(pieces, "PIECE_ROWS", rows)
        monkeypatch.setattr("analysis.runtime.scratch.HELD_BYTES", 0)
        monkeypatch.setattr(matching, "BATCH_ROWS", rows + 31)
        monkeypatch.setattr(stretches, "BLOCK_VARIANTS", 2 * rows - 17)
        monkeypatch.setattr(stretches, "_GATHERED", 4)

    return to


@pytest.fixture
def messy(simulate):
    first, second, third, fourth, fifth = (simulate(seed, ancestry=seed % 2) for seed in range(5))
    first.loc[::40, ["A1", "A2"]] = ["A", "AT"]
    second.loc[::40, ["A1", "A2"]] = ["I", "D"]
    third = third.assign(A1=third.A1.map(COMPLEMENT), A2=third.A2.map(COMPLEMENT), SE=third.SE[3:])
    return [
        first.sample(frac=0.7, random_state=0),
        pd.concat([second.iloc[100:], second.iloc[200:230]]),
        third.sort_values("CHR", key=lambda codes: codes.astype(str), kind="stable").iloc[50:],
        fourth.assign(BP=fourth.BP + 5),
        pd.concat([fifth, fifth.head(9)]).drop(columns=["CHR", "BP"]).sample(frac=1, random_state=1),
    ]


@pytest.mark.parametrize("may_change", [False, True])
def test_the_size_of_pieces_changes_nothing(messy, pool, results, shrink, may_change):
    want = pool(*messy)
    table, tracks = results(want), scan(want).tracks
    assert (table["pos"] == 0).any() and want.found.entries[1].recoded
    shrink(130)
    found = MetaAnalysis(replace(pool(*messy).pool, may_change=may_change))
    pd.testing.assert_frame_equal(results(found).astype(str), table.astype(str))
    pd.testing.assert_frame_equal(cohort_table(found), cohort_table(want))
    for name, track in scan(found).tracks.items():
        assert track.inflation == tracks[name].inflation
        pd.testing.assert_frame_equal(track.manhattan.points, tracks[name].manhattan.points)


def test_variants_without_positions_are_cut_into_blocks_too(simulate, pool, results, shrink):
    tables = [simulate(seed).drop(columns=["CHR", "BP"]) for seed in range(2)]
    for table in tables:
        table.loc[[6, 1_100], ["SNP", "A1", "A2"]] = [["rs7", "A", "C"], ["rs7", "A", "G"]]
    shrink(100)
    analysis = pool(tables[0], tables[1].iloc[::-1])
    assert max(analysis.each_block(lambda block: len(block.table))) < 200
    assert list(results(analysis).index) == list(tables[0]["SNP"])
    found = forest(analysis, "rs7")
    assert found.variant["cohorts"] == 2 and len(found.others) == 1


def test_a_file_in_genome_order_is_not_cached_twice(simulate, pool, shrink):
    shrink(100)
    stored = pool(simulate(0), simulate(1).sample(frac=1, random_state=0)).stored
    assert [stored._piece(cohort, 0).values is None for cohort in range(2)] == [True, False]


@pytest.mark.parametrize("may_change", [False, True])
def test_lost_pieces_come_back_as_whoever_aligned_them_left_them(simulate, pool, results, store, may_change):
    members = pool(simulate(0), simulate(1).iloc[::-1]).pool
    want = results(MetaAnalysis(replace(members, may_change=may_change)))
    shutil.rmtree(store / "tables")
    cache._recent.clear()
    pd.testing.assert_frame_equal(results(MetaAnalysis(replace(members, may_change=not may_change))), want)


def in_pieces(table, size):
    parts = [table.iloc[start : start + size] for start in range(0, len(table), size)]
    lengths, names = tuple(map(len, parts)), [packed_frame(part) for part in parts]
    values = [dict.fromkeys(("z", "frequency"), np.full(length, 0.3, np.float32)) for length in lengths]
    return Rows(*(Pieces(lengths, tuple(lambda x=x: x for x in each)) for each in (names, values)), False)


def variants(rng, count, places):
    pos = rng.integers(0, places, count)
    ids = pd.Series(rng.integers(0, places, count)).astype("str").radd("rs" + "0" * rng.integers(45))
    alleles = {
        name: rng.choice(["A", "C", "G", "T", "AT"], count) for name in ("effect_allele", "other_allele")
    }
    table = pd.DataFrame(
        {"id": ids.mask(rng.random(count) < 0.2), "chrom": np.sign(pos), "pos": pos} | alleles
    )
    return table.astype(dict.fromkeys(alleles, "category"))


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 10_000), st.integers(15, 60), st.booleans())
def test_matching_in_batches_is_match_alleles(seed, size, names_follow_places):
    rng = np.random.default_rng(seed)
    tables = [variants(rng, 60, 25) for _ in range(2)]
    if names_follow_places:
        tables = [t.assign(id=("v" + t["pos"].astype("str")).where(t["id"].notna())) for t in tables]
    own, common = (
        keyed(rows.names, ((np.zeros(n), np.ones(n, bool)) for n in rows.names.lengths))
        for rows in (in_pieces(table, size) for table in tables)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "BATCH_ROWS", size)
        rows, outcomes, is_elsewhere = matching._pair_off(own, common, np.arange(60), np.ones(60, bool))
    want = match_alleles(*tables, "keep")
    assert (rows == want.rows).all() and (outcomes == want.outcomes).all()
    assert is_elsewhere == (want.moved > 0.5)


@pytest.mark.parametrize("has_positions", [True, False])
def test_aligning_holds_under_80_bytes_for_each_variant(store, shrink, has_positions):
    def peak(count):
        table = variants(np.random.default_rng(0), count, 1 << 30)
        table = table.assign(id="rs" + table.index.astype("str"))
        first = in_pieces(table, 4_000)
        second = in_pieces(table if has_positions else table.assign(chrom=0, pos=0), 4_000)
        tracemalloc.start()
        try:
            common = CommonList()
            common.extend(align(first, common))
            assert np.mean(align(second, common).rows == np.arange(count)) > 0.8
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    shrink(4_000)
    assert (peak(80_000) - peak(20_000)) / 60_000 < 80


def test_a_few_rows_do_not_keep_their_piece_in_memory():
    packed = packed_frame(variants(np.random.default_rng(0), 100, 50))
    taken, piece = names_at(Pieces((100,), ([packed].pop,)), np.array([3, 5])), weakref.ref(packed)
    del packed
    assert piece() is None and len(taken) == 2


def test_aligning_has_one_bar_that_only_advances(messy, pool, shrink):
    shrink(400)
    analysis, seen = pool(*messy), []
    with listening(lambda step, fraction: seen.append((step, fraction))):
        analysis.found  # noqa: B018
    assert {step for step, _ in seen} == {"Aligning alleles", "Sorting by position"}
    fractions = [fraction for step, fraction in seen if step == "Aligning alleles"]
    assert fractions == sorted(fractions) and len(fractions) > 10 * len(messy)


def test_a_piece_does_not_store_the_alleles_of_other_rows():
    table = variants(np.random.default_rng(0), 900, 50).assign(other_allele=["AT" * n for n in range(1, 901)])
    names = in_pieces(table.astype({"other_allele": "category"}), 300).names
    assert [len(unpack_names(load())["other_allele"].chunk(0).dictionary) for load in names.loaders] == [
        300
    ] * 3
    rows = np.array([899, 0, 450])
    assert names_at(names, rows)["other_allele"].to_pylist() == list(table["other_allele"][rows])
