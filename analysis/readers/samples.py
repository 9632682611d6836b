"""Sample and phenotype tables: any columns, one row per person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.arrays import Bools, Floats
from analysis.errors import FileError
from analysis.readers import people
from analysis.readers.head import Head
from analysis.readers.names import Names, normalise
from analysis.readers.numbers import looks_numeric, not_a_number, parse_numbers
from analysis.readers.people import (
    PLINK_MISSING,
    PeopleTable,
    by_person,
    headerless_ids,
    id_columns,
    one_row_each,
    read_people,
    require_id,
)
from analysis.readers.source import Choices, Kind, Source, Tally, plain_name
from analysis.readers.table import read_frame
from analysis.readers.typed_columns import release_freed_memory

NAMES: Names = people.NAMES
MAX_COLUMNS = 5_000
PARENT_COLUMNS = ("pat", "mat", "father", "mother", "paternalid", "maternalid")
SEX_COLUMNS = ("sex", "gender")

_SEXES = {"1": "male", "2": "female", "0": None, "-9": None}
_FAM_COLUMNS = ("FID", "IID", "father", "mother", "sex", "phenotype")
_PLINK_SUFFIXES = (".phe", ".phen", ".pheno", ".cov", ".covar", ".qcovar", ".clst")
_OTHER_CONTINENTS = {"AF", "AN", "AS", "EU", "OC", "SA"}
_FEW_STRAYS = 0.02
_MANY_VALUES = 20
_MOST_LABELS = 200


@dataclass(frozen=True)
class SampleTable(PeopleTable):
    """Columns are floats or text.

    Attributes
    ----------
    faults
        Why a mostly numeric column was left as text.
    is_plink
        The table follows PLINK's conventions, under which 0 is missing in a trait coded 1/2.
    """

    faults: dict[str, str]
    is_plink: bool

    def facts(self) -> dict[str, object]:
        return {**super().facts(), "variables": list(self.frame.columns)}


def recognise(head: Head, choices: Choices) -> list[Source]:
    layout, name = "table", plain_name(head.path).lower()
    if not head.header and not choices.columns:
        if len(head.names) < 2 or not head.rows:
            return []
        if name.endswith(".fam"):
            head, layout = head.named(_FAM_COLUMNS[: len(head.names)]), "PLINK fam"
        elif name.endswith(_PLINK_SUFFIXES) or (
            len(head.names) > 2 and all(r[0] in ("0", r[1]) for r in head.rows)
        ):
            head, layout = head.named(_FAM_COLUMNS[2 - len(headerless_ids(head)) : 2]), "PLINK, no header"
        elif len(head.names) == 2 and _looks_like_labels(head, bool(choices.kind)):
            head, layout = head.named(("sample", "label")), "labels"
        elif not choices.kind:
            return []
    columns = id_columns(head, choices.columns)
    if not choices.kind and (
        people.lists_variants(head, columns) or not ("sample" in columns or _has_unique_column(head))
    ):
        return []
    require_id(head, columns)
    return [
        Source(head.path, Kind.SAMPLES, "PLINK psam" if name.endswith(".psam") else layout, head, columns)
    ]


def _looks_like_labels(head: Head, may_be_numbers: bool) -> bool:
    ids, labels = map(head.cells, head.names)
    return len(set(ids)) == len(ids) > 2 * len(set(labels)) and (
        may_be_numbers or not head.is_numeric(head.names[1])
    )


def _has_unique_column(head: Head) -> bool:
    """Whether the first column could be IDs under a name that we do not know."""
    first = head.cells(head.names[0])
    return len(head.names) > 1 and len(set(first)) == len(first) > 2 and not head.is_numeric(head.names[0])


def read(sources: Sequence[Source]) -> SampleTable:
    (source,), tally = sources, Tally()
    head, ids = source.layout, {source.columns.get(role) for role in ("sample", "family")}
    if len(head.names) > MAX_COLUMNS:
        raise FileError(source.path, f"the table has over {MAX_COLUMNS:,} columns. Keep those that you need.")
    names = [name for name in head.names if name not in ids]
    coded = {*PARENT_COLUMNS, *SEX_COLUMNS}
    either = {name for name in names if normalise(name) not in coded and head.is_numeric(name)}
    either -= set(source.columns.values())
    keys, cells = read_people(source, tally, text=set(names) - either, either=either)
    cells = _with_north_america(head, cells[names], tally)
    table = describe_people(source, *one_row_each(source, keys, cells, tally), tally)
    release_freed_memory()
    return table


def _with_north_america(head: Head, cells: pd.DataFrame, tally: Tally) -> pd.DataFrame:
    """Among nothing but the codes of other continents, NA is one of them."""
    for name in [name for name in cells.columns if cells[name].dtype != float and cells[name].hasnans]:
        labels = set(cells[name].dropna().unique())
        if len(labels) > 1 and labels <= _OTHER_CONTINENTS:
            written = read_frame(replace(head, na_is_text=True), Tally(), text=[name])[name]
            cells[name] = written.reindex(cells.index)
            if count := (cells[name] == "NA").sum():
                tally.note(
                    f"In column {name}, NA stands among codes of continents and was kept as a label "
                    f"({count:,} people). Leave a cell empty if its value is missing."
                )
    return cells


def describe_people(source: Source, ids: pd.DataFrame, cells: pd.DataFrame, tally: Tally) -> SampleTable:
    """Give each column of text its type. Rows are indexed by line."""
    columns: dict[str, pd.Series | Floats] = {}
    faults = {}
    for name in cells.columns:
        text, key = cells[name], normalise(name)
        if text.dtype == float:
            columns[name] = _without_missing_code(name, text.to_numpy(), tally)
            continue
        if source.format == "PLINK psam":
            text = text.mask(text == "NONE")
        values, is_text = parse_numbers(pa.array(text).cast(pa.string()), source.layout.mark)
        if key in PARENT_COLUMNS:
            columns[name] = text.mask(text == "0")
        elif key in SEX_COLUMNS and source.format.startswith("PLINK") and text.dropna().isin(_SEXES).all():
            columns[name] = text.map(_SEXES).astype("str")
        elif not is_text.any():
            columns[name] = _without_missing_code(name, values, tally)
        else:
            columns[name] = _one_spelling_each(name, text.mask(text == str(PLINK_MISSING)), tally)
            if _is_meant_as_numbers(text, is_text):
                line = text.index[is_text][0]
                faults[name] = str(FileError(source.path, not_a_number(name, text[line]), line))
                tally.note(faults[name])
    filled = {name: values for name, values in columns.items() if pd.notna(values).any()}
    frame, families = by_person(ids, pd.DataFrame(filled, index=cells.index, copy=False))
    is_plink = normalise(source.columns["sample"]) == "iid"
    return SampleTable(tally.account(len(frame)), frame, families, faults, is_plink)


def _one_spelling_each(name: str, labels: pd.Series, tally: Tally) -> pd.Series:
    """Labels that differ only in letter case are one label, in its most common spelling."""
    spellings = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    if len(spellings) > _MOST_LABELS:
        return labels
    usual = {label.lower(): label for label in reversed(spellings)}
    # Single letters are codes, such as batches a and A.
    changes = {
        label: usual[label.lower()]
        for label in spellings
        if usual[label.lower()] != label and (len(label) > 1 or normalise(name) in SEX_COLUMNS)
    }
    for old, new in changes.items():
        tally.note(f"In column {name}, “{old}” was read as “{new}”.")
    return labels.replace(changes)


def _is_meant_as_numbers(text: pd.Series, is_text: Bools) -> bool:
    """Batches 1, 2, 3 and `pilot` are categories; a thousand ages and one `unknown` are not."""
    stray = text[is_text]
    if all(map(looks_numeric, stray.head(20))):
        return True
    return len(stray) < _FEW_STRAYS * text.count() or text[~is_text].nunique() > _MANY_VALUES


def _without_missing_code(name: str, values: Floats, tally: Tally) -> Floats:
    """-9 means missing, except among whole numbers that run past it, where it is just another value."""
    coded = values == PLINK_MISSING
    others = values[np.isfinite(values) & ~coded]
    if coded.any() and (others % 1 == 0).all() and (np.abs(others - PLINK_MISSING) == 1).any():
        tally.note(f"In column {name}, -9 was kept as a value, because -8 or -10 occurs too.")
        coded[:] = False
    elif coded.any():
        tally.note(f"In column {name}, -9 was read as missing ({coded.sum():,} people).")
    missing = coded | np.isinf(values)
    return np.where(missing, np.nan, values) if missing.any() else values
