"""Columns that may or may not be numbers, read without ever holding the numbers as text."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Floats, Growing
from analysis.hashing import text_hashes
from analysis.readers.head import Head
from analysis.readers.numbers import DecimalMark, parse_numbers
from analysis.readers.source import Tally
from analysis.readers.table import Block, map_blocks, read_frame


def read_typed(
    head: Head, tally: Tally, *, numbers: Collection[str], text: Collection[str], either: Collection[str]
) -> pd.DataFrame:
    """As `read_frame`. Columns in `either` are floats if all their cells are numbers, and otherwise text."""

    def convert(block: Block) -> tuple[pd.DataFrame, dict[str, Floats | None]]:
        words = pd.DataFrame({name: block.text(name).to_pandas().array for name in text}, block.lines)
        tried = {name: _all_numbers(block.text(name), head.mark) for name in either}
        return words, tried | {name: block.numbers(name) for name in numbers}

    floats, pieces = {name: Growing(float) for name in (*numbers, *either)}, []
    for words, columns in map_blocks(head, convert, tally, numbers=numbers, text=[*text, *either]):
        pieces.append(words)
        for name, values in columns.items():
            if values is None:
                floats.pop(name, None)
            elif name in floats:
                floats[name].add(values)
    release_freed_memory()
    parts = [pd.concat(pieces)]
    lines = parts[0].index
    parts.append(pd.DataFrame({name: own.array() for name, own in floats.items()}, lines, copy=False))
    if worded := [name for name in either if name not in floats]:
        parts.append(read_frame(head, Tally(), text=worded).reindex(lines))
    return pd.concat(parts, axis=1)


def may_repeat(words: pd.Series) -> bool:
    """True if a word repeats, and hardly ever otherwise. Quicker than `duplicated`, in far less memory."""
    hashes = np.sort(text_hashes(words))
    return bool((hashes[1:] == hashes[:-1]).any())


def release_freed_memory() -> None:
    """Arrow and NumPy each keep what they have freed, and neither can use the other's."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


def _all_numbers(cells: pa.Array, mark: DecimalMark) -> Floats | None:
    if mark is not DecimalMark.COMMA:
        with suppress(pa.ArrowInvalid):  # Ten times as quick, where numbers are spelled plainly.
            plain = pc.cast(cells, pa.float64())
            if not pc.any(pc.is_nan(plain)).as_py():
                return np.asarray(plain)
    values, is_text = parse_numbers(cells, mark)
    return None if is_text.any() else values
