"""Which axes stand above noise, and when structure can be seen at all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import airy

from analysis.arrays import Floats

LEVEL = 0.05
_DROP, _STRONG = 0.95, 2.0
_NODES, _REACH, _TAIL_FROM = 48, 22.0, 30.0


@dataclass(frozen=True)
class Significance:
    """
    Attributes
    ----------
    table
        A row per axis: eigenvalue, share (of the total variance), effective_markers, statistic, neglog10p.
    significant
        The number of leading axes with p below `LEVEL`.
    useful
        The number worth using as covariates: the significant ones. If all are, as LD alone can bring about,
        a last run of weak axes with no drop of 5% between them is not counted.
    bulk_mean, bulk_markers
        The mean eigenvalue, and the effective number of markers, once those axes are set aside.
    """

    table: pd.DataFrame
    significant: int
    useful: int
    people: int
    bulk_mean: float
    bulk_markers: float


def tracy_widom_neglog10p(statistic: float) -> float:
    """The upper tail of the order-1 law, as a Fredholm determinant (Bornemann 2010, Math. Comp. 79:871)."""
    if statistic > _TAIL_FROM:
        return float((2 / 3 * statistic**1.5 + np.log(4 * np.sqrt(np.pi) * statistic**0.75)) / np.log(10))
    if not statistic > -7:
        return 0.0
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    half = (_REACH if statistic < 5 else _REACH / 3) / 2
    x, root = half * (nodes + 1), np.sqrt(half * weights)
    values = np.linalg.eigvalsh(root[:, None] * airy(x[:, None] + x + statistic)[0] * root)
    return float(-np.log10(-np.expm1(np.log1p(-np.minimum(values, 1 - 1e-16)).sum())))


def significance(values: Floats, rest: float, rest_squared: float, people: int) -> Significance:
    """Tests each eigenvalue against those after it, as `twstats` does.

    Parameters
    ----------
    rest, rest_squared
        The sum, and the sum of squares, of the eigenvalues that are not in `values`.

    Notes
    -----
    LD and admixture make the test liberal. Patterson, Price and Reich (2006), PLoS Genetics 2:e190.
    """
    padded = np.append(values, 0)
    total, squares = rest + padded[::-1].cumsum()[::-1], rest_squared + (padded**2)[::-1].cumsum()[::-1]
    count = people - 1 - np.arange(len(padded))
    with np.errstate(divide="ignore", invalid="ignore"):
        markers = np.where(count > 1, (count + 2) * total**2 / (count * squares - total**2), np.nan)
        roots = np.sqrt(markers - 1), np.sqrt(count)
        spread = sum(roots) * (1 / roots[0] + 1 / roots[1]) ** (1 / 3)
        statistic = ((padded * count / total * markers - sum(roots) ** 2) / spread)[:-1]
    neglog10p = np.array([tracy_widom_neglog10p(value) for value in statistic])
    leading = int(np.argmin(np.append(neglog10p > -np.log10(LEVEL), False)))
    table = pd.DataFrame(
        {
            "axis": [f"PC{number}" for number in range(1, len(padded))],
            "eigenvalue": values,
            "share": values / total[0],
            "effective_markers": markers[:-1],
            "statistic": statistic,
            "neglog10p": neglog10p,
        }
    )
    mean, useful = total[leading] / max(count[leading], 1), leading
    if leading == len(values) > 1:
        drops = values[1:] < _DROP * values[:-1]
        edge = mean * (1 + np.sqrt(count[leading] / markers[leading])) ** 2
        useful = (
            int(
                np.flatnonzero(
                    np.append(drops, drops[-1] and _DROP * values[-1] > edge) | (values > _STRONG * edge)
                ).max(initial=-1)
            )
            + 1
        )
    return Significance(table, leading, useful, people, mean, markers[leading])


def shrinkage(test: Significance) -> Floats:
    """For each axis, a new person's expected projection as a share of the place that they belong at.

    The noise eigenvalues are taken to follow Marchenko and Pastur's law. Lee, Zou and Wright (2010),
    Annals of Statistics 38:3605; Dey and Lee (2019), J. Multivariate Analysis 173:145.
    """
    if not (test.bulk_markers > 0 and test.bulk_mean > 0):
        return np.ones(len(test.table))
    ratio = (test.people - 1 - test.significant) / test.bulk_markers
    height = np.maximum(test.table["eigenvalue"].to_numpy() / test.bulk_mean, (1 + np.sqrt(ratio)) ** 2)
    root = np.sqrt(np.maximum((height - 1 - ratio) ** 2 - 4 * ratio, 0))
    shares: Floats = 2 * ratio / (height + ratio - 1 - root)
    return shares


def detectable_fst(people: Floats | float, markers: float) -> Floats:
    """The Fst above which two groups of equal size get an axis, given independent markers."""
    threshold: Floats = 1 / np.sqrt(np.asarray(people, float) * markers)
    return threshold
