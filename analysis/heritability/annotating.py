"""Annotations, from tables and regions, as values on a panel's variants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.readers.annotations import MAX_ANNOTATIONS, Annotations
from analysis.readers.variant_keys import KeyIndex, name_keys, place_keys
from analysis.regions import in_intervals

BASE = "base"
_LEAST_LISTED = 0.5


@dataclass(frozen=True)
class Annotated:
    """`values` is shaped (variants, names). The first column, `base`, is all ones."""

    names: tuple[str, ...]
    values: Floats
    notes: tuple[str, ...]


def annotate(variants: pd.DataFrame, rows: Ints, sets: Sequence[Annotations], flank: int = 0) -> Annotated:
    """The annotations of some `rows` of a genotype file's `variants`.

    With a `flank`, in base pairs, each binary annotation gains a second, of the variants outside it but that
    close to it. Without one, heritability from just outside can be credited to the annotation.
    """
    chosen = variants.iloc[rows]
    chrom, pos = chosen["chrom"].to_numpy(), chosen["pos"].to_numpy()
    columns, notes = {BASE: np.ones(len(rows), np.float32)}, []
    for given in sets:
        if "start" in given.places:
            values = in_intervals(chrom, pos, given.places)[:, None].astype(np.float32)
        else:
            found = _rows_in(given, chosen, rows, len(variants))
            values = given.values[found]
            values[found < 0] = 0
            if unlisted := int((found < 0).sum()):
                notes.append(f"{unlisted:,} panel variants are not in the annotation table, and count as 0.")
        for name, column in zip(given.names, values.T, strict=True):
            if column.min() == column.max():
                notes += [f"{name} holds none of the panel's variants. Is it on the same build?"] * (
                    not column[0]
                )
                continue
            name = f"{name} ({len(columns)})" if name in columns else name
            columns[name] = column
            if flank and np.isin(column, (0, 1)).all():
                points = chosen.loc[column > 0].assign(start=lambda v: v["pos"], end=lambda v: v["pos"])
                near = in_intervals(chrom, pos, given.places if "start" in given.places else points, flank)
                columns[f"{name} flanks"] = (near & (column == 0)).astype(np.float32)
    if len(columns) == 1:
        raise InputError(
            "No annotation varies among the panel's variants. Are they on the same genome build?"
        )
    if len(columns) > MAX_ANNOTATIONS + 1:
        raise InputError(
            f"{len(columns) - 1} annotations are more than the {MAX_ANNOTATIONS} that can be fitted."
        )
    return Annotated(tuple(columns), np.column_stack(list(columns.values())), tuple(notes))


def _rows_in(given: Annotations, chosen: pd.DataFrame, rows: Ints, total: int) -> Ints:
    if given.places.columns.empty:
        if len(given.values) != total:
            raise InputError(
                f"A thin annotation table needs a row for each of the panel's {total:,} variants, but "
                f"has {len(given.values):,}. Use the genotypes that it was made for, or add a SNP column."
            )
        return rows
    found = np.full(len(rows), -1)
    if "id" in given.places:
        found = KeyIndex(name_keys(given.places["id"])).first_rows(name_keys(chosen["id"]))
    if (found >= 0).mean() < _LEAST_LISTED:
        found = np.where(found >= 0, found, KeyIndex(place_keys(given.places)).first_rows(place_keys(chosen)))
    if (found >= 0).mean() < _LEAST_LISTED:
        raise InputError(
            f"The annotation table lists only {(found >= 0).sum():,} of the panel's {len(rows):,} variants. "
            "Use one that was made for this panel, or regions in a BED file."
        )
    return found
