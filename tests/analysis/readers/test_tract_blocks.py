"""Tracts are read a block of people at a time, and nothing depends on where the blocks end."""

import errno
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import FileError
from analysis.readers import archives, text, tracts
from analysis.readers.registry import recognise
from analysis.readers.tracts import by_person, intervals
from analysis.readers.tracts.boundaries import MAX_BRIDGED_BP, Spacing
from analysis.runtime import scratch
from tests.mosaics import STEP_BP, pulse, write_tracts

NAMES, WINDOWS, PEOPLE = ("AFR", "EUR", "NAT"), 30, 12
IDS = [f"P{person}" for person in range(PEOPLE)]


def shrink(patch, rows, size):
    patch.setattr(by_person, "BLOCK_ROWS", rows)
    patch.setattr(scratch, "HELD_BYTES", 100)
    patch.setattr(intervals, "BLOCK_BYTES", size)
    patch.setattr(archives, "BLOCK_BYTES", size)
    patch.setattr(text, "read_chunks", lambda path, _: archives.read_chunks(path, size))


def read(folder):
    files = sorted(path for path in folder.iterdir() if path.suffix not in (".pvar", ".psam"))
    return tracts.read_blocks([source for path in files for source in recognise(path)])


def lines(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def simulated(rng):
    """Each chromosome's calls. The first person has one X, written twice."""
    calls = {name: pulse(np.arange(WINDOWS), [0.4, 0.3, 0.3], 20, PEOPLE, rng)[0] for name in ("1", "2", "X")}
    calls["X"][:, :2] = np.arange(WINDOWS)[:, None] > 9
    return calls


def windows_of(calls, haplotype):
    return [
        (name, row, NAMES[code]) for name, own in calls.items() for row, code in enumerate(own[:, haplotype])
    ]


def messy_rows(calls, rng):
    """With shared ends, overlaps, repeats, gaps and rows that cannot be used."""
    rows = []
    for haplotype in range(2 * PEOPLE):
        for name, row, label in windows_of(calls, haplotype)[: -1 if haplotype < 20 else WINDOWS]:
            odd = rng.integers(60) if haplotype > 1 else -1
            who = "NA" if odd == 0 else IDS[haplotype // 2], haplotype % 2 + 1
            place = "Un" if odd == 1 else name, row * STEP_BP + 1, (row + 1) * STEP_BP + 1 + 500 * (odd == 2)
            rows += [(*who, *place, {3: "UNK", 4: "NA", 5: label.lower()}.get(odd, label))] * (1 + (odd == 6))
    return rows


def write_table(folder, calls, rng, shuffle=None):
    rows = messy_rows(calls, rng)
    (shuffle or rng).shuffle(rows)
    (folder / "a.tsv").write_text(
        lines([("sample", "haplotype", "chrom", "start", "end", "ancestry"), *rows])
    )


def write_beds(folder, calls, rng):
    for haplotype in range(2 * PEOPLE):
        rows = (
            (name, row * STEP_BP, (row + 1) * STEP_BP - rng.integers(1, 70_000), label)
            for name, row, label in windows_of(calls, haplotype)
        )
        (folder / f"{IDS[haplotype // 2]}_{'AB'[haplotype % 2]}.bed").write_text(lines(rows))


def write_breakpoints(folder, calls, rng):
    rows = []
    for haplotype in rng.permutation(2 * PEOPLE):
        rows.append([f"{IDS[haplotype // 2]}_{haplotype % 2 + 1}"])
        rows += [
            (label, name, (row + 1) * STEP_BP, row + 1) for name, row, label in windows_of(calls, haplotype)
        ]
    (folder / "a.bp").write_text(lines(rows))


def write_msp(folder, calls, rng):
    for name, own in calls.items():
        people = (f"{IDS[person]}.{side}" for person in rng.permutation(PEOPLE) for side in (0, 1))
        rows = [
            (name, row * STEP_BP + 1, (row + 1) * STEP_BP + 1, row, row + 1, 9, *own[row])
            for row in rng.permutation(WINDOWS)
        ]
        header = "#chm", "spos", "epos", "sgpos", "egpos", "n snps", *people
        (folder / f"a_chr{name}.msp.tsv").write_text(lines([header, *rows]))


def write_flare(folder, calls, rng):
    header = ["##fileformat=VCFv4.2", "##ANCESTRY=<AFR=0,EUR=1,NAT=2>"]
    header += [f'##FORMAT=<ID=AN{side},Number=1,Type=Integer,Description="">' for side in (1, 2)]
    header.append("\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *IDS]))
    rows = [
        (
            f"{name}\t{row * STEP_BP + 1}\t.\tA\tG\t.\tPASS\t.\tGT:AN1:AN2:ANP1:ANP2",
            *(f"0|1:{a}:{b}:0.{rng.integers(5, 9)},0.1,0.1:1,0,0" for a, b in own[row].reshape(-1, 2)),
        )
        for name, own in calls.items()
        for row in range(WINDOWS)
    ]
    (folder / "a.anc.vcf").write_text("\n".join([*header, lines(rows)]))


def write_lanc(folder, calls, _rng):
    codes = np.vstack(list(calls.values()))
    sites = [(name, row * STEP_BP + 1) for name in calls for row in range(WINDOWS)]
    (folder / "a.pvar").write_text(lines([("#CHROM", "POS"), *sites]))
    (folder / "a.psam").write_text("\n".join(["#IID", *IDS, ""]))
    people = (
        " ".join(f"{row + 1}:{own[row]:02}" for row in np.flatnonzero(np.diff(own, append=-1)))
        for own in (10 * codes[:, ::2] + codes[:, 1::2]).T
    )
    (folder / "a.lanc").write_text("\n".join([f"{len(codes)} {PEOPLE}", *people, ""]))


@pytest.mark.parametrize(
    "write", [write_table, write_beds, write_breakpoints, write_msp, write_flare, write_lanc]
)
@pytest.mark.parametrize("rows", [1, 150])
def test_blocks_change_neither_tracts_nor_account(tmp_path, monkeypatch, write, rows):
    rng = np.random.default_rng(rows)
    write(tmp_path, simulated(rng), rng)
    one = read(tmp_path)
    shrink(monkeypatch, rows, 2_000)
    many = read(tmp_path)
    assert len(one.frames) == 1 < len(many.frames)
    assert (repr(many.account), many.samples) == (repr(one.account), one.samples)
    pd.testing.assert_frame_equal(many.whole().frame, one.whole().frame, check_exact=True)


def test_the_order_of_rows_decides_only_the_order_of_people(tmp_path, monkeypatch):
    shrink(monkeypatch, 100, 2_000)
    found = []
    for seed in (1, 2):
        rng = np.random.default_rng(0)
        write_table(tmp_path, simulated(rng), rng, np.random.default_rng(seed))
        own = read(tmp_path).whole()
        frame = own.frame.astype({"sample": str}).sort_values("sample", kind="stable", ignore_index=True)
        found.append((frame, own.account.rows, own.account.dropped))
    assert found[0][0].equals(found[1][0]) and found[0][1:] == found[1][1:]
    assert len(own.account.dropped) == 6
    assert own.account.rows + sum(own.account.dropped.values()) == len(pd.read_table(tmp_path / "a.tsv"))


def test_a_haplotype_named_again_in_a_later_block_is_refused(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    write_breakpoints(tmp_path, simulated(rng), rng)
    with (tmp_path / "a.bp").open("a") as file:
        file.write("P3_1\nAFR\t1\t100\t1\n")
    shrink(monkeypatch, 100, 2_000)
    with pytest.raises(FileError, match="P3_1 comes twice"):
        read(tmp_path)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9)), min_size=1, max_size=30), st.integers(1, 8))
def test_each_persons_rows_come_back_together_and_in_their_order(batches, rows):
    people = [(first + 7 * np.arange(count)) % 21 for first, count in batches]
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch, rows, 100)
        kept, person = by_person.ByPerson(), np.concatenate(people)
        for own, numbers in zip(
            people, np.split(np.arange(len(person)), np.cumsum([*map(len, people)])), strict=False
        ):
            kept.add(own, {"number": numbers})
        blocks = list(kept.blocks("Sorting", 25))
    assert [each for own, _ in blocks for each in own] == list(range(25))
    for own, columns in blocks:
        for each in own:
            numbers = columns["number"]
            assert numbers[person[numbers] == each].tolist() == np.flatnonzero(person == each).tolist()
    assert sum(len(columns["number"]) for _, columns in blocks) == len(person)


@given(st.lists(st.integers(1, 6 * MAX_BRIDGED_BP), min_size=2, max_size=12))
def test_spacing_has_the_median_of_all_its_blocks(lengths):
    start, spacing = np.arange(len(lengths)) * 7 * MAX_BRIDGED_BP, Spacing()
    for own in (slice(2), slice(2, None)):
        spacing.add(start[own], (start + lengths - 1)[own])
    assert spacing.limit() == min(np.median(lengths) / 2, MAX_BRIDGED_BP)


def test_memory_does_not_follow_the_tracts(tmp_path, monkeypatch):
    shrink(monkeypatch, 2_000, 50_000)
    monkeypatch.setattr("analysis.readers.read_ahead._THREADS", 1)
    peaks = []
    for people in (20, 100, 1_000):  # The first loads what is loaded once.
        codes = pulse(np.arange(400), [0.4, 0.3, 0.3], 40, people, np.random.default_rng(0))[0]
        sources = recognise(write_tracts(tmp_path / "a.tsv", [codes], NAMES))
        tracemalloc.start()
        count = sum(map(len, tracts.read_blocks(sources).frames))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert count > 150_000
    assert peaks[2] < 1.5 * peaks[1]


def test_a_full_disk_changes_no_tract(tmp_path, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    rng = np.random.default_rng(0)
    write_table(tmp_path, simulated(rng), rng)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    expected = read(tmp_path).whole().frame
    shrink(monkeypatch, 100, 2_000)
    pd.testing.assert_frame_equal(read(tmp_path).whole().frame, expected)


def test_a_wide_sets_files_share_their_names_and_keep_the_columns_that_place_rows(tmp_path):
    people = [f"P{person}.{side}" for person in range(400) for side in (0, 1)]
    for name in "12":
        rows = [("#chm", "spos", *people, "epos"), (name, 1, *[0, 1] * 400, 900)]
        (tmp_path / f"a_chr{name}.msp.tsv").write_text(lines([(*row, "x", "y") for row in rows]))
    first, second = (recognise(path)[0].layout for path in sorted(tmp_path.iterdir()))
    assert first.names is second.names and first.cells("epos") == ["900"]
    assert len(first.rows[0]) < len(first.names)
