"""CPU seconds for LD score regression, a change of model, and LD scores.

Usage: python -m tests.benchmarks.heritability [FOLDER]

The inputs are made once in FOLDER. Every command starts with an empty cache and one BLAS thread.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from analysis.readers.genotypes.packing import pack
from analysis.study.study import open_study
from analysis.writing import write_tsv
from components.pages.heritability import PAGE
from components.spec.page import Visit

APP = Path(__file__).parents[2] / "app.py"
VARIANTS, PER_CHROMOSOME = 1_100_000, 50_000


def write_panel(stem, people, variants, spacing, rng):
    with stem.with_suffix(".bed").open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        for _ in range(0, variants, 5_000):
            # Runs of variants share their haplotypes' ranks, and so are in LD.
            ranks = np.repeat(
                rng.integers(0, 256, (1_000, 2, people), np.uint8), rng.multinomial(5_000, [1e-3] * 1_000), 0
            )
            file.write(
                pack(
                    (ranks < rng.integers(13, 128, (5_000, 1, 1), np.uint8)).sum(axis=1, dtype=np.int8)
                ).tobytes()
            )
    rows = np.arange(variants)
    table = {"chrom": rows // PER_CHROMOSOME + 1, "id": np.char.add("rs", rows.astype(str)), "cm": 0}
    table |= {"pos": (rows % PER_CHROMOSOME + 1) * spacing, "a": "A", "b": "G"}
    pd.DataFrame(table).to_csv(stem.with_suffix(".bim"), sep="\t", header=False, index=False)
    stem.with_suffix(".fam").write_text("".join(f"p{i} p{i} 0 0 0 -9\n" for i in range(people)))


def write_inputs(folder):
    rng, rows = np.random.default_rng(1), np.arange(VARIANTS)
    for name in ("scores", "study"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    names, ld = np.char.add("rs", rows.astype(str)), (1 + rng.gamma(2, 10, VARIANTS)).round(3)
    places = {"CHR": rows // PER_CHROMOSOME + 1, "SNP": names, "BP": (rows % PER_CHROMOSOME + 1) * 2_500}
    for chrom, part in pd.DataFrame(places | {"L2": ld}).groupby("CHR"):
        write_tsv(folder / f"scores/{chrom}.l2.ldscore.gz", part)
        (folder / f"scores/{chrom}.l2.M_5_50").write_text(f"{PER_CHROMOSOME}\n")
    z = (rng.standard_normal(VARIANTS) * np.sqrt(1 + 100_000 * 0.3 * ld / VARIANTS)).round(3)
    results = pd.DataFrame({"SNP": names, "A1": "A", "A2": "G", "Z": z, "N": 100_000})
    write_tsv(folder / "study/trait.sumstats.gz", results)
    write_panel(folder / "study/panel", 500, VARIANTS, 2_500, rng)
    write_panel(folder / "cohort", 3_000, 50_000, 1_515, rng)


def command(*words):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with tempfile.TemporaryDirectory() as cache:
        before = used()
        environment = os.environ | {"CLINAL_CACHE": cache}
        subprocess.run([sys.executable, APP, *words], env=environment, check=True, capture_output=True)
        return used() - before


def main(folder):
    if not (folder / "cohort.fam").exists():
        write_inputs(folder)
    regression = command("h2", folder / "study/trait.sumstats.gz", "--ld-scores", folder / "scores")
    print(f"LD score regression, 1.1 million variants: {regression:.2f}")
    scores = command("ldscores", folder / "cohort.bed", "--window-kb", "1000", "--out", folder / "out")
    print(f"LD scores, 3,000 people by 50,000 variants: {scores:.2f}")
    with tempfile.TemporaryDirectory() as os.environ["CLINAL_CACHE"]:
        visit = Visit(open_study(folder / "study"))
        for model in ("usual", "uniform", "zero", "thin", "ldsc", "estimated"):
            before = time.process_time()
            PAGE.exhibit(PAGE.cards["ld-score-fit"], visit, {"model": [model]})
            print(f"The page with a panel of 500 by 1.1 million, {model}: {time.process_time() - before:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(tempfile.gettempdir(), "clinal-heritability"))
