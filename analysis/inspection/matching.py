"""How well the people of a study's files match."""

import re
from dataclasses import dataclass

import pandas as pd

from analysis.membership import is_among
from analysis.readers.people import PeopleTable
from analysis.readers.source import Kind
from analysis.study.inputs import Input
from analysis.study.people import PERSON_KINDS, ids_in, is_reference, join_people, readable
from analysis.study.study import Study

_REPEAT_REASONS = ("repeated row", "ID repeated with different values")
_NAMES_COMPARED = 200_000
_DOUBLED = re.compile(r"^(.+)[_:]\1$")


@dataclass(frozen=True)
class Matching:
    """Each file against `basis`, the one that the others are joined to.

    `table` has columns label, kind, total, matched (also in the basis), unmatched (not in it),
    missing (in the basis only) and repeated.
    """

    table: pd.DataFrame
    basis: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PeopleMatching(Matching):
    distinct: int
    in_all: int


def match_people(study: Study) -> PeopleMatching | None:
    """Against the largest sample table, or failing that the largest file. Reference panels are left out."""
    people = join_people(study)
    files = [(item, data, ids_in(data, people)) for item, data in readable(study.of_kind(*PERSON_KINDS))]
    files = [(item, data, ids[~is_reference(ids)]) for item, data, ids in files if len(ids)]
    if not files:
        return None
    files.sort(key=lambda file: PERSON_KINDS.index(file[0].kind))
    basis, _, basis_ids = max(files, key=lambda file: (file[0].kind is Kind.SAMPLES, len(file[2])))
    rows, notes = [], []
    for item, dataset, ids in files:
        is_known = is_among(ids, basis_ids)
        matched = int(is_known.sum())
        repeated = sum(dataset.account.dropped.get(reason, 0) for reason in _REPEAT_REASONS) * isinstance(
            dataset, PeopleTable
        )
        rows.append(matching_row(item, len(ids), matched, len(basis_ids) - matched, repeated))
        if near := _near_misses(ids[~is_known], basis_ids):
            notes.append(
                f"{item.label} has IDs such as “{near[0]}” where {basis.label} has “{near[1]}”. IDs must be "
                "written the same way to match."
            )
    if people.by_family:
        notes.append(
            f"{len(people.by_family):,} IIDs occur in more than one family, so those people are matched on "
            "FID and IID together."
        )
    seen = pd.Index([], dtype="str").append([ids.unique() for _, _, ids in files]).value_counts()
    return PeopleMatching(
        pd.DataFrame(rows), basis.label, tuple(notes), len(seen), int((seen == len(files)).sum())
    )


def matching_row(item: Input, total: int, matched: int, missing: int, repeated: int) -> dict[str, object]:
    counts = {
        "total": total,
        "matched": matched,
        "unmatched": total - matched,
        "missing": missing,
        "repeated": repeated,
    }
    return {"label": item.label, "kind": item.kind.value, **counts}


def _near_misses(unmatched: pd.Index, basis: pd.Index) -> tuple[str, str] | None:
    """An ID and its twin that differ in case, in leading zeros or in having the family joined on."""

    if not len(unmatched):
        return None
    twins = {_loosened(name): name for name in basis[:_NAMES_COMPARED].tolist()}
    pairs = ((name, _loosened(name)) for name in unmatched[:1000].tolist())
    return next(((name, twins[loose]) for name, loose in pairs if loose in twins), None)


def _loosened(name: str) -> str:
    return _DOUBLED.sub(r"\1", name.lower()).lstrip("0_").removesuffix(".0")
