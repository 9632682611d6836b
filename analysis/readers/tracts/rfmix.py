"""RFMix 2 and Gnomix: calls per window (msp) and posteriors (fb), with columns for each haplotype."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints
from analysis.errors import FileError
from analysis.readers.archives import CUT_SHORT
from analysis.readers.head import Head, split_line, trimmed
from analysis.readers.numbers import DecimalMark, not_a_number
from analysis.readers.source import Source, Tally
from analysis.readers.table import body_lines, chromosome_codes
from analysis.readers.tracts.boundaries import are_apart
from analysis.readers.tracts.calls import (
    UNCALLED,
    Calls,
    ancestry_key,
    haplotype_numbers,
    misplaced,
    not_a_position,
)
from analysis.readers.tracts.runs import RunFinder, Sites, calls_from_runs

MSP_COLUMN = re.compile(r"(?P<sample>.+)\.(?P<haplotype>[01])")
POSTERIOR_COLUMN = re.compile(r"(?P<sample>.+):::(?P<haplotype>hap[12]):::(?P<ancestry>.+)", re.IGNORECASE)
_KEY_LINE = re.compile(r"\W*subpopulation.order.codes:(.*)", re.IGNORECASE)
_MAX_CODE = 1000

QuickParser = Callable[[bytes, int], NDArray[Any] | None]
"""The values in a line from an offset on, or None if the line needs a closer look."""


def read_msp(source: Source, tally: Tally) -> Calls:
    head = source.layout
    columns, samples, haplotypes = _haplotypes(head, _haplotype_columns(head, MSP_COLUMN))
    tab_and_zero = np.uint16(ord(head.separator) + (ord("0") << 8))

    def single_digits(line: bytes, offset: int) -> Ints | None:
        if len(line) - offset != 2 * len(columns):
            return None
        pairs = np.frombuffer(line, "<u2", len(columns), offset - 1) - tab_and_zero
        digits = pairs >> 8
        return None if np.bitwise_or.reduce(pairs) & 0xFF or digits.max() > 9 else digits

    table, finder = _WideTable(source, columns, single_digits, tally), RunFinder(haplotypes)
    for values in table:
        if values.dtype.kind == "f":
            values = np.where(values >= 0, values, UNCALLED)
            for odd in values[(values > _MAX_CODE) | (np.floor(values) != values)][:1]:
                raise FileError(head.path, f"{odd:g} is not an ancestry code. Correct it.", table.lines[-1])
            values = values.astype(np.int16)
        finder.add_row(values)
    runs = finder.runs(head.path)
    tally.note("Windows are taken as written, even one that spans a centromere, where there are no markers.")
    sites = Sites(table.chromosomes(), *map(table.numbers, ("start", "end", "start_cm", "end_cm")))
    return calls_from_runs(head.path, samples, _key(head.preamble), sites, runs, tally)


def read_posteriors(source: Source, tally: Tally) -> Calls:
    head = source.layout
    columns = dict(_haplotype_columns(head, POSTERIOR_COLUMN))
    matches = list(columns.values())
    names = list(dict.fromkeys(match["ancestry"] for match in matches))
    place = {(m["sample"], m["haplotype"], m["ancestry"]): index for index, m in enumerate(matches)}
    firsts = list({(match["sample"], match["haplotype"]): match for match in matches}.values())
    if len(firsts) * len(names) != len(place):
        raise FileError(head.path, "some haplotypes lack a column for an ancestry. Use the file as written.")
    grid = np.array([[place[m["sample"], m["haplotype"], name] for name in names] for m in firsts])
    _, samples, haplotypes = _haplotypes(head, enumerate(firsts))

    def decimals(line: bytes, offset: int) -> Floats | None:
        if head.mark is DecimalMark.COMMA or not line[offset:].strip():
            return None
        try:
            values = np.loadtxt([line[offset:].decode()], delimiter=head.separator, ndmin=1)
        except ValueError:
            return None
        return values if len(values) == len(columns) else None

    table, finder = _WideTable(source, list(columns), decimals, tally), RunFinder(haplotypes)
    previous = "", np.nan
    for values in table:
        posterior = values[grid]
        top = posterior.max(axis=1)
        is_best = posterior == top[:, None]
        calls = np.where(is_best.sum(axis=1) == 1, is_best.argmax(axis=1), UNCALLED)
        marker = table.latest_marker()
        finder.add_row(calls, np.nan_to_num(top), anew=are_apart(previous, marker))
        previous = marker
    runs = finder.runs(head.path)
    tally.note("Each marker takes its most probable ancestry; ties are uncalled.")
    cm = table.numbers("start_cm")
    sites = Sites(table.chromosomes(), table.numbers("start"), None, cm, cm)
    return calls_from_runs(head.path, samples, dict(enumerate(names)), sites, runs, tally)


def _key(lines: Sequence[str]) -> Mapping[int, str]:
    return next((ancestry_key(match[1]) for match in map(_KEY_LINE.match, lines) if match), {})


def _haplotype_columns(head: Head, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
    for name in head.names:
        if name.endswith(" [2]") and pattern.fullmatch(name[:-4]):
            raise FileError(head.path, f"two columns are named {name[:-4]}. Give each person one ID.")
    return ((index, match) for index, match in enumerate(map(pattern.fullmatch, head.names)) if match)


def _haplotypes(
    head: Head, columns: Iterable[tuple[int, re.Match[str]]]
) -> tuple[list[int], list[str], Ints]:
    """The columns' places, the people, and each column's haplotype."""
    people: dict[str, int] = {}
    labels: dict[str, int] = {}
    found = (
        (
            index,
            people.setdefault(match["sample"], len(people)),
            labels.setdefault(match["haplotype"], len(labels)),
        )
        for index, match in columns
    )
    index, person, label = np.fromiter(found, np.dtype((int, 3))).T
    return (
        index.tolist(),
        list(people),
        2 * person + np.array(haplotype_numbers(head.path, list(labels)))[label],
    )


class _WideTable:
    """Yields each row's values for the haplotypes, and keeps the cells that place the row.

    Column-wise parsers slow to a crawl on tens of thousands of columns, so this goes line by line.
    """

    def __init__(self, source: Source, columns: list[int], quick: QuickParser, tally: Tally) -> None:
        self._head, self._columns, self._quick, self._tally = source.layout, columns, quick, tally
        self._roles = {role: self._head.names.index(name) for role, name in source.columns.items()}
        self._leading = max(columns[0], max(self._roles.values()) + 1)
        self._places: list[Sequence[str]] = []
        self.lines: list[int] = []

    def __iter__(self) -> Iterator[NDArray[Any]]:
        head, leading = self._head, self._leading
        separator = head.separator.encode()
        is_usual = self._columns == list(range(leading, len(head.names)))
        for block in body_lines(head):
            for number, line in enumerate(io.BytesIO(block.data), block.first):
                *cells, _ = line[:1000].split(separator, leading)
                start = separator.join(cells)
                is_plain = is_usual and len(cells) == leading and b'"' not in start and start.isascii()
                values = self._quick(line, len(start) + 1) if is_plain and start[:1].isalnum() else None
                if values is not None:
                    place: Sequence[str] = start.decode().split(head.separator)
                else:
                    is_cut = block.unterminated and number == block.first + block.count - 1
                    row = self._row(line.decode(errors="replace"), number, is_cut)
                    if not row:
                        continue
                    place = row[:leading]
                    values = self._parsed([row[index] for index in self._columns], [number] * len(row))
                self._places.append(place)
                self.lines.append(number)
                yield values

    def _row(self, line: str, number: int, unterminated: bool) -> Sequence[str]:
        """The cells of a row; none for a line that holds no data."""
        head = self._head
        row = split_line(line.rstrip("\n"), head.separator)
        cells, width = trimmed(row), max(self._columns[-1] + 1, self._leading)
        if not cells:
            return ()
        is_header = cells[0] == head.header[0]
        if (is_header and cells != head.header) or _key([line]) not in ({}, _key(head.preamble)):
            problem = "this header has other people or ancestry codes than the first. Keep the files apart."
            raise FileError(head.path, problem, number)
        if is_header or cells[0].startswith("#"):
            self._tally.drop("repeated header" if is_header or _key([line]) else "comment line")
            return ()
        if unterminated and len(cells) < width:
            raise FileError(head.path, CUT_SHORT, number)
        if len(row) < width or len(cells) > len(head.names):
            problem = f"{len(row):,} fields where the table has {len(head.names):,}. Write the file again."
            raise FileError(head.path, problem, number)
        return row

    def _parsed(self, cells: list[str], lines: Sequence[int], column: str = "of calls") -> Floats:
        values, is_text = self._head.numbers(cells)
        for index in np.flatnonzero(is_text)[:1]:
            raise FileError(self._head.path, not_a_number(column, cells[index]), lines[index])
        return values

    def _cells(self, role: str) -> list[str]:
        return [place[self._roles[role]].strip() for place in self._places]

    def latest_marker(self) -> tuple[str, float]:
        """The chromosome and position of the row just yielded."""
        chrom, start = (self._places[-1][self._roles[role]].strip() for role in ("chrom", "start"))
        if start.isdecimal():
            return chrom, float(start)
        return chrom, self._parsed([start], self.lines[-1:], self._head.names[self._roles["start"]])[0]

    def chromosomes(self) -> Ints:
        return chromosome_codes(pa.array(self._cells("chrom"), pa.string()))

    def numbers(self, role: str) -> Floats:
        if role not in self._roles:
            return np.full(len(self.lines), np.nan)
        values = self._parsed(self._cells(role), self.lines, self._head.names[self._roles[role]])
        if role in ("start", "end"):
            for row in np.flatnonzero(misplaced(values))[:1]:
                raise FileError(self._head.path, not_a_position(values[row]), self.lines[row])
        return values
