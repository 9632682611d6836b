import errno
import os
import subprocess
import sys

import pytest

from analysis.errors import InputError
from analysis.review import decisions
from analysis.review.cohorts import submissions
from analysis.review.decisions import Verdict, decide, decisions_path, is_excluded, read_decisions, standing
from analysis.study.study import DEMO, open_study
from tests.consortium import Consortium

REVIEWER = """
import sys
from analysis.review.cohorts import submissions
from analysis.review.decisions import Verdict, decide
from analysis.study.study import open_study
study = open_study(sys.argv[1])
print(flush=True), input()
for number in range(25):
    decide(study, submissions(study)[0], Verdict.QUERY, str(number), sys.argv[2])
"""


@pytest.fixture
def study(tmp_path):
    return Consortium(tmp_path, variants=100).clean(2, ["EUR"]).study()


def test_the_latest_decision_stands_and_the_study_stays_as_it_was(study, tmp_path):
    first, second = submissions(study)
    reason = 'λ "high" \\ [[decision]] =1+1'
    decide(study, first, Verdict.EXCLUDE, reason, "chair")
    decide(study, second, Verdict.EXCLUDE, "a copy")
    path = decisions_path(study)
    path.write_text(path.read_text("utf-8") + "# agreed on the call\n", "utf-8")
    decide(study, second, Verdict.KEEP, "")
    log = read_decisions(open_study(tmp_path))
    assert len(log) == 3 and standing(log, first).reason == reason
    assert [is_excluded(log, each) for each in (first, second)] == [True, False]
    assert "# agreed on the call" in path.read_text("utf-8")
    assert open_study(tmp_path, study) is study
    assert len(open_study([tmp_path / "study.toml", path]).files) == 2


def test_excluding_needs_a_reason(study):
    with pytest.raises(InputError, match="Give a reason"):
        decide(study, submissions(study)[0], Verdict.EXCLUDE, " ")
    assert not decisions_path(study).exists()


def test_two_processes_at_once_lose_nothing(study, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    reviewers = [subprocess.Popen([sys.executable, "-c", REVIEWER, tmp_path, name], **pipes) for name in "ab"]
    for reviewer in reviewers:
        reviewer.stdout.readline()
    for reviewer in reviewers:
        os.write(reviewer.stdin.fileno(), b"\n")
    for reviewer in reviewers:
        reviewer.communicate()
    saved = sorted((each.reviewer, int(each.reason)) for each in read_decisions(study))
    assert saved == [(name, number) for name in "ab" for number in range(25)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"version = 2\n", "newer Clinal"),
        (b'version = 1\n[[decision]]\ncohort = "A', "not valid TOML"),
        (b'version = 1\n[[decision]]\ncohort = "A"\ngroup = "B"\nverdict = "drop"', "verdict is wrong"),
        (b"", "version is wrong"),
        (b"\xff\xfe", "cannot be read"),
    ],
)
def test_a_damaged_or_newer_file_is_never_overwritten(study, content, message):
    decisions_path(study).write_bytes(content)
    with pytest.raises(InputError, match=message):
        decide(study, submissions(study)[0], Verdict.KEEP, "")
    assert decisions_path(study).read_bytes() == content


def test_a_disk_that_refuses_leaves_the_file_whole_and_says_so(study, tmp_path, monkeypatch):
    decide(study, submissions(study)[0], Verdict.KEEP, "")
    before = sorted(tmp_path.iterdir())

    def refuse(_handle):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(InputError, match="not saved: Read-only file system"):
        decide(study, submissions(study)[0], Verdict.QUERY, "why")
    assert len(read_decisions(study)) == 1 and sorted(tmp_path.iterdir()) == before


def test_the_demo_is_never_written_to(monkeypatch):
    monkeypatch.setattr(decisions, "_in_demo", [])
    demo, before = open_study(DEMO), sorted(DEMO.iterdir())
    decide(demo, submissions(demo)[0], Verdict.EXCLUDE, "trying it out")
    assert is_excluded(read_decisions(demo), submissions(demo)[0])
    assert sorted(DEMO.iterdir()) == before
