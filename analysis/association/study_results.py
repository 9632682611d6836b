"""A result set's columns, in the rows of its `Variants`, read when first needed and kept compact."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Growing, Ints
from analysis.errors import ColumnError, InputError
from analysis.hashing import text_hashes
from analysis.readers.sumstats import SumStats
from analysis.readers.sumstats.dataset import Variants
from analysis.readers.sumstats.field_blocks import field_blocks
from analysis.runtime.cache import cached
from analysis.study.inputs import Input

Column = Literal["maf", "info", "n"]
COLUMN_WORDS: dict[Column, str] = {
    "maf": "allele frequency",
    "info": "imputation quality",
    "n": "sample size",
}
DETAILED_FROM_P = 0.01
_DESCRIPTION = ("variant", "effect_allele", "other_allele", "frequency")


@dataclass(frozen=True)
class _Qualities:
    columns: dict[Column, Floats]
    counts: tuple[float, float] | None


def variants_in(item: Input) -> Variants:
    return item.read(SumStats).variants


def ascending_in(item: Input) -> Floats:
    return cached(("ascending", item.key()), lambda: np.sort(variants_in(item).neglog10p))


def offered_columns(item: Input) -> list[Column]:
    """From the header alone."""
    roles = item.sources[0].columns.keys()
    has: dict[Column, bool] = {
        "maf": "frequency" in roles,
        "info": "info" in roles,
        "n": "n" in roles or {"cases", "controls"} <= roles,
    }
    return [column for column, is_present in has.items() if is_present]


def columns_in(item: Input) -> dict[Column, Floats]:
    """Those that the files give, as float32, with NaN for a missing or impossible value."""
    return _qualities(item).columns


def column_in(item: Input, column: Column) -> Floats:
    if column not in columns_in(item):
        raise InputError(f"{item.label} gives no {COLUMN_WORDS[column]}.")
    return columns_in(item)[column]


def case_counts(item: Input) -> tuple[float, float] | None:
    """Cases and controls: from `study.toml`, or else the medians over variants."""
    if item.entry.cases and item.entry.controls:
        return item.entry.cases, item.entry.controls
    return _qualities(item).counts


def _qualities(item: Input) -> _Qualities:
    def with_maf(block: pd.DataFrame) -> dict[str, Floats]:
        given = {name: block[name].to_numpy(float) for name in block.columns}
        if (frequency := given.pop("frequency", None)) is not None:
            maf = np.minimum(frequency, 1 - frequency)
            given["maf"] = np.where(maf >= 0, maf, np.nan)
        return given

    def compute() -> _Qualities:
        columns = defaultdict[str, Growing](lambda: Growing(np.float32))
        for block in field_blocks(item.sources, ["frequency", "info", "n", "cases", "controls"]):
            for name, values in with_maf(block).items():
                columns[name].add(values)
        joined = {name: column.array() for name, column in columns.items()}
        given = {name: values for name, values in joined.items() if not np.isnan(values).all()}
        cases, controls = (float(np.nanmedian(given.get(name, 0))) for name in ("cases", "controls"))
        return _Qualities(
            {name: given[name] for name in COLUMN_WORDS if name in given},
            (cases, controls) if min(cases, controls) > 0 else None,
        )

    return cached(("qualities", item.key()), compute)


def described_blocks(item: Input, more: Sequence[str] = ()) -> Iterator[pd.DataFrame]:
    """Every variant's name, alleles, frequency and, where the file's scale is clear, effect; by row."""
    try:
        return field_blocks(item.sources, [*_DESCRIPTION, "beta", "se", *more])
    except ColumnError:
        return field_blocks(item.sources, _DESCRIPTION)


def details(item: Input, rows: Ints) -> pd.DataFrame:
    """`described_blocks` for some rows. Only those with p below 0.01 are kept at hand; others are missing."""

    def compute() -> pd.DataFrame:
        is_strong = variants_in(item).neglog10p >= -np.log10(DETAILED_FROM_P)
        strong: pd.DataFrame = pd.concat(block[is_strong[block.index]] for block in described_blocks(item))
        return strong.assign(row=strong.index).reset_index(drop=True)

    strong = cached(("details", item.key()), compute)
    held = strong["row"].to_numpy()
    at = np.searchsorted(held, rows)
    found = strong.iloc[np.unique(at[at < len(held)])]
    return found.set_index("row").reindex(rows)


def rows_named(item: Input, names: Sequence[str]) -> tuple[Ints, tuple[str, ...]]:
    """The rows with these names, in any letter case, and the names that no row has."""

    def every_name() -> Ints:
        hashes = Growing(np.int64)
        for block in field_blocks(item.sources, ["variant"]):
            hashes.add(
                text_hashes(block["variant"].str.lower()) if "variant" in block else np.zeros(len(block))
            )
        return hashes.array()

    def compute() -> tuple[Ints, tuple[str, ...]]:
        known = cached(("name hashes", item.key()), every_name)
        wanted = text_hashes(pd.Series(names, dtype="str").str.lower())
        rows = np.flatnonzero(pd.Index(known, copy=False).isin(wanted[wanted != 0]))
        return rows, tuple(compress(names, ~np.isin(wanted, known[rows])))

    if not names:
        return np.empty(0, np.int64), ()
    return cached(("rows named", item.key(), tuple(names)), compute)
