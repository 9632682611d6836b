"""Simulated association studies with a known causal variant, and every estimate of their coverage."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.finemapping.credible_sets import check_levels
from analysis.finemapping.diagnostics.bench import Bench, Population
from analysis.finemapping.diagnostics.exact import (
    exact_log_bayes_factors,
    sample_allele_counts,
    wald_estimates,
)
from analysis.finemapping.diagnostics.windows import COMMON_MAF, LEVELS, Haplotypes, Window, ld_measures
from analysis.finemapping.prior import LOG_ODDS_SD, log_bayes_factors
from analysis.finemapping.ranking import posterior_from
from analysis.finemapping.simulation import (
    CANDIDATES_PER_REPLICATE,
    SMALLEST_WEIGHT,
    allot_datasets,
    choose_candidates,
)
from analysis.finemapping.trust import WEAK_SIGNAL

MU_EDGES = (0, 1, 2, 2.5, 3, 4, 4.75, 6, 8, 13, 16, np.inf)
LARGEST_MU = 20
POSTERIOR_EDGES = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95, np.inf)
PANEL_PEOPLE, SMALL_PANEL_PEOPLE = 500, 50
BLOCK_DATASETS, MOST_DATASETS = 100, 100_000
TRUTH_DATASETS, REPLICATES = 8_000, 1_000
_ESTIMATE_DATASETS = CANDIDATES_PER_REPLICATE * REPLICATES + round(2 / SMALLEST_WEIGHT)


@dataclass(frozen=True)
class Design:
    datasets: int = 1_000
    people: int = 40_000  # half of them cases
    threshold: float = 0.95
    seed: int = 0

    def __post_init__(self) -> None:
        check_levels(np.array([self.threshold]))
        if not BLOCK_DATASETS <= self.datasets <= MOST_DATASETS:
            raise InputError(f"Choose {BLOCK_DATASETS} to {MOST_DATASETS:,} datasets, not {self.datasets:,}.")


@dataclass(frozen=True)
class Trials:
    """
    Attributes
    ----------
    datasets
        A row each: `level`, `mu`, the causal variant's LD, its own coverage under each tie rule (`truth`...),
        and the estimates. Those that vary mu or LD are made only where mu is over 4.
    posteriors
        For weak and strong signals and each bin of posterior probability: the variants, their summed
        probability, and how many were causal.
    """

    datasets: pd.DataFrame
    posteriors: pd.DataFrame


def run_block(haplotypes: Haplotypes, design: Design, block: int) -> Trials:
    """The datasets of one block, with noise and reference panels of its own.

    Mu's bins take turns, and the causal variant is drawn evenly among those with a frequency of 5% or more.
    """
    generator = np.random.default_rng([design.seed, block])
    numbers = np.arange(block * BLOCK_DATASETS, min((block + 1) * BLOCK_DATASETS, design.datasets))
    edges = np.minimum(MU_EDGES, LARGEST_MU)
    frames, tallies = [], np.zeros((2, 3, len(POSTERIOR_EDGES) - 1))
    for index, (level, window) in enumerate(zip(LEVELS, haplotypes.windows, strict=True)):
        bins = numbers[numbers % len(LEVELS) == index] // len(LEVELS) % (len(edges) - 1)
        mus, causal = (
            generator.uniform(edges[bins], edges[bins + 1]),
            generator.choice(window.common, len(bins)),
        )
        trial, rows = Trial(window, design, generator), []
        for variant, mu in zip(causal.tolist(), mus.tolist(), strict=True):
            rows.append({"level": level, "mu": mu} | trial.run(variant, mu, tallies[int(mu > WEAK_SIGNAL)]))
        measures = ld_measures(trial.population.ld).iloc[causal].reset_index(drop=True)
        frames.append(pd.DataFrame(rows).join(measures))
    posteriors = pd.DataFrame(np.hstack(list(tallies)).T, columns=["variants", "probability", "causal"])
    cells = pd.MultiIndex.from_product([["weak", "strong"], POSTERIOR_EDGES[:-1]], names=["signal", "bin"])
    return Trials(pd.concat(frames, ignore_index=True), posteriors.set_axis(cells).reset_index())


class Trial:
    """Simulates datasets on one window."""

    def __init__(self, window: Window, design: Design, generator: np.random.Generator) -> None:
        self.population = population = Population(window, design.people)
        self._design, self._generator = design, generator
        alleles = population.alleles
        self._alleles = alleles.astype(np.float32)
        self._truth = Bench(population, alleles, TRUTH_DATASETS, generator)
        self._own_ld = Bench(population, alleles, _ESTIMATE_DATASETS, generator)

        panel, small = (generator.choice(alleles, 2 * n, axis=1) for n in (PANEL_PEOPLE, SMALL_PANEL_PEOPLE))
        is_common = np.abs(panel.mean(axis=1, keepdims=True) - 0.5) <= 0.5 - COMMON_MAF
        panels = {
            "panel": panel,
            "small_panel": small,
            "common_panel": panel * is_common,
            "other_panel": window.other_alleles[population.groups.variant],
        }
        self._panels = {
            name: Bench(population, own, _ESTIMATE_DATASETS, generator)
            for name, own in panels.items()
            if (own.any(axis=1) & ~own.all(axis=1)).any()
        }

    def run(self, variant: int, mu: float, tally: Floats) -> dict[str, float]:
        """One dataset's row. Its variants' posterior probabilities are added to `tally`."""
        groups, threshold = self.population.groups, self._design.threshold
        causal = int(groups.label[variant])
        z = self._truth.draw_z(causal, np.array([mu]), self._generator)[0]
        posterior, claimed, _ = self._judge(log_bayes_factors(z, self.population.prior_variance), causal)
        bins = np.digitize(posterior / groups.size, POSTERIOR_EDGES) - 1
        for sums, values in zip(tally, (groups.size, posterior, np.arange(len(z)) == causal), strict=True):
            np.add.at(sums, bins, values)

        ahead, own = self._truth.masses(np.array([causal]), np.zeros(TRUTH_DATASETS, int), mu)
        earlier_twins = np.count_nonzero(groups.label[:variant] == causal)
        mu_hat = float(posterior @ np.abs(z))
        row = {
            "tied": int(groups.size[causal]),
            "mu_hat": mu_hat,
            "truth": float(np.mean(ahead <= threshold)),
            "truth_random": float(_share_admitted(ahead, own, groups.size[causal], threshold).mean()),
            "truth_file_order": float(np.mean(ahead + earlier_twins * own <= threshold)),
            "claimed": claimed,
        }
        row["corrected"], row["logit"], row["corrected_split"] = self._correct(
            self._own_ld, posterior, mu_hat
        )
        if mu > WEAK_SIGNAL:
            row["known_mu"] = self._correct(self._own_ld, posterior, mu)[0]
            row["max_z"] = self._correct(self._own_ld, posterior, float(np.abs(z).max()))[0]
            row |= {name: self._correct(bench, posterior, mu_hat)[0] for name, bench in self._panels.items()}
        return row | self._with_exact_bayes_factors(causal, mu)

    def _judge(self, log_bf: Floats, causal: int) -> tuple[Floats, float, bool]:
        """Each group's posterior, the set's claimed coverage, and whether it holds the causal variant."""
        posterior = posterior_from(log_bf + np.log(self.population.groups.size))
        order = np.argsort(-log_bf)
        members = order[: np.searchsorted(posterior[order].cumsum(), self._design.threshold, "right") + 1]
        return posterior, float(posterior[members].sum()), causal in members

    def _correct(self, bench: Bench, posterior: Floats, mu: float) -> tuple[float, float, float]:
        """Corrected coverage: averaged plainly, averaged on the logit scale, and with ties split."""
        known, threshold = posterior[bench.present], self._design.threshold
        candidates, weights = choose_candidates(known / known.sum(), self._generator)
        causal = allot_datasets(weights, REPLICATES)
        ahead, own = bench.masses(candidates, causal, mu)
        counts, covered = np.bincount(causal), np.bincount(causal, ahead <= threshold)
        split = np.bincount(causal, _share_admitted(ahead, own, bench.sizes[candidates][causal], threshold))
        on_logit = expit(weights @ logit((covered + 0.5) / (counts + 1)))
        return float(weights @ (covered / counts)), float(on_logit), float(weights @ (split / counts))

    def _with_exact_bayes_factors(self, causal: int, mu: float) -> dict[str, float]:
        """A dataset of its own, since the exact likelihood needs people: haplotypes are drawn by risk."""
        haplotypes = self._design.people
        log_odds = mu * LOG_ODDS_SD / np.sqrt(self.population.prior_variance[causal])
        counts = sample_allele_counts(self._alleles, causal, log_odds, haplotypes, self._generator)
        estimates, variances = wald_estimates(counts, haplotypes)
        variance = variances.sum(axis=0)
        log_bfs = {
            "approximate": log_bayes_factors(
                (estimates[0] - estimates[1]) / np.sqrt(variance), LOG_ODDS_SD**2 / variance
            ),
            "exact": exact_log_bayes_factors(counts, haplotypes),
        }
        row = {}
        for name, log_bf in log_bfs.items():
            posterior, claimed, holds = self._judge(log_bf, causal)
            row[f"{name}_posterior"] = posterior[causal] / self.population.groups.size[causal]
            row |= {f"{name}_claimed": claimed, f"{name}_holds": holds}
        return row


def _share_admitted(ahead: Floats, own: Floats, tied: np.ndarray, threshold: float) -> Floats:
    """Of `tied` variants with probability `own` each, the share that enter before the threshold is passed."""
    return np.asarray(np.clip(np.floor((threshold - ahead) / own) + 1, 0, tied) / tied)
