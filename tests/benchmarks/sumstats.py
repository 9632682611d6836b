"""Times a report of gzipped summary statistics beside pandas merely reading them.

Usage: python -m tests.benchmarks.sumstats [VARIANTS] [SEED]
"""

import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import Process
from pathlib import Path


def write_input(path, variants, seed):
    import numpy as np
    import pandas as pd
    from scipy.special import ndtr

    from analysis.writing import write_tsv

    rng, count = np.random.default_rng(seed), variants // 22

    def chromosome(code):
        frequency, z = rng.uniform(0.01, 0.99, count), rng.standard_t(30, count)
        se = (3e5 * frequency * (1 - frequency)) ** -0.5
        names = np.char.add("rs", rng.integers(1e9, size=count).astype(str))
        alleles = {"A1": rng.choice(["A", "C"], count), "A2": rng.choice(["G", "T"], count)}
        numbers = {"FRQ": frequency, "BETA": z * se, "SE": se, "P": 2 * ndtr(-abs(z))}
        places = {"CHR": code, "BP": np.sort(rng.integers(1, 45e6, count)), "SNP": names}
        rounded = {name: values.astype(np.float32) for name, values in numbers.items()}
        return pd.DataFrame(places | alleles | rounded | {"N": 150_000})

    write_tsv(path, map(chromosome, range(1, 23)))


def measure(label, command, cache):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(command, env=os.environ | {"CLINAL_CACHE": str(cache)}, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{label:<24}{time.perf_counter() - start:6.2f} s {cpu:6.2f} CPU s {megabytes:6.0f} MB")


def main(variants=10_000_000, seed=1):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "gwas.tsv.gz")
        # In a process of its own, since a child's peak memory starts from its parent's.
        writer = Process(target=write_input, args=(path, variants, seed))
        writer.start()
        writer.join()
        report = [sys.executable, "app.py", "report", path, "--out", Path(scratch, "report.html")]
        read = [sys.executable, "-c", f"import pandas; pandas.read_csv({str(path)!r}, sep='\\t')"]
        measure("pandas.read_csv", read, scratch)
        measure("report, empty cache", report, scratch)
        measure("report, cached", report, scratch)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
