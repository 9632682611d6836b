"""Tables of results, under headings for people."""

from collections.abc import Mapping

import pandas as pd

from components.spec.exhibit import Exhibit

Columns = Mapping[str, tuple[str, str]]
"""A heading and a number format for each column to show."""

SET_COLUMNS: Columns = {
    "lead": ("Lead", ""),
    "set_size": ("Size", ","),
    "claimed_coverage": ("Claimed", ".1%"),
    "corrected_coverage": ("Corrected", ".1%"),
    "corrected_low": ("From", ".1%"),
    "corrected_high": ("To", ".1%"),
    "corrected_set_size": ("Corrected size", ".0f"),
}


def tabulated(sentence: str, rows: pd.DataFrame, columns: Columns) -> Exhibit:
    """Columns with nothing in them are left out."""
    shown = rows.filter(list(columns)).dropna(axis=1, how="all") if len(rows) else rows.filter(list(columns))
    table = shown.rename(columns={name: heading for name, (heading, _) in columns.items()})
    return Exhibit(
        sentence, table=table, formats={heading: spec for heading, spec in columns.values() if spec}
    )
