"""SIGKILL, SIGTERM and Ctrl-C, each at a chosen moment."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from analysis.review.decisions import read_decisions
from analysis.simulation.writers.files import write_text
from analysis.study.study import open_study
from tests.faults.outputs import contents

READING, WRITING = r"progress Reading a_EUR.tsv", "os.rename .*/out/"
MOMENTS = {
    "read": READING,
    "large entry": r"os.rename .*/tables/",
    "small entry": r"sql COMMIT",
    "output": WRITING,
    "last output": r"os.rename .*/out/meta.tsv.gz",
}
SIMULATION = "/coverage?tab=diagnostics", "errors"
DROPPED = {"drop-zone.contents": [",UAowLjUK"], "drop-zone.filename": ["p.tsv"]}
POLITE = [signal.SIGINT, signal.SIGTERM]


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_killed_command_leaves_only_whole_files_and_runs_again(machine, original, undisturbed, moment):
    out = machine.folder / "out"
    killed = machine.start("meta", original, "--out", out, hold_at=MOMENTS[moment]).held()
    assert killed.send(signal.SIGKILL).finish() == -signal.SIGKILL
    assert contents(out).items() < undisturbed.items()
    assert bool(machine.leftovers()) == (moment not in ("read", "small entry"))
    machine.run("meta", original, "--out", out)
    assert contents(out) == undisturbed and not machine.leftovers()


def test_a_killed_rerun_leaves_the_earlier_results_as_they_were(machine, original, undisturbed):
    out = machine.folder / "out"
    out.mkdir()
    for name in ("meta.tsv.gz", "loci.tsv", "cohorts.tsv"):
        (out / name).write_bytes(b"")
    earlier = contents(out)
    machine.start("meta", original, "--out", out, hold_at=WRITING).held().send(signal.SIGKILL).finish()
    assert len(machine.leftovers()) == len([*undisturbed, "metadata"])  # None was named until all were there.
    assert contents(out) == earlier


def test_a_run_leaves_alone_the_parts_of_one_that_is_still_writing(machine, original, undisturbed):
    command = "meta", original, "--out", machine.folder / "out"
    slow = machine.start(*command, hold_at=WRITING).held()
    machine.run(*command)
    assert slow.resume().finish() == 0
    assert contents(machine.folder / "out") == undisturbed and not machine.leftovers()


def test_prepare_resumes_after_a_kill(machine, original):
    killed = machine.start("prepare", original, hold_at="os.rename .*/prepared/").held()
    killed.send(signal.SIGKILL).finish()
    assert machine.leftovers()
    assert "and 0 failed" in machine.run("prepare", original) and not machine.leftovers()


def test_a_server_killed_while_it_saves_keeps_every_earlier_decision(machine, study, cohort):
    earlier = '# Ours.\nversion = 1\n[[decision]]\ncohort = "b"\ngroup = "EUR"\nverdict = "keep"\n'
    (study / "decisions.toml").write_text(earlier)
    server = machine.serve(study, hold_at="os.rename .*/decisions.toml")
    with ThreadPoolExecutor() as browser:
        answer = browser.submit(server.client().decide, cohort, "exclude", "never confirmed")
        server.held().send(signal.SIGKILL).finish()
    assert isinstance(answer.exception(), requests.ConnectionError)
    assert (study / "decisions.toml").read_text() == earlier and list(study.glob(".clinal-part*"))
    assert "is marked query" in machine.serve(study).client().decide(cohort, "query", "again")
    assert [each.reason for each in read_decisions(open_study(study))] == ["", "again"]
    assert not list(study.glob(".clinal-part*"))


@pytest.mark.parametrize("number", POLITE, ids=lambda number: number.name)
def test_a_stopped_command_leaves_nothing_behind(machine, original, number):
    command = machine.start("meta", original, "--out", machine.folder / "out", hold_at=WRITING).held()
    assert machine.leftovers()
    assert command.send(number, resume=False).finish() != 0
    assert not contents(machine.folder / "out") and not machine.leftovers()


@pytest.fixture
def demo_cache(machine, tmp_path_factory):
    """Spares reading the demo's genotypes each time. No run gets far enough to keep all of its simulation."""
    machine.environment["CLINAL_CACHE"] = str(tmp_path_factory.getbasetemp() / "cache of stopped runs")


@pytest.mark.parametrize("number", [*POLITE, signal.SIGKILL], ids=lambda number: number.name)
def test_workers_go_with_their_command(machine, demo_cache, number):
    view = "--view", SIMULATION[0], "--card", SIMULATION[1]
    command = machine.start("numbers", *view, hold_at="progress Simulat").held()
    assert len(command.group()) > 1
    assert command.send(number, resume=False).finish() != 0 and not machine.leftovers()
    assert number == signal.SIGKILL or "Warning" not in command.errors


@pytest.mark.parametrize("number", POLITE, ids=lambda number: number.name)
def test_a_server_stopped_in_the_middle_of_jobs_leaves_nothing_behind(machine, demo_cache, number):
    server = machine.serve(hold_at="progress Simulat")
    client = server.client()
    client.call("drop-zone.contents", DROPPED)
    client.on_card("poll.n_intervals", *SIMULATION)
    assert len(server.held().group()) > 1 and list(machine.temporary.rglob("p.tsv"))
    assert server.send(number).finish() in (0, 130) and not machine.leftovers()
    assert "Warning" not in server.errors


@pytest.mark.parametrize("number", POLITE, ids=lambda number: number.name)
def test_a_server_stopped_while_a_job_writes_to_the_cache_leaves_no_part(machine, original, number):
    server = machine.serve(original, hold_at=MOMENTS["large entry"])
    server.client().on_card("poll.n_intervals", "/qq", "qq")
    server.held().send(number, resume=False)
    assert server.finish() in (0, 130) and not machine.leftovers()


def test_files_dropped_on_a_killed_server_go_when_the_next_one_starts(machine, original):
    server = machine.serve(original)
    server.client().call("drop-zone.contents", DROPPED)
    server.send(signal.SIGKILL).finish()
    assert list(machine.temporary.rglob("p.tsv"))
    machine.serve(original).client()
    assert not list(machine.temporary.rglob("p.tsv"))


def test_a_simulated_file_that_is_interrupted_does_not_appear(tmp_path):
    def pieces():
        yield "a whole line\n"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_text(tmp_path / "people.tsv.gz", pieces())
    assert not list(tmp_path.iterdir())
