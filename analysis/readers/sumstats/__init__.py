"""Summary statistics. `read` parses only p-values and positions; `read_fields` gives the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.arrays import CHUNK, Bools, Floats, slices
from analysis.errors import FileError
from analysis.genome import UNPLACED, Build
from analysis.readers.builds import build_that_fits, mentioned_build
from analysis.readers.head import Head
from analysis.readers.source import Account, Choices, Source, Tally
from analysis.readers.sumstats import formats, rows, vcf
from analysis.readers.sumstats.dataset import NUMERIC_FIELDS, TEXT_FIELDS, SumStats, Variants, join_variants
from analysis.readers.sumstats.effects import effect_fault, plan_fields, read_table_fields
from analysis.readers.sumstats.formats import NAMES
from analysis.readers.table import Block
from analysis.runtime.cache import cached

__all__ = ["NAMES", "NoUsableRowsError", "SumStats", "read", "read_fields", "read_with_fields", "recognise"]
T = TypeVar("T")


class NoUsableRowsError(FileError):
    def __init__(self, source: Source, account: Account) -> None:
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in account.dropped.items())
        rows = f"row of {source.part}" if source.part else "row"
        super().__init__(source.path, f"no {rows} is usable ({reasons}). Check the job that wrote it.")
        self.args, self.account = (source, account), account


def recognise(head: Head, choices: Choices) -> list[Source]:
    return vcf.recognise(head) or formats.recognise(head, choices)


def read(sources: Sequence[Source]) -> SumStats:
    if len(sources) == 1:
        return _read_one(sources[0])
    tally = Tally()
    builds: dict[Build | None, Source] = {}

    def variants_in(source: Source) -> Variants:
        part = cached(("sumstats", source.key()), partial(_read_one, source))
        builds[part.account.build] = source
        tally.add(part.account)
        return part.variants

    variants = join_variants(map(variants_in, sources))
    builds.pop(None, None)
    if len(builds) > 1:
        files = " and ".join(f"{source.path.name} on {build}" for build, source in builds.items())
        raise FileError(sources[0].path, f"the chromosomes are on different builds: {files}. Lift one over.")
    return SumStats(tally.account(len(variants), next(iter(builds), None)), variants)


def read_fields(sources: Sequence[Source], fields: Sequence[str]) -> pd.DataFrame:
    """Those of `fields` that the files hold or imply, for the same rows as `read` gives.

    The fields are `variant`, `effect_allele`, `other_allele`, `beta` (the log of an odds ratio),
    `se`, `z`, `frequency`, `info`, `n`, `cases`, `controls`, and `row` (the place among a table's
    rows, from 0, counting those that were dropped).
    """
    if unknown := set(fields) - {*TEXT_FIELDS, *NUMERIC_FIELDS}:
        raise KeyError(f"unknown fields {sorted(unknown)}; choose from {(*TEXT_FIELDS, *NUMERIC_FIELDS)}")
    frames = []
    for source in sources:
        reader = vcf.read_fields if source.format == vcf.FORMAT else read_table_fields
        frames.append(cached(("fields", source.key(), tuple(fields)), partial(reader, source, fields)))
    return pd.concat(frames, ignore_index=True)


def read_with_fields(
    source: Source,
    fields: Sequence[str],
    use: Callable[[Variants, pa.Table], T],
    receive: Callable[[T], None],
) -> SumStats:
    """`read` of one file, and `use` of each block's variants and fields, in one pass and with nothing cached.

    The variants need not be named, and `row` is not offered. `use` may run on several threads; its results go
    to `receive` in file order.
    """
    tally = Tally()

    def of_vcf() -> Iterator[tuple[Variants, T]]:
        for variants, block in vcf.read_blocks(source, fields, tally):
            yield variants, use(variants, pa.Table.from_pandas(block, preserve_index=False))

    def of_table() -> Iterator[tuple[Variants, T]]:
        plan, (numbers, text) = plan_fields(source, fields), rows.position_columns(source)

        def convert(block: Block, usable: Bools, values: Floats) -> tuple[Variants, T]:
            chrom, pos = rows.positions(block, source)
            variants = rows.variants_of(values[usable], chrom[usable], pos[usable], lambda _: [])
            return variants, use(variants, plan.table(block, usable, values))

        return rows.map_usable_rows(
            source, convert, tally, numbers=numbers + plan.numbers, text=text + plan.text
        )

    def pieces() -> Iterator[Variants]:
        for variants, result in of_vcf() if source.format == vcf.FORMAT else of_table():
            receive(result)
            yield variants

    return _assembled(source, pieces(), tally)


def _read_one(source: Source) -> SumStats:
    tally = Tally()
    return _assembled(
        source, (vcf if source.format == vcf.FORMAT else rows).read_variants(source, tally), tally
    )


def _assembled(source: Source, pieces: Iterable[Variants], tally: Tally) -> SumStats:
    variants = join_variants(pieces)
    if not len(variants):
        raise NoUsableRowsError(source, tally.account(0))
    if source.format != vcf.FORMAT and (fault := effect_fault(source)):
        if not source.columns.keys() & {*formats.P_ROLES, "z"}:
            raise fault
        tally.note(f"Effects cannot be used: {fault.problem}")
    if formats.may_be_munged(source):
        tally.note(
            "A1 was taken as the effect allele. MungeSumstats writes the same first five columns with A2 as "
            "the effect allele; for its files, choose the alleles on the Data page or in study.toml."
        )
    if unplaced := np.count_nonzero(variants.chrom == UNPLACED):
        tally.note(f"{unplaced:,} variants have no position. They count, but are not in the Manhattan plot.")
    position_columns = [source.columns.get(role, "") for role in ("pos", "chrom_pos")]
    build = mentioned_build(position_columns, source.layout.preamble, [source.path.name])
    parts = slices(len(variants), CHUNK)
    fitting = {build_that_fits(variants.chrom[part], variants.pos[part]) for part in parts} - {None}
    build = build or (fitting.pop() if len(fitting) == 1 else None)
    return SumStats(tally.account(len(variants), build), variants)
