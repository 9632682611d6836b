"""Sortable, filterable tables."""

import json
from collections.abc import Mapping
from typing import Any

import dash_ag_grid as dag
import pandas as pd

MAX_ROWS = 20_000
_ROW_PIXELS, _HEADER_PIXELS, _PIXELS_PER_LETTER = 34, 40, 7.2
_WRAPS_FROM_LETTERS = 44
# The colours come from the page, so that one theme serves light and dark.
_THEME = {
    "fontFamily": "inherit",
    "fontSize": 13,
    "headerFontSize": 12,
    "headerFontWeight": 600,
    "backgroundColor": "var(--card)",
    "foregroundColor": "var(--ink)",
    "headerTextColor": "var(--soft)",
    "headerBackgroundColor": "var(--card)",
    "borderColor": "var(--line)",
    "accentColor": "var(--accent)",
    "wrapperBorder": False,
    "headerColumnResizeHandleColor": "transparent",
    "cellHorizontalPadding": 10,
    "browserColorScheme": "inherit",
}


def grid(frame: pd.DataFrame, formats: Mapping[str, str], grid_id: dict[str, str], height: int) -> dag.AgGrid:
    """Fields are numbered, because AG Grid reads a dot in a field's name as a path."""
    frame = frame.head(MAX_ROWS)
    fields = {name: name if name.startswith("_") else f"c{i}" for i, name in enumerate(frame.columns)}
    columns = [
        _column(frame[name], field, formats.get(name))
        for name, field in fields.items()
        if name != field and not _is_blank(frame[name])
    ]
    fits = _HEADER_PIXELS + _ROW_PIXELS * len(frame) <= height
    return dag.AgGrid(
        id=grid_id,
        rowData=json.loads(frame.rename(columns=fields).to_json(orient="records", double_precision=15)),
        columnDefs=columns,
        defaultColDef={"sortable": True, "filter": True, "resizable": True},
        getRowId="params.data._key" if "_key" in fields else None,
        dashGridOptions={
            "theme": {"function": f"themeQuartz.withParams({json.dumps(_THEME)})"},
            "domLayout": "autoHeight" if fits else "normal",
            "rowHeight": _ROW_PIXELS,
            "headerHeight": _HEADER_PIXELS,
            "enableCellTextSelection": True,
            "animateRows": False,
            "suppressColumnMoveAnimation": True,  # Or headers slide over each other as a table opens.
        },
        style={"height": None if fits else height},
    )


def _is_blank(cells: pd.Series) -> bool:
    """Such as the reasons for dropping rows, when none was dropped."""
    return not cells.empty and bool(cells.eq("").fillna(False).all())


def _column(cells: pd.Series, field: str, number_format: str | None) -> dict[str, Any]:
    name = str(cells.name)
    is_number = pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells)
    letters = 9 if is_number else max((len(str(cell)) for cell in cells.head(200)), default=0)
    width = max(
        len(name) * _PIXELS_PER_LETTER + 48, min(letters, _WRAPS_FROM_LETTERS) * _PIXELS_PER_LETTER + 24
    )
    column: dict[str, Any] = {"field": field, "headerName": name, "flex": width, "minWidth": width}
    if is_number:
        spec = number_format or ("," if pd.api.types.is_integer_dtype(cells) else ".3~g")
        formatter = f"params.value == null ? '' : d3.format({json.dumps(spec)})(params.value)"
        return column | {
            "type": "rightAligned",
            "cellDataType": "number",
            "valueFormatter": {"function": formatter},
        }
    if letters > _WRAPS_FROM_LETTERS:
        column |= {"wrapText": True, "autoHeight": True, "cellClass": "wrapped", "minWidth": 220}
    return column | {"cellDataType": "text"}
