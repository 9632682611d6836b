"""Signals of the local-ancestry test, and how far each test narrows them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats, Ints
from analysis.association.leads import lead_variants
from analysis.finemapping.prior import DEFAULT_Z_SD, log_bayes_factors
from analysis.finemapping.ranking import set_sizes
from analysis.gwas.ancestry import AncestryScan
from analysis.gwas.scan import Scan
from analysis.gwas.verdict import as_variants

FLANK, MOST_LOCI, COVERAGE = 250_000, 20, 0.95
SIGNAL_NEGLOG10P = 4.0


@dataclass(frozen=True)
class Signal:
    """One test at one locus, over the rows of the locus.

    Without a p-value below 1e-4 there is nothing to narrow, and no variant is `in_set`.
    """

    neglog10p: Floats
    in_set: Bools
    span: int


@dataclass(frozen=True)
class Locus:
    """`variants` are those near the lead, in order of position."""

    variants: pd.DataFrame
    ordinary: Signal
    by_ancestry: dict[str, Signal]
    joint: Signal


def leads(scan: AncestryScan, variants: pd.DataFrame, used: Bools) -> pd.DataFrame:
    """The strongest variant in the joint or the ordinary test, and others apart from it with p below 1e-4."""
    best = np.fmax(*(part.table["neglog10p"].to_numpy() for part in (scan.joint, scan.ordinary)))
    best = np.where(used, np.nan_to_num(best), 0)
    rows = lead_variants(as_variants(best, variants), 0, 2 * FLANK, MOST_LOCI).rows
    rows = rows[: max(1, np.count_nonzero(best[rows] > SIGNAL_NEGLOG10P))]
    return variants.iloc[rows].assign(neglog10p=best[rows])


def locus_at(scan: AncestryScan, variants: pd.DataFrame, used: Bools, chrom: int, pos: int) -> Locus:
    """Each test's 95% credible set within 250 kb, if one variant is causal (Wakefield 2009).

    The joint set multiplies the ancestries' Bayes factors: the causal variant is shared, and its effects
    need not be. That treats their estimates as independent, which different haplotypes' nearly are.
    """
    near = variants[used & (variants["chrom"] == chrom) & ((variants["pos"] - pos).abs() <= FLANK)]
    near = near.sort_values("pos", kind="stable")
    rows, places = near.index.to_numpy(), near["pos"].to_numpy()

    def evidence(part: Scan) -> Floats:
        z = (part.table["beta"] / part.table["se"]).to_numpy(float)[rows]
        return np.nan_to_num(log_bayes_factors(z, np.array(DEFAULT_Z_SD**2)))

    def signal(part: Scan, log_abf: Floats) -> Signal:
        return _signal(part.table["neglog10p"].to_numpy()[rows], log_abf, places)

    own = {name: evidence(part) for name, part in scan.by_ancestry.items()}
    return Locus(
        near,
        signal(scan.ordinary, evidence(scan.ordinary)),
        {name: signal(scan.by_ancestry[name], log_abf) for name, log_abf in own.items()},
        signal(scan.joint, np.sum(list(own.values()), axis=0)),
    )


def _signal(neglog10p: Floats, log_abf: Floats, places: Ints) -> Signal:
    if not (neglog10p > SIGNAL_NEGLOG10P).any():
        return Signal(neglog10p, np.zeros(len(places), bool), 0)
    log_abf = np.where(np.isnan(neglog10p), log_abf.min() - 100, log_abf)
    size = set_sizes(log_abf[None], COVERAGE, split_ties=False)[0]
    in_set = log_abf >= np.sort(log_abf)[-size]
    return Signal(neglog10p, in_set, int(np.ptp(places[in_set])))
