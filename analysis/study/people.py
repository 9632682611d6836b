"""Joining a study's people by ID, as text, never by row order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from analysis.arrays import Bools
from analysis.errors import InputError
from analysis.membership import rows_in
from analysis.readers.genotypes import Genotypes
from analysis.readers.names import normalise
from analysis.readers.pcs import Components
from analysis.readers.people import REFERENCE_PREFIX, PeopleTable
from analysis.readers.proportions import Proportions
from analysis.readers.samples import PARENT_COLUMNS, SampleTable
from analysis.readers.scores import Scores
from analysis.readers.source import Dataset, Kind
from analysis.readers.tracts import Tracts
from analysis.readers.typed_columns import release_freed_memory
from analysis.runtime.cache import cached, digest, fingerprint, remembered
from analysis.study.inputs import Input
from analysis.study.study import NamedSelection, Study

PERSON_KINDS = (Kind.SAMPLES, Kind.PCS, Kind.TRACTS, Kind.PROPORTIONS, Kind.SCORES, Kind.GENOTYPES)
ALL_SELECTIONS = "Saved selections"
_LEAST_BYTES = 1 << 20  # What is smaller would not be remembered.
Labelled = TypeVar("Labelled", pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class Column:
    """Where a column of `People.frame` comes from."""

    kind: Kind
    origin: str
    fault: str | None = None
    is_plink: bool = False
    is_selection: bool = False


@dataclass(frozen=True)
class People:
    """Everyone in the sample tables, PCs, proportions and scores, with every column said of them.

    Attributes
    ----------
    by_family
        The IIDs that occur in more than one family. Those people are keyed `FID:IID`.
    key
        Changes whenever `frame` does; for cache keys.
    """

    frame: pd.DataFrame
    columns: dict[str, Column]
    by_family: tuple[str, ...]
    key: str = ""

    def keys_of(self, table: PeopleTable) -> pd.Index:
        return person_keys(table.frame.index, table.families, self.by_family)

    def aligned(self, table: PeopleTable) -> pd.DataFrame:
        """A table's columns, with a row for each of `frame`'s."""
        return in_order_of(table.frame.set_axis(self.keys_of(table)), self.frame.index)


# A biobank's table is more than the cache holds in memory, and each call would load another copy.
_in_use: WeakValueDictionary[str, People] = WeakValueDictionary()


def person_keys(ids: pd.Index, families: pd.Series | None, by_family: tuple[str, ...]) -> pd.Index:
    if families is None or not (by_family or ids.has_duplicates):
        return ids
    joined = pd.Index(families.fillna("0").to_numpy(str), dtype="str") + ":" + ids
    joined = joined.where(~is_reference(ids), REFERENCE_PREFIX + joined)
    keys: pd.Index = joined.where(ids.isin(by_family) | ids.duplicated(keep=False), ids).rename("sample")
    return keys


def in_order_of(values: Labelled, keys: pd.Index) -> Labelled:
    """`values.reindex(keys)`, which would turn every ID into an object, and keep it."""
    if values.index.array.equals(keys.array):
        return values.set_axis(keys)
    return values.reset_index(drop=True).reindex(rows_in(values.index, keys)).set_axis(keys)


def _in_several_families(tables: Sequence[PeopleTable]) -> tuple[str, ...]:
    """An FID of 0, or the IID again, is a placeholder, and contradicts no other file."""
    repeated, pairs = set[str](), []
    for table in tables:
        ids = table.frame.index
        if table.families is not None:
            repeated.update(ids[ids.duplicated()])
            own = pd.DataFrame({"id": ids, "family": table.families.array})
            pairs.append(own[(own["family"] != "0") & (own["family"] != own["id"])])
    if len(pairs) > 1:
        known = pd.concat(pairs).drop_duplicates()["id"]
        repeated.update(known[known.duplicated()])
    return tuple(sorted(repeated))


def is_reference(keys: pd.Index) -> Bools:
    return np.asarray(keys.str.startswith(REFERENCE_PREFIX), bool)


def readable(inputs: Sequence[Input]) -> list[tuple[Input, Dataset]]:
    """A file that cannot be read is reported elsewhere, and must not hold up the others."""
    datasets = []
    for item in inputs:
        try:
            datasets.append((item, item.dataset()))
        except InputError:
            continue
    return datasets


def join_people(study: Study) -> People:
    inputs = study.of_kind(Kind.SAMPLES, Kind.PCS, Kind.PROPORTIONS, Kind.SCORES)
    inputs.sort(key=lambda item: (PERSON_KINDS.index(item.kind), item.format in ("PLINK fam", "PLINK psam")))
    key = digest([(item.label, item.key()) for item in inputs], study.smallest_group)

    def join() -> People:
        release_freed_memory()
        joined = _join(inputs)
        release_freed_memory()
        return replace(_without_rare_labels(joined, study.smallest_group), key=key)

    # Joining again is as quick as loading a second copy of every table from the disk.
    size = _LEAST_BYTES + sum(fingerprint(source.path).size for item in inputs for source in item.sources)
    people = _in_use[key] = _in_use.get(key) or remembered(("people", key), size, join)
    return _with_selections(people, study.selections) if study.selections else people


def _without_rare_labels(people: People, smallest: int) -> People:
    """A label that few people hold could identify them, so it becomes missing."""
    frame = people.frame
    labels = (name for name in people.columns if smallest and frame[name].dtype != float)
    common = {
        name: frame[name].where(frame[name].map(frame[name].value_counts()) >= smallest) for name in labels
    }
    return replace(people, frame=frame.assign(**common))


def _with_selections(people: People, selections: Sequence[NamedSelection]) -> People:
    """A column for each selection and, if there are several, one for all, in which the latest wins."""
    key = digest(people.key, selections)

    def label() -> pd.DataFrame:
        rows = pd.RangeIndex(len(people.frame))
        labels, together = {}, pd.Series("not selected", rows)
        for selection in selections:
            name, members = selection.name, selection.members()
            if members is not None:
                inside = rows_in(members, people.frame.index) >= 0
                is_taken = name in people.columns or name == ALL_SELECTIONS
                labels[f"{name} (selection)" if is_taken else name] = pd.Series(f"not {name}", rows).mask(
                    inside, name
                )
                together = together.mask(inside, name)
        if len(labels) > 1 and ALL_SELECTIONS not in people.columns:
            labels[ALL_SELECTIONS] = together
        return pd.DataFrame(labels, rows)

    added = cached(("named selections", key), label).set_axis(people.frame.index)
    columns = dict.fromkeys(added.columns, Column(Kind.PCS, ALL_SELECTIONS, is_selection=True))
    return People(pd.concat([people.frame, added], axis=1), people.columns | columns, people.by_family, key)


def _join(inputs: Sequence[Input]) -> People:
    tables = [
        (item, table)
        for item, table in readable(inputs)
        if isinstance(table, PeopleTable) and not (isinstance(table, Proportions) and not table.has_ids)
    ]
    by_family = _in_several_families([table for _, table in tables])
    keys = [person_keys(table.frame.index, table.families, by_family) for _, table in tables]
    labelled = [
        (item, table.labels if isinstance(table, Components | Scores) else table) for item, table in tables
    ]
    keys += [person_keys(t.frame.index, t.families, by_family) for _, t in labelled if t]
    everyone = pd.Index(pd.Index([], dtype="str").append(keys).array.unique(), name="sample")
    values: dict[str, pd.Series] = {}
    columns: dict[str, Column] = {}
    for (item, labels), own in zip([(i, t) for i, t in labelled if t], keys[len(tables) :], strict=True):
        for name, series in in_order_of(labels.frame.set_axis(own), everyone).items():
            name = f"{name} proportion" if item.kind is Kind.PROPORTIONS else str(name)
            origin = Column(item.kind, item.label)
            if isinstance(labels, SampleTable):
                origin = Column(Kind.SAMPLES, item.label, labels.faults.get(name), labels.is_plink)
            if name in values and _agree(values[name], series):
                values[name] = values[name].fillna(series)
            elif normalise(name) not in PARENT_COLUMNS:
                name = f"{name} ({item.label})" if name in values else name
                values[name], columns[name] = series, origin
    return People(pd.DataFrame(values, index=everyone, copy=False), columns, by_family)


def first_levels(values: pd.Series, count: int = 4) -> set[Any]:
    """Of the values that are not missing. With the index, pandas would turn every ID into an object."""
    return set(values.reset_index(drop=True).dropna().unique()[:count])


def _agree(first: pd.Series, second: pd.Series) -> bool:
    """Two columns of one name are one, unless they differ for somebody, or one is 0/1 and the other 1/2."""
    both = first.notna() & second.notna()
    if first.dtype == second.dtype == float:
        fewer, more = sorted((first_levels(each) for each in (first, second)), key=lambda levels: 2 in levels)
        if 0 in fewer and fewer <= {0, 1} and 2 in more and more <= {0, 1, 2}:
            return False
    return first.dtype == second.dtype and bool((first[both] == second[both]).all())


def ids_in(dataset: Dataset, people: People) -> pd.Index:
    """The keys of the people in any dataset that has some."""
    if isinstance(dataset, Proportions) and not dataset.has_ids:
        return pd.Index([], dtype="str")
    if isinstance(dataset, PeopleTable):
        return people.keys_of(dataset)
    if isinstance(dataset, Genotypes):
        return person_keys(
            pd.Index(dataset.samples["sample"]), dataset.samples.get("family"), people.by_family
        )
    assert isinstance(dataset, Tracts)
    return pd.Index(dataset.samples, dtype="str")
