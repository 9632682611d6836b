"""Shrinkage weights for a study's result set, through the cache."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.errors import InputError
from analysis.heritability.matching import match_pairs
from analysis.heritability.observations import check_signed, described, observe
from analysis.heritability.setup import Model, Setup
from analysis.heritability.shrinkage import Prior, ld_blocks, shrink
from analysis.heritability.study_fits import heritability_of, panel_of
from analysis.heritability.study_panels import StudyPanel
from analysis.heritability.tagging import Statistics
from analysis.runtime.cache import cached

_LEAST_INFO, _LEAST_H2, _LEAST_SHARE = 0.8, 0.01, 0.3


@dataclass(frozen=True)
class ShrunkWeights:
    """`table` has `id`, `chrom`, `pos`, both alleles, and `weight`: per allele, in the trait's SDs.

    `rows` are the same variants in the panel's genotypes, whose ALT allele is the effect allele.
    """

    table: pd.DataFrame
    rows: Ints
    h2: float
    dropped: dict[str, int]
    notes: tuple[str, ...]


def weights_of(setup: Setup, model: Model, prior: Prior, seed: int = 0) -> ShrunkWeights:
    check_signed(setup.results)
    return cached(
        ("shrunk", setup.key(), model.key(), prior, seed), lambda: _weights(setup, model, prior, seed)
    )


def _signed(setup: Setup, source: StudyPanel) -> tuple[Ints, Statistics, dict[str, int]]:
    """The panel's variants that have results, their tests for its ALT alleles, and what is left out."""
    seen = observe(setup.results, source.variants, setup.size, least_info=_LEAST_INFO)
    theirs = source.described(seen.rows).drop(columns="id")
    match = match_pairs(described(setup.results, seen.own), theirs)
    signed = match.matched
    if not signed.any():
        raise InputError(f"No allele of {setup.results.label} can be matched to the panel's strand.")
    dropped = seen.dropped | ({} if signed.all() else {"strand unknown": int((~signed).sum())})
    return seen.rows[signed], Statistics(seen.tests.z * match.signs, seen.tests.n).at(signed), dropped


def _weights(setup: Setup, model: Model, prior: Prior, seed: int) -> ShrunkWeights:
    fit, source = heritability_of(setup, model), panel_of(setup)
    (rows, tests, dropped), h2 = _signed(setup, source), float(np.clip(fit.h2.value, _LEAST_H2, 1))
    shares = (
        source.expected(model, fit.alpha, fit.taus) if fit.h2.value > 0 else source.shares(model, fit.alpha)
    )
    # A noisy fit can expect nothing of some variants, which would shut them out for good.
    shares = np.maximum(shares, _LEAST_SHARE * shares.mean() * source.shares(Model(), fit.alpha))[rows]
    panel = source.panel.at(rows)
    read = panel.reader(source.genotypes)
    spans = cached(
        ("LD blocks", setup.key()), lambda: [(s.start, s.stop) for s in ld_blocks(read, panel.chrom)]
    )
    shrunk = shrink(
        read,
        [slice(*span) for span in spans],
        tests,
        h2 * shares / shares.sum(),
        prior,
        np.random.default_rng(seed),
    )
    table = source.described(rows)[["id", "chrom", "pos", "effect_allele", "other_allele"]]
    table = table.assign(weight=shrunk.effects / np.sqrt(panel.heterozygosity))
    notes = [f"h² is estimated at {fit.h2.value:.3f}, so the prior takes {h2:g}."] * (h2 != fit.h2.value)
    return ShrunkWeights(table, panel.rows, h2, dropped, (f"LD: {fit.reference}.", *notes))
