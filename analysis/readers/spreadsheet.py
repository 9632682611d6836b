"""Excel workbooks, turned into tab-separated text so that they are read like any other table."""

import csv
import io
import zipfile
from pathlib import Path

from analysis.errors import FileError

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm")
MAX_UNPACKED_BYTES = 1 << 30
MAX_CELLS = 50_000_000


def first_sheet_as_text(path: Path) -> bytes:
    """The first visible sheet that holds anything, with its rows numbered as in Excel."""
    from python_calamine import CalamineError, CalamineWorkbook

    too_large = FileError(path, "the workbook is too large. Save the sheet as CSV.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise too_large
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = (
                workbook.get_sheet_by_name(name, load_merged_cells=False) for name in visible_sheets(path)
            )
            sheet = next((sheet for sheet in sheets if sheet.height), None)
    except (zipfile.BadZipFile, CalamineError) as error:
        raise FileError(path, f"the workbook is damaged ({error}). Save it again.") from None
    if sheet is None or sheet.start is None:
        return b""
    if sheet.height * sheet.width > MAX_CELLS:
        raise too_large
    text = io.StringIO("\n" * sheet.start[0])
    text.seek(0, io.SEEK_END)
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_as_typed, row) for row in sheet.to_python())
    return text.getvalue().encode()


def visible_sheets(path: Path) -> list[str]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with CalamineWorkbook.from_path(path) as workbook:
        return [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]


def _as_typed(cell: object) -> object:
    """Excel stores the ID 1001 as 1001.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
