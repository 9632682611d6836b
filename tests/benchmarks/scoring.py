"""Time scoring and clumping beside PLINK: `python -m tests.benchmarks.scoring COHORT.bed`."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.readers.source import Kind
from analysis.scores.building.clumping import clump
from analysis.scores.building.sums import score_sums
from analysis.scores.study_building import Scorer
from analysis.study.study import study_of

APP, SCORES = Path(__file__).parents[2] / "app.py", 8


def timed(name, work):
    """The quicker of two runs, each on an empty cache."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + time.process_time()

    runs = []
    for turn in range(2):
        with tempfile.TemporaryDirectory() as os.environ["CLINAL_CACHE"]:
            start = cpu(), time.perf_counter()
            result = work(turn)
            runs.append((cpu() - start[0], time.perf_counter() - start[1]))
    print("{}\t{:.2f} CPU s\t{:.2f} s".format(name, *min(runs)), flush=True)
    return result


def command(*words):
    return lambda _: subprocess.run(list(map(str, words)), check=True, capture_output=True)


def scoring(bed, folder, variants, generator):
    table = variants[["id", "alt", "ref"]].set_axis(["variant", "effect_allele", "other_allele"], axis=1)
    weights = pd.DataFrame(generator.normal(0, 0.01, (len(table), SCORES)).round(6)).add_prefix("s")
    pd.concat([table.iloc[:, :2], weights], axis=1).to_csv(folder / "all.txt", sep="\t", index=False)
    for copy in ("0", "1"):
        (folder / copy).mkdir()
        for suffix in (".bed", ".bim", ".fam"):
            (folder / copy / f"cohort{suffix}").symlink_to(bed.with_suffix(suffix))
        for name in weights:
            table.assign(weight=weights[name]).to_csv(folder / copy / f"{name}.txt", sep="\t", index=False)
    options = [
        "header-read",
        "cols=scoresums",
        "--score-col-nums",
        f"3-{SCORES + 2}",
        "--out",
        folder / "plink",
    ]
    plink2 = "plink2", "--bfile", bed.with_suffix(""), "--score", folder / "all.txt", *options
    timed("plink2 --score", command(*plink2))
    timed("plink2 --score, one thread", command("env", "OPENBLAS_NUM_THREADS=1", *plink2, "--threads", 1))
    timed(
        "clinal score", command(sys.executable, APP, "score", bed, "--weights", folder / "0", "--out", folder)
    )

    def from_files(turn):
        study = study_of({Kind.GENOTYPES: [folder / str(turn)], Kind.WEIGHTS: [folder / str(turn)]})
        scorer, items = Scorer(study, study.only(Kind.GENOTYPES)), study.of_kind(Kind.WEIGHTS)
        scorer.sums(items)
        return scorer.genotypes, [scorer.match(item).weights for item in items]

    genotypes, aligned = timed("reading, matching and summing, once started", from_files)
    timed("summing alone", lambda _: score_sums(genotypes, aligned))
    ours, theirs = (
        pd.read_csv(folder / name, sep="\t").filter(like="_SUM") for name in ("scores.tsv", "plink.sscore")
    )
    print(f"largest gap: {((ours - theirs) / theirs.std()).abs().max(axis=None):.1e} SD")


def clumping(bed, folder, genotypes, generator):
    ids = genotypes.variants["id"].to_numpy()
    p = (generator.permutation(len(ids)) + 1) / (len(ids) + 1)
    pd.DataFrame({"SNP": ids, "P": p}).to_csv(folder / "p.txt", sep="\t", index=False)
    options = ["--clump-p1", 1, "--clump-p2", 1, "--clump-r2", 0.1, "--out", folder / "plink"]
    timed(
        "plink1.9 --clump",
        command("plink1.9", "--bfile", bed.with_suffix(""), "--clump", folder / "p.txt", *options),
    )
    leads = timed("clump", lambda _: clump(genotypes, np.arange(len(ids)), -p))
    theirs = set(pd.read_csv(folder / "plink.clumped", sep=r"\s+")["SNP"])
    print(f"{len(theirs):,} clumps; leads that differ: {len(theirs ^ set(ids[leads]))}")


if __name__ == "__main__":
    path, random = Path(sys.argv[1]).absolute(), np.random.default_rng(0)
    cohort = study_of({Kind.GENOTYPES: [path]}).only(Kind.GENOTYPES).dataset()
    with tempfile.TemporaryDirectory() as scratch:
        scoring(path, Path(scratch), cohort.variants, random)
        if "--no-clumping" not in sys.argv:
            clumping(path, Path(scratch), cohort, random)
