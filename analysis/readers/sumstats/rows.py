"""The rows of a summary-statistics table that count, with their p-values and positions."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Bools, Floats, Ints
from analysis.errors import ColumnError, FileError
from analysis.genome import UNPLACED
from analysis.readers.head import split_line
from analysis.readers.source import Source, Tally
from analysis.readers.sumstats.dataset import NAMED_ABOVE, Variants
from analysis.readers.sumstats.formats import CHROM_POS, z_roles
from analysis.readers.sumstats.pvalues import neglog10p, plan_p_values
from analysis.readers.table import Block, chromosome_codes, map_blocks

T = TypeVar("T")
_ADDITIVE_TESTS = ("ADD", "TREND", "ADD-CONDTL", "ADD-INT_SNP")
_NAMES_PER_BLOCK = 500


def map_usable_rows(
    source: Source,
    convert: Callable[[Block, Bools, Floats], T],
    tally: Tally,
    *,
    numbers: Collection[str] = (),
    text: Collection[str] = (),
) -> Iterator[T]:
    """Call `convert` with each block, which of its rows are usable, and every row's -log10 p.

    Which rows are usable does not depend on the columns asked for, so separate passes line up.
    """
    plan, test = plan_p_values(source, tally), _additive_test(source, tally)
    p_columns = [plan.column] if plan.column else [source.columns[role] for role in z_roles(source.columns)]

    def with_usable(block: Block) -> T:
        values = neglog10p(block, source, plan)
        usable = np.ones(len(block), bool)
        if test:
            is_test = pc.equal(pc.utf8_upper(block.text(source.columns["test"])), test)
            usable &= np.asarray(pc.fill_null(is_test, False))
            block.tally.drop("covariate or non-additive test", len(block) - np.count_nonzero(usable))
        return convert(block, keep_usable(values, usable, block.tally), values)

    text = {*text, *([source.columns["test"]] if test else [])}
    return map_blocks(source.layout, with_usable, tally, numbers={*numbers, *p_columns}, text=text)


def keep_usable(values: Floats, usable: Bools, tally: Tally) -> Bools:
    """Narrow `usable` to the rows whose -log10 p can be plotted, counting the others."""
    faults = {
        "no p-value": np.isnan(values),
        "p-value out of range": values < 0,
        "p is 0, with no z or SE to recover it from": values > np.finfo(np.float32).max,
    }
    for reason, is_faulty in faults.items():
        tally.drop(reason, np.count_nonzero(is_faulty & usable))
        usable = usable & ~is_faulty
    return usable


def read_variants(source: Source, tally: Tally) -> Iterator[Variants]:
    def convert(block: Block, usable: Bools, values: Floats) -> Variants:
        chrom, pos = positions(block, source)
        return variants_of(
            values[usable],
            chrom[usable],
            pos[usable],
            lambda rows: _names(block, source, block.lines[usable][rows]),
        )

    numbers, text = position_columns(source)
    return map_usable_rows(source, convert, tally, numbers=numbers, text=text)


def position_columns(source: Source) -> tuple[list[str], list[str]]:
    """The columns that `positions` needs as numbers, and as text."""
    columns = source.columns
    if "chrom_pos" in columns:
        return [], [columns["chrom_pos"]]
    return ([columns["pos"]], [columns["chrom"]]) if {"chrom", "pos"} <= columns.keys() else ([], [])


def positions(block: Block, source: Source) -> tuple[Ints, Floats]:
    numbers, text = position_columns(source)
    if numbers:
        _check_whole(block, numbers[0])
        return block.chromosomes(text[0]), block.numbers(numbers[0])
    if text:
        return split_chrom_pos(block.text(text[0]))
    return np.zeros(len(block), np.int8), np.zeros(len(block))


def variants_of(
    values: Floats, chrom: Ints, pos: Floats, names_at: Callable[[Ints], Sequence[str]]
) -> Variants:
    """A variant without a believable position still counts; it is only left off the genome's axis."""
    placed = (chrom != UNPLACED) & (pos > 0) & (pos < np.iinfo(np.int32).max)
    strong = np.flatnonzero(values >= NAMED_ABOVE)
    strong = np.sort(strong[np.argsort(-values[strong])[:_NAMES_PER_BLOCK]])
    names = names_at(strong) if strong.size else []
    return Variants(
        values.astype(np.float32),
        np.where(placed, chrom, UNPLACED).astype(np.int8),
        np.where(placed, pos, 0).astype(np.int32),
        strong[: len(names)],
        tuple(names),
    )


def split_chrom_pos(names: pa.Array) -> tuple[Ints, Floats]:
    parts = pc.extract_regex(names, CHROM_POS)
    chrom, pos = (pc.struct_field(parts, field) for field in ("chrom", "pos"))
    return chromosome_codes(chrom), np.asarray(pc.cast(pos, pa.float64()))


def _check_whole(block: Block, column: str) -> None:
    pos = block.numbers(column)
    for row in np.flatnonzero(np.floor(pos) < pos)[:1]:
        problem = (
            f"{pos[row]} in column {column} is not a whole number of base pairs. Write positions in full."
        )
        raise FileError(block.head.path, problem, int(block.lines[row]))


def _names(block: Block, source: Source, lines: Ints) -> list[str]:
    """Splitting a few lines again is far cheaper than parsing every variant's name."""
    if "variant" not in source.columns:
        return []
    data, column = block.raw.data, block.head.names.index(source.columns["variant"])
    ends = np.concatenate([[-1], np.flatnonzero(np.frombuffer(data, np.uint8) == 10)])
    rows = (data[ends[i] + 1 : ends[i + 1]].decode(errors="replace") for i in lines - block.raw.first)
    return ["".join(split_line(row, block.head.separator)[column : column + 1]) for row in rows]


def _additive_test(source: Source, tally: Tally) -> str | None:
    """The value of the TEST column that marks the variant's own effect."""
    if "test" not in source.columns:
        return None
    seen = {cell.upper() for cell in source.layout.cells(source.columns["test"])}
    if additive := next((test for test in _ADDITIVE_TESTS if test in seen), None):
        return additive
    if own := seen & {"DOM", "REC"}:
        tally.note(f"The file has no additive test; its {min(own)} rows were used.")
        return min(own)
    if len(seen) > 1:
        problem = f"column {source.columns['test']} holds {', '.join(sorted(seen)[:5])}, but no ADD rows."
        raise ColumnError(source.path, "test", problem)
    return None
