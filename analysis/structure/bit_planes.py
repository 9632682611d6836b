"""Genotypes as rows of bits, so that two variants or two people are compared by counting bits.

An array of planes is shaped (rows, 3, words). The planes say who is homozygous, who has no ALT allele,
and who is called.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from analysis.arrays import Bools, Floats, slices
from analysis.readers.genotypes.packing import Bytes, pack

Planes = NDArray[np.uint64]
_EVEN_BITS = np.uint64(0x5555555555555555)
_TILE = 8


def _population_count(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _context, builder, _signature, given: builder.ctpop(given[0])


count_ones: Any = intrinsic(_population_count)


def planes_of(packed: Bytes, wanted: Bools) -> Planes:
    """Of each row's `wanted` columns, in an order of their own that is the same for every row."""

    def low_and_high(rows: Bytes) -> tuple[Any, Any]:
        padded = np.zeros((len(rows), -(-rows.shape[1] // 16) * 16), np.uint8)
        padded[:, : rows.shape[1]] = rows
        first, second = np.hsplit(padded.view(np.uint64), 2)
        return first & _EVEN_BITS | (second & _EVEN_BITS) << 1, first >> 1 & _EVEN_BITS | second & ~_EVEN_BITS

    mask = low_and_high(pack(np.where(wanted, 0, 2)[None]))[0]
    planes = np.empty((len(packed), 3, mask.shape[1]), np.uint64)
    for part in slices(len(packed), 128):
        low, high = low_and_high(packed[part])
        planes[part] = np.stack([~(low ^ high), low & high, ~low | high], axis=1) & mask[:, None]
    return planes


def plane_totals(planes: Planes) -> Floats:
    totals: Floats = np.bitwise_count(planes).sum(axis=2, dtype=np.int64).astype(float)
    return totals


@njit(cache=True, nogil=True, forceinline=True)
def _product(planes: Planes, i: int, j: int, words: int) -> int:
    """Of genotypes coded -1, 0 and 1."""
    both = opposite = 0
    for word in range(words):
        homozygous = planes[i, 0, word] & planes[j, 0, word]
        both += count_ones(homozygous)
        opposite += count_ones(homozygous & (planes[i, 1, word] ^ planes[j, 1, word]))
    return both - 2 * opposite


@njit(cache=True, nogil=True, forceinline=True)
def _where_called(planes: Planes, i: int, j: int, words: int) -> tuple[int, int, int]:
    """Row i's totals over the columns in which row j is called."""
    homozygous = none = called = 0
    for word in range(words):
        homozygous += count_ones(planes[i, 0, word] & planes[j, 2, word])
        none += count_ones(planes[i, 1, word] & planes[j, 2, word])
        called += count_ones(planes[i, 2, word] & planes[j, 2, word])
    return homozygous, none, called


@njit(cache=True, nogil=True, forceinline=True)
def _correlation(planes: Planes, totals: Floats, columns: int, i: int, j: int) -> float:
    """Over the columns called in both rows."""
    words = planes.shape[2]
    squares_i, none_i, called = totals[i, 0], totals[i, 1], totals[i, 2]
    squares_j, none_j = totals[j, 0], totals[j, 1]
    if totals[j, 2] < columns:
        squares_i, none_i, called = _where_called(planes, i, j, words)
    if totals[i, 2] < columns:
        squares_j, none_j, called = _where_called(planes, j, i, words)
    sum_i, sum_j = squares_i - 2 * none_i, squares_j - 2 * none_j
    spread = (called * squares_i - sum_i**2) * (called * squares_j - sum_j**2)
    return (called * _product(planes, i, j, words) - sum_i * sum_j) / np.sqrt(spread) if spread > 0 else 0.0


@njit(cache=True, nogil=True)
def drop_linked(
    planes: Planes, totals: Floats, columns: int, earliest: Any, start: int, max_r2: float, kept: Bools
) -> None:
    """Of each pair (earliest[j] <= i < j, start <= j) above `max_r2`, clears the rarer row in `kept`."""
    rarity = np.empty(len(totals))
    for row in range(len(totals)):  # An array expression takes far longer to compile.
        rarity[row] = abs(totals[row, 0] - 2 * totals[row, 1]) / max(totals[row, 2], 1.0)
    # A few later rows at a time stay in the processor's cache while the earlier ones pass by.
    for tile in range(start, len(planes), _TILE):
        end = min(tile + _TILE, len(planes))
        for i in range(end - 2, earliest[tile] - 1, -1):
            for j in range(max(tile, i + 1), end):
                if (
                    kept[i]
                    and kept[j]
                    and i >= earliest[j]
                    and _correlation(planes, totals, columns, i, j) ** 2 > max_r2
                ):
                    kept[i if rarity[i] > rarity[j] else j] = False


@njit(cache=True, nogil=True)
def correlation_band(planes: Planes, totals: Floats, columns: int, lags: int) -> Floats:
    """Shaped (rows, lags + 1): each row's correlation with itself and with those before it."""
    band = np.zeros((len(planes), lags + 1))
    band[:, 0] = 1
    for j in range(len(planes)):
        for lag in range(1, min(lags, j) + 1):
            band[j, lag] = _correlation(planes, totals, columns, j - lag, j)
    return band


@njit(cache=True, nogil=True, forceinline=True)
def _kinship(planes: Planes, totals: Floats, columns: int, i: int, j: int) -> tuple[float, float]:
    """KING-robust kinship, and the number of heterozygous calls that it rests on."""
    squares_i, called, squares_j, words = totals[i, 0], totals[i, 2], totals[j, 0], planes.shape[2]
    if totals[j, 2] < columns:
        squares_i, _, called = _where_called(planes, i, j, words)
    if totals[i, 2] < columns:
        squares_j, _, called = _where_called(planes, j, i, words)
    heterozygous = called - max(squares_i, squares_j)
    distance = squares_i + squares_j - 2 * _product(planes, i, j, words)
    return (0.5 - distance / (4 * heterozygous) if heterozygous > 0 else 0.0), heterozygous


@njit(cache=True, nogil=True)
def close_pairs(
    few: tuple[Planes, Floats, int], many: tuple[Planes, Floats, int], start: int, stop: int, limit: float
) -> Floats:
    """Rows (earlier, later, kinship) for pairs above `limit` whose later row is from start to stop.

    `few` and `many` are planes, their totals and their number of columns. A pair is dismissed on the few
    if it lies 3.5 standard errors under the limit there; that error is at most 0.43 / sqrt(heterozygous).
    """
    glimpse, glimpse_totals, glimpsed = few
    planes, totals, columns = many
    pairs = []
    for j in range(stop):
        for i in range(max(start, j + 1), stop):
            kinship, heterozygous = _kinship(glimpse, glimpse_totals, glimpsed, i, j)
            if kinship > limit or heterozygous * (limit - kinship) ** 2 < (3.5 * 0.43) ** 2:
                kinship = _kinship(planes, totals, columns, i, j)[0]
                if kinship > limit:
                    pairs.append((j, i, kinship))
    rows = np.empty((len(pairs), 3))  # Filled by hand, which compiles much faster than np.array.
    for row in range(len(pairs)):
        rows[row, 0], rows[row, 1], rows[row, 2] = pairs[row]
    return rows


@njit(cache=True, nogil=True)
def add_differences(planes: Planes, start: int, stop: int, differing: Floats, compared: Floats) -> None:
    """Adds, for rows start to stop and each earlier row, the alleles that differ and those compared."""
    for j in range(stop):
        for i in range(max(start, j + 1), stop):
            one = two = called = 0
            for word in range(planes.shape[2]):
                both = planes[i, 2, word] & planes[j, 2, word]
                called += count_ones(both)
                one += count_ones(both & (planes[i, 0, word] ^ planes[j, 0, word]))
                two += count_ones(
                    planes[i, 0, word] & planes[j, 0, word] & (planes[i, 1, word] ^ planes[j, 1, word])
                )
            differing[i, j] += one + 2 * two
            compared[i, j] += 2 * called
