"""Tables of results, under headings for people."""

from collections.abc import Mapping

import pandas as pd

from components.spec.exhibit import Exhibit

Columns = Mapping[str, tuple[str, str]]
"""A heading and a number format for each column to show."""

NEEDED = "“Needed” is the size of the corrected set."
SET_COLUMNS: Columns = {
    "lead": ("Lead", ""),
    "set_size": ("Size", ","),
    "claimed_coverage": ("Claimed", ".1%"),
    "corrected_coverage": ("Corrected", ".1%"),
    "interval": ("Interval", ""),
    "corrected_set_size": ("Needed", ".0f"),
}


def tabulated(sentence: str, rows: pd.DataFrame, columns: Columns) -> Exhibit:
    """Columns with nothing in them are left out."""
    if "corrected_low" in rows:
        ends = zip(rows["corrected_low"], rows["corrected_high"], strict=True)
        intervals = [f"{100 * low:.1f}–{high:.1%}" for low, high in ends]
        rows = rows.assign(interval=pd.Series(intervals, rows.index).where(rows["corrected_low"].notna()))
    shown = rows.filter(list(columns)).dropna(axis=1, how="all") if len(rows) else rows.filter(list(columns))
    table = shown.rename(columns={name: heading for name, (heading, _) in columns.items()})
    return Exhibit(
        sentence, table=table, formats={heading: spec for heading, spec in columns.values() if spec}
    )
