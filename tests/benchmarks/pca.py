"""Times PCA and pruning beside plink2, and the page with 500,000 people.

Usage, from the checkout: python -m tests.benchmarks.pca (compute FILE.bed | page)
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tests.browser.driver import APP, Dashboard, serving

PRUNE = (
    "import sys, pathlib, tests.planted, analysis.structure.pruning as p;"
    "p.prune_by_r2(tests.planted.read_bed(pathlib.Path(sys.argv[1])))"
)


def measure(name, *command):
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    print(
        f"{name}: {time.perf_counter() - start:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} CPU s, "
        f"{usage.ru_maxrss / 1e6:.2f} GB",
        flush=True,
    )


def compute(folder, bed):
    measure("clinal pca --as-is", sys.executable, APP, "pca", bed, "--as-is", "--out", folder / "as-is")
    measure("clinal pca", sys.executable, APP, "pca", bed, "--out", folder / "whole")
    measure("pruning", sys.executable, "-c", PRUNE, bed)
    if shutil.which("plink2"):
        for option in ("--indep-pairwise 1500 150 0.2", "--pca 10 approx"):
            measure(
                f"plink2 {option}",
                "plink2",
                "--bfile",
                Path(bed).with_suffix(""),
                *option.split(),
                "--out",
                folder / "plink",
            )


def page(folder, people=500_000):
    from playwright.sync_api import sync_playwright

    rng, study = np.random.default_rng(1), folder / "study"
    study.mkdir()
    group, ids = (
        rng.choice(6, people, p=[0.8, 0.08, 0.05, 0.04, 0.02, 0.01]),
        [f"s{i}" for i in range(people)],
    )
    scores = 8 * rng.normal(size=(6, 10))[group] + rng.standard_t(6, (people, 10))
    pcs = pd.DataFrame(scores.round(4), pd.Index(ids, name="IID"), [f"PC{k}" for k in range(1, 11)])
    pcs.to_csv(study / "big.eigenvec", sep="\t")
    columns = {
        "group": np.array(list("ABCDEF"))[group],
        "batch": rng.integers(1, 9, people),
        "age": rng.uniform(40, 70, people).round(1),
    }
    pd.DataFrame(columns, pcs.index).sample(frac=1, random_state=1).to_csv(study / "samples.tsv", sep="\t")
    x, y = pcs.iloc[group == 0, :2].mean()

    with serving(study) as url, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=Dashboard.FLAGS)
        dashboard = Dashboard(browser, url.replace("/?", "/pca?"))

        def until(name, start, condition):
            plot = "document.querySelector(`[data-card='pca'] .js-plotly-plot`)"
            dashboard.page.wait_for_function(f"(plot => plot?._fullData?.length && {condition})({plot})")
            print(f"{name}: {time.perf_counter() - start:.2f} s", flush=True)
            dashboard.settle()
            time.sleep(2)

        until("first paint, reading the files", time.perf_counter(), "true")
        start = time.perf_counter()
        dashboard.go("/pca?colour=group")
        until("first paint", start, "true")
        for column, condition in (("batch", "plot.data.length == 8"), ("age", "plot.data.length == 1")):
            dashboard.control("Colour by").press("ArrowDown")
            dashboard.page.get_by_role("option", name=column).click()
            until(f"recolour by {column}", time.perf_counter(), condition)
        dashboard.drag("pca", [(x, y), (x + 4, y), (x + 4, y + 4), (x, y + 4), (x, y)])
        until("lasso", time.perf_counter(), "plot.layout.selectionrevision != 'None'")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLINAL_CACHE"] = f"{scratch}/cache"
        {"compute": compute, "page": page}[sys.argv[1]](Path(scratch), *sys.argv[2:])
