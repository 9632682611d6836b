"""Scores' distributions by group, raw or adjusted for PCs. None of this needs, or shows, a trait."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats
from analysis.errors import InputError
from analysis.scores.accuracy import check_group_count
from analysis.scores.evaluation.estimates import wilson

MIN_TO_DRAW = 10
_PEOPLE_PER_PC, _POINTS = 10, 200


@dataclass(frozen=True)
class Distributions:
    """
    Attributes
    ----------
    table
        group, n, mean, sd and the share above `cutoff`, with bounds.
    densities
        Indexed by score, with a column for each group large enough to draw.
    """

    table: pd.DataFrame
    densities: pd.DataFrame
    cutoff: float
    notes: tuple[str, ...] = ()


def adjust_for_pcs(score: pd.Series, pcs: pd.DataFrame, fitted_in: Bools) -> pd.DataFrame:
    """Z-scores with the PCs' effect taken out of the `mean`, and out of the mean and `variance`.

    The first is a least-squares residual. The second maximises a normal likelihood in which the mean and
    the log variance are both linear in the PCs. They are pgsc_calc's Z_norm1 and Z_norm2.

    References
    ----------
    Khera et al. (2019), Circulation 139:1593. Khan et al. (2022), Nature Medicine 28:1412.
    """
    values, axes = score.to_numpy(float), pcs.reindex(score.index).to_numpy(float)
    used = fitted_in & np.isfinite(values) & np.isfinite(axes).all(axis=1)
    if used.sum() < _PEOPLE_PER_PC * (1 + axes.shape[1]):
        raise InputError(
            f"{used.sum():,} people have both the score and PCs, too few to adjust for {axes.shape[1]} PCs. "
            "Choose fewer PCs, or check that the IDs agree."
        )
    spread = axes[used].std(axis=0)
    columns = np.column_stack(
        [np.ones(len(values)), (axes - axes[used].mean(axis=0)) / np.where(spread > 0, spread, 1)]
    )
    x, y = columns[used], values[used]
    projection = np.linalg.pinv(x)
    mean = projection @ y
    residual_sd = (y - x @ mean).std()
    if residual_sd <= 1e-9 * np.abs(y).max():
        raise InputError("The score does not vary beyond the PCs, so it cannot be adjusted for them.")
    plain = (values - columns @ mean) / residual_sd
    log_variance = np.append(2 * np.log(residual_sd), np.zeros(axes.shape[1]))
    for _ in range(200):
        precision = np.exp(-x @ log_variance)
        mean = np.linalg.lstsq(x.T @ (x * precision[:, None]), x.T @ (precision * y))[0]
        step = projection @ ((y - x @ mean) ** 2 * precision - 1)
        size = np.abs(x @ step).max()
        log_variance = log_variance + step / max(1, size)
        if size < 1e-8:
            break
    scaled = (values - columns @ mean) * np.exp(-columns @ log_variance / 2)
    return pd.DataFrame({"mean": plain, "variance": scaled}, score.index)


def distributions(score: pd.Series, group: pd.Series, top_share: float) -> Distributions:
    """Each group's density, and its share above the value that `top_share` of everyone pass."""
    known = np.isfinite(score) & group.notna()
    score, group = score[known], group[known]
    if score.empty:
        raise InputError("Nobody has both the score and a group. Check that the files use the same IDs.")
    check_group_count(group.nunique())
    cutoff = float(score.quantile(1 - top_share))
    low, high = np.quantile(score, [0.0005, 0.9995])
    margin = 0.08 * (high - low) or 1
    edges = np.linspace(low - margin, high + margin, _POINTS + 1)
    rows, densities = [], {}
    for name, part in score.groupby(group):
        own = part.to_numpy(float)
        summary = {"group": name, "n": len(own), "mean": own.mean(), "sd": part.std()}
        rows.append(summary | wilson("above", (own > cutoff).sum(), len(own)))
        if len(own) >= MIN_TO_DRAW:
            densities[str(name)] = _density(own, edges)
    return Distributions(pd.DataFrame(rows), pd.DataFrame(densities, (edges[1:] + edges[:-1]) / 2), cutoff)


def _density(values: Floats, edges: Floats) -> Floats:
    """A Gaussian kernel estimate from binned counts, with Silverman's bandwidth."""
    bandwidth = max(1.06 * values.std() * len(values) ** -0.2, edges[1] - edges[0])
    kernel = np.exp(-0.5 * ((edges[1:, None] - edges[1:]) / bandwidth) ** 2) / (
        bandwidth * np.sqrt(2 * np.pi)
    )
    return np.asarray(kernel @ np.histogram(values, edges)[0] / len(values))
