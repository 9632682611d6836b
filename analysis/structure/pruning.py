"""Removing linkage disequilibrium: pruning by r² or by VIF, and regression on earlier variants."""

from collections.abc import Callable

import numpy as np

from analysis.arrays import Bools, Floats, Ints, runs_of
from analysis.errors import InputError
from analysis.readers.genotypes import Genotypes
from analysis.runtime.blocks import all_blocks
from analysis.structure.bit_planes import correlation_band, drop_linked, plane_totals, planes_of
from analysis.structure.standardised import read_packed

MAX_WINDOW, MAX_VIF_WINDOW = 20_000, 500
_CHUNK_GENOTYPES = 1 << 27
_RIDGE = 1e-6


def prune_by_r2(
    genotypes: Genotypes,
    rows: Ints | None = None,
    people: Bools | None = None,
    *,
    window: int = 1500,
    step: int = 150,
    max_r2: float = 0.2,
) -> Ints:
    """The rows that are left, in genome order, once no two in a window have r² above `max_r2`.

    As in PLINK's `--indep-pairwise`, r is between allele counts, over people called at both variants, and
    the rarer of a pair goes. `window` and `step` count variants.
    """
    _check_window(window, step, MAX_WINDOW)
    wanted = np.ones(len(genotypes.samples), bool) if people is None else people

    def prune(own: Ints) -> Ints:
        kept, size = np.ones(len(own), bool), max(window, _CHUNK_GENOTYPES // len(wanted))
        earliest = np.maximum(0, -((window - 1 - np.arange(len(own))) // step) * step)
        for start in range(0, len(own), size):
            first, span = earliest[start], slice(earliest[start], start + size)
            planes = planes_of(read_packed(genotypes, own[span]), wanted)
            drop_linked(
                planes,
                plane_totals(planes),
                wanted.sum(),
                earliest[span] - first,
                start - first,
                max_r2,
                kept[span],
            )
        return own[kept]

    return _by_chromosome("Pruning by r²", genotypes, rows, prune)


def prune_by_vif(
    genotypes: Genotypes,
    rows: Ints | None = None,
    people: Bools | None = None,
    *,
    window: int = 50,
    step: int = 5,
    max_vif: float = 2.0,
) -> Ints:
    """The rows that are left, in genome order, once none has a variance inflation factor above `max_vif`.

    The factor is 1 / (1 - R²) on the window's other variants, as in PLINK's `--indep`. The worst goes first.
    """
    _check_window(window, step, MAX_VIF_WINDOW)
    wanted = np.ones(len(genotypes.samples), bool) if people is None else people

    def prune(own: Ints) -> Ints:
        band, kept = _band(genotypes, own, wanted, window - 1), np.ones(len(own), bool)
        for start in range(0, max(1, len(own) - window + step), step):
            members = start + np.flatnonzero(kept[start : start + window])
            while len(members) > 1:
                # Missing calls can leave the matrix indefinite; a negative factor also means collinearity.
                factors = np.linalg.inv(_correlations(band, members)).diagonal()
                factors = np.where(factors < 0.99, np.inf, factors)
                if factors.max() <= max_vif:
                    break
                kept[members[factors.argmax()]] = False
                members = members[kept[members]]
        return own[kept]

    return _by_chromosome("Pruning by VIF", genotypes, rows, prune)


def slopes_on_previous(genotypes: Genotypes, rows: Ints, people: Bools, lags: int, spreads: Floats) -> Floats:
    """Each variant's regression on the `lags` before it on its chromosome, the nearest first.

    `spreads` is proportional to the variants' standard deviations, as they are coded.
    This is smartpca's `nsnpldregress` (Patterson, Price and Reich 2006, PLoS Genetics 2:e190).
    """

    def regress(own: Ints) -> Floats:
        band = np.vstack([np.eye(1, lags + 1).repeat(lags, axis=0), _band(genotypes, own, people, lags)])
        previous = np.arange(lags, len(band))[:, None] - np.arange(1, lags + 1)
        inverse = np.linalg.pinv(_correlations(band, previous), rcond=1e-2, hermitian=True)
        slopes: Floats = np.einsum("vij,vj->vi", inverse, band[lags:, 1:])
        return slopes

    runs = runs_of(genotypes.variants["chrom"].to_numpy(), rows)
    standard = np.concatenate(all_blocks("Regressing on earlier variants", regress, runs))
    before = np.column_stack([np.roll(spreads, lag) for lag in range(1, lags + 1)])
    scaled: Floats = standard * spreads[:, None] / np.where(before > 0, before, np.inf)
    return scaled.astype(np.float32)


def in_genome_order(genotypes: Genotypes, rows: Ints) -> Ints:
    chrom, pos = (genotypes.variants[name].to_numpy()[rows] for name in ("chrom", "pos"))
    return rows[np.lexsort((pos, chrom))]


def _by_chromosome(step: str, genotypes: Genotypes, rows: Ints | None, prune: Callable[[Ints], Ints]) -> Ints:
    rows = in_genome_order(genotypes, np.arange(len(genotypes.variants)) if rows is None else rows)
    runs = runs_of(genotypes.variants["chrom"].to_numpy(), rows)
    return np.concatenate(all_blocks(step, prune, runs)) if len(rows) else rows


def _band(genotypes: Genotypes, rows: Ints, people: Bools, lags: int) -> Floats:
    parts, size = [], max(lags + 1, _CHUNK_GENOTYPES // len(people))
    for start in range(0, len(rows), size):
        first = max(0, start - lags)
        planes = planes_of(read_packed(genotypes, rows[first : start + size]), people)
        parts.append(correlation_band(planes, plane_totals(planes), people.sum(), lags)[start - first :])
    return np.concatenate(parts)


def _correlations(band: Floats, members: Ints) -> Floats:
    """The matrix for the members on the last axis."""
    one, other = members[..., :, None], members[..., None, :]
    matrix: Floats = band[np.maximum(one, other), np.abs(one - other)] + _RIDGE * np.eye(members.shape[-1])
    return matrix


def _check_window(window: int, step: int, most: int) -> None:
    if not (2 <= window <= most and 1 <= step <= window):
        raise InputError(f"Give a window of 2 to {most:,} variants, and a step from 1 to the window's size.")
