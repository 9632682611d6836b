"""A text file, compressed or not, as blocks of whole lines."""

import codecs
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from xopen import xopen

from analysis.errors import FileError
from analysis.readers.spreadsheet import SPREADSHEET_SUFFIXES, first_sheet_as_text
from analysis.runtime.progress import report_progress

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 64 << 20
# Narrow tables compress about 5-fold; ancestry calls with a column per haplotype, up to 1,000-fold.
MAX_EXPANSION, MAX_EXPANSION_WIDE, WIDE_LINE_BYTES = 200, 5_000, 2_000
_EXPANSION_CHECKED_FROM = 32 << 20

GZIP_MAGIC = b"\x1f\x8b"
_BGZF_START = GZIP_MAGIC + b"\x08\x04"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
CUT_SHORT = "the file is cut short, as after an interrupted download or job. Copy or write it again."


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


def check_bgzip_is_whole(path: Path) -> None:
    """A bgzip file cut between blocks is still valid gzip; only its end marker tells."""
    with path.open("rb") as file:
        start = file.read(14)
        if start.startswith(_BGZF_START) and start.endswith(b"BC"):
            file.seek(max(0, path.stat().st_size - len(_BGZF_END)))
            if file.read() != _BGZF_END:
                raise FileError(path, CUT_SHORT)


def read_lines(path: Path, block_bytes: int = BLOCK_BYTES) -> Generator[Lines]:
    """Read plain, gzip, bgzip or zstd text, or a spreadsheet's first sheet, reporting progress."""
    pending, number = b"", 1
    for index, chunk in enumerate(_chunks(path, block_bytes)):
        if index == 0:
            chunk = _checked_start(path, chunk)
        # A final carriage return waits, in case its line feed is in the next chunk.
        cut = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
        if cut:
            lines = _lines(b"".join((pending, memoryview(chunk)[:cut])), number)
            pending, number = chunk[cut:], number + lines.count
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
    return Lines(data, first, int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10)), unterminated)


def _checked_start(path: Path, chunk: bytes) -> bytes:
    if b"\0" in chunk[:8192]:
        raise FileError(path, "this is binary data or UTF-16, not UTF-8 text. Save a table as UTF-8.")
    return chunk.removeprefix(codecs.BOM_UTF8)


def _chunks(path: Path, block_bytes: int) -> Iterator[bytes]:
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        yield first_sheet_as_text(path)
        return
    check_bgzip_is_whole(path)
    size, expanded = path.stat().st_size, 0
    with path.open("rb") as raw, xopen(raw, "rb", threads=0) as stream:
        while chunk := _read(path, stream, block_bytes):
            expanded += len(chunk)
            if expanded > max(_EXPANSION_CHECKED_FROM, MAX_EXPANSION * raw.tell()):
                _check_expansion(path, chunk, expanded / raw.tell())
            if len(chunk) >= BLOCK_BYTES:
                report_progress(f"Reading {path.name}", raw.tell() / size)
            yield chunk
            block_bytes = min(2 * block_bytes, BLOCK_BYTES)


def _read(path: Path, stream: BinaryIO, size: int) -> bytes:
    try:
        return stream.read(size)
    except EOFError:
        raise FileError(path, CUT_SHORT) from None
    except Exception as error:  # Each codec has an error class of its own, and they share no base.
        raise FileError(path, f"the file is damaged ({error}). Copy it again.") from None


def _check_expansion(path: Path, chunk: bytes, expansion: float) -> None:
    is_wide = chunk.count(b"\n") * WIDE_LINE_BYTES < len(chunk)
    limit = MAX_EXPANSION_WIDE if is_wide else MAX_EXPANSION
    if expansion > limit:
        raise FileError(
            path,
            f"the archive expands more than {limit:,}-fold, as a decompression bomb does. "
            "If you trust it, decompress it first.",
        )
