"""/data: every file's account, how the files match, and the means to add or correct one."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from analysis.errors import InputError
from analysis.inspection.contents import Inspection, inspect_input, inspect_study
from analysis.inspection.variant_matching import match_variants
from analysis.readers.head import Head, read_head
from analysis.readers.registry import KNOWN_NAMES, READERS
from analysis.readers.source import Kind
from analysis.study.discovery import Found
from components.pages.overview import PEOPLE_MATCHED, matching_table
from components.spec.exhibit import Exhibit, Link
from components.spec.form import Form
from components.spec.page import Card, NothingToShow, Page, Tab, Visit
from components.widgets.file_tools import column_picker, drop_zone
from components.wording import counted, dropped_rows

_NOT_READ = {Kind.COMPANION: "Companion", Kind.UNSUPPORTED: "Not supported", None: "Not opened"}


@dataclass(frozen=True)
class DataView:
    file: Found | None


def view(visit: Visit, form: Form) -> DataView:
    files = {file.name: file for file in sorted(visit.study.files, key=lambda file: file.error is None)}
    return DataView(
        files[form.choice("file", "File", list(files), style="stepper")]
        if files and form.tab == "columns"
        else None
    )


def _title(kind: Kind | None) -> str:
    return READERS[kind].title if kind in READERS else _NOT_READ[kind]


def add_files(_visit: Visit, _view: DataView) -> Exhibit:
    return Exhibit("", body=drop_zone)


def files(visit: Visit, _view: DataView) -> Exhibit:
    inspections = inspect_study(visit.study)
    if not inspections:
        raise NothingToShow("The study has no files yet. Drop some above.")
    table = pd.DataFrame(_row(number, each) for number, each in enumerate(inspections))
    sentence = (
        f"{counted(int(table['Rows used'].sum()), 'row')} used and {table['Dropped'].sum():,.0f} dropped. "
        "Click a file to see or change its columns."
    )
    return Exhibit(sentence, table=table, formats={"Rows used": ",", "Dropped": ","})


def _row(number: int, each: Inspection) -> dict[str, object]:
    account, several = each.account, len(each.files) > 1
    part = each.label.partition(" · ")[2]
    return {
        "_key": f"{number} {each.files[0]}",
        "File": each.files[0] + f" and {len(each.files) - 1:,} more" * several + f" ({part})" * bool(part),
        "Kind": _title(each.kind),
        "Format": each.format,
        "Build": each.build or "",
        "Rows used": account.rows if account else float("nan"),
        "Dropped": sum(account.dropped.values()) if account else float("nan"),
        "Why": each.error or (dropped_rows(account) if account else ""),
    }


def to_columns(_visit: Visit, _view: DataView, key: Any) -> Link:
    return Link("/data", {"tab": ["columns"], "file": [str(key).partition(" ")[2]]})


def columns(visit: Visit, view: DataView) -> Exhibit:
    file = view.file
    if file is None:
        raise NothingToShow("The study has no files yet.")
    found = [inspect_input(visit.study, item) for item in visit.study.inputs if file.name in item.files]
    errors = [str(file.error)] if file.error else [each.error for each in found if each.error]
    notes = [note for each in found if each.account for note in each.account.notes]
    source = file.sources[0] if file.sources else None
    sentence = f"{_title(source.kind)}: {source.format}." if source else "This file is not opened yet."
    for each in found:
        if each.account:
            dropped = f"; dropped: {dropped_rows(each.account)}" if each.account.dropped else ", none dropped"
            sentence += (
                f" {each.label + ': ' if len(found) > 1 else ''}{counted(each.account.rows, 'row')} "
                f"used{dropped}."
            )
    head = source.head if source else _head(file)
    asked = getattr(file.error, "role", None) or next(
        (each.asks_for for each in found if each.asks_for), None
    )
    picker = partial(column_picker, visit.study, file, head, asked) if head and head.rows else None
    return Exhibit(sentence, body=picker, alerts=errors, notes=list(dict.fromkeys(notes)), title=file.name)


def _head(file: Found) -> Head | None:
    try:
        return read_head(file.path, KNOWN_NAMES) if file.path.is_file() else None
    except (InputError, OSError):
        return None


def variants_matched(visit: Visit, _view: DataView) -> Exhibit:
    matching = match_variants(visit.study)
    if matching is None:
        raise NothingToShow("No file in this study lists variants.")
    sentence = f"Each file is matched against {matching.basis}, the largest."
    return Exhibit(sentence, table=matching_table(matching, "Variants"), alerts=matching.notes)


PAGE = Page(
    "/data",
    "Data",
    "data",
    view,
    [
        Tab(
            "files",
            "Files",
            [
                Card("add", "Add files", add_files, height=100),
                Card(
                    "files",
                    "Files",
                    files,
                    "Kinds and formats are recognised from each file's first lines. Files that differ only "
                    "in their chromosome or person are one dataset. Every row is either used or counted "
                    "here with its reason.",
                    height=640,
                    on_click=to_columns,
                ),
            ],
        ),
        Tab("columns", "Columns", [Card("columns", "Columns", columns, height=400)]),
        Tab(
            "matching",
            "Matching",
            [
                PEOPLE_MATCHED,
                Card(
                    "variants-matched",
                    "Variants across files",
                    variants_matched,
                    "Variants are matched by chromosome and position, or by name where a file has no "
                    "positions. Duplicates share a position and alleles. If the same names lie at "
                    "different positions, the builds differ.",
                    height=440,
                ),
            ],
        ),
    ],
)
