"""Time corrected coverage and compare it with corrcoverage: `python -m tests.benchmarks.coverage`."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.finemapping.credible_sets import corrected_set, coverage_curves, credible_set
from analysis.finemapping.locus import fine_map
from analysis.finemapping.prior import choose_prior
from tests.validation.test_coverage import LOCI, reference_locus

REFERENCE = Path(__file__).resolve().parents[3] / "shared/data/reference/coverage"


def cpu_ms(work, repeats=5):
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats * 1000


def against_corrcoverage(name, seeds=50):
    z, prior, ld = reference_locus(REFERENCE / name)
    theirs = pd.read_csv(REFERENCE / name / "corrcoverage_summary.tsv", sep="\t", index_col=0).value
    run = partial(fine_map, z, prior, ld, ties="split")
    estimates = np.array([credible_set(run(seed=seed)).corrected_coverage for seed in range(seeds)])
    locus = run()
    return {
        "corrcov": theirs.corrected_pooled,
        "mean": estimates.mean(),
        "SD": estimates.std(ddof=1),
        "worst gap": np.abs(estimates - theirs.corrected_pooled).max(),
        "default ms": cpu_ms(run),
        "lookup ms": cpu_ms(lambda: credible_set(locus, 0.9)),
        "curves ms": cpu_ms(lambda: coverage_curves(locus)),
        "× corrcov": 1000 * theirs.corrcov_cpu_s / cpu_ms(lambda: credible_set(run(replicates=1000))),
        "× corrected_cs": 1000
        * theirs.corrected_cs_cpu_s
        / cpu_ms(lambda: corrected_set(run(replicates=1000))),
    }


def calibration(name, causal_variants=40, datasets=4):
    """Error against the causal variant's own coverage, at mu from 4 to 16, by brute force."""
    _, prior, ld = reference_locus(REFERENCE / name)
    values, vectors = np.linalg.eigh(ld)
    root = vectors[:, values > 1e-8] * np.sqrt(values[values > 1e-8])
    generator = np.random.default_rng(0)
    noise = generator.standard_normal((40_000, root.shape[1])) @ root.T
    rows = []
    for causal in generator.choice(len(ld), causal_variants, replace=False):
        z = (generator.uniform(4, 16) * ld[causal] + noise).round(6)
        log_abf = (z**2 * prior.variance / (1 + prior.variance) - np.log1p(prior.variance)) / 2
        abf = np.exp(log_abf - log_abf.max(axis=1, keepdims=True))
        ahead = (abf * (log_abf > log_abf[:, [causal]] + 1e-4)).sum(axis=1) / abf.sum(axis=1)
        truth = np.mean(ahead <= 0.95)
        for observed in generator.choice(z, datasets):
            locus = fine_map(observed, prior, ld)
            found = credible_set(locus)
            held = found.corrected_low <= truth <= found.corrected_high
            rows.append([found.corrected_coverage - truth, held, len(locus.misfits) > 0])
    error, held, alarms = np.array(rows).T
    return {
        "bias": error.mean(),
        "RMSE": np.sqrt(np.mean(error**2)),
        "interval held": held.mean(),
        "false alarms": alarms.mean(),
    }


def large_locus_ms(variants, haplotypes, mu):
    generator = np.random.default_rng(0)
    alleles = generator.random((variants, haplotypes)) < 0.3
    for row in range(1, variants):
        alleles[row] = np.where(generator.random(haplotypes) < 0.03, alleles[row], alleles[row - 1])
    ld = np.corrcoef(alleles).round(4)
    noise = (alleles - alleles.mean(axis=1, keepdims=True)) @ generator.standard_normal(haplotypes)
    z = mu * ld[variants // 2] + noise / np.sqrt(0.21 * haplotypes)
    return cpu_ms(lambda: fine_map(z, choose_prior(variants), ld), repeats=1)


if __name__ == "__main__":
    for measure in (against_corrcoverage, calibration):
        print(pd.DataFrame({name: measure(name) for name in LOCI}).round(4).to_string())
    for shape in [(1000, 1000), (5000, 1000), (5000, 10_000)]:
        for mu in (6, 12):
            print(f"{shape[0]} variants, {shape[1]} haplotypes, mu {mu}: {large_locus_ms(*shape, mu):.0f} ms")
