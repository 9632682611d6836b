"""admix-kit's .lanc: a line per person of `stop:ab` runs over the variants of a PLINK 2 fileset."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.arrays import Ints
from analysis.errors import FileError
from analysis.readers.archives import CUT_SHORT
from analysis.readers.head import Head, read_head
from analysis.readers.source import COMPRESSION_SUFFIXES, Source, Tally, plain_name
from analysis.readers.table import map_blocks, read_frame
from analysis.readers.text import read_lines
from analysis.readers.tracts import by_person
from analysis.readers.tracts.calls import Calls, misplaced, not_a_position
from analysis.readers.tracts.runs import Runs, Sites, calls_from_runs

_RUNS = re.compile(r"(\d{1,10}:\d\d\s*)+")


def lanc_companions(path: Path) -> tuple[Path, ...]:
    """The .pvar and the .psam."""
    found = []
    for extension in (".pvar", ".psam"):
        name = Path(plain_name(path)).stem + extension
        options = [path.with_name(name + suffix) for suffix in ("", *COMPRESSION_SUFFIXES)]
        if not (present := [option for option in options if option.is_file()]):
            raise FileError(path, f"a .lanc file has no positions or IDs of its own. Put {name} beside it.")
        found.append(present[0])
    return tuple(found)


def read_lanc(source: Source, tally: Tally) -> Calls:
    path, (pvar, psam) = source.path, source.companions
    sites = _sites(pvar)
    samples = list(read_frame(_head(psam, "IID"), Tally(), text=["IID"])["IID"])
    if len({sample for sample in samples if isinstance(sample, str)}) < len(samples):
        raise FileError(psam, "an IID is missing or comes twice. Give each person one of their own.")
    lines = (
        (number, line.strip())
        for block in read_lines(path)
        for number, line in enumerate(block.decode(path).split("\n"), block.first)
        if line.strip()
    )
    number, sizes = next(lines)
    if sizes.split() != [str(len(sites.chrom)), str(len(samples))]:
        raise FileError(
            path,
            f"the first line should count the {len(sites.chrom):,} variants in {pvar.name} and the "
            f"{len(samples):,} people in {psam.name}. Use the files that it was made with.",
            number,
        )

    def people() -> Iterator[Ints]:
        count = 0
        for count, (number, line) in enumerate(lines, 1):
            digits = re.findall(r"\d+", line) if _RUNS.fullmatch(line) else [0, 0]
            runs = np.array(digits, np.int64).reshape(-1, 2)
            if runs[-1, 0] != len(sites.chrom) or (np.diff(runs[:, 0], prepend=0) <= 0).any():
                problem = (
                    "this person's runs do not lead to the last variant. Is the file damaged or cut short?"
                )
                raise FileError(path, problem, number)
            if count > len(samples):
                problem = (
                    f"there are more lines than people in {psam.name}. Use the file that it was made with."
                )
                raise FileError(path, problem)
            yield np.column_stack([np.full(len(runs), count - 1), runs])
        if count < len(samples):
            raise FileError(path, CUT_SHORT)

    both = (_both_haplotypes(rows, len(sites.chrom)) for rows in _gathered(people()))
    variants = Tally()  # The rows of this file are people, not variants.
    calls = calls_from_runs(path, samples, {}, sites, both, variants)
    for note in variants.account(0).notes:
        tally.note(note)
    for reason, count in variants.dropped.items():
        tally.note(f"Variants of {pvar.name} left out ({reason}): {count:,}.")
    return replace(calls, rows=len(samples))


def _gathered(people: Iterable[Ints]) -> Iterator[Ints]:
    block, size = [], 0
    for rows in people:
        block.append(rows)
        if (size := size + 2 * len(rows)) >= by_person.BLOCK_ROWS:
            yield np.concatenate(block)
            block, size = [], 0
    if block:
        yield np.concatenate(block)


def _both_haplotypes(rows: Ints, variants: int) -> Runs:
    """From rows of a person, a run's end, and its pair of ancestries as two digits."""
    person, stop, pair = rows.T
    return Runs(
        np.concatenate([2 * person, 2 * person + 1]),
        np.tile(np.roll(stop, 1) % variants, 2),
        np.tile(stop - 1, 2),
        np.concatenate(np.divmod(pair, 10)),
        np.full(2 * len(pair), np.nan),
    )


def _head(path: Path, *columns: str) -> Head:
    head = read_head(path, {column.lower() for column in columns})
    if not set(columns) <= set(head.names):
        raise FileError(path, f"the header must name {' and '.join(columns)}. Write the file with PLINK 2.")
    return head


def _sites(pvar: Path) -> Sites:
    blocks = map_blocks(
        _head(pvar, "CHROM", "POS"),
        lambda block: (block.chromosomes("CHROM"), block.numbers("POS")),
        Tally(),
        numbers=["POS"],
        text=["CHROM"],
    )
    chrom, position = map(np.concatenate, zip(*blocks, strict=True))
    for value in position[misplaced(position)][:1]:
        raise FileError(pvar, not_a_position(value))
    return Sites(chrom, position)
