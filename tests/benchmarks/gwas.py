"""CPU seconds of whole `clinal gwas` commands, from an empty cache, beside their peers'.

python -m tests.benchmarks.gwas [glm] [mixed] [ancestry] [power] [--variants N]
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from analysis.gwas.power import power_curve
from analysis.gwas.settings import Scenario
from tests.analysis.gwas.cohorts import admixed, drifted, write_admixed, write_bed, write_traits

APP = Path(__file__).parents[2] / "app.py"
COVARIATES = [f"c{i}" for i in range(10)]


def cpu_seconds(folder, *command):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "CLINAL_CACHE": tempfile.mkdtemp(dir=folder)}
    subprocess.run(list(map(str, command)), check=True, capture_output=True, env=env, cwd=folder)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def ours(folder, genotypes, trait, covariates, *more):
    inputs = "--phenotypes", "traits.tsv", "--trait", trait, "--covariates", ",".join(covariates)
    return cpu_seconds(folder, sys.executable, APP, "gwas", genotypes, *inputs, "--out", "out", *more)


def structured(folder, people, variants):
    """Four populations. The trait depends on them, on the covariates and on 100 variants."""
    rng = np.random.default_rng(1)
    group, counts = np.arange(people) % 4, np.empty((variants, people), np.int8)
    for block in np.array_split(counts, 100):
        frequency = drifted(rng, len(block), 4, 0.02).astype(np.float32)[:, group]
        block[:] = sum((rng.random(block.shape, np.float32) < frequency).view(np.int8) for _ in range(2))
    covariates = rng.normal(size=(10, people))
    y = rng.normal(0, 0.1, 100) @ counts[:: variants // 100][:100] + 0.1 * (group + covariates.sum(axis=0))
    y += rng.normal(size=people)
    write_traits(
        folder,
        linear=y,
        logistic=1 + (y > np.quantile(y, 0.7)),
        **dict(zip(COVARIATES, covariates, strict=True)),
    )
    np.savetxt(folder / "gemma.pheno", y)
    np.savetxt(folder / "gemma.covar", np.column_stack([np.ones(people), covariates.T]))
    return write_bed(folder, counts, chromosomes=22)


def report(name, seconds, peer=None, theirs=None):
    against = f"; {peer} {theirs:.1f} s, {theirs / seconds:.1f} times as long" if theirs else ""
    print(f"{name}: {seconds:.1f} s{against}", flush=True)


def glm(folder, variants):
    bed = structured(folder, 10_000, variants)
    for trait in ("linear", "logistic"):
        inputs = (
            "--pheno",
            "traits.tsv",
            "--pheno-name",
            trait,
            "--covar",
            "traits.tsv",
            "--covar-name",
            *COVARIATES,
        )
        command = "plink2", "--bfile", "cohort", "--glm", "hide-covar", "--threads", 1, *inputs
        theirs = cpu_seconds(folder, *command) if shutil.which("plink2") else None
        seconds = min(ours(folder, bed, trait, COVARIATES) for _ in range(2))  # the first may compile
        report(f"{trait}, 10,000 x {variants:,}", seconds, "plink2", theirs)


def mixed(folder, variants):
    """GEMMA gets the lighter job: one kinship matrix, with no chromosome left out."""
    bed, theirs = structured(folder, 5_000, variants), None
    seconds = ours(folder, bed, "linear", COVARIATES, "--method", "mixed")
    if shutil.which("gemma"):
        inputs = "gemma", "-bfile", "cohort", "-p", "gemma.pheno"
        theirs = cpu_seconds(folder, *inputs, "-gk", 2)
        theirs += cpu_seconds(folder, *inputs, "-c", "gemma.covar", "-k", "output/result.sXX.txt", "-lmm", 1)
    report(f"mixed model, 5,000 x {variants:,}", seconds, "GEMMA", theirs)


def ancestry(folder, _):
    rng = np.random.default_rng(1)
    share = rng.beta(8, 2, 5_000)
    vcf, tracts = write_admixed(folder, *admixed(rng, 20_000, share, stretch=50), stretch=50)
    subprocess.run(["gzip", "-1", vcf], check=True)
    y = share + rng.normal(size=len(share))
    write_traits(folder, linear=y, logistic=1 * (y > 1.2), share=share, age=rng.normal(size=len(share)))
    for trait in ("linear", "logistic"):
        seconds = ours(folder, f"{vcf}.gz", trait, ["share", "age"], "--tracts", tracts)
        report(f"{trait} by ancestry, 5,000 x 20,000 ({20_000 / seconds:,.0f} variants a second)", seconds)


def power(*_):
    power_curve(Scenario(), "odds_ratio", np.ones(1), 7.3, 1)
    start = time.process_time()
    power_curve(Scenario(), "odds_ratio", np.linspace(1, 2.2, 10), 7.3, 200)
    report("power curve, 5,000 people, 10 points x 200 replicates", time.process_time() - start)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (glm, mixed, ancestry, power)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--variants", type=int, default=100_000)
    arguments = parser.parse_args()
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), arguments.variants)
