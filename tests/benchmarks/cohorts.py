"""How long 30 cohorts in 3 groups take to prepare, and then to open as a grid.

python -m tests.benchmarks.cohorts FOLDER [VARIANTS]
"""

import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from analysis.writing import write_tsv
from tests.browser.driver import APP, Dashboard, serving
from tests.consortium import GROUPS, Consortium

FIRST_VIEW = """
import sys, time
from analysis.study.study import open_study
from components.pages.cohorts import PAGE
from components.server import factory
from components.spec.page import Visit
visit = Visit(open_study(sys.argv[1]))
for turn in ("first", "next"):
    for card in PAGE.tabs[0].cards:
        start = time.process_time()
        PAGE.exhibit(card, visit, {"layout": ["table"]})
        print(f"{turn} view, {card.name}: {time.process_time() - start:.2f} CPU s")
"""


def write_study(folder, variants):
    folder.mkdir(parents=True)
    consortium = Consortium(folder, variants=variants)
    for number in range(30):
        for group in GROUPS:
            file, size = f"cohort_{group}_no{number}.tsv.gz", 2_000 * (number + 1)
            write_tsv(folder / file, consortium.draw(group, size).round(5))
            counts = {"cases": size // 2, "controls": size // 2}
            consortium.rows.append({"cohort": f"Cohort {number + 1}", "group": group, "file": file, **counts})
    consortium.study()


def timed(name, *command):
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, *command], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{name}: {time.perf_counter() - start:.1f} s, {cpu:.1f} CPU s", flush=True)


def cpu_below(pid):
    """CPU seconds so far of a process and its live descendants, on Linux."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    children = (
        child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
    )
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_below, children))


def main(folder, variants=60_000):
    study, os.environ["CLINAL_CACHE"] = Path(folder, "study"), str(Path(folder, "cache"))
    if not study.exists():
        write_study(study, int(variants))
    timed("prepare", APP, "prepare", study)
    timed("prepare again", APP, "prepare", study)
    for name in ("results", "tables"):
        shutil.rmtree(Path(folder, "cache", name), ignore_errors=True)
    timed("a new process", "-c", FIRST_VIEW, study)
    with serving(study) as url, sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"), args=Dashboard.FLAGS)
        dashboard = Dashboard(chromium, url)
        dashboard.settle()
        start, cpu = time.perf_counter(), cpu_below(os.getpid())
        dashboard.follow("Cohorts")
        dashboard.page.wait_for_function("document.querySelectorAll('.cohort-grid a').length == 90")
        print(
            f"from the click to the grid: {time.perf_counter() - start:.2f} s at a load of "
            f"{os.getloadavg()[0]:.1f}; {cpu_below(os.getpid()) - cpu:.2f} CPU s in the server and the "
            "browser together"
        )
        chromium.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
