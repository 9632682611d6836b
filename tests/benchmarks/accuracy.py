"""Time score accuracy and measure its intervals' coverage: `python -m tests.benchmarks.accuracy`."""

import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.scores.accuracy import score_accuracy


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


def interval_coverage(cohorts=600, people=500):
    """The truth is the estimate in two million people."""
    generator = np.random.default_rng(1)
    for case_share in (0, 0.25):
        binary = case_share > 0
        truth = score_accuracy(*cohort(2_000_000, 1, case_share, generator), binary=binary, resamples=100)
        tables = pd.concat(
            score_accuracy(*cohort(people, 1, case_share, generator), binary=binary, seed=seed).table
            for seed in range(cohorts)
        )
        for metric in truth.metrics:
            value = truth.table[metric][0]
            held = (tables[f"{metric}_low"] <= value) & (value <= tables[f"{metric}_high"])
            print(f"{metric}: held in {held.mean():.3f} of {cohorts} cohorts of {people}")


if __name__ == "__main__":
    interval_coverage() if "--coverage" in sys.argv else timings()
