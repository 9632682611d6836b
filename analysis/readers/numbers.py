"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Bools, Floats

MISSING = frozenset(
    spelling
    for word in ("", ".", "-", "NA", "N/A", "#N/A", "#NA", "<NA>", "NaN", "-NaN", "NULL", "\\N")
    for spelling in (word, word.lower(), word.upper())
)
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"
_LOOKS_NUMERIC = re.compile(r"[+\-−]?[.,]?\d[\d.,]*([eE][+\-−]?\d+)?")
# One mark before three digits (1,234 or 1.234) settles nothing; any other use does.
_DECIMAL = {
    mark: re.compile(
        rf"[+\-−]?(?![1-9]\d{{0,2}}\{mark}\d{{3}}$)(\d+|\d{{1,3}}(\{other}\d{{3}})+)\{mark}\d+([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class DecimalMark(Enum):
    POINT = "."
    COMMA = ","
    UNSEEN = ""


def looks_numeric(cell: str) -> bool:
    return _LOOKS_NUMERIC.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str]) -> DecimalMark:
    """The mark that a sample of a file's cells shows it to use."""
    comma = False
    for cell in cells:
        if "." in cell and _DECIMAL["."].fullmatch(cell):
            return DecimalMark.POINT
        comma = comma or ("," in cell and _DECIMAL[","].fullmatch(cell) is not None)
    return DecimalMark.COMMA if comma else DecimalMark.UNSEEN


def plain_spelling(cells: pa.Array, mark: DecimalMark) -> pa.Array:
    """Text with grouping marks removed, a point for decimals and an ASCII minus."""
    cells = pc.replace_substring(cells, "−", "-")
    grouping = {
        DecimalMark.POINT: r"([, '\x{a0}\x{202f}]\d{3})+(\.\d+)?",
        DecimalMark.COMMA: r"([. '\x{a0}\x{202f}]\d{3})+(,\d+)?",
        DecimalMark.UNSEEN: r"((,\d{3}){2,}|([ '\x{a0}\x{202f}]\d{3})+)",
    }[mark]
    grouped = pc.match_substring_regex(cells, rf"^[+-]?[1-9]\d{{0,2}}{grouping}$")
    if pc.any(grouped).as_py():
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, rf"[^\d+\-{mark.value}]", ""), cells)
    if mark is DecimalMark.COMMA:
        return pc.replace_substring(cells, ",", ".")
    could_be_thousands = pc.match_substring_regex(cells, r"^[+-]?[1-9]\d{0,2},\d{3}$")
    return pc.if_else(could_be_thousands, cells, pc.replace_substring(cells, ",", "."))


def parse_numbers(cells: pa.Array, mark: DecimalMark) -> tuple[Floats, Bools]:
    """The values, NaN where there is none, and which cells hold text that is not a number."""
    cells = plain_spelling(cells, mark)
    is_number = pc.match_substring_regex(cells, _NUMBER)
    values = pc.cast(pc.if_else(is_number, cells, None), pa.float64())
    is_text = pc.fill_null(pc.invert(is_number), False)
    return np.asarray(values), np.asarray(is_text)


def not_a_number(column: str, cell: str) -> str:
    if re.fullmatch(r"[+-]?[\d.]+,\d+", cell):
        return (
            f"“{cell}” in column {column} could have a decimal comma or a thousands mark. "
            "Write numbers with a decimal point and no thousands mark."
        )
    return f"“{cell[:40]}” in column {column} is not a number. Correct it, or write NA."
