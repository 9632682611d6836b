"""One file, so that parallel runs of the tests start one cluster."""

import gzip
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis.errors import FileError
from analysis.gwas.power import power_curve
from analysis.gwas.settings import Scenario
from analysis.readers.genotypes import Genotypes
from analysis.readers.source import Kind
from analysis.runtime.blocks import all_blocks, each_block, on_cluster
from analysis.runtime.cache import cached
from analysis.runtime.jobs import Jobs
from analysis.runtime.progress import CancelledError, listening
from analysis.runtime.workers import WorkerError
from analysis.structure.standardised import genotype_counts
from analysis.study.study import DEMO, study_of
from components.cli import app

pytestmark = pytest.mark.skipif(os.name != "posix", reason="kills groups of processes")

TRAIT = "--phenotypes phenotypes.tsv --trait quantitative"
PANEL = "--samples samples.tsv --group AFR"
# Each command, and the tasks that must run on workers. A worker is killed in the last of them.
COMMANDS = {
    "pca": (
        "pca few.vcf --components 3 --r2 0.9 --outlier-rounds 0 --hwe none",
        ["prune_by_r2", "related_pairs", "by_variant", "by_person"],
    ),
    "paint": (
        "paint few.vcf --reference few.vcf --labels labels.tsv --map demo.map",
        ["trial_of", "paint_group"],
    ),
    "gwas": (f"gwas few.vcf {TRAIT}", ["fit_packed"]),
    "logistic": ("gwas few.vcf --phenotypes phenotypes.tsv --trait binary", ["over_batches"]),
    "tractor": (f"gwas few.vcf {TRAIT} --tracts admixed.bp.gz", ["ancestry_scan"]),
    "score": (
        "score few.vcf --weights quantitative_EUR.txt --min-match 0 --tracts admixed.bp.gz",
        ["by_person", "split_score"],
    ),
    "ldscores": (f"ldscores few.vcf {PANEL}", ["measure_ld"]),
    "h2": (f"h2 afr_polygenic.regenie.gz --panel few.vcf {PANEL} --thin --json", ["thin", "measure_ld"]),
    "meta": ("meta study", ["read_ahead", "pool_block"]),
    "coverage": ("coverage few.vcf --diagnostics --datasets 100", ["run_block"]),
    "prepare": ("prepare study --json", ["pool_block", "_prepare_file"]),
}
NUMBER = re.compile(rb"-?\d+\.\d+(?:e-?\d+)?")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Parts of the demo, with an eighth of its people on its first two chromosomes."""
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("*.tsv", "*/demo.map", "*/admixed.bp.gz", "*/*/quantitative_EUR.txt", "*/afr_polygenic.*"):
        for path in DEMO.glob(name):
            shutil.copy(path, folder)
    with gzip.open(DEMO / "genotypes/demo.vcf.gz", "rt") as whole, (folder / "few.vcf").open("w") as few:
        for line in takewhile(lambda line: not line.startswith("3\t"), whole):
            cells = line.rstrip().split("\t")
            print(*cells[:9], *cells[9::8], sep="\t", file=few)
    samples = pd.read_csv(DEMO / "samples.tsv", sep="\t")[::8]
    panel = samples.loc[samples["group"].isin(["AFR", "EUR"]), ["sample", "group"]]
    panel.to_csv(folder / "labels.tsv", sep="\t", index=False)
    (folder / "study").mkdir()
    entries = []
    for cohort in ("alder", "fir", "juniper"):
        name = f"{cohort}_eur.regenie.gz"
        shutil.copy(DEMO / "consortium/freeze1" / name, folder / "study")
        entries.append(f'[[file]]\npath = "{name}"\ncohort = "{cohort}"\ntrait = "disease"\n')
    (folder / "study/study.toml").write_text("version = 1\n" + "".join(entries))
    return folder


@pytest.fixture
def run(inputs, empty_cache, tmp_path, capsys, monkeypatch):
    """All that a command prints and writes, from an empty cache and with relative paths."""
    monkeypatch.chdir(inputs)

    def run(line, *more):
        empty_cache()
        out = tmp_path / "out"
        words = line.split()
        assert not app([*words, *more, *["--out", str(out)] * ("--json" not in words)], standalone_mode=False)
        found = {"printed": capsys.readouterr().out.encode()}
        for path in sorted(filter(Path.is_file, out.rglob("*"))):
            found[path.name] = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes())
            path.unlink()
        return found

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_gives_the_local_result_also_when_a_worker_is_killed(command, cluster, run):
    line, tasks = COMMANDS[command]
    local = run(line)
    with cluster.counting() as done, cluster.killing(tasks[-1]):
        remote = run(line, "--scheduler", cluster.address)
    assert remote.keys() == local.keys() and sum(map(len, local.values())) > 100
    for name in (name for name in local if remote[name] != local[name]):
        # BLAS rounds single precision otherwise on one thread than on several. LD scores have 3 decimals.
        assert command in ("ldscores", "h2") and NUMBER.sub(b"", remote[name]) == NUMBER.sub(b"", local[name])
        ours, theirs = (np.array(NUMBER.findall(found[name]), float) for found in (local, remote))
        np.testing.assert_allclose(theirs, ours, rtol=1e-4, atol=0.0011 * (command == "ldscores"))
    assert [task for task in tasks if not any(task in name for name, _ in done)] == []
    assert not (cluster.folder / "unused").exists()


def test_a_power_curve_is_the_local_one_and_is_spread_over_both_workers(cluster):
    def curve():
        return power_curve(Scenario(people=500), "odds_ratio", np.linspace(1, 3, 6), 2, 50)

    with on_cluster(cluster.address), cluster.counting() as done:
        remote = curve()
    pd.testing.assert_frame_equal(remote, curve())
    assert len([worker for name, worker in done if name == "simulate_points.point"]) == 2


def test_a_server_sends_a_pages_work_to_the_cluster(cluster, empty_cache):
    from tests.client import Client

    empty_cache()
    words = ["serve", "--port", "0", "--no-browser", "--scheduler", cluster.address]
    command = [sys.executable, Path(__file__).parents[2] / "app.py", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            browser = Client.at(server.stdout.readline().split()[-1])
            with cluster.counting() as done:
                assert "Odds ratio in A" in browser.card("/association?tab=power&people=500", "power-differ")
            server.terminate()
            assert server.wait(60) == 0
        finally:
            server.kill()
    assert any(name == "simulate_points.point" for name, _ in done)


def test_a_large_array_travels_once_and_again_if_it_changes(cluster):
    values = np.arange(1e6)
    with on_cluster(cluster.address), cluster.counting() as done:
        for _ in range(3):
            assert all_blocks("Reading", lambda place: values[place], range(50)) == list(range(50))
        values[0] = 7
        assert all_blocks("Reading", lambda place: values[place], [0]) == [7]
    # Each of the four runs sends its small function.
    assert sum(count for (name, _), count in done.items() if name == "clinal_data") == 4 + 2
    cluster.until(lambda: not cluster.tasks())


def test_quick_blocks_share_tasks_and_large_results_wait_for_their_reader(cluster, tmp_path):
    def large(number):
        (tmp_path / str(number)).touch()
        return bytes(17 << 20)

    with on_cluster(cluster.address):
        with cluster.counting() as done:
            assert all_blocks("Negating", np.negative, range(5000)) == list(range(0, -5000, -1))
        assert done.total() < 100
        for read, _ in enumerate(each_block("Filling", large, range(10))):
            assert len(list(tmp_path.iterdir())) <= read + 4


def test_workers_share_the_cache_and_run_inner_blocks_themselves(cluster, empty_cache):
    def block(_):
        inner = all_blocks("Inner", lambda _: (os.getpid(), threading.get_ident()), range(3))
        assert set(inner) == {(os.getpid(), threading.get_ident())}
        cached(("from a worker",), os.getpid)
        return cached(("from the command",), os.getpid), os.environ["OPENBLAS_NUM_THREADS"]

    empty_cache()
    with on_cluster(cluster.address):
        cached(("from the command",), os.getpid)
        assert all_blocks("Asking", block, [0]) == [(os.getpid(), "1")]
    assert cached(("from a worker",), os.getpid) != os.getpid()


ENDLESS = """
import pathlib, sys
from analysis.runtime.blocks import all_blocks, on_cluster
from analysis.runtime.progress import report_progress

def block(number):
    import time
    pathlib.Path(folder, f"{number}.started").touch()
    try:
        for _ in range(20_000):
            report_progress("Spinning", 0)
            time.sleep(0.01)
    finally:
        pathlib.Path(folder, f"{number}.stopped").touch()
"""


def assert_stopped(cluster, folder):
    def count(what):
        return len(list(folder.glob(f"*.{what}")))

    cluster.until(lambda: not cluster.tasks() and count("stopped") == count("started"), 60)
    assert 2 <= count("started") <= 4


def test_cancel_on_a_page_stops_running_tasks_and_starts_no_more(cluster, tmp_path):
    names, jobs = {"folder": str(tmp_path), "__name__": "__main__"}, Jobs()
    exec(ENDLESS, names)
    with on_cluster(cluster.address):
        job = jobs.ask("spin", lambda: all_blocks("Spinning", names["block"], range(100)), "browser")
        cluster.until(lambda: len(list(tmp_path.iterdir())) == 2 and job.step == "Spinning")
        jobs.leave("browser")
        with pytest.raises(CancelledError):
            job.future.result(60)
        assert_stopped(cluster, tmp_path)
        assert all_blocks("Again", abs, [-1]) == [1]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_ending_the_command_stops_its_tasks(how, cluster, tmp_path):
    script = (
        f"folder = {str(tmp_path)!r}{ENDLESS}\nwith on_cluster(sys.argv[1]): all_blocks('', block, range(99))"
    )
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", script, cluster.address], cwd=root) as process:
        try:
            cluster.until(lambda: len(list(tmp_path.iterdir())) == 2)
            process.send_signal(how)
            assert process.wait(60)
        finally:
            process.kill()
    assert_stopped(cluster, tmp_path)


def test_progress_rises_and_an_input_error_keeps_its_file_and_line(cluster):
    def block(number):
        time.sleep(0.02)
        if number == 19:
            raise FileError(DEMO / "samples.tsv", "it is odd.", 3)

    seen = []
    with (
        on_cluster(cluster.address),
        listening(lambda step, fraction: seen.append((step, fraction))),
        pytest.raises(FileError, match=r"^samples\.tsv, line 3: it is odd\."),
    ):
        all_blocks("Reading", block, range(20))
    assert seen == sorted(seen) and seen[0] == ("Reading", 0) and seen[-1][1] > 0.3


def test_a_worker_of_another_version_is_refused_at_the_start(cluster, monkeypatch):
    from analysis.runtime import cluster as client_side

    newer = client_side.versions() | {"Clinal": "99"}
    monkeypatch.setattr(client_side, "versions", lambda: newer)
    with (
        pytest.raises(WorkerError, match=r"has Clinal .* but this is Clinal 99"),
        on_cluster(cluster.address),
    ):
        pytest.fail("the work began")


def test_a_worker_that_cannot_see_the_cache_or_a_file_says_which(cluster, empty_cache, tmp_path, monkeypatch):
    (tmp_path / "g.vcf").write_text(
        "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\n"
        "1\t5\tv\tA\tG\t.\t.\t.\tGT\t0|1\n"
    )
    genotypes = study_of({Kind.GENOTYPES: [tmp_path / "g.vcf"]}).only(Kind.GENOTYPES).read(Genotypes)
    (tmp_path / "g.vcf").unlink()
    with on_cluster(cluster.address), pytest.raises(WorkerError, match=r"cannot read .*g\.vcf\. Keep"):
        genotype_counts(genotypes, np.arange(1), np.ones(1, bool))
    empty_cache()
    monkeypatch.setattr("analysis.runtime.shared_cache.SharedCache.restore_mark", lambda _: None)
    with pytest.raises(WorkerError, match="does not see the cache folder"), on_cluster(cluster.address):
        pytest.fail("the work began")


def test_a_scheduler_that_is_absent_idle_or_lost_gives_an_error_and_may_come_back(spare, monkeypatch):
    monkeypatch.setattr("analysis.runtime.cluster.CONNECT_SECONDS", 1)
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        port = bound.getsockname()[1]
        with pytest.raises(WorkerError, match="No Dask scheduler could be"), on_cluster(f"127.0.0.1:{port}"):
            pytest.fail("the work began")
    address, scheduler = spare.scheduler(port)
    with pytest.raises(WorkerError, match="has no workers"), on_cluster(address):
        pytest.fail("the work began")
    monkeypatch.setattr("analysis.runtime.cluster.CONNECT_SECONDS", 60)
    worker = spare.worker(address)
    with on_cluster(address):
        with listening(lambda *_: scheduler.kill()), pytest.raises(WorkerError, match="has gone"):
            all_blocks("Sleeping", time.sleep, [60])
        worker.kill()
        spare.scheduler(port)
        worker = spare.worker(address)
        assert all_blocks("Again", abs, [-1]) == [1]
        monkeypatch.setattr("analysis.runtime.cluster.WORKERLESS_SECONDS", 1)
        with listening(lambda *_: worker.kill()), pytest.raises(WorkerError, match="has no workers"):
            all_blocks("Sleeping", time.sleep, [60])


def test_pca_limits_blas_before_the_cluster_loads_it(monkeypatch):
    """Otherwise its last digits would differ from a local run's."""

    def connect(_address):
        sys.exit(os.environ.get("OPENBLAS_NUM_THREADS"))

    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"})
    monkeypatch.setattr("analysis.runtime.blocks.on_cluster", connect)
    with pytest.raises(SystemExit, match="1"):
        app(["pca", "a.bed", "--out", "out", "--scheduler", "tcp://127.0.0.1:1"], standalone_mode=False)
