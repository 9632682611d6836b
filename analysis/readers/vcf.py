"""The records of a VCF or BCF file, parsed by htslib through cyvcf2.

htslib gets a VCF from our own text reader, which knows every compression and refuses damaged files. It
gets it in pieces, each a small VCF in memory. A pipe would hang, because cyvcf2 holds the interpreter's
lock while it waits for the header. Records that hold nothing but plain calls bypass it.
"""

import io
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from analysis.arrays import Floats
from analysis.errors import FileError
from analysis.readers import bcf
from analysis.readers.libraries import library
from analysis.readers.read_ahead import map_ahead
from analysis.readers.text import Lines
from analysis.readers.vcf_calls import PlainRecord, plain_records
from analysis.readers.vcf_text import MALFORMED_HEADER, MALFORMED_RECORD, VcfText, open_text

# Each piece repeats the header, so a long header calls for long pieces.
_PIECE_HEADERS, _MOST_PIECE_BYTES = 50, 128 << 20
_WRITE_BYTES = 1 << 18
_Entry = tuple[int, PlainRecord | None]
# htslib makes a table as long as the largest IDX in a header.
_ABSURD_INDEX = re.compile(rb"IDX *=[ \t\"+]*0*[1-9]\d{7}")
_LEAST_INTEGER = np.iinfo(np.int32).min + 8  # Those below are htslib's codes for missing values.


@dataclass(frozen=True)
class Records:
    """`header` is the `##` lines. Each record has a FORMAT field and a cell per sample."""

    header: tuple[str, ...]
    samples: list[str]
    records: Iterator[Any]


@contextmanager
def open_vcf_records(path: Path) -> Iterator[Records]:
    with open_text(path) as text:
        yield Records(text.header[:-1], text.samples, _text_records(path, text))


@contextmanager
def open_bcf_records(path: Path) -> Iterator[Records]:
    with bcf.open_bcf(path) as (text, stored):
        # An absolute path cannot be taken for a URL.
        reader = _reader(path, str(path.absolute()), text)
        try:
            header, samples = tuple(reader.raw_header.splitlines()[:-1]), reader.samples
        except UnicodeDecodeError:
            raise FileError(path, MALFORMED_HEADER) from None
        yield Records(header, samples, _binary_records(path, reader, stored))


def numbers_in(path: Path, record: Any, key: str) -> Floats:
    """A FORMAT field, with a row per sample and NaN for missing values. Empty if the record lacks it."""
    try:
        values: Floats | None = record.format(key)
    except Exception:  # cyvcf2 raises plain Exception.
        values = None
    if values is None or (kind := values.dtype.kind) not in "fi":
        if key not in record.FORMAT:
            return np.empty((0, 0))
        raise FileError(path, f"the header does not declare {key} as Type=Float. Add its ##FORMAT line.")
    return np.where(values < _LEAST_INTEGER, np.nan, values) if kind == "i" else values


def _reader(path: Path, location: str, header: bytes) -> Any:
    """It closes itself when nothing refers to it or to its records."""
    if _ABSURD_INDEX.search(header):
        raise FileError(path, MALFORMED_HEADER)
    cyvcf2 = library("cyvcf2", path)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        return cyvcf2.VCF(location)
    except Exception:  # cyvcf2 raises plain Exception.
        raise FileError(path, MALFORMED_HEADER) from None


def _next_sound(reader: Any) -> Any:
    """The next record, or None if it is malformed or missing."""
    try:
        record = next(reader)
        if not record.FORMAT:  # Asking such a record for its ID or alleles would crash the process.
            return None
        _ = record.CHROM, record.ID, record.REF, record.ALT, record.FILTER  # Each fails unless it is text.
        return record
    except Exception:  # cyvcf2 raises plain Exception.
        return None


def _binary_records(path: Path, reader: Any, stored: Iterator[tuple[bytes, int]]) -> Iterator[Any]:
    for number, (data, fields_at) in enumerate(stored, 1):
        record = _next_sound(reader)
        if record is None or not bcf.holds_numbers(data, fields_at, record.FORMAT):
            raise bcf.malformed(path, number)
        yield record


def _text_records(path: Path, text: VcfText) -> Iterator[Any]:
    header = "\n".join([*text.header, ""]).encode()
    blocks, reader = map_ahead(partial(_sorted_out, len(text.samples)), text.blocks), None
    # The piece is written over each time, which spares the system finding new pages.
    with _nameless_file() as piece, closing(blocks):
        while entries := _fill(piece, header, blocks):
            if reader is None or not all(plain for _, plain in entries):  # The first checks the header.
                reader = _reader(path, f"/dev/fd/{piece.fileno()}", header)
            for number, plain in entries:
                if (record := plain or _next_sound(reader)) is None:
                    raise FileError(path, f"this {MALFORMED_RECORD}", number)
                yield record


def _nameless_file() -> IO[bytes]:
    """In memory where the system can, so that genotypes reach no temporary folder."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("vcf"), "w+b", _WRITE_BYTES)
    return tempfile.TemporaryFile()


def _sorted_out(people: int, block: Lines) -> tuple[list[_Entry], bytes]:
    """Each record's line number, with the record if it is plain; and the lines of the others."""
    numbers, lines = [], []
    for number, line in enumerate(io.BytesIO(block.data), block.first):
        if line[-2:-1] <= b" ":
            line = line.rstrip() + b"\n"
        if len(line) > 1:
            numbers.append(number)
            lines.append(line)
    records = plain_records(lines, people)
    others = b"".join(line for line, plain in zip(lines, records, strict=True) if not plain)
    return list(zip(numbers, records, strict=True)), others


def _fill(piece: IO[bytes], header: bytes, blocks: Iterator[tuple[list[_Entry], bytes]]) -> list[_Entry]:
    """The next records. Those that are not plain are written for htslib."""
    entries: list[_Entry] = []
    size = 0
    piece.seek(0)
    piece.write(header)
    for own, others in blocks:
        entries += own
        piece.write(others)
        size += len(others) + sum(plain.alleles.size for _, plain in own if plain)
        enough = size > min(_PIECE_HEADERS * len(header), _MOST_PIECE_BYTES)
        if entries and (piece.tell() == len(header) or enough):
            break
    piece.truncate()
    piece.seek(0)
    return entries
