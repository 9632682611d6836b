"""Formats with a row per stretch: plain tract tables, per-haplotype BED and haptools breakpoints."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Bools, Ints
from analysis.errors import FileError
from analysis.genome import BUILDS, LAST_AUTOSOME, chromosomes
from analysis.readers.archives import BLOCK_BYTES, CUT_SHORT
from analysis.readers.source import Source, Tally
from analysis.readers.table import Block, body_lines, chromosome_codes, map_blocks, parse_block
from analysis.readers.text import Lines
from analysis.readers.tracts.calls import (
    MAX_POSITION,
    READING,
    Calls,
    haplotype_numbers,
    misplaced,
    not_a_position,
    numbered,
)
from analysis.readers.tracts.file_names import bed_name
from analysis.readers.tracts.rows import Rows, codes_in
from analysis.runtime.progress import report_progress

_NUMBERS = ("start", "end", "start_cm", "end_cm", "confidence")
_HAPLOTYPE_LINE_END = re.compile(rb'(_[12]"?)[ \t,;]*\n')


def read_table(source: Source, tally: Tally) -> Calls:
    kept = Rows([source.path])
    samples: dict[str, int] = {}
    labels: dict[str, int] = {}
    sides: list[int] = []
    unnamed = 0
    for block in map_blocks(
        source.layout, lambda own: _frame([_rows(own, source)]), tally, **_wanted(source)
    ):
        rows = kept.placed(block)
        if not (named := rows["sample"].notna() & rows["haplotype"].notna()).all():
            unnamed, rows = unnamed + (~named).sum(), rows[named]
        label = codes_in(rows["haplotype"], labels)
        sides = haplotype_numbers(source.path, list(labels))
        kept.add(rows, codes_in(rows["sample"], samples), label)
    kept.count_unplaced(tally)
    tally.drop("no ID or haplotype", unnamed)
    return kept.calls(list(samples), sides, tally)


def read_beds(sources: Sequence[Source], tally: Tally) -> Calls:
    names = [bed_name(source.path) for source in sources]
    person, samples = pd.factorize(pd.Index([name.sample for name in names]))
    side = np.array(haplotype_numbers(sources[0].path, [name.haplotype for name in names]))
    kept = Rows([source.path for source in sources], is_bed=True)
    for batch in _batches(sources):
        rows = kept.placed(_frame(_bed_rows(sources, batch, tally)))
        file = rows["file"].to_numpy()
        kept.add(rows, person[file], side[file])
    kept.count_unplaced(tally)
    return kept.calls(list(samples), (0, 1), tally)


def read_breakpoints(source: Source, tally: Tally) -> Calls:
    """A line names a haplotype; each row below it gives only where a tract ends."""
    head = source.layout
    head = replace(head, skip=head.skip - 1 if len(head.preamble) > 1 else 0)
    padding = rb"\1" + f"{head.separator}NA".encode() * (len(head.names) - 1) + b"\n"

    def blocks() -> Iterator[pd.DataFrame]:
        for lines in body_lines(head):
            padded = replace(lines, data=_HAPLOTYPE_LINE_END.sub(padding, lines.data))
            block = parse_block(head, padded, **_wanted(source))
            if block.tally.dropped.keys() - {"comment line"}:  # A lost row would lengthen the next tract.
                raise FileError(head.path, " ".join(block.tally.account(0).notes) + " Correct it.")
            tally.add(block.tally)
            yield _frame([_rows(block, source)])

    kept = Rows([source.path])
    samples: dict[str, int] = {}
    covered: dict[int, int] = {}
    lengths = pd.DataFrame([{code: c.length for code, c in chromosomes(b).items()} for b in BUILDS]).min()
    any_open = False
    for rows, is_name in _whole_haplotypes(blocks()):
        names = rows["ancestry"][is_name].astype(str)
        if not is_name[0]:
            raise FileError(
                head.path, "the first tracts are below no haplotype's name, such as ID_1. Add it."
            )
        haplotypes = 2 * numbered(names.str[:-2].tolist(), samples) + names.str.endswith("2").to_numpy()
        for name, haplotype in zip(names.tolist(), haplotypes.tolist(), strict=True):
            if haplotype in covered:
                raise FileError(head.path, f"{name} comes twice. Keep one of them.")
            covered[haplotype] = 0
        rows = rows.assign(haplotype=haplotypes[np.cumsum(is_name) - 1])[~is_name]
        rows = rows.iloc[np.lexsort((rows["end"], rows["chrom"], rows["haplotype"]))]
        follows = (rows["haplotype"].diff() == 0) & (rows["chrom"].diff() == 0)
        rows["start"] = rows["end"].shift().where(follows, 0) + 1
        rows["start_cm"] = rows["end_cm"].shift().where(follows, 0)
        ends = rows[rows["chrom"] <= LAST_AUTOSOME].groupby(["haplotype", "chrom"])["end"].max()
        covered |= ends.groupby("haplotype").sum().to_dict()  # type: ignore[arg-type]
        if (is_open := rows["end"] == MAX_POSITION).any():
            rows.loc[is_open, "end"] = np.fmax(rows["chrom"][is_open].map(lengths), rows["start"][is_open])
            any_open = True
        rows = kept.placed(rows)
        kept.add(rows, *np.divmod(rows["haplotype"].to_numpy(), 2))
    _check_last_haplotype(source, np.array(list(covered)), list(covered.values()))
    tally.note("Each tract starts after the one before it, and the first at the start of its chromosome.")
    if any_open:
        tally.note("Open-ended tracts stop where the chromosome does in the build that has it shorter.")
    kept.count_unplaced(tally)
    return kept.calls(list(samples), (0, 1), tally)


def _whole_haplotypes(blocks: Iterable[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, Bools]]:
    """Rows in blocks that each start at a haplotype's name, and which of them are names."""
    waiting: list[pd.DataFrame] = []

    def gathered() -> tuple[pd.DataFrame, Bools]:
        rows = pd.concat(waiting, ignore_index=True)
        return rows, rows.pop("is_name").to_numpy()

    for rows in blocks:
        labels = rows["ancestry"].astype("str")
        is_name = rows["end"].isna().to_numpy(copy=True)
        is_name[is_name] = labels[is_name].str.fullmatch(".+_[12]", na=False)
        rows = rows.assign(ancestry=labels, is_name=is_name)
        for last in np.flatnonzero(is_name)[-1:]:
            waiting.append(rows.iloc[:last])
            if any(map(len, waiting)):
                yield gathered()
            waiting, rows = [], rows.iloc[last:]
        waiting.append(rows)
    yield gathered()


def _check_last_haplotype(source: Source, haplotypes: Ints, covered: Sequence[int]) -> None:
    """Every haplotype covers the same autosomes, so a file cut between lines shows in its last one."""
    others = set(covered[:-1])
    lacks_partner = len(haplotypes) % 2 == 1 and haplotypes[-1] % 2 == 0 and (haplotypes % 2).any()
    if lacks_partner or (len(others) == 1 and covered[-1] < min(others)):
        raise FileError(source.path, CUT_SHORT)


def _wanted(source: Source) -> dict[str, list[str]]:
    return {
        "numbers": [name for role, name in source.columns.items() if role in _NUMBERS],
        "text": [name for role, name in source.columns.items() if role not in _NUMBERS],
    }


def _rows(block: Block, source: Source) -> pa.Table:
    """A block's columns by role."""
    columns: dict[str, object] = {}
    for role in _NUMBERS:
        values = (
            block.numbers(source.columns[role]) if role in source.columns else np.full(len(block), np.nan)
        )
        if role not in ("start", "end"):
            values = values.astype(np.float32)
        else:
            for row in np.flatnonzero(misplaced(values))[:1]:
                raise FileError(source.path, not_a_position(values[row]), int(block.lines[row]))
        columns[role] = values
    for role, name in source.columns.items():
        if role not in _NUMBERS:
            text = block.text(name)
            columns[role] = chromosome_codes(text) if role == "chrom" else pc.dictionary_encode(text)
    ends_in_label = block.raw.unterminated and source.columns["ancestry"] == block.head.names[-1]
    columns["may_be_cut"] = ends_in_label & (block.lines == block.raw.first + block.raw.count - 1)
    return pa.table(columns)


def _frame(blocks: Iterable[pa.Table]) -> pd.DataFrame:
    frame: pd.DataFrame = pa.concat_tables(blocks).to_pandas(use_threads=False)
    return frame


def _batches(sources: Sequence[Source]) -> Iterator[list[tuple[int, Lines]]]:
    """Blocks of lines with their file's index, gathered so that small files of one layout parse as one."""

    def layout(file: int) -> tuple[object, Mapping[str, str]]:
        head = sources[file].layout
        return (head.names, head.separator, head.mark), sources[file].columns

    for _, files in groupby(range(len(sources)), layout):
        batch: list[tuple[int, Lines]] = []
        size = 0
        for file in files:
            for lines in body_lines(sources[file].layout):
                batch.append((file, lines))
                size += len(lines.data)
                if size > BLOCK_BYTES or lines.unterminated:
                    report_progress(READING, file / len(sources))
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch


def _bed_rows(sources: Sequence[Source], batch: list[tuple[int, Lines]], tally: Tally) -> list[pa.Table]:
    source, counts = sources[batch[0][0]], [lines.count for _, lines in batch]
    if len(batch) > 1:
        together = Lines(
            b"".join(lines.data for _, lines in batch), 0, sum(counts), batch[-1][1].unterminated
        )
        with suppress(FileError):  # Read apart, the files say which of them is at fault, and where.
            block = parse_block(source.layout, together, **_wanted(source))
            if not block.tally.dropped:
                files = np.repeat([file for file, _ in batch], counts)[block.lines]
                return [_rows(block, source).append_column("file", pa.array(files, pa.int32()))]
    parts = []
    for file, lines in batch:
        block = parse_block(sources[file].layout, lines, **_wanted(source))
        tally.add(block.tally)
        parts.append(_rows(block, sources[file]).append_column("file", [np.full(len(block), file, np.int32)]))
    return parts
