"""A text file, compressed or not, as blocks of whole lines."""

import codecs
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.arrays import slices
from analysis.errors import FileError
from analysis.readers.archives import BLOCK_BYTES, read_chunks
from analysis.readers.bombs import bomb_error, is_suspect
from analysis.readers.spreadsheet import SPREADSHEET_SUFFIXES, first_sheet_as_text
from analysis.runtime.progress import report_progress

MAX_LINE_BYTES = 64 << 20
# Narrow tables compress about 5-fold; ancestry calls with a column per haplotype, up to 1,000-fold.
MAX_EXPANSION_WIDE, WIDE_LINE_BYTES = 5_000, 2_000
_SLICE = 1 << 19


@dataclass(frozen=True)
class Lines:
    """Whole lines, each ending in a newline. `first` is the 1-based number of the first."""

    data: bytes
    first: int
    count: int
    unterminated: bool = False
    """The file ended inside the last of these lines."""

    def decode(self, path: Path) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            line = self.first + self.data.count(b"\n", 0, error.start)
            raise FileError(path, "this is not UTF-8 text. Save the file as UTF-8.", line) from None


def _too_dense_for_a_table(lines: Lines, expansion: float) -> bool:
    return expansion > MAX_EXPANSION_WIDE or lines.count * WIDE_LINE_BYTES >= len(lines.data)


def read_lines(
    path: Path,
    block_bytes: int = BLOCK_BYTES,
    *,
    is_bomb: Callable[[Lines, float], bool] = _too_dense_for_a_table,
) -> Generator[Lines]:
    """Read plain, gzip, bgzip or zstd text, or a spreadsheet's first sheet, reporting progress.

    `is_bomb` judges each block, given the expansion so far, once that is past `bombs.MAX_EXPANSION`.
    """
    pending, number, expanded = b"", 1, 0
    for chunk, used in _chunks(path, block_bytes):
        if not expanded:
            chunk = _checked_start(path, chunk)
        expanded += len(chunk)
        # A final carriage return waits, in case its line feed is in the next chunk.
        cut = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
        if cut:
            lines = _lines(b"".join((pending, memoryview(chunk)[:cut])), number)
            pending, number = chunk[cut:], number + lines.count
            if is_suspect(expanded, used) and is_bomb(lines, expanded / used):
                raise bomb_error(path, expanded, used)
            yield lines
        else:
            pending += chunk
        if len(pending) > MAX_LINE_BYTES:
            problem = f"a line is longer than {MAX_LINE_BYTES >> 20} MB. Is this a table with line breaks?"
            raise FileError(path, problem, number)
    if pending.strip():
        yield _lines(pending + b"\n", number, unterminated=not pending.endswith(b"\r"))


def _lines(data: bytes, first: int, unterminated: bool = False) -> Lines:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # In slices, so that the comparison's result stays in the processor's cache.
    codes = np.frombuffer(data, np.uint8)
    count = sum(np.count_nonzero(codes[part] == 10) for part in slices(len(data), _SLICE))
    return Lines(data, first, int(count), unterminated)


def _checked_start(path: Path, chunk: bytes) -> bytes:
    if b"\0" in chunk[:8192]:
        raise FileError(path, "this is binary data or UTF-16, not UTF-8 text. Save a table as UTF-8.")
    return chunk.removeprefix(codecs.BOM_UTF8)


def _chunks(path: Path, block_bytes: int) -> Iterator[tuple[bytes, int]]:
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        text = first_sheet_as_text(path)  # A workbook has limits of its own.
        yield text, len(text)
        return
    size = path.stat().st_size
    for chunk, used in read_chunks(path, block_bytes):
        if len(chunk) >= BLOCK_BYTES:
            report_progress(f"Reading {path.name}", used / size)
        yield chunk, used
