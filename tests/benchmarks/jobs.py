"""The command lines that are timed, Clinal's and its peers'.

A job is a function of the inputs and a size. It runs in an empty folder, where it may first put files.
"""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.writing import tsv_bytes
from tests.benchmarks.genomes import COVARIATES, Sites
from tests.benchmarks.inputs import SCORES

THREADS = min(8, os.cpu_count() or 1)


@dataclass(frozen=True)
class Peer:
    """`job` gives commands to run in turn, without the program. `programs` are its names on PATH."""

    name: str
    programs: tuple[str, ...]
    job: Callable
    small_only: bool = False

    def found(self):
        return next(filter(None, map(shutil.which, self.programs)), None)


def array(inputs):
    return inputs.sites(100_000, every=10)


def chromosome(inputs):
    return inputs.sites(20_000, every=4, last=1)


def cohort(inputs, people):
    return inputs.bed(people, array(inputs), "all") / "cohort.bed"


def sparse_cohort(inputs, people):
    return inputs.bed(people, inputs.sites(20_000, every=10), "all") / "cohort.bed"


def panel(inputs, variants):
    return inputs.bed(500, Sites(variants), "one") / "cohort.bed"


def admixed(inputs, people):
    return inputs.vcf(people, chromosome(inputs), "admixed") / "cohort.vcf.gz"


def reference(inputs):
    folder = inputs.vcf(300, chromosome(inputs), "three")
    return folder / "cohort.vcf.gz", folder / "labels.tsv"


def traits(inputs, people):
    return inputs.people(people) / "traits.tsv"


def bfile(bed):
    return "--bfile", bed.with_suffix("")


def plink2(name, options, small_only=False):
    def job(inputs, people):
        return [[*bfile(cohort(inputs, people)), "--threads", THREADS, *options(inputs, people)]]

    return Peer(f"plink2 {name}", ("plink2",), job, small_only)


def pandas_reading(inputs, variants):
    return [["-c", f"import pandas; pandas.read_csv({str(inputs.sumstats(variants))!r}, sep='\\t')"]]


def init(inputs, files):
    for file in inputs.consortium(files, 2_000).glob("*.gz"):
        Path(file.name).hardlink_to(file)
    return ["init", "."]


def smartpca(inputs, people):
    bed = cohort(inputs, people)
    # smartpca ignores people whose phenotype is missing.
    Path("cohort.fam").write_text(bed.with_suffix(".fam").read_text().replace("-9", "1"))
    settings = {"genotypename": bed, "snpname": bed.with_suffix(".bim"), "indivname": "cohort.fam"}
    settings |= {"evecoutname": "out.evec", "evaloutname": "out.eval", "numoutevec": 10, "fastmode": "YES"}
    settings |= {"numoutlieriter": 0, "numthreads": THREADS}
    Path("settings").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
    return [["-p", "settings"]]


def paint(inputs, people):
    (vcf, labels), genetic_map = reference(inputs), inputs.maps() / "plink.map"
    options = "--reference", vcf, "--labels", labels, "--map", genetic_map
    return ["paint", admixed(inputs, people), *options, "--out", "out"]


def flare(inputs, people):
    vcf, labels = reference(inputs)
    options = {"ref": vcf, "ref-panel": labels, "gt": admixed(inputs, people), "array": "true"}
    options |= {"map": inputs.maps() / "plink.map", "nthreads": THREADS, "out": "out"}
    return [[f"{name}={value}" for name, value in options.items()]]


def rfmix(inputs, people):
    vcf, labels = reference(inputs)
    files = "-f", admixed(inputs, people), "-r", vcf, "-m", labels, "-g", inputs.maps() / "rfmix.map"
    return [[*files, "--chromosome=1", f"--n-threads={THREADS}", "-o", "out"]]


def gwas(genotypes, trait, options=lambda *_: ()):
    def job(inputs, people):
        model = "--phenotypes", traits(inputs, people), "--trait", trait, "--covariates", ",".join(COVARIATES)
        return ["gwas", genotypes(inputs, people), *model, *options(inputs, people), "--out", "out"]

    return job


def glm(trait):
    def options(inputs, people):
        table = traits(inputs, people)
        model = "--pheno", table, "--pheno-name", trait, "--covar", table, "--covar-name", *COVARIATES
        return "--glm", "hide-covar", *model

    return plink2("--glm", options, small_only=trait == "logistic")


def gemma(inputs, people):
    table = pd.read_table(traits(inputs, people)).sort_values("IID", key=lambda ids: ids.str[1:].astype(int))
    Path("trait").write_bytes(tsv_bytes(table[["linear"]], header=False))
    Path("covariates").write_bytes(tsv_bytes(table.assign(one=1)[["one", *COVARIATES]], header=False))
    files = "-bfile", sparse_cohort(inputs, people).with_suffix(""), "-p", "trait"
    return [[*files, "-gk", 2], [*files, "-c", "covariates", "-k", "output/result.sXX.txt", "-lmm", 1]]


def cohort_files(inputs, variants):
    return sorted(inputs.consortium(10, variants).glob("*.gz"))


def plink_meta(inputs, variants):
    return [
        ["--meta-analysis", *cohort_files(inputs, variants), "+", "qt", "report-all", "--threads", THREADS]
    ]


def gwama(inputs, variants):
    Path("gwama.in").write_text("".join(f"{path}\n" for path in cohort_files(inputs, variants)))
    names = "--name_marker", "SNP", "--name_ea", "A1", "--name_nea", "A2"
    return [["--filelist", "gwama.in", "--quantitative", *names]]


def score(inputs, people):
    return [
        "score",
        cohort(inputs, people),
        "--weights",
        inputs.weights(array(inputs)) / "each",
        "--out",
        "out",
    ]


def plink_score(inputs, _people):
    weights = inputs.weights(array(inputs)) / "all.txt"
    return "--score", weights, "header-read", "cols=scoresums", "--score-col-nums", f"3-{SCORES + 2}"


def training(inputs):
    return inputs.sumstats(array(inputs).count * array(inputs).every)


def plink_clump(inputs, people):
    options = "--clump-p1", 1, "--clump-p2", 1, "--clump-r2", 0.1, "--threads", THREADS
    return [[*bfile(cohort(inputs, people)), "--clump", training(inputs), *options]]


def accuracy(inputs, people):
    scores = inputs.people(people) / "EUR.sscore"
    model = "--trait", "logistic", "--group", "group", "--covariates", ",".join(COVARIATES)
    return ["accuracy", scores, "--phenotypes", traits(inputs, people), *model]


def one_accuracy(inputs, _size):
    folder = inputs.people(inputs.scaled(5_000))
    model = "--trait", "linear", "--covariates", ",".join(COVARIATES)
    return ["accuracy", folder / "EUR.sscore", "--phenotypes", folder / "traits.tsv", *model]


def r_boot(inputs, _size):
    folder = inputs.people(inputs.scaled(5_000))
    Path("boot.R").write_text(f"""
        people <- merge(read.delim("{folder}/traits.tsv"), read.delim("{folder}/EUR.sscore"), by = 1)
        people <- people[grep("^(linear|c[0-9]|EUR_SUM)$", names(people))]
        r2 <- function(formula, rows) summary(lm(formula, rows))$r.squared
        gain <- function(all, i) r2(linear ~ ., all[i, ]) - r2(linear ~ . - EUR_SUM, all[i, ])
        boot::boot(people, gain, 1000, parallel = "multicore", ncpus = {THREADS})
    """)
    return [["boot.R"]]


def coverage(inputs, variants):
    folder = inputs.locus(variants, "EUR")
    return ["coverage", folder / "locus_EUR.z", "--ld", folder / "locus_EUR.ld"]


def ldsc_h2(inputs, variants):
    table = pd.read_table(inputs.sumstats(variants)).eval("Z = BETA / SE")
    Path("trait.sumstats").write_bytes(tsv_bytes(table[["SNP", "A1", "A2", "Z", "N"]].round(3)))
    scores = f"{inputs.ld_scores(variants)}/"
    return [["--h2", "trait.sumstats", "--ref-ld-chr", scores, "--w-ld-chr", scores]]


def ldsc_scores(inputs, variants):
    return [[*bfile(panel(inputs, variants)), "--l2", "--ld-wind-kb", 1000]]


def ldak_tagging(inputs, variants):
    options = "--ignore-weights", "YES", "--power", -1, "--window-kb", 1000, "--max-threads", THREADS
    return [["--calc-tagging", "out", *bfile(panel(inputs, variants)), *options]]
