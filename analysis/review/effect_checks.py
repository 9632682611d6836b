"""Effects against the other cohorts': their direction at known signals, and results sent twice."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from analysis.arrays import Bools, Floats, Ints
from analysis.association.leads import lead_variants
from analysis.readers.sumstats.dataset import Variants
from analysis.readers.sumstats.pvalues import neglog10p_of_z
from analysis.review.frequency_checks import cosines

SIGNAL_Z, REVERSED_P = 4.0, 0.005
DUPLICATE_FROM, OVERLAP_FROM = 0.98, 0.3
_FLANK = 1_000_000
_FEWEST_FOR_OVERLAP = 1_000
_MOST_LOCI, _FEWEST_STRONG, _CLEAR_LOADING = 500, 2, 0.15


@dataclass(frozen=True)
class Direction:
    """One cohort's z at the lead variants of the rest, for the allele that raises the trait in the rest."""

    own: Floats
    rest: Floats

    @property
    def agreeing(self) -> int:
        return int(np.count_nonzero(self.own > 0))

    @property
    def is_reversed(self) -> bool:
        """By a sign test, or because loci that are clear in this cohort too all point the other way."""
        strong = self.own[np.abs(self.own) > SIGNAL_Z]
        by_strong = len(strong) >= _FEWEST_STRONG and bool((strong < 0).all())
        return by_strong or (len(self.own) > 0 and bool(bdtr(self.agreeing, len(self.own), 0.5) < REVERSED_P))


def directions(z: Floats, sizes: Floats, chrom: Ints, pos: Ints) -> list[Direction]:
    """`z` is cohorts by variants, NaN where missing or too weak to have been kept.

    The rest are pooled with weights of sqrt(N), a missing z counting as 0. Variants were kept by |z| alone,
    which cannot favour a sign.
    """
    weights = np.sqrt(sizes) * _with_majority(np.nan_to_num(z))
    weighted = weights[:, None] * np.nan_to_num(z)
    total, found = weighted.sum(axis=0), []
    for row, own in enumerate(z):
        others = np.sqrt(np.delete(weights, row) @ np.delete(weights, row))
        rest = np.where(np.abs(own) > 0, (total - weighted[row]) / (others or np.inf), 0)
        pooled = Variants(neglog10p_of_z(rest), chrom, pos, np.empty(0, np.int64), ())
        leads = lead_variants(pooled, float(neglog10p_of_z(np.array(SIGNAL_Z))), _FLANK, _MOST_LOCI).rows
        found.append(Direction(own[leads] * np.sign(rest[leads]), np.abs(rest[leads])))
    return found


def _with_majority(z: Floats) -> Bools:
    """So that one large reversed cohort does not make all the others look reversed."""
    products = z.astype(float) @ z.T
    lengths = np.sqrt(np.diag(products)) + 1e-12
    alike = products / np.outer(lengths, lengths)
    np.fill_diagonal(alike, 0)
    loading = np.linalg.eigh(alike)[1][:, -1]
    sides = np.sign(loading) * (np.abs(loading) > _CLEAR_LOADING * np.abs(loading).max())
    return np.asarray(sides * np.sign(sides.sum()) >= 0)


def z_correlations(z: Floats) -> tuple[Floats, Floats]:
    """Each pair's correlation of z at unselected variants, and the most that signal explains.

    If a share 1 - 1 / mean(z²) of each cohort's variance is signal, independent samples correlate by at most
    the geometric mean of the two shares. More than that comes from shared people (Lin and Sullivan 2009).
    Over few variants, chance and LD could explain any correlation.
    """
    mean_square = np.nansum(z**2, axis=1) / np.maximum(np.isfinite(z).sum(axis=1), 1)
    signal = np.sqrt(1 - 1 / np.maximum(mean_square, 1))
    correlations, shared = cosines(z)
    return correlations, np.where(shared >= _FEWEST_FOR_OVERLAP, np.outer(signal, signal), 1)
