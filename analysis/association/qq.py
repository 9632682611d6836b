"""The points of a QQ plot. Every variant counts; only points that overlap are thinned, for drawing."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from analysis.arrays import Floats, Ints

TAIL_NEGLOG10P = 4.0
_MIN_BULK = 200


@dataclass(frozen=True)
class QQ:
    """-log10 p at some ranks among `variants`; rank 1 has the smallest p."""

    variants: int
    rank: Ints
    expected: Floats
    observed: Floats


def expected_neglog10p(rank: Ints | Floats, variants: int) -> Floats:
    result: Floats = -np.log10((rank - 0.5) / variants)
    return result


def qq_points(ascending: Floats, most: int = 3_000) -> QQ:
    """Keeps every variant with p below 1e-4, and at least the top third of `most`.

    A tail of over `most` variants is a solid line. Past that third, it is drawn through points spaced
    evenly along each axis, so that no step and no stretch of it is lost.
    """
    count = len(ascending)
    above = count - int(np.searchsorted(ascending, ascending.dtype.type(TAIL_NEGLOG10P)))
    whole = min(count, max(most // 3, above if above <= most else 0))
    ranks = [np.arange(1, whole + 1), np.geomspace(whole, count, max(most // 5, _MIN_BULK)).round()]
    if above > most:
        heights = np.linspace(TAIL_NEGLOG10P, ascending[-whole], most // 3).astype(ascending.dtype)
        ranks.append(count - np.searchsorted(ascending, heights))
    rank = np.unique(np.concatenate(ranks)).astype(np.int64)
    return QQ(count, rank, expected_neglog10p(rank, count), ascending[count - rank])


def null_band(variants: int, points: int = 200) -> tuple[Floats, Floats, Floats]:
    """Expected -log10 p with its pointwise 95% limits.

    The i-th smallest of m independent uniform p-values is Beta(i, m - i + 1).
    """
    rank = np.unique(np.geomspace(1, variants, points).round())
    high, low = (-np.log10(betaincinv(rank, variants - rank + 1, share)) for share in (0.025, 0.975))
    return expected_neglog10p(rank, variants), low, high
