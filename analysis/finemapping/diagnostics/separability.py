"""How well the causal variant can be told from its neighbours, by its LD and the strength of its signal."""

import numpy as np
import pandas as pd

from analysis.finemapping.diagnostics.bench import Bench, Population
from analysis.finemapping.diagnostics.trials import Design
from analysis.finemapping.diagnostics.windows import Haplotypes, ld_measures
from analysis.finemapping.prior import log_bayes_factors
from analysis.finemapping.ranking import posterior_from, set_sizes
from analysis.runtime.progress import report_progress

MU_GRID = (1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16)
DATASETS_PER_CELL = 16
_LD_BINS = 7


def simulate_separability(haplotypes: Haplotypes, design: Design) -> pd.DataFrame:
    """With each common variant causal in turn, at each mu: its LD, mean posterior and median set size."""
    generator, frames = np.random.default_rng(design.seed), []
    for done, window in enumerate(haplotypes.windows):
        report_progress("Simulating each variant as causal", done / len(haplotypes.windows))
        population = Population(window, design.people)
        bench, groups = Bench(population, population.alleles, 0, generator), population.groups
        variance, mu = population.prior_variance.astype(np.float32), np.repeat(MU_GRID, DATASETS_PER_CELL)
        posterior, size = np.empty((2, len(window.common), len(MU_GRID)))
        for row, variant in enumerate(window.common):
            z = bench.draw_z(groups.label[variant], mu, generator)
            log_abf = log_bayes_factors(z, variance).take(groups.label, axis=1)
            posterior[row] = posterior_from(log_abf)[:, variant].reshape(len(MU_GRID), -1).mean(axis=1)
            size[row] = np.median(
                set_sizes(log_abf, design.threshold, False).reshape(len(MU_GRID), -1), axis=1
            )
        measures = ld_measures(population.ld).iloc[window.common.repeat(len(MU_GRID))]
        frames.append(
            measures.assign(
                mu=np.resize(MU_GRID, size.size), posterior=posterior.ravel(), set_size=size.ravel()
            )
        )
    return pd.concat(frames, ignore_index=True)


def separability_grid(simulated: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The mean posterior and median set size, by mu and quantile of an LD measure (its median is `ld`)."""
    bins = ld_bins(simulated[measure], _LD_BINS)
    cells = simulated.assign(ld=simulated[measure].groupby(bins).transform("median")).groupby(["ld", "mu"])
    return cells.agg(
        posterior=("posterior", "mean"), set_size=("set_size", "median"), variants=("posterior", "size")
    ).reset_index()


def ld_bins(values: pd.Series, most: int) -> pd.Series:
    """Bins of about equal counts that keep equal values together."""
    return (values.round(4).rank(pct=True) * most).clip(upper=most - 0.5).astype(int)
