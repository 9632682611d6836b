"""`read_fields` a block at a time, so that a large file's names and alleles are never held at once."""

from collections.abc import Iterator, Sequence
from itertools import chain

import pandas as pd

from analysis.arrays import Bools, Floats
from analysis.readers.source import Source, Tally
from analysis.readers.sumstats import vcf
from analysis.readers.sumstats.effects import plan_fields
from analysis.readers.sumstats.rows import map_usable_rows
from analysis.readers.table import Block
from analysis.runtime.cache import check_unchanged, fingerprint


def field_blocks(sources: Sequence[Source], fields: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Blocks with the same columns, indexed by their rows of `read`. `row` is not offered.

    Files are parsed again on each call. A fault in the choice of columns is raised at once.
    """
    files = [_blocks_of(source, fields) for source in sources]
    if len(sources) == 1:
        return _numbered(files[0])
    # One chromosome's file may lack a column that the others have.
    every_column = pd.concat([next(_blocks_of(source, fields)).iloc[:0].copy() for source in sources])
    return _numbered(pd.concat([every_column, block]) for block in chain.from_iterable(files))


def _blocks_of(source: Source, fields: Sequence[str]) -> Iterator[pd.DataFrame]:
    if source.format == vcf.FORMAT:
        return _of_vcf(source, fields)
    plan, stamp = plan_fields(source, fields), fingerprint(source.path)

    def convert(block: Block, usable: Bools, neglog10p: Floats) -> pd.DataFrame:
        check_unchanged([stamp])
        table = plan.table(block, usable, neglog10p)
        return (
            table.to_pandas(use_threads=False)
            if table.num_columns
            else pd.DataFrame(index=range(usable.sum()))
        )

    return map_usable_rows(plan.source, convert, Tally(), numbers=plan.numbers, text=plan.text)


def _of_vcf(source: Source, fields: Sequence[str]) -> Iterator[pd.DataFrame]:
    stamp = fingerprint(source.path)
    for _, block in vcf.read_blocks(source, fields, Tally()):
        check_unchanged([stamp])
        yield block


def _numbered(blocks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    start = 0
    for block in blocks:
        if len(block):
            yield block.set_axis(pd.RangeIndex(start, start := start + len(block)))
