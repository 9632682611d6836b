"""GWAS-VCF (Lyon et al. 2021): a column per study, with effects relative to ALT."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.arrays import Ints
from analysis.readers.head import Head
from analysis.readers.source import Kind, Source, Tally
from analysis.readers.sumstats.dataset import TEXT_FIELDS, Variants
from analysis.readers.sumstats.rows import keep_usable, variants_of
from analysis.readers.table import chromosome_codes
from analysis.readers.vcf import numbers_in, open_vcf_records
from analysis.readers.vcf_text import FIXED_COLUMNS

FORMAT = "GWAS-VCF"
_FIXED = {"variant": "ID", "chrom": "CHROM", "pos": "POS", "effect_allele": "ALT", "other_allele": "REF"}
_KEYS = {
    "neglog10p": "LP",
    "beta": "ES",
    "se": "SE",
    "frequency": "AF",
    "info": "SI",
    "n": "SS",
    "cases": "NC",
}
_BLOCK_RECORDS = 100_000


def recognise(head: Head) -> list[Source]:
    studies = head.names[FIXED_COLUMNS : len(head.header)]
    keys = (
        {key for cell in head.cells("FORMAT") for key in cell.split(":")} if "FORMAT" in head.names else set()
    )
    if "LP" not in keys:
        return []
    columns = _FIXED | {role: key for role, key in _KEYS.items() if key in keys}
    return [
        Source(head.path, Kind.SUMSTATS, FORMAT, head, columns, study * (len(studies) > 1))
        for study in studies
    ]


def read_variants(source: Source, tally: Tally) -> Iterator[Variants]:
    return (variants for variants, _ in read_blocks(source, [], tally))


def read_fields(source: Source, fields: Sequence[str]) -> pd.DataFrame:
    return pd.concat((block for _, block in read_blocks(source, fields, Tally())), ignore_index=True)


def read_blocks(
    source: Source, fields: Sequence[str], tally: Tally
) -> Iterator[tuple[Variants, pd.DataFrame]]:
    """Each block's variants, and those of `fields` that the file holds."""
    roles = {"neglog10p", *fields, *(("beta", "se") if "z" in fields else ())}
    for block in _blocks(source, tally, [role for role in _KEYS if role in roles & {*source.columns}]):
        chrom = chromosome_codes(pa.array(block["chrom"].tolist(), pa.string()))
        values, pos = block["neglog10p"].to_numpy(), block["pos"].to_numpy()
        frame = block.astype(dict.fromkeys(TEXT_FIELDS, "str"))
        if {"beta", "se"} <= {*frame.columns}:
            frame["z"] = frame["beta"] / frame["se"]
        yield variants_of(values, chrom, pos, partial(_names, block)), frame.filter(list(fields))


def _names(block: pd.DataFrame, rows: Ints) -> list[str]:
    return block["variant"].iloc[rows].fillna("").tolist()


def _blocks(source: Source, tally: Tally, roles: Sequence[str]) -> Iterator[pd.DataFrame]:
    with open_vcf_records(source.path) as vcf:
        rows = _rows(source, vcf.records, tally, [_KEYS[role] for role in roles])
        while block := list(islice(rows, _BLOCK_RECORDS)):
            frame = pd.DataFrame(block, columns=[*_FIXED, *roles])
            yield frame[keep_usable(frame["neglog10p"].to_numpy(), np.ones(len(frame), bool), tally)]


def _rows(
    source: Source, records: Iterator[Any], tally: Tally, keys: Sequence[str]
) -> Iterator[tuple[object, ...]]:
    """A row per ALT allele. OpenGWAS repeats some records, and those count once."""
    study = source.layout.names.index(source.part) - FIXED_COLUMNS if source.part else 0
    path, previous, seen = source.path, None, set[tuple[str, str]]()
    for record in records:
        site, ref = (record.CHROM, record.POS), record.REF
        if site != previous:
            previous, seen = site, set()
        values = [numbers_in(path, record, key) for key in keys]
        for index, alt in enumerate(record.ALT or [""]):
            if (ref, alt) in seen:
                tally.drop("repeated record")
                continue
            seen.add((ref, alt))
            numbers = [v.item(study, index) if index < v.shape[1] else np.nan for v in values]
            yield record.ID, *site, alt, ref, *numbers
