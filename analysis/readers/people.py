"""What all tables with a row per person share: IDs read as text, and repeats accounted for."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from analysis.errors import ColumnError, FileError
from analysis.readers.head import Head
from analysis.readers.names import Names, find_columns, normalise
from analysis.readers.numbers import looks_numeric
from analysis.readers.source import Account, Source, Tally
from analysis.readers.typed_columns import may_repeat, read_typed

NAMES: Names = {
    "sample": "iid | sample sample_id sample_name samples individual individual_id ind indiv ind_id"
    " participant participant_id subject subject_id person person_id patient patient_id eid f.eid id_2"
    " | id s",
    "family": "fid family family_id id_1",
    "sampleset": "sampleset",
}
PLINK_MISSING = -9
# flashpca's eigenvectors are U1, U2...; PLINK's projections end in _AVG; UK Biobank's PCs are field 22009.
PC_NAME = re.compile(r"(pc|u|ev|principalcomponent|[fp]?22009[0a])(\d{1,9})(avg|sum)?")
SCORE_NAME = re.compile(r"(?:.*[\W_])?(?:prs|pgs|grs)(?:[\W_\d].*)?|score\d*|pt_[\d.e-]+", re.IGNORECASE)
REFERENCE_PREFIX = "reference:"
"""Starts the ID of a reference panel's member, who may also be in the study under the same name."""


@dataclass(frozen=True)
class PeopleTable:
    """`frame` is indexed by ID, as text. An ID repeats only if `families` tells its rows apart."""

    account: Account
    frame: pd.DataFrame
    families: pd.Series | None

    def facts(self) -> dict[str, object]:
        return {"samples": len(self.frame)}


def id_columns(head: Head, chosen: Mapping[str, str]) -> dict[str, str]:
    """R and pandas leave the column of row names unnamed."""
    found = find_columns(head, NAMES, chosen, strict=["sample"])
    is_unnamed = bool(head.header) and head.names[0] == "column 1" and not head.is_numeric(head.names[0])
    return {"sample": head.names[0]} | found if is_unnamed else found


def headerless_ids(head: Head) -> dict[str, str]:
    """FID and IID, as PLINK writes them, unless the second column holds measurements."""
    if any(looks_numeric(cell) and not cell.isdigit() for cell in head.cells(head.names[1])):
        return {"sample": head.names[0]}
    return {"family": head.names[0], "sample": head.names[1]}


def without_stray_minus_nines(values: pd.DataFrame, tally: Tally) -> pd.DataFrame:
    """In PCs and scores, -9 is PLINK's code for missing if no other value comes near it."""
    coded = values == PLINK_MISSING
    for name in values.columns[coded.any()]:
        if (values[name].between(PLINK_MISSING - 1, PLINK_MISSING + 1) & ~coded[name]).any():
            coded[name] = False
    if not coded.any(axis=None):
        return values
    tally.note(f"-9 was read as missing ({coded.any(axis=1).sum():,} people).")
    return values.mask(coded)


def lists_variants(head: Head, ids: Mapping[str, str]) -> bool:
    """Beside a chromosome, a column called just ID names variants."""
    has_chromosome = bool({"chrom", "chr", "chromosome"} & set(map(normalise, head.names[:100])))
    return has_chromosome and normalise(ids.get("sample", "id")) == "id"


def require_id(head: Head, columns: Mapping[str, str]) -> None:
    if "sample" not in columns:
        raise ColumnError(head.path, "sample", "no column is named like a person's ID (IID, sample, ID).")


def read_people(
    source: Source,
    tally: Tally,
    *,
    numbers: Collection[str] = (),
    text: Collection[str] = (),
    either: Collection[str] = (),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The IDs (`sample`, `family`) and the wanted columns of rows that have an ID, indexed by line."""
    ids = {role: source.columns[role] for role in NAMES if role in source.columns}
    frame = read_typed(source.layout, tally, numbers=numbers, text={*ids.values(), *text}, either=either)
    named = frame[ids["sample"]].notna()
    if not named.any():
        raise FileError(source.path, f"no row has an ID in column {ids['sample']}. Give each person one.")
    tally.drop("no ID", (~named).sum())
    frame = frame[named]
    keys = pd.DataFrame(
        {"sample": frame[ids["sample"]], "family": frame.get(ids.get("family", ""))}, dtype="str"
    )
    if "sampleset" in ids:
        is_reference = frame[ids["sampleset"]].str.lower() == "reference"
        keys.loc[is_reference, "sample"] = REFERENCE_PREFIX + keys["sample"][is_reference]
        if is_reference.any():
            tally.note("The reference panel's rows are kept apart from the study's people.")
    return keys, frame[[*text, *either, *numbers]]


def one_row_each(
    source: Source, ids: pd.DataFrame, values: pd.DataFrame, tally: Tally
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Repeats that agree count once; where they differ, none is believed."""
    if may_repeat(ids["sample"]):
        again = pd.concat([ids, values], axis=1, ignore_index=True).duplicated()
        tally.drop("repeated row", again.sum())
        ids, values = ids[~again], values[~again]
        clash = ids.duplicated(keep=False)
        tally.drop("ID repeated with different values", clash.sum())
        if clash.any():
            lines = ids.index[ids["sample"] == ids["sample"][clash].iloc[0]]
            tally.note(f"Lines {lines[0]:,} and {lines[1]:,} give one ID different values; keep one of them.")
        ids, values = ids[~clash], values[~clash]
    if ids.empty:
        raise FileError(source.path, "no row has values and an ID of its own. Give each person one row.")
    return ids, values


def by_person(ids: pd.DataFrame, values: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series | None]:
    """The `frame` and `families` of a `PeopleTable`."""
    families = ids["family"].fillna("0").reset_index(drop=True) if ids["family"].notna().any() else None
    return values.set_axis(pd.Index(ids["sample"], name="sample")), families
