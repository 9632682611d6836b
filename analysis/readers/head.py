"""The top of a text file: its separator, its header and a sample of its rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from analysis.arrays import Bools, Floats
from analysis.errors import FileError
from analysis.readers.names import normalise
from analysis.readers.numbers import MISSING, DecimalMark, decimal_mark, looks_numeric, parse_numbers
from analysis.readers.text import MAX_LINE_BYTES, read_lines

SPACES = " "
"""The separator that stands for any run of spaces and tabs."""

MAX_CELL_LINES = 6
MAX_COLUMNS = 2_500_000
_BLANK = re.compile(r"[\s,;]*")
_OPENS_A_CELL = re.compile(r'(^|[\t,;])"[^"]*$')
_SAMPLE_LINES = 60
_SAMPLE_BYTES = 1 << 20
_MAX_PREAMBLE_LINES = 1_000_000
_FIRST_READ_BYTES = 8 << 10

csv.field_size_limit(MAX_LINE_BYTES)

Row = tuple[str, ...]


@dataclass(frozen=True)
class Head:
    """How a table is laid out.

    Attributes
    ----------
    preamble
        Comments and titles above the table.
    names
        One unique name per column; `column 1`, `column 2`... where the file gives none.
    rows
        The first rows that have a cell for every column.
    skip
        The number of lines above the first row.
    """

    path: Path
    preamble: tuple[str, ...]
    separator: str
    names: Row
    rows: tuple[Row, ...]
    skip: int
    header: Row = ()
    """The header's cells as written; empty if there is no header."""
    row_width: int = 0
    """The usual number of cells below the header."""
    na_is_text: bool = False

    @property
    def missing(self) -> frozenset[str]:
        return MISSING - {"NA"} if self.na_is_text else MISSING

    @property
    def is_vcf(self) -> bool:
        return bool(self.preamble) and self.preamble[0].startswith("##fileformat=VCF")

    @cached_property
    def mark(self) -> DecimalMark:
        return decimal_mark(cell for row in self.rows for cell in row[:500])

    def cells(self, name: str) -> list[str]:
        """The sampled values of a column, without the missing ones."""
        index = self.names.index(name)
        return [row[index] for row in self.rows if row[index] not in MISSING]

    def numbers(self, cells: Iterable[str]) -> tuple[Floats, Bools]:
        """`parse_numbers` of some of this file's cells."""
        missing = self.missing
        text = pa.array([None if cell in missing else cell for cell in cells], pa.string())
        return parse_numbers(text, self.mark)

    def is_numeric(self, name: str) -> bool:
        return all(map(looks_numeric, self.cells(name)))

    @property
    def filled_width(self) -> int:
        """The most cells in a sampled row, not counting empty ones at its end."""
        return max((len(trimmed(row)) for row in self.rows), default=0)

    def named(self, names: Sequence[str]) -> "Head":
        """With names for the first columns of a format that has no header."""
        return replace(self, names=(*names, *self.names[len(names) :]))


def split_line(line: str, separator: str) -> Row:
    if '"' not in line:
        return tuple(line.split()) if separator == SPACES else tuple(map(str.strip, line.split(separator)))
    if separator == SPACES:
        line = line.strip().replace("\t", SPACES)
    return tuple(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))


def trimmed(row: Row) -> Row:
    """Without empty cells at the end."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def read_head(path: Path, known_names: Collection[str] = ()) -> Head:
    """Work out a table's layout. `known_names`, normalised, tell a header from a title or a row."""
    lines = dict(_first_lines(path))
    if not lines:
        raise FileError(path, "the file is empty.")
    body = [line for line in lines.values() if not _is_comment(line)] or list(lines.values())[-1:]
    separator = _separator(body, lines, known_names)
    # Only the last comment can be a header, and VCFs have thousands.
    comments = [number for number, line in lines.items() if _is_comment(line)]
    cells = {number: split_line(line, separator) for number, line in lines.items() if not _is_comment(line)}
    width = _usual_width(list(cells.values())) if cells else len(split_line(body[0], separator))
    first_row = next(
        (n for n, row in cells.items() if _is_row(row, width) or len(trimmed(row)) >= max(2, width - 1)),
        max(lines) + 1,
    )
    no_header = set(comments) - {max((number for number in comments if number < first_row), default=0)}
    rows = {n: cells.get(n) or split_line(line, separator) for n, line in lines.items() if n not in no_header}
    header_at = _header_line(rows, width, known_names)
    header = trimmed(rows[header_at]) if header_at else ()
    below = {n: row for n, row in rows.items() if n > header_at and n >= first_row}
    row_width = _usual_width(list(below.values())) if below else 0
    width = max(len(header), row_width) or width
    skip = header_at or next((n for n, row in below.items() if _is_row(row, width)), first_row) - 1
    sample = tuple(
        (*row, *[""] * width)[:width]
        for number, row in below.items()
        if number > skip and len(trimmed(row)) <= width and (len(row) >= len(header or [0] * width))
    )
    preamble = tuple(line for number, line in lines.items() if number <= skip and number != header_at)
    sample = tuple(row for row in sample if trimmed(row) != header)
    is_one_short = bool(header) and len(rows[header_at]) == width - 1
    labels = ("", *header) if is_one_short and _has_row_names(header, sample, known_names) else header
    names = _names([*labels, *[""] * (width - len(labels))])
    return Head(path, preamble, separator, names, sample, skip, header, row_width)


def _is_comment(line: str) -> bool:
    """A spreadsheet's error value in the first cell of a row does not make it one."""
    return line.lstrip(' "').startswith("#") and not re.match(r'"?#(N/A|[A-Z/0]+[!?])', line)


def _first_lines(path: Path) -> Iterator[tuple[int, str]]:
    """A quoted cell with line breaks makes one line, under the number of its last."""
    count = size = 0
    opened: list[str] = []
    with closing(read_lines(path, _FIRST_READ_BYTES)) as blocks:
        for block in blocks:
            for number, line in enumerate(block.decode(path).split("\n")[:-1], block.first):
                if number > _MAX_PREAMBLE_LINES:
                    raise FileError(path, f"no table starts in the first {_MAX_PREAMBLE_LINES:,} lines.")
                if opened or (
                    '"' in line
                    and line.count('"') % 2
                    and not _is_comment(line)
                    and _OPENS_A_CELL.search(line)
                ):
                    opened.append(line)
                    if "".join(opened).count('"') % 2 and len(opened) < MAX_CELL_LINES:
                        continue
                    line, opened = " ".join(opened), []
                if _BLANK.fullmatch(line):
                    continue
                if len(line) > MAX_COLUMNS and max(map(line.count, "\t;,| ")) >= MAX_COLUMNS:
                    raise FileError(path, f"a line has over {MAX_COLUMNS:,} columns. Split the file.", number)
                yield number, line
                count, size = count + (not _is_comment(line)), size + len(line)
                if (
                    count >= _SAMPLE_LINES
                    or (size > _SAMPLE_BYTES and count > 2)
                    or size > 4 * MAX_LINE_BYTES
                ):
                    return


def _usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


def _separator(body: Sequence[str], lines: dict[int, str], known_names: Collection[str]) -> str:
    """The first separator that most lines hold, unless only spaces make the header fit the rows."""
    top = [line for line in lines.values() if not line.startswith("##")][:10]

    def fit(separator: str) -> int:
        width = _usual_width([split_line(line, separator) for line in body[-10:]])
        rows = (split_line(line, separator) for line in top)
        return max(
            (_known(row, known_names) for row in rows if abs(len(row) - width) <= 1 < len(row)), default=0
        )

    for separator in "\t;,|":
        if 2 * sum(separator in line for line in body) <= len(body):
            continue
        # A header typed with spaces above tabs, or decimal commas between spaces.
        if any(SPACES in line for line in top) and not fit(separator) and fit(SPACES) > 1:
            continue
        if separator == "," and not fit(",") and re.search(r"\d,\d+ +[-+\d]", body[-1]):
            continue
        return separator
    return SPACES


def _known(row: Row, known_names: Collection[str]) -> int:
    return sum(
        name in known_names for name in {normalise(cell) for cell in row[:60] if not cell[:1].isdigit()}
    )


def _is_row(row: Row, width: int) -> bool:
    """Whether a line of a headerless table is data rather than a title."""
    return len(row) == width and (width == 1 or len(trimmed(row)) > 1)


def _header_line(rows: dict[int, Row], width: int, known_names: Collection[str]) -> int:
    """The header's line number, or 0 for none."""
    top = dict(list(rows.items())[:25])
    # R writes no name above its row names; a header alone has no rows to give a width.
    wide_enough = {number: row for number, row in top.items() if len(row) >= width - 1 and trimmed(row)}
    scores = {number: _known(row, known_names) for number, row in wide_enough.items()}
    best = max(scores, key=lambda number: scores[number], default=0)
    # PRSice names columns after thresholds; otherwise one known name beside numbers is somebody's ID.
    is_doubtful = (
        best and any(map(looks_numeric, rows[best][:60])) and normalise(rows[best][0]) not in ("iid", "eid")
    )
    # Among IDs and their labels, a label such as A1 is no column's name.
    if best and width == 2:
        labels = Counter(row[-1] for row in set(rows.values()))
        is_doubtful = is_doubtful or (labels[rows[best][-1]] > 1 and rows[best][-1] not in MISSING)
    if best and scores[best] >= (2 if is_doubtful else 1):
        return best
    full = [(number, row) for number, row in top.items() if _is_row(row, width)]
    if len(full) > 1 and not any(map(looks_numeric, full[0][1])) and any(map(looks_numeric, full[1][1])):
        return 0 if MISSING.intersection(full[0][1][1:]) - {""} else full[0][0]
    return 0


def _has_row_names(header: Row, rows: Sequence[Row], known_names: Collection[str]) -> bool:
    """Whether a header one name short lacks its first name, as R writes it, rather than its last."""
    if not rows or not all(row[-1] for row in rows):
        return False
    is_count = all(row[0].isdecimal() and len(row[0].lstrip("0")) <= 5 for row in rows)
    starts_with_id = normalise(header[0]) in known_names and not re.search(r"\d$", header[0])
    return is_count or all(row[0] == row[1] for row in rows) or not starts_with_id


def _names(cells: Sequence[str]) -> Row:
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(cells, 1):
        name = " ".join(cell.lstrip("# ").split()) or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} [{seen[name]}]")
    return tuple(names)
