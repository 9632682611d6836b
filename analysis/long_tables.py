"""Millions of rows as tab-separated text, where printing the numbers would take longer than finding them."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
from numba import njit

from analysis.arrays import Floats, Ints
from analysis.writing import text_cells

_INTEGER, _TEXT, _SHORT, _EXACT = 0, 1, 6, 9  # Kinds of column. The last two are also their digits.
_WIDEST_NUMBER = 21
_LOWEST = -50  # Below any power of ten in single precision.
_POWERS = 10.0 ** np.arange(_LOWEST, 60)
_TAB, _NEWLINE, _ZERO, _POINT, _MINUS, _E = b"\t\n0.-e"
_NA, _INFINITY = (np.frombuffer(word, np.uint8) for word in (b"NA", b"inf"))
_TRIPLES = np.frombuffer("".join(f"{number:03}" for number in range(1000)).encode(), np.uint8)


def short_rows(frame: pd.DataFrame, exact: Collection[str] = ()) -> bytes:
    """As `tsv_bytes` without a header, but single-precision columns have six significant digits.

    Those named in `exact` have nine, which lose nothing.
    """
    floats, integers, texts = list[Floats](), list[Ints](), list[pa.Array]()
    plan: list[tuple[int, int]] = []
    for name, column in frame.items():
        if column.dtype == np.float32:
            plan.append((_EXACT if name in exact else _SHORT, len(floats)))
            floats.append(column.to_numpy())
        elif isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
            plan.append((_INTEGER, len(integers)))
            integers.append(column.to_numpy())
        else:
            plan.append((_TEXT, sum(kind == _TEXT for kind, _ in plan)))
            cells = text_cells(pa.array(column, from_pandas=True)).cast(pa.large_string())
            texts += getattr(cells, "chunks", [cells])
    chunks = [pa.array([""], pa.large_string()), *texts]
    _, offsets, letters = pa.chunked_array(chunks).combine_chunks().buffers()
    out = np.empty(letters.size + len(frame) * len(plan) * _WIDEST_NUMBER, np.uint8)
    end = _write_rows(
        np.array(plan),
        np.array(floats, np.float32).reshape(len(floats), len(frame)),
        np.array(integers, np.int64).reshape(len(integers), len(frame)),
        np.frombuffer(offsets, np.int64)[1:].copy(),
        np.frombuffer(letters.to_pybytes(), np.uint8),
        out,
    )
    return out[:end].tobytes()


# One function with unsigned indices: passing arrays to helpers, or allowing for negative indices, would
# cost more than the digits do.
@njit(cache=True, nogil=True)
def _write_rows(plan: Ints, floats: Floats, integers: Ints, offsets: Ints, letters: Ints, out: Ints) -> int:
    u = np.uint64
    at, rows = 0, floats.shape[1]
    for row in range(rows):
        for column in range(len(plan)):
            kind, index = plan[column, 0], plan[column, 1]
            if kind == _TEXT:
                cell = index * rows + row
                for letter in range(offsets[u(cell)], offsets[u(cell + 1)]):
                    out[u(at)] = letters[u(letter)]
                    at += 1
            elif kind == _INTEGER:
                signed = integers[u(index), u(row)]
                out[u(at)] = _MINUS
                at += signed < 0
                whole = rest = u(abs(signed))
                at += 1
                while rest := rest // u(10):
                    at += 1
                place = at
                while True:
                    place -= 1
                    out[u(place)] = u(_ZERO) + whole % u(10)
                    if not (whole := whole // u(10)):
                        break
            else:
                value = floats[u(index), u(row)]
                out[u(at)] = _MINUS
                at += value < 0
                size = np.float64(abs(value))
                if size == 0:
                    out[u(at)] = _ZERO
                    at += 1
                elif not np.isfinite(size):
                    for letter in _NA if np.isnan(size) else _INFINITY:
                        out[u(at)] = letter
                        at += 1
                else:
                    # The binary exponent times log10(2) is the decimal one, or one less.
                    power = ((np.float64(size).view(np.int64) >> 52) - 1023) * 78913 >> 18
                    power += (
                        size * (1 + 0.5001 * _POWERS[u(-kind - _LOWEST)]) >= _POWERS[u(power + 1 - _LOWEST)]
                    )
                    digits = u(size * _POWERS[u(kind - 1 - power - _LOWEST)] + 0.5)
                    is_plain = -5 < power < kind
                    before = power + 1 if is_plain else 1  # Digits before the point.
                    if before <= 0:
                        for place in range(5):
                            out[u(at + place)] = _ZERO
                        out[u(at + 1)] = _POINT
                        at += 1 - before
                    else:
                        out[u(at + before)] = _POINT
                    for first in range(kind - 3, -1, -3):
                        triple, digits = digits % u(1000) * u(3), digits // u(1000)
                        for place in range(3):
                            is_after = first + place >= before
                            out[u(at + first + place + is_after)] = _TRIPLES[triple + u(place)]
                    at += kind + 1
                    while out[u(at - 1)] == _ZERO:
                        at -= 1
                    at -= out[u(at - 1)] == _POINT
                    if not is_plain:
                        out[u(at)], out[u(at + 1)] = _E, _MINUS
                        at += 3 + (power < 0)
                        out[u(at - 2)], out[u(at - 1)] = _ZERO + abs(power) // 10, _ZERO + abs(power) % 10
            out[u(at)] = _TAB
            at += 1
        out[u(at - 1)] = _NEWLINE
    return at
