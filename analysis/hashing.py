"""Words as 64-bit numbers, so that millions of them can be sorted and compared in little memory."""

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.arrays import CHUNK, Ints, slices

_ODD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def text_hashes(words: pd.Series | pd.Index) -> Ints:
    """0 for a missing or empty word. Pandas' own hash would first turn every word into an object."""
    hashes = np.empty(len(words), np.int64)
    for part in slices(len(words), CHUNK):
        cells = pa.chunked_array([pa.array(words.array[part], from_pandas=True)]).cast(pa.large_string())
        hashes[part] = _hashes(pa.concat_arrays(cells.fill_null("").chunks))
    return hashes


def _hashes(words: pa.Array) -> Ints:
    _, offsets, letters = words.buffers()
    edges = np.frombuffer(offsets, np.int64, len(words) + 1)
    padded = letters.to_pybytes() + bytes(8)
    eight_from = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    lengths = np.diff(edges)
    hashes = mixed(lengths.astype(np.uint64))
    rows, done = np.flatnonzero(lengths), 0
    while len(rows):
        left = lengths[rows] - done
        eight = eight_from[edges[rows] + done] & _FIRST_BYTES[np.minimum(left, 8)]
        hashes[rows] = mixed(hashes[rows] ^ eight)
        rows, done = rows[left > 8], done + 8
    return hashes.view(np.int64)


def mixed(values: np.ndarray) -> np.ndarray:
    """In place, for unsigned values. It is one to one, keeps 0, and each bit moves all the others."""
    for _ in range(2):
        values *= _ODD
        values ^= values >> np.uint64(32)
    return values
