"""Time and memory to load local ancestry for a simulated cohort.

Usage: python -m tests.benchmarks.tracts FOLDER [msp msp.gz bp bed flare]

The files (up to 1.4 GB) are written to FOLDER once. Each format is then read in a process of its own.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from xopen import xopen

from analysis.genome import LAST_AUTOSOME, chromosomes
from analysis.readers import tracts
from analysis.readers.registry import recognise

PEOPLE, WINDOWS, GENERATIONS, FLARE_MARKERS = 5000, 3000, 9, 3000
NAMES = ("AFR", "EUR", "NAT")
IDS = [f"P{person}" for person in range(PEOPLE)]
AUTOSOMES = {code: c for code, c in chromosomes("GRCh37").items() if code <= LAST_AUTOSOME}


def windows(code, count=WINDOWS):
    """Each window's start, end, cM and a call per haplotype."""
    rng, chromosome = np.random.default_rng(code), AUTOSOMES[code]
    step, step_cm = chromosome.length // count, chromosome.length_cm / count
    calls = rng.integers(3, size=2 * PEOPLE, dtype=np.uint8)
    for window in range(count):
        redrawn = rng.integers(2 * PEOPLE, size=rng.poisson(2 * PEOPLE * GENERATIONS * step_cm / 100))
        calls[redrawn] = rng.integers(3, size=len(redrawn))
        yield window * step + 1, (window + 1) * step + 1, window * step_cm, calls


def write_msp(folder, suffix=""):
    header = "#Subpopulation order/codes: AFR=0\tEUR=1\tNAT=2\n#chm\tspos\tepos\tsgpos\tegpos\tn snps"
    header += "".join(f"\t{sample}.0\t{sample}.1" for sample in IDS) + "\n"
    for code in AUTOSOMES:
        with xopen(folder / f"cohort_chr{code}.msp.tsv{suffix}", "wb", threads=0) as file:
            file.write(header.encode())
            for start, end, cm, calls in windows(code):
                cells = ((calls.astype("<u2") + ord("0")) << 8) + ord("\t")
                file.write(
                    f"{code}\t{start}\t{end}\t{cm:.2f}\t{cm:.2f}\t50".encode() + cells.tobytes() + b"\n"
                )


def haplotype_tracts(rng):
    for code, chromosome in AUTOSOMES.items():
        breaks = rng.integers(
            2, chromosome.length, rng.poisson(GENERATIONS * 2 / 3 * chromosome.length_cm / 100)
        )
        start, ancestry, scale = 1, int(rng.integers(3)), chromosome.length_cm / chromosome.length
        for end in [*sorted(set(breaks.tolist())), chromosome.length]:
            yield code, start, end, NAMES[ancestry], start * scale, end * scale
            start, ancestry = end + 1, (ancestry + 1) % 3


def write_bp(folder):
    rng = np.random.default_rng(0)
    with (folder / "cohort.bp").open("w") as file:
        for name in (f"{sample}_{haplotype}" for sample in IDS for haplotype in (1, 2)):
            file.write(name + "\n")
            file.writelines(
                f"{a}\t{code}\t{end}\t{cm:.4f}\n" for code, _, end, a, _, cm in haplotype_tracts(rng)
            )


def write_bed(folder):
    rng = np.random.default_rng(0)
    for name in (f"{sample}_{haplotype}.bed" for sample in IDS for haplotype in "AB"):
        rows = ("{}\t{}\t{}\t{}\t{:.4f}\t{:.4f}\n".format(*row) for row in haplotype_tracts(rng))
        (folder / name).write_text("".join(rows))


def write_flare(folder):
    fields = [("GT", "String"), ("AN1", "Integer"), ("AN2", "Integer")]
    header = "##fileformat=VCFv4.2\n##ANCESTRY=<AFR=0,EUR=1,NAT=2>\n"
    header += "".join(f'##FORMAT=<ID={name},Number=1,Type={kind},Description="">\n' for name, kind in fields)
    header += "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join(IDS) + "\n"
    cells = np.tile(np.frombuffer(b"\t0|1:0:0", np.uint8), (PEOPLE, 1))
    with xopen(folder / "cohort.anc.vcf.gz", "wb", threads=0) as file:
        file.write(header.encode())
        for start, _, _, calls in windows(22, FLARE_MARKERS):
            cells[:, 5::2] = calls.reshape(-1, 2) + ord("0")
            file.write(f"22\t{start}\t.\tA\tG\t.\tPASS\t.\tGT:AN1:AN2".encode() + cells.tobytes() + b"\n")


WRITERS = {
    "msp": write_msp,
    "msp.gz": lambda folder: write_msp(folder, ".gz"),
    "bp": write_bp,
    "bed": write_bed,
    "flare": write_flare,
}


def measure(folder):
    paths = sorted(folder.iterdir())
    began, cpu_began = time.perf_counter(), time.process_time()
    sources = [source for path in paths for source in recognise(path)]
    recognised = time.process_time()
    result = tracts.read(sources)
    print(
        f"{folder.name}: {len(paths):,} files, {len(result.frame):,} tracts; recognition "
        f"{recognised - cpu_began:.1f} and reading {time.process_time() - recognised:.1f} CPU s; "
        f"{time.perf_counter() - began:.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"
    )


def main(root, *formats):
    if formats == ("--measure",):
        return measure(Path(root))
    for name in formats or WRITERS:
        folder = Path(root, name)
        if not folder.exists():
            folder.mkdir(parents=True)
            WRITERS[name](folder)
        subprocess.run([sys.executable, "-m", "tests.benchmarks.tracts", folder, "--measure"], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
