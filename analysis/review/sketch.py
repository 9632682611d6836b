"""The part of a cohort's results that is compared with other cohorts'. It depends on no other file."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.alleles import ALLELES
from analysis.arrays import Bools, Ints
from analysis.meta.cohort import Rows
from analysis.meta.columns import Packed, Values, names_at, pack_names, unpack_names, values_at
from analysis.meta.pieces import Pieces
from analysis.regions import genome_keys

SAMPLED, STRONGEST = 10_000, 50_000
LEAST_MAF = 0.01
_HELD_SAMPLES = 30
_KEPT = ("beta", "z", "frequency")


@dataclass(frozen=True)
class Excerpt:
    """A few of a cohort's rows. It has no build, so aligning it finds out whether its positions agree."""

    names: Packed
    values: Values
    is_minor: bool

    @property
    def rows(self) -> Rows:
        lengths = (len(self.values["z"]),)
        return Rows(
            Pieces(lengths, (lambda: self.names,)), Pieces(lengths, (lambda: self.values,)), self.is_minor
        )


@dataclass(frozen=True)
class Sketch:
    """`sample` is drawn without regard to association; `strongest` is in order of p."""

    sample: Excerpt
    strongest: Excerpt


def sketch(cohort: Rows) -> Sketch:
    weakness, is_major = np.empty(len(cohort), np.float32), False

    def blocks() -> Iterable[pd.DataFrame]:
        nonlocal is_major
        for (rows, values), load in zip(cohort.values.each("Sampling"), cohort.names.loaders, strict=True):
            weakness[rows] = -np.nan_to_num(np.abs(values["z"]))
            is_major |= bool((values["frequency"] > 0.5).any())
            names = unpack_names(load()).drop_columns(list(ALLELES)).to_pandas(use_threads=False)
            yield names.assign(frequency=values["frequency"], row=np.arange(rows.start, rows.stop))

    sample = excerpt(cohort, sampled(blocks())["row"].to_numpy())
    drawn = Sketch(sample, excerpt(cohort, _least(weakness, STRONGEST)))
    # A column called MAF need not belong to the effect allele.
    if cohort.is_minor and not is_major:
        for part in (drawn.sample, drawn.strongest):
            part.values["frequency"][:] = np.nan
    return drawn


def sampled(blocks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Of the variants that are not rare, those whose position, or else name, hashes lowest.

    Every file so picks the same variants without seeing the others (a bottom-k sketch; Broder 1997). The
    names serve across builds, and the positions across ways of naming.
    """
    kept, count = list[pd.DataFrame](), 0
    for block in blocks:
        frequency = block["frequency"].to_numpy()
        kept.append(block[~(np.minimum(frequency, 1 - frequency) < LEAST_MAF)])
        count += len(kept[-1])
        if sum(map(len, kept)) > _HELD_SAMPLES * SAMPLED:
            kept = [_lowest(pd.concat(kept))]
    candidates: pd.DataFrame = pd.concat(kept)
    return candidates if count <= 2 * SAMPLED else _lowest(candidates)


def _lowest(variants: pd.DataFrame) -> pd.DataFrame:
    pos = variants["pos"].to_numpy()
    names = pa.array(variants["id"], pa.large_string())
    is_rs = pc.match_substring_regex(names, r"^rs\d{1,12}$")
    numbers = pc.if_else(is_rs, pc.utf8_slice_codeunits(names, 2), pa.scalar(None, pa.large_string()))
    rs_numbers = np.asarray(pc.fill_null(numbers.cast(pa.int64()), 0))
    picked = [
        _lowest_hashes(genome_keys(variants["chrom"].to_numpy(), pos), pos > 0),
        _lowest_hashes(rs_numbers, rs_numbers > 0),
    ]
    if not any(map(len, picked)):
        picked.append(_lowest_hashes(variants["id"].fillna("").to_numpy(object), np.ones(len(pos), bool)))
    return variants.iloc[np.unique(np.concatenate(picked))]


def _lowest_hashes(keys: np.ndarray, allowed: Bools) -> Ints:
    rows = np.flatnonzero(allowed)
    return rows[_least(pd.util.hash_array(keys[rows], categorize=False), SAMPLED)]


def _least(values: np.ndarray, count: int) -> Ints:
    rows = np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    return rows[np.argsort(values[rows], kind="stable")]


def excerpt(cohort: Rows, rows: Ints) -> Excerpt:
    names = pack_names(names_at(cohort.names, rows))
    return Excerpt(names, values_at(cohort.values, rows, _KEPT), cohort.is_minor)
