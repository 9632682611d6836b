import gzip
import json
import shutil
from dataclasses import replace

import pytest

from analysis.errors import SetupError
from analysis.inspection.contents import inspect_study
from analysis.meta import stretches
from analysis.meta.forest import forest
from analysis.meta.pooling import MetaAnalysis
from analysis.meta.scan import scan
from analysis.meta.selection import pooled_cohorts
from analysis.readers import table
from analysis.review import preparing, study_review
from analysis.review.cohorts import submissions
from analysis.review.decisions import Verdict, decide
from analysis.review.preparing import Outcome, forget_study, prepare_study
from analysis.review.study_review import review_of
from analysis.runtime import cache
from analysis.runtime.store import _store_at
from tests.consortium import Consortium


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def consortium(tmp_path, store):
    (tmp_path / "study").mkdir()
    return Consortium(tmp_path / "study").clean(3, ["EUR"])


@pytest.fixture
def parsed(monkeypatch):
    """The names of the results files whose rows are read."""
    names, original = set(), table.body_lines

    def spy(head, *arguments):
        names.update({head.path.name} - {"cohorts.csv"})
        return original(head, *arguments)

    monkeypatch.setattr(table, "body_lines", spy)
    return names


def as_on_another_node(store):
    cache._recent.clear()
    _store_at.cache_clear()
    for folder in ("results", "tables"):
        shutil.rmtree(store / folder, ignore_errors=True)


def test_what_was_prepared_outlasts_eviction_and_the_temporary_folder(consortium, store, parsed, monkeypatch):
    study = consortium.study()
    review_of(study, "")  # Results that are cached already must be kept too.
    prepare_study(study)
    monkeypatch.setenv("CLINAL_CACHE_GB", "0")
    cache.cached(("large", str(store)), lambda: "x" * 2_000_000)
    as_on_another_node(store)
    assert len(parsed) == 3
    parsed.clear()
    assert len(review_of(study, "").comparison.names) == len(inspect_study(study)) == 3
    assert all(outcome.was_ready for outcome in prepare_study(study).outcomes)
    assert parsed == set()


def test_replacing_a_file_reads_only_that_file_and_frees_its_old_entries(consortium, store, parsed):
    prepare_study(consortium.study(), meta=False)
    count = len(list((store / "prepared").iterdir()))
    as_on_another_node(store)
    parsed.clear()
    consortium.rows.pop(0)
    consortium.add("clean0", size=9_000)
    study = consortium.study()
    assert [o.label for o in prepare_study(study, meta=False).outcomes if not o.was_ready] == ["clean0, EUR"]
    assert parsed == {"clean0_EUR.tsv"}
    assert len(list((store / "prepared").iterdir())) == count
    assert forget_study(study) > 0 and not list((store / "prepared").iterdir())


@pytest.mark.parametrize("was_cached", [False, True])
def test_the_meta_analysis_is_kept_and_follows_decisions(consortium, store, parsed, was_cached, monkeypatch):
    monkeypatch.setattr(stretches, "BLOCK_VARIANTS", 700)
    study = consortium.study()

    def shown():
        analysis = MetaAnalysis(pooled_cohorts(study, ""))
        best = scan(analysis).strong.iloc[-1]
        assert len(analysis.found.blocks) > 1 and len(forest(analysis, best["variant"]).rows)
        assert scan(replace(analysis, genomic_control=True)).tracks
        return len(analysis.found.entries)

    if was_cached:
        shown()
    assert prepare_study(study).pools == (Outcome(""),)
    as_on_another_node(store)
    parsed.clear()
    assert shown() == 3 and prepare_study(study).pools == (Outcome("", was_ready=True),) and not parsed
    size = prepare_study(study).size
    decide(study, submissions(study)[1], Verdict.EXCLUDE, "Wrong covariates")
    assert shown() == 2 and prepare_study(study).size < size
    assert forget_study(study) and not list((store / "prepared").iterdir())


def test_cohorts_that_cannot_be_pooled_are_prepared_all_the_same(consortium, clinal, monkeypatch):
    monkeypatch.setenv("CLINAL_CACHE_GB", "0.0001")
    consortium.study()
    done = clinal("prepare", consortium.folder, "--json")
    assert json.loads(done.stdout)["pooled"] == [] and "is not prepared. Pooling about" in done.stderr


def test_an_interrupted_run_resumes(consortium, store, parsed, monkeypatch):
    study, original = consortium.study(), preparing.profile_of

    def stop_at_the_last(item):
        if item.entry.cohort == "clean2":
            raise KeyboardInterrupt
        return original(item)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(preparing, "profile_of", stop_at_the_last)
        prepare_study(study, jobs=1)
    as_on_another_node(store)
    parsed.clear()
    assert [each.was_ready for each in prepare_study(study, meta=False).outcomes] == [True, True, False]
    assert parsed == {"clean2_EUR.tsv"}


def test_a_damaged_entry_is_mended(consortium, store, parsed):
    study = consortium.study()
    prepare_study(study)
    for entry in (store / "prepared").glob("?" * 64):
        entry.write_bytes(b"damaged, but long enough")
    for expected in (3, 0):
        as_on_another_node(store)
        parsed.clear()
        assert review_of(study, "").flags == [] and len(parsed) == expected


def test_a_cache_that_cannot_be_written_is_an_error(consortium, store):
    store.write_text("a file, not a folder")
    with pytest.raises(SetupError, match="Set CLINAL_CACHE"):
        prepare_study(consortium.study())


def test_a_bad_file_fails_alone_and_is_not_read_again(consortium, store, clinal, parsed):
    whole = gzip.compress(consortium.draw("EUR").to_csv(index=False).encode())
    (consortium.folder / "cut.csv.gz").write_bytes(whole[: len(whole) // 2])
    consortium.rows.append({"cohort": "cut", "group": "EUR", "file": "cut.csv.gz"})
    study = consortium.study()
    done = clinal("prepare", consortium.folder, "--json", fails=True)
    result = json.loads(done.stdout)
    assert len(result["prepared"]) == 3 and len(result["failed"]) == 1 and "cut.csv.gz" in done.stderr
    prepare_study(study)  # Keys hold the source's hash, which is not the command's if a file was just edited.
    as_on_another_node(store)
    parsed.clear()
    assert "cut.csv.gz" in review_of(study, "").named("cut, EUR").error
    assert parsed == set()


def test_large_files_are_read_one_at_a_time(consortium, monkeypatch):
    monkeypatch.setattr(study_review, "_MOST_FILES", 4)
    study = consortium.study()
    assert study_review.files_at_once(study) == 4
    monkeypatch.setattr(study_review, "_ROWS_AT_ONCE", 1_000)
    assert study_review.files_at_once(study) == 1
