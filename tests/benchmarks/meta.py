"""`clinal meta` against PLINK 1.9 and GWAMA, from gzip with an empty cache, and a forest plot's time.

python -m tests.benchmarks.meta FOLDER [--files 10] [--variants 2000000] [--peers plink1.9 GWAMA]
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))


def write_cohort(path, index, variants):
    """Each file lacks 2% of the variants, and names the other allele for a third."""
    from analysis.writing import write_tsv

    shared, own = np.random.default_rng(0), np.random.default_rng(index + 1)
    total = round(variants / 0.98)
    chrom = 1 + np.arange(total) * 22 // total
    pos = np.cumsum(shared.integers(1, 2_600, total))
    first = shared.integers(0, 4, total)
    second = (first + shared.integers(1, 4, total)) % 4
    frequency = np.clip(shared.uniform(0.02, 0.98, total) + own.normal(0, 0.02, total), 0.01, 0.99)
    n, swap, bases = 5_000 + 1_000 * index, own.random(total) < 1 / 3, pd.array(list("ACGT"), "str")
    se = 1 / np.sqrt(2 * n * frequency * (1 - frequency))
    z = own.normal(size=total) + 0.05 * (shared.random(total) < 1e-4) / se
    table = pd.DataFrame(
        {
            "CHR": chrom,
            "BP": pos - pos[np.searchsorted(chrom, chrom)] + 10_000,
            "SNP": "rs" + pd.Series(shared.permutation(total) * 37 + 11).astype("str"),
            "A1": bases.take(np.where(swap, second, first)),
            "A2": bases.take(np.where(swap, first, second)),
            "EAF": np.where(swap, 1 - frequency, frequency).round(4),
            "BETA": (np.where(swap, -z, z) * se).round(5),
            "SE": se.round(5),
            "P": np.maximum((2 * ndtr(-np.abs(z))).round(5), 0),
            "N": n,
        }
    )
    table["P"] = table["P"].where(table["P"] > 1e-3, 2 * ndtr(-np.abs(z)))
    write_tsv(path, table.iloc[np.sort(own.permutation(total)[:variants])])


def measure(name, command, **options):
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(
        f"{name}: {wall:.1f} s, {cpu:.1f} CPU s, {usage.ru_maxrss >> 10} MB" + " FAILED" * bool(status),
        flush=True,
    )


def forest_seconds(files):
    from analysis.meta.selection import open_files, pooled_files
    from components.pages.meta import PAGE
    from components.spec.page import Visit

    visit = Visit(open_files(files))
    query = {"tab": ["forest"], "files": [member.label for member in pooled_files(visit.study).members]}
    PAGE.exhibit(PAGE.cards["forest"], visit, query)
    for table in (pd.read_csv(files[0], sep="\t", usecols=["SNP"]),):
        for name in table["SNP"].iloc[:: len(table) // 4]:
            start, cpu = time.perf_counter(), time.process_time()
            PAGE.exhibit(PAGE.cards["forest"], visit, query | {"variant": [name]}).figure.to_json()
            print(
                f"forest of {name}: {time.perf_counter() - start:.2f} s, {time.process_time() - cpu:.2f} "
                "CPU s"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where the inputs are made, and kept for the next run.")
    parser.add_argument("--files", type=int, nargs="*", default=[10])
    parser.add_argument("--variants", type=int, default=2_000_000)
    parser.add_argument("--peers", nargs="*", default=["plink1.9", "GWAMA"])
    parser.add_argument("--forest", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    for count in options.files:
        files = [
            options.folder.resolve() / f"cohort{index}_{options.variants}.tsv.gz" for index in range(count)
        ]
        for index, path in enumerate(files):
            if not path.exists():
                # In a process of its own, or its memory would count towards every later child's.
                writer = multiprocessing.Process(target=write_cohort, args=(path, index, options.variants))
                writer.start()
                writer.join()
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["CLINAL_CACHE"] = f"{scratch}/cache"
            measure(
                f"clinal, {count} files", [sys.executable, ROOT / "app.py", "meta", *files, "--out", scratch]
            )
            Path(scratch, "gwama.in").write_text("".join(f"{path}\n" for path in files))
            names = ["--name_marker", "SNP", "--name_ea", "A1", "--name_nea", "A2"]
            peers = {
                "plink1.9": ["--meta-analysis", *files, "+", "qt", "report-all"],
                "GWAMA": ["--filelist", "gwama.in", "--quantitative", *names],
            }
            for peer in filter(shutil.which, options.peers):
                measure(peer, [peer, *peers[peer]], cwd=scratch)
            if options.forest:
                forest_seconds(files)


if __name__ == "__main__":
    main()
