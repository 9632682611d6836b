import os
import stat
import threading
from contextlib import suppress
from uuid import uuid4

import diskcache
import numpy as np
import pandas as pd
import pytest

from analysis.errors import FileError
from analysis.readers.source import Account, Kind
from analysis.runtime import cache
from analysis.runtime.cache import cached, fingerprint
from analysis.runtime.codec import CorruptEntryError, decode, encode
from analysis.runtime.store import Store
from analysis.study.study import open_study
from tests.files import write

LARGE = 300_000


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Work:
    """Counts how often it is really computed, with the memory of recent results out of the way."""

    def __init__(self, size):
        self.key, self.size, self.runs = (uuid4().hex,), size, 0

    def compute(self):
        self.runs += 1
        return np.arange(self.size)

    def ask(self):
        cache._recent.clear()
        np.testing.assert_array_equal(cached(self.key, self.compute), np.arange(self.size))
        return self.runs


def test_results_come_back_as_they_went_in():
    frame = pd.DataFrame(
        {"a": [1.5, np.nan], "b": pd.Categorical(["x", "y"])}, pd.Index(["007", "7"], name="id")
    )
    value = {
        "plain": (None, True, 2, "é", [Kind.LD]),
        "result": Account(3, {"why": 1}),
        5: np.empty((0, 3), np.int8),
    }
    back, back_frame, series = decode(b"".join(encode((value, frame, frame["a"]))))
    assert back.pop(5).shape == value.pop(5).shape and back == value
    pd.testing.assert_frame_equal(back_frame, frame)
    pd.testing.assert_series_equal(series, frame["a"])


def test_an_entry_cannot_name_foreign_code():
    from components.spec.exhibit import Stat

    with pytest.raises(CorruptEntryError):
        decode(b"".join(encode(Stat("a", "b"))))
    with pytest.raises(TypeError):
        encode(np.array([object()]))


def test_a_pickle_planted_in_the_cache_is_never_loaded(folder):
    with diskcache.Cache(folder / "results") as planted:
        planted["key"] = bytearray(b"would be unpickled")
    assert Store(str(folder), False).get("key") is None


@pytest.mark.parametrize("size", [10, LARGE])
def test_work_is_done_once_in_a_private_folder(folder, size):
    work = Work(size)
    assert (work.ask(), work.ask()) == (1, 1)
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o700}


def test_a_damaged_or_deleted_entry_is_computed_again(folder):
    work = Work(LARGE)
    work.ask()
    (entry,) = (folder / "tables").iterdir()
    entry.write_bytes(entry.read_bytes()[:-99] + b"\1" * 99)
    assert work.ask() == 2
    entry.unlink()
    assert work.ask() == 3


def test_the_least_recently_used_tables_make_room_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setenv("CLINAL_CACHE_GB", str(2.5 * 8 * LARGE / 1e9))
    old, new, newest = Work(LARGE), Work(LARGE), Work(LARGE)
    old.ask()
    (entry,) = (folder / "tables").iterdir()
    mine = folder / "tables" / "mine.tsv"
    mine.write_bytes(bytes(9 * LARGE))
    for path in (entry, mine):
        os.utime(path, (0, 0))
    new.ask(), newest.ask()
    assert (newest.ask(), new.ask(), old.ask()) == (1, 1, 2)
    assert mine.exists()


def test_a_rewrite_changes_the_fingerprint_even_with_the_same_size_and_date(tmp_path):
    path = tmp_path / "f"
    path.write_text("1")
    before, status = fingerprint(path), path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text("2")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(path) != before


def test_threads_that_ask_together_compute_once(folder):
    work = Work(LARGE)
    threads = [threading.Thread(target=cached, args=(work.key, work.compute)) for _ in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert work.runs == 1


def test_an_entry_belongs_to_its_key():
    entry = b"".join(encode(1, "one"))
    assert decode(entry, "one") == 1
    with pytest.raises(CorruptEntryError):
        decode(entry, "two")


def test_a_result_is_not_kept_if_a_file_changed_even_if_that_failure_was_passed_over(folder, tmp_path):
    path, key = tmp_path / "f", (uuid4().hex,)
    path.write_text("1")

    def tolerant():
        with suppress(FileError):
            return cached(("inner", fingerprint(path)), lambda: path.write_text("22"))

    with pytest.raises(FileError, match="changed while it was in use"):
        cached(key, tolerant)
    assert cached(key, path.read_text) == "22"


def test_a_file_is_never_read_with_the_header_that_it_had_before(folder, tmp_path):
    path = write(tmp_path / "g.tsv", "SNP P EAF \n rs1 0.01 0.1")
    (earlier,) = open_study(path).inputs
    write(path, "SNP EAF P \n rs1 0.1 0.010")
    with pytest.raises(FileError, match="changed while it was in use"):
        earlier.dataset()
    assert open_study(path).inputs[0].dataset().variants.neglog10p == pytest.approx([2])


def test_a_large_step_is_remembered_in_memory_alone(folder):
    large, small = Work(LARGE), Work(10)
    for work in (large, large, small, small):
        assert len(cache.remembered(work.key, 8 * work.size, work.compute)) == work.size
    assert (large.runs, small.runs) == (1, 2)
    assert not folder.exists()


def test_a_large_table_is_encoded_without_a_copy():
    numbers = np.arange(300_000)
    frame = pd.DataFrame(
        {"a": numbers, "b": pd.Series(numbers).astype("str").mask(numbers % 7 == 0)}, copy=False
    )
    frame = pd.concat([frame, frame], ignore_index=True).iloc[3:].reset_index(drop=True)
    pieces = encode([frame, numbers])
    assert any(np.shares_memory(np.asarray(piece), frame["a"].to_numpy()) for piece in pieces)
    again, after = decode(b"".join(pieces))
    assert again.equals(frame) and (after == numbers).all()


@pytest.mark.parametrize("is_writable", [True, False])
def test_memory_holds_more_once_the_disk_refuses(folder, monkeypatch, is_writable):
    monkeypatch.setattr(cache, "_memory_bytes", 0)
    monkeypatch.setattr(cache, "_recent", type(cache._recent)())
    if not is_writable:
        folder.touch()
    works = [Work(LARGE) for _ in range(3)]
    for work in works * 2:
        cached(work.key, work.compute)
    assert [work.runs for work in works] == [1, 1, 1]
    assert len(cache._recent) == (1 if is_writable else 3)
