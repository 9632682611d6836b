"""Correlations between nearby variants, a strip of the matrix at a time, and LD scores from them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from analysis.arrays import Bools, Floats, Ints, spans_of
from analysis.runtime.blocks import each_block
from analysis.runtime.cache import remembered
from analysis.runtime.progress import report_progress

Rows = Callable[[slice], Floats]
"""Some consecutive variants' rows of a matrix that is never held whole."""
Band = tuple[int, Floats]
"""A first variant, and the correlations of the next few with those from the first onwards."""

_STRIP, _CHUNK = 128, 2048
_BLOCK_VARIANTS, _BLOCK_WINDOWS = 8192, 8
_MOST_REMEMBERED_BYTES = 160 << 20
_AFTER_DIAGONAL = np.triu(np.ones((_STRIP, _STRIP), np.float32), 1)


def chromosome_spans(chrom: Ints) -> list[slice]:
    return spans_of(np.r_[0, np.flatnonzero(chrom[1:] != chrom[:-1]) + 1, len(chrom)])


def window_ends(chrom: Ints, place: Floats, width: float) -> Ints:
    """For variants in genome order, one past the last that lies within `width` on the same chromosome."""
    ends = np.empty(len(chrom), np.int32)
    for rows in chromosome_spans(chrom):
        ends[rows] = rows.start + np.searchsorted(place[rows], place[rows] + width, "right")
    return ends


def widest_window(ends: Ints) -> int:
    return int((ends - np.arange(len(ends), dtype=ends.dtype)).max())


def unit_rows(centred: Floats, basis: Floats | None = None) -> Floats:
    """In place: less their projection on the orthonormal columns of `basis`, and of length 1 (or 0)."""
    if basis is not None:
        centred -= (centred @ basis) @ basis.T
    length = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    centred *= (1 / np.where(length > 1e-3, length, np.inf))[:, None]
    return centred


def correlation_bands(read: Rows, ends: Ints, step: str) -> Iterator[Band]:
    """`read` gives `unit_rows`. A band is as wide as its last variant's window; see `pairs_in`."""
    held, first, stop = np.empty((0, 0), np.float32), 0, 0
    for start in range(0, len(ends), _STRIP):
        report_progress(step, start / len(ends))
        last = min(start + _STRIP, len(ends))
        reach = int(ends[last - 1])
        if reach > stop:
            end = min(len(ends), reach + max(_CHUNK, (reach - start) // 4))
            fresh = read(slice(stop, end))
            held = np.concatenate([held[start - first :], fresh]) if stop > start else fresh
            first, stop = start, end
        yield start, held[start - first : last - first] @ held[start - first : reach - first].T


def pairs_in(band: Band, ends: Ints) -> Floats:
    """In place: the band with zeros except at pairs within a window, each of which appears once."""
    start, values = band
    height, width = values.shape
    values[:, :height] *= _AFTER_DIAGONAL[:height, :height]
    own = ends[start : start + height] - start
    values[:, own[0] :] *= np.arange(own[0], width) < own[:, None]
    return values


def unbiased_squares(bands: Iterable[Band], freedom: float) -> Iterator[Band]:
    """r² - (1 - r²) / `freedom`, which is n - 2 for n people (Bulik-Sullivan et al. 2015)."""
    for start, values in bands:
        values *= values
        values *= 1 + 1 / freedom
        values -= 1 / freedom
        yield start, values


def tagged(bands: Iterable[Band], ends: Ints, weights: Rows, scale: Floats, wanted: Bools) -> Floats:
    """For each `wanted` variant, its own row of `weights` plus its neighbours' rows times the band's entries.

    The entry for variants j and k is first multiplied by `scale[j] * scale[k]`.
    """
    pairs = ((band[0], pairs_in(band, ends)) for band in bands)
    return _summed(pairs, weights(slice(0, len(ends))), scale)[wanted]


def _summed(pairs: Iterable[Band], weights: Floats, scale: Floats) -> Floats:
    own, factor = weights.astype(np.float32, copy=False), scale[:, None].astype(np.float32)
    scaled, sums = own * factor, np.zeros(own.shape)
    for start, values in pairs:
        strip, span = slice(start, start + len(values)), slice(start, start + values.shape[1])
        added = values.T @ scaled[strip]
        added[: len(values)] += values @ scaled[span]
        added *= factor[span]
        added[: len(values)] += own[strip]
        sums[span] += added
    return sums


def shifted(rows: Rows, first: int) -> Rows:
    """The same rows, numbered from `first`."""
    return lambda span: rows(slice(first + span.start, first + span.stop))


def tagged_in_blocks(
    step: str,
    bands_from: Callable[[int, Ints], Iterator[Band]],
    ends: Ints,
    weights: Rows,
    scale: Rows,
    wanted: Bools,
    key: object = None,
) -> Iterator[Floats]:
    """The rows of `tagged`, a stretch at a time. `bands_from(first, ends)` gives its bands, numbered from 0.

    A stretch also reads its last window, so it is several windows long. Given a `key` that says what the
    bands are of, those of a small panel stay in memory for other weights.
    """
    strips = max(_BLOCK_VARIANTS, _BLOCK_WINDOWS * widest_window(ends)) // _STRIP
    firsts, starts = range(0, len(ends), strips * _STRIP), np.arange(0, len(ends), _STRIP)
    sizes = 4 * _STRIP * (np.maximum.reduceat(ends, starts) - starts)
    is_remembered = key is not None and sizes.sum() <= _MOST_REMEMBERED_BYTES

    def measure_ld(first: int) -> Floats:
        reach = int(ends[first : first + firsts.step][-1])
        span, own = slice(first, reach), np.minimum(ends[first:reach], reach) - first
        pairs: Iterable[Band] = ((b[0], pairs_in(b, own)) for b in islice(bands_from(first, own), strips))
        if is_remembered:
            size = int(sizes[first // _STRIP :][:strips].sum())
            pairs = remembered(("bands", key, first), size, partial(list, pairs))
        return _summed(pairs, weights(span), scale(span))[wanted[span]]

    carried: Floats = np.zeros((0, 1))
    for first, part in zip(firsts, each_block(step, measure_ld, firsts, threads=1), strict=True):
        part = np.require(part, requirements="W")  # A worker's arrives read-only.
        part[: len(carried)] += carried
        finished, carried = np.split(part, [np.count_nonzero(wanted[first : first + firsts.step])])
        yield finished


def stacked(blocks: Iterable[Floats], shape: tuple[int, int], dtype: type = float) -> Floats:
    """As `np.concatenate`, without holding the blocks."""
    whole: Floats = np.empty(shape, dtype)
    end = 0
    for block in blocks:
        whole[end : (end := end + len(block))] = block
    return whole


def thinned(bands: Iterable[Band], ends: Ints, max_r2: float) -> Bools:
    """Which variants are left once each in turn removes the later ones with r² above `max_r2`."""
    kept = np.ones(len(ends), bool)
    for band in bands:
        start, linked = band[0], pairs_in(band, ends) ** 2 > max_r2
        window = kept[start : start + linked.shape[1]]
        for row in np.flatnonzero(linked.any(axis=1)):
            if window[row]:
                window &= ~linked[row]
    return kept
