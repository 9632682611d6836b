"""Writing results: whole or not at all, never over an input, and with text that stays text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from xopen import xopen

from analysis.arrays import slices
from analysis.errors import InputError
from analysis.runtime.parts import part_of, remove_abandoned

# A lone sign, a run of signs (METAL's directions) or a plain negative number runs nothing.
_FORMULA = r"^\s*[=@]|^\s*[+-].*[^\d.eE+?-]"
_CELLS_AT_ONCE = 1 << 20


class _Waiting(NamedTuple):
    """Complete files that are yet to be renamed, by their final paths."""

    renamings: ExitStack
    parts: dict[Path, Path]


_waiting: ContextVar[_Waiting | None] = ContextVar("written together", default=None)


def output_paths(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> list[Path]:
    """Create `folder` and place `names` in it. Call this before the work, so that a clash shows at once."""
    paths, read = [folder / name for name in names], {path.resolve() for path in inputs}
    for path in paths:
        if path.resolve() in read:
            raise InputError(f"{path} is one of the inputs, and would be overwritten. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    return paths


def file_names(labels: Iterable[str]) -> dict[str, str]:
    """A name for each group's file that is safe, and distinct even where letter case does not count."""
    names: dict[str, str] = {}
    for label in labels:
        stem = re.sub(r"[^\w-]+", "_", label).strip("_-")[:80] or "group"
        while f"{stem}.tsv.gz".casefold() in map(str.casefold, names.values()):
            stem += "_"
        names[label] = f"{stem}.tsv.gz"
    return names


@contextmanager
def replacing(path: Path, *, as_is: bool = False) -> Iterator[BinaryIO]:
    """A file that appears only once it is complete. Unless `as_is`, it is compressed as its name says."""
    remove_abandoned(path.parent)
    with ExitStack() as renaming:
        part = renaming.enter_context(part_of(path))
        with part.open("wb") if as_is else xopen(part, "wb", threads=0) as file:
            yield file
        if waiting := _waiting.get():
            waiting.renamings.push(renaming.pop_all())
            waiting.parts[path] = part


@contextmanager
def together() -> Iterator[None]:
    """Files written meanwhile appear only once all are complete, so that two runs do not mix in a folder."""
    if _waiting.get():
        yield
        return
    with ExitStack() as later:
        later.callback(_waiting.reset, _waiting.set(_Waiting(later, {})))
        yield


def read_back(path: Path) -> BufferedReader:
    """A file that was just written, which `together` may not yet have given its name."""
    waiting = _waiting.get()
    return (waiting.parts.get(path, path) if waiting else path).open("rb")


def write_tsv(path: Path, frames: pd.DataFrame | Iterable[pd.DataFrame]) -> None:
    """One table, or its blocks in turn."""
    with replacing(path) as file:
        for index, frame in enumerate(row_blocks(frames) if isinstance(frames, pd.DataFrame) else frames):
            file.write(tsv_bytes(frame, header=index == 0))


def row_blocks(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Pieces whose text takes little memory. An empty table is one piece, for its header."""
    size = max(1_000, _CELLS_AT_ONCE // max(1, frame.shape[1]))
    return (frame.iloc[rows] for rows in slices(max(1, len(frame)), size))


def tsv_bytes(frame: pd.DataFrame, *, header: bool = True) -> bytes:
    """Missing values are NA. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = [
        text_cells(pa.array(frame.iloc[:, index], from_pandas=True)) for index in range(frame.shape[1])
    ]
    sink = pa.BufferOutputStream()
    if header:
        names = text_cells(pa.array(list(map(str, frame.columns)), pa.string())).to_pylist()
        sink.write("\t".join(names).encode() + b"\n")
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    csv.write_csv(pa.table(columns, names=list(map(str, range(len(columns))))), sink, options)
    return bytes(sink.getvalue())


def text_cells(values: pa.Array) -> pa.Array:
    """Values as they are written: numbers as they are, NA for missing ones, and text made harmless."""
    if pa.types.is_dictionary(values.type) and isinstance(values, pa.Array):
        words = text_cells(values.dictionary).cast(pa.string())
        return pc.fill_null(words.take(values.indices), "NA")
    is_number = pa.types.is_floating(values.type) or pa.types.is_integer(values.type)
    if is_number and not values.null_count:
        return values
    text = pc.fill_null(values.cast(pa.string()), "NA")
    if is_number or _is_harmless(text):
        return text
    text = pc.replace_substring(pc.replace_substring_regex(text, r"[\t\r\n]", " "), '"', "'")
    return pc.if_else(
        pc.match_substring_regex(text, _FORMULA), pc.binary_join_element_wise("'", text, ""), text
    )


def _is_harmless(text: pa.Array) -> bool:
    """One look at all the bytes clears most columns, many times sooner than a search of each cell."""
    buffers = [chunk.buffers()[2] for chunk in getattr(text, "chunks", [text])]
    letters = b"".join(filter(None, buffers))
    if not any(sign in letters for sign in b'"\t\r\n=@+-') or not letters.translate(None, b"+-?0"):
        return True
    return not pc.any(pc.match_substring_regex(text, rf'["\t\r\n]|{_FORMULA}')).as_py()
