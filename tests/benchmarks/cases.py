"""What is timed: each command's job, its sizes and its peers."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass

from tests.benchmarks.jobs import (
    THREADS,
    Peer,
    accuracy,
    admixed,
    cohort,
    coverage,
    flare,
    gemma,
    glm,
    gwama,
    gwas,
    init,
    ldak_tagging,
    ldsc_h2,
    ldsc_scores,
    one_accuracy,
    paint,
    pandas_reading,
    panel,
    plink2,
    plink_clump,
    plink_meta,
    plink_score,
    r_boot,
    rfmix,
    score,
    smartpca,
    sparse_cohort,
    training,
)

GROWTH = 10


@dataclass(frozen=True)
class Case:
    """
    Attributes
    ----------
    name
        The command, and after a hyphen its variety.
    size
        The usual size, which is never shrunk below `least`. Without one there is a single job.
    what
        The input, with {} for the size.
    power
        The job itself grows as this power of the size.
    once
        Too slow to run again: it is timed only on first use.
    biobank
        A third size, far past the large one, which `--biobank` measures for the sizing table.
    """

    name: str
    job: Callable
    what: str = ""
    size: int = 0
    least: int = 200
    power: int = 1
    peers: tuple[Peer, ...] = ()
    once: bool = False
    biobank: int = 0

    @property
    def command(self):
        return self.name.partition("-")[0]


_OUT, _WINDOW = ("--out", "out"), ("--window-kb", 1000, "--pcs", 0)
_LDSC, _PLINK = ("ldsc.py", "ldsc"), ("plink1.9",)
# What Debian puts on PATH is a wrapper that takes no parameter file.
_SMARTPCA = "/usr/lib/eigensoft/smartpca", "smartpca"
_PANDAS = (Peer("pandas, only reading", (sys.executable,), pandas_reading),)
_SUMSTATS = {"what": "{} variants, gzipped", "size": 1_000_000, "least": 10_000, "biobank": 20_000_000}
_COHORT = {"what": "{} people × 100,000 variants", "size": 2_000, "biobank": 100_000}
_ADMIXED = {"what": "{} people × 20,000 variants, gzipped VCF", "size": 500, "least": 100, "biobank": 50_000}
_CONSORTIUM = {"what": "10 files × {} variants", "size": 100_000, "least": 5_000, "biobank": 20_000_000}
_PANEL = {"what": "500 people × {} variants", "least": 5_000}

CASES = (
    Case("help", lambda *_: ["--help"]),
    Case("serve", lambda i, n: ["serve", i.people(n), "--port", 0, "--no-browser"], "{} people", 50_000),
    Case("init", init, "{} files", 20, least=3),
    Case("inspect", lambda i, n: ["inspect", i.sumstats(n)], **_SUMSTATS, peers=_PANDAS),
    Case(
        "inspect-vcf",
        lambda i, n: ["inspect", admixed(i, n)],
        **_ADMIXED,
        peers=(
            Peer(
                "bcftools view -Ou",
                ("bcftools",),
                lambda i, n: [["view", "-Ou", "-o", os.devnull, "--threads", THREADS, admixed(i, n)]],
            ),
            Peer(
                "plink2 --vcf",
                ("plink2",),
                lambda i, n: [["--vcf", admixed(i, n), "--make-pgen", "--threads", THREADS]],
            ),
        ),
    ),
    Case("report", lambda i, n: ["report", i.sumstats(n), "--out", "out.html"], **_SUMSTATS, peers=_PANDAS),
    Case(
        "numbers",
        lambda i, n: ["numbers", i.sumstats(n), "--view", "/qq", "--card", "manhattan"],
        **_SUMSTATS,
    ),
    Case("inflation", lambda i, n: ["inflation", i.sumstats(n), *_OUT], **_SUMSTATS),
    Case("prepare", lambda i, n: ["prepare", i.consortium(10, n)], **_CONSORTIUM),
    Case(
        "meta",
        lambda i, n: ["meta", i.consortium(10, n), *_OUT],
        **_CONSORTIUM,
        peers=(
            Peer("plink1.9 --meta-analysis", _PLINK, plink_meta),
            Peer("GWAMA", ("GWAMA", "gwama"), gwama, small_only=True),
        ),
    ),
    Case(
        "meta-files",
        lambda i, n: ["meta", i.consortium(n, i.scaled(100_000, 5_000)), *_OUT],
        "{} files × 100,000 variants",
        5,
        least=3,
    ),
    Case("pca", lambda i, n: ["pca", cohort(i, n), *_OUT], **_COHORT),
    Case(
        "pca-as-is",
        lambda i, n: ["pca", cohort(i, n), "--as-is", *_OUT],
        **_COHORT,
        peers=(
            plink2("--pca approx", lambda *_: ("--pca", 10, "approx"), small_only=True),
            Peer("smartpca, fastmode", _SMARTPCA, smartpca, small_only=True),
        ),
    ),
    Case(
        "paint",
        paint,
        **_ADMIXED,
        peers=(Peer("FLARE", ("flare",), flare, True), Peer("RFMix", ("rfmix",), rfmix, True)),
    ),
    Case(
        "repair",
        lambda i, n: ["repair", i.tracts(n, 22) / "tracts.tsv", *_OUT],
        "{} people's tracts",
        500,
        50,
        biobank=50_000,
    ),
    Case("gwas-linear", gwas(cohort, "linear"), **_COHORT, peers=(glm("linear"),)),
    Case("gwas-logistic", gwas(cohort, "logistic"), **_COHORT, peers=(glm("logistic"),)),
    Case(
        "gwas-mixed",
        gwas(sparse_cohort, "linear", lambda *_: ("--method", "mixed")),
        "{} people × 20,000 variants",
        400,
        least=100,
        power=2,
        peers=(Peer("GEMMA", ("gemma",), gemma, small_only=True),),
    ),
    Case(
        "gwas-ancestry",
        gwas(admixed, "logistic", lambda i, n: ("--tracts", i.tracts(n, 1) / "tracts.tsv")),
        **_ADMIXED,
    ),
    Case("score", score, **_COHORT, peers=(plink2("--score", plink_score),)),
    Case(
        "score-grid",
        lambda i, n: ["score", cohort(i, n), "--sumstats", training(i), *_OUT],
        **_COHORT,
        peers=(Peer("plink1.9 --clump", _PLINK, plink_clump, small_only=True),),
    ),
    Case("accuracy", accuracy, "{} people in 4 groups, binary trait", 50_000, least=2_000),
    Case(
        "accuracy-one",
        one_accuracy,
        "5,000 people, quantitative trait",
        peers=(Peer("R's boot", ("Rscript",), r_boot),),
    ),
    Case("coverage", coverage, "{} variants and their LD", 500, least=50, power=2),
    Case(
        "h2",
        lambda i, n: ["h2", i.sumstats(n), "--ld-scores", i.ld_scores(n)],
        **_SUMSTATS,
        peers=(Peer("LDSC --h2", _LDSC, ldsc_h2, small_only=True),),
    ),
    Case(
        "ldscores",
        lambda i, n: ["ldscores", panel(i, n), *_WINDOW, *_OUT],
        size=25_000,
        biobank=2_500_000,
        **_PANEL,
        peers=(
            Peer("LDSC --l2", _LDSC, ldsc_scores, small_only=True),
            Peer("LDAK --calc-tagging", ("ldak",), ldak_tagging, small_only=True),
        ),
    ),
    Case(
        "shrink",
        lambda i, n: ["shrink", i.sumstats(n), "--panel", panel(i, n), *_WINDOW, *_OUT],
        size=10_000,
        biobank=1_000_000,
        **_PANEL,
    ),
    Case("lessons", lambda i, _: ["lessons", "--seed", i.seed], "every lesson"),
    Case("simulate", lambda i, _: ["simulate", "--seed", i.seed, *_OUT], "a study like the demo", once=True),
)
