"""A cohort's names and numbers, as each piece of them is stored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.alleles import ALLELES
from analysis.arrays import Floats, Ints
from analysis.meta.pieces import Pieces

VALUES = ("beta", "se", "z", "frequency", "n", "n_effective")
_FEW_WORDS, _ROWS_PER_WORD = 100, 20
Values = dict[str, Floats]
Packed = np.ndarray
"""`id`, `chrom`, `pos` and the two alleles, as the bytes of an Arrow stream."""


def _schema(text: pa.DataType, code: pa.DataType) -> pa.Schema:
    alleles = dict.fromkeys(ALLELES, pa.dictionary(code, text))
    return pa.schema({"id": text, "chrom": pa.int8(), "pos": pa.int32(), **alleles})


NAMES = _schema(pa.large_string(), pa.int32())


def pack_names(table: pa.Table) -> Packed:
    table = table.cast(NAMES).unify_dictionaries().combine_chunks()
    if _words(table) > max(_FEW_WORDS, len(table) // _ROWS_PER_WORD):  # Most are other rows' indels.
        used = {name: table[name].cast(pa.large_string()).dictionary_encode() for name in ALLELES}
        table = pa.table({name: used.get(name, table[name]) for name in NAMES.names})
    code = pa.from_numpy_dtype(np.min_scalar_type(-1 - _words(table)))
    narrow, sink = _schema(pa.string(), code), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, narrow) as writer:
        writer.write_table(table.cast(narrow))
    return np.frombuffer(sink.getvalue(), np.uint8)


def _words(table: pa.Table) -> int:
    return max((len(chunk.dictionary) for name in ALLELES for chunk in table[name].chunks), default=0)


def unpack_names(packed: Packed) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(packed)).read_all()


def packed_frame(frame: pd.DataFrame) -> Packed:
    columns = {name: pa.array(frame[name]) for name in NAMES.names}
    return pack_names(pa.table(columns))


def frame_of(table: pa.Table) -> pd.DataFrame:
    """With the alleles as categories."""
    frame: pd.DataFrame = table.to_pandas(use_threads=False, split_blocks=True)
    return frame


def names_at(names: Pieces[Packed], rows: Ints) -> pa.Table:
    """`rows` may be in any order."""
    order = None if is_ascending(rows) else np.argsort(rows)
    parts = names.at(rows if order is None else rows[order])
    table = pa.Table.from_batches([_taken(piece, own) for piece, own in parts])
    return table if order is None else table.unify_dictionaries().take(_inverse(order))


def _taken(packed: Packed, rows: Ints) -> pa.RecordBatch:
    """With copies of the alleles' dictionaries, which would otherwise keep the whole piece in memory."""
    *others, effect, other = pa.ipc.open_stream(pa.py_buffer(packed)).read_next_batch().take(rows).columns
    alleles = (
        pa.DictionaryArray.from_arrays(each.indices, pa.concat_arrays([each.dictionary]), safe=False)
        for each in (effect, other)
    )
    return pa.record_batch([*others, *alleles], schema=NAMES)


def values_at(values: Pieces[Values], rows: Ints, wanted: Sequence[str] = VALUES) -> Values:
    """`rows` may be in any order."""
    order, start = np.argsort(rows), 0
    found: Values = {name: np.empty(len(rows), np.float32) for name in wanted}
    for piece, own in values.at(rows[order]):
        places = order[start : (start := start + len(own))]
        for name, column in found.items():
            column[places] = piece[name][own]
    return found


def is_ascending(numbers: Ints) -> bool:
    return bool((numbers[1:] >= numbers[:-1]).all())


def _inverse(order: Ints) -> Ints:
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    return inverse


def pack_values(values: Values) -> Values:
    """A column of one number is stored as that number, and `n_effective` only where it is not `n`."""
    bits = {name: column.view(np.uint32) for name, column in values.items()}
    return {
        name: column[: 1 if (bits[name] == bits[name][0]).all() else None].copy()
        for name, column in values.items()
        if name != "n_effective" or (bits[name] != bits["n"]).any()
    }


def unpack_values(packed: Values, length: int) -> Values:
    """Read-only."""
    return {name: np.broadcast_to(packed.get(name, packed["n"]), length) for name in VALUES}


def turned(values: Values, swapped: np.ndarray) -> Values:
    """With effects and frequencies of the other allele where `swapped`."""
    signs = 1 - 2 * swapped.astype(np.float32)
    changed: Values = {name: values[name] * signs for name in ("beta", "z") if name in values}
    if "frequency" in values:
        changed["frequency"] = swapped + signs * values["frequency"]
    return values | changed


def completed(values: Values, n: float | None, is_minor: bool) -> Values:
    """With `n` where there is no sample size, and without frequencies that may be either allele's."""
    sizes = {
        name: np.where(np.isnan(values[name]), np.float32(n), values[name])
        for name in (("n", "n_effective") if n else ())
    }
    return values | sizes | ({"frequency": np.full_like(values["n"], np.nan)} if is_minor else {})
