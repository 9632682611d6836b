"""Checking an LD matrix, and the shortcuts that it allows."""

import numpy as np
from scipy.linalg import eigh, lapack

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.finemapping import MAX_VARIANTS
from analysis.finemapping.fit import lead_residuals

PERFECT_LD = 0.99989  # takes in 0.9999, which is 1 cut to four decimals
TIGHT_LD = 0.9
ROUNDING = 0.002
FACTOR_TOLERANCE = 0.02
BLOCK_ROWS = 256
_FEWEST_TO_JUDGE = 12


def check_ld(ld: Floats, z: Floats) -> None:
    """Raise `InputError` unless `ld` can be the signed correlation matrix of these variants."""
    if ld.shape != (len(z), len(z)):
        raise InputError(
            f"The LD matrix is {' × '.join(f'{side:,}' for side in ld.shape)}, but there are {len(z):,} "
            "z-scores. Give a square matrix of the same variants in the same order."
        )
    if len(z) > MAX_VARIANTS:
        raise InputError(
            f"The locus has {len(z):,} variants and the limit is {MAX_VARIANTS:,}. Cut a narrower region."
        )
    lowest, highest = ld.min(), ld.max()
    if np.isnan(lowest):
        raise InputError(
            f"The LD matrix has missing values, most of them in row {np.isnan(ld).sum(axis=1).argmax() + 1}. "
            "Remove variants that do not vary in the LD panel from both the matrix and the z-scores."
        )
    if max(-lowest, highest) > 1 + ROUNDING:
        raise InputError(
            f"The LD matrix runs from {lowest:g} to {highest:g}. Give correlations (r), between -1 and 1."
        )
    if (off := np.abs(ld.diagonal() - 1) > ROUNDING).any():
        row = off.argmax()
        raise InputError(
            f"The LD matrix has {ld[row, row]:g} on its diagonal in row {row + 1}, where 1 belongs. "
            "Give correlations (r), not covariances."
        )
    _check_symmetry(ld)
    if lowest >= 0 and (_never_scatters_below_zero(ld) or _fits_better_as_r2(ld, z)):
        raise InputError(
            "The LD matrix has no negative values and looks like r² or |r|. Give signed r for the alleles "
            "that the z-scores refer to, such as from `plink --r square --keep-allele-order`."
        )


def _check_symmetry(ld: Floats) -> None:
    for start in range(0, len(ld), BLOCK_ROWS):
        stop = start + BLOCK_ROWS
        gaps = np.abs(ld[:stop, start:stop] - ld[start:stop, :stop].T)
        if gaps.max() > ROUNDING:
            row, column = np.argwhere(gaps > ROUNDING)[0] + (0, start)
            raise InputError(
                f"The LD matrix is not symmetric: row {row + 1}, column {column + 1} is {ld[row, column]:g} "
                f"and its mirror is {ld[column, row]:g}. Give the full square matrix, not one triangle."
            )


def _never_scatters_below_zero(ld: Floats) -> bool:
    """Weak correlations measured in people fall on both sides of zero.

    Textbook matrices such as 0.9^distance are all positive, and are told apart by never having a
    correlation below the product along a path through a third variant.
    """
    stride = len(ld) // BLOCK_ROWS + 1
    part = ld[::stride, ::stride]
    weak_pairs = np.count_nonzero((part > 0) & (part < 0.05)) // 2
    return bool(weak_pairs >= 30 and any((part < np.outer(row, row) - ROUNDING).any() for row in part))


def _fits_better_as_r2(ld: Floats, z: Floats) -> bool:
    with_lead = ld[np.abs(z).argmax()]
    as_r, as_r2 = lead_residuals(z, with_lead), lead_residuals(np.abs(z), np.sqrt(with_lead))
    misfits = np.count_nonzero(np.abs(as_r) > 3)
    return bool(misfits >= 3 and as_r2 @ as_r2 < as_r @ as_r / 3)


def check_order(ld: Floats, z: Floats) -> None:
    """Raise `InputError` if a matrix without names is plainly not in the order of the z-scores."""
    if len(z) < _FEWEST_TO_JUDGE:
        return
    remedy = "Give both in one order, or name the matrix's rows."
    steps, with_lead = np.diff([z, np.abs(z)]), ld[np.abs(z).argmax()]
    is_sorted = ((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)).any()
    if is_sorted and np.count_nonzero(np.abs(lead_residuals(z, with_lead)) > 3) >= 2:
        raise InputError(f"The z-scores are sorted by size, and the LD matrix is in another order. {remedy}")
    if _tight_pairs_differ(ld, np.abs(z)):
        raise InputError(
            "The LD matrix seems to be in another order than the z-scores, or of other variants or people: "
            f"variants that it puts in tight LD have unrelated z-scores. {remedy}"
        )


def _tight_pairs_differ(ld: Floats, abs_z: Floats) -> bool:
    rows = np.arange(0, len(ld), len(ld) // 1000 + 1)
    strength = np.abs(ld[rows])
    strength[np.arange(len(rows)), rows] = 0
    strongest = np.minimum(strength.max(axis=1), 1)
    if np.count_nonzero(tight := strongest >= TIGHT_LD) < _FEWEST_TO_JUDGE:
        return False
    own, partners = abs_z[rows[tight]], abs_z[strength.argmax(axis=1)[tight]]
    too_far = np.abs(own - partners) > 3 * np.sqrt(2.01 - 2 * strongest[tight]) + 0.1 * own
    return bool(too_far.mean() > 0.15 and np.corrcoef(own, partners)[0, 1] < 0.5)


def correlations(alleles: Floats | Ints) -> Floats:
    """Signed r between rows that all vary. A missing value (NaN) takes its row's mean."""
    centred = np.nan_to_num(alleles - np.nanmean(alleles, axis=1, keepdims=True), copy=False).astype(
        np.float32
    )
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred, dtype=float))[:, None]
    return np.asarray((centred @ centred.T).clip(-1, 1))


def coarse_r2(ld: Floats, most: int) -> tuple[Ints, Floats]:
    """At most `most` runs of neighbouring variants: where each starts, and the mean r² between runs."""
    starts = np.arange(0, len(ld), -(-len(ld) // most))
    counts = np.diff(starts, append=len(ld))
    rows = [
        np.square(ld[start : start + count]).sum(axis=0) for start, count in zip(starts, counts, strict=True)
    ]
    return starts, np.add.reduceat(rows, starts, axis=1) / np.outer(counts, counts)


def perfect_ld_groups(ld: Floats) -> Ints:
    """A label for each variant, shared by those in perfect LD of either sign."""
    rows, columns = np.divmod(np.flatnonzero((ld >= PERFECT_LD) | (ld <= -PERFECT_LD)), len(ld))
    labels = np.arange(len(ld))
    while (labels[columns] < labels[rows]).any():
        np.minimum.at(labels, rows, labels[columns])
    return labels


def running_purity(ld: Floats, order: Ints) -> Floats:
    """The smallest |r| among the first 1, 2, ... variants of `order`."""
    weakest = np.empty(len(order))
    for start in range(0, len(order), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        block = np.abs(ld[order[rows]].take(order[: rows.stop], axis=1))
        earlier = np.tri(len(block), block.shape[1], start - 1, dtype=bool)
        weakest[rows] = block.min(axis=1, where=earlier, initial=1)
    return np.minimum.accumulate(weakest)


def factor_ld(ld: Floats) -> tuple[Floats, float]:
    """A matrix F with F @ F.T close to `ld`, and the largest gap in the leading rows.

    Pivoted Cholesky handles singular and rounded matrices. One that is far from positive
    semi-definite has its negative eigenvalues removed instead, which is slower.
    """
    packed, pivots, rank, _ = lapack.spstrf(ld.T, tol=1e-5, lower=1)
    factor = np.tril(packed[:, :rank])
    # In a rounded matrix the last pivots are noise, and using them inflates the other variants' variance.
    variances = np.cumsum(np.square(factor[rank:]), axis=1)
    best_rank = np.abs(1 - variances).max(axis=0).argmin() + 1 if rank < len(ld) else rank
    factor = factor[np.argsort(pivots), :best_rank]
    if (gap := _largest_gap(factor, ld)) > FACTOR_TOLERANCE:
        values, vectors = eigh(ld, driver="evd")
        factor = vectors[:, values > 0] * np.sqrt(values[values > 0])
        factor /= np.linalg.norm(factor, axis=1, keepdims=True)
        gap = _largest_gap(factor, ld)
    return factor, gap


def _largest_gap(factor: Floats, ld: Floats) -> float:
    return float(np.abs(factor[:BLOCK_ROWS] @ factor.T - ld[:BLOCK_ROWS]).max())
