"""Time score accuracy, or check its intervals: `python -m tests.benchmarks.accuracy [--r | --coverage]`."""

import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.scores.accuracy import score_accuracy
from analysis.scores.cohort import Cohort
from analysis.scores.evaluation.paired import compare_scores
from analysis.scores.relative import relative_accuracy

R_BOOT = """
people <- read.csv("stdin")
r2 <- function(formula, rows) summary(lm(formula, rows))$r.squared
gain <- function(people, i) r2(trait ~ ., people[i, ]) - r2(trait ~ . - score, people[i, ])
seconds <- system.time(found <- boot::boot(people, gain, 1000))
cat(round(c(sum(seconds[1:2]), found$t0, quantile(found$t, c(0.025, 0.975))), 4), sep = "\\t")
"""


def cohort(people, covariates, case_share, generator):
    score = generator.standard_normal(people)
    others = generator.standard_normal((people, covariates))
    signal = 0.5 * score + 0.3 * others[:, :1].sum(axis=1)
    if case_share:
        trait = generator.random(people) < expit(signal + np.log(case_share / (1 - case_share)))
    else:
        trait = signal + generator.standard_normal(people)
    return pd.Series(score), pd.Series(trait, dtype=float), pd.DataFrame(others)


def timings():
    print("people\tcovariates\tcase share\tCPU s\tpeak MB")
    sizes = [(5_000, 0), (5_000, 0.25), (5_000, 0.05), (500_000, 0), (500_000, 0.25), (500_000, 0.0004)]
    for people, case_share in sizes:
        data = cohort(people, 12, case_share, np.random.default_rng(0))
        tracemalloc.start()
        start = time.process_time()
        score_accuracy(*data, binary=case_share > 0)
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{people}\t12\t{case_share}\t{seconds:.2f}\t{peak / 1e6:.0f}")


def estimates(people, case_share, generator, **options):
    """A group's measures, the ratio to it of one with a noisier score, and a paired difference."""
    score, trait, covariates = cohort(2 * people, 1, case_share, generator)
    first, binary = np.arange(2 * people) < people, case_share > 0
    scores = pd.DataFrame({"own": score, "noisy": score + generator.standard_normal(2 * people)})
    both = Cohort(trait, binary, covariates, pd.Series(np.where(first, "A", "B")))
    accuracy = both.accuracy(score.where(first, scores["noisy"]), prevalence=case_share or None, **options)
    paired = compare_scores(both.only(first), scores, "own", options.get("resamples", 1_000)).table
    ratios = relative_accuracy(accuracy, "A").table.filter(like="relative_r").iloc[1]
    return pd.concat([accuracy.table.iloc[0], ratios, paired.filter(like="difference").iloc[0]]).dropna()


def interval_coverage(cohorts=600, people=500):
    """The truth is the estimate in a million people."""
    generator = np.random.default_rng(1)
    for case_share in (0, 0.25):
        truth = estimates(1_000_000, case_share, generator, resamples=100)
        table = pd.DataFrame([estimates(people, case_share, generator, seed=seed) for seed in range(cohorts)])
        for metric in (name for name in truth.index if f"{name}_low" in truth):
            low, high = (table[f"{metric}_{end}"].dropna() for end in ("low", "high"))
            held = (low <= truth[metric]) & (truth[metric] <= high)
            print(f"{metric}: held in {held.mean():.3f} of {len(held)} cohorts of {people}", flush=True)


def beside_r():
    """R's boot, refitting both linear models in each of 1,000 resamples of 5,000 people."""
    score, trait, covariates = cohort(5_000, 12, 0, np.random.default_rng(0))
    table = covariates.add_prefix("c").assign(score=score, trait=trait).to_csv(index=False)
    done = subprocess.run(["Rscript", "-e", R_BOOT], input=table, capture_output=True, text=True, check=True)
    start = time.process_time()
    row = score_accuracy(score, trait, covariates).table.iloc[0]
    ours = time.process_time() - start
    print("tool\tCPU s\tincremental R²\tlow\thigh", f"R\t{done.stdout}", sep="\n")
    print("Clinal", *(f"{cell:.4f}" for cell in (ours, *row.filter(regex="^incremental_r2"))), sep="\t")


if __name__ == "__main__":
    {"--coverage": interval_coverage, "--r": beside_r, "": timings}["".join(sys.argv[1:])]()
