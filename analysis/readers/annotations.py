"""Annotations of variants: LDSC's .annot tables, full or thin, and BED files of regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import FileError
from analysis.genome import UNPLACED
from analysis.readers.builds import build_that_fits, mentioned_build
from analysis.readers.filenames import stem, without_chromosome
from analysis.readers.head import Head
from analysis.readers.names import Names, find_columns, normalise
from analysis.readers.source import Account, Choices, Kind, Source, Tally, plain_name
from analysis.readers.table import Block, map_blocks
from analysis.readers.tracts.recognition import holds_ancestry

FULL, THIN, BED = "LDSC annotations", "LDSC thin annotations", "BED regions"
NAMES: Names = {"variant": "snp rsid id variant", "chrom": "chr chrom", "pos": "bp pos", "cm": "cm"}
MAX_ANNOTATIONS = 300


@dataclass(frozen=True)
class Annotations:
    """
    Attributes
    ----------
    places
        `id`, `chrom` and `pos` of variants; or `chrom`, `start` and `end` of regions, 1-based and
        inclusive; or no columns, for a thin table, whose rows are those of a genotype file.
    values
        A row per place and a column per name, as float32.
    """

    account: Account
    names: tuple[str, ...]
    places: pd.DataFrame
    values: Floats

    def facts(self) -> dict[str, object]:
        rows = "regions" if "start" in self.places else "variants"
        return {rows: len(self.values), "annotations": list(self.names)}


def recognise(head: Head, choices: Choices) -> list[Source]:
    name, insisted = plain_name(head.path).lower(), choices.kind is Kind.ANNOTATIONS
    if (insisted or name.endswith(".bed")) and _holds_regions(head):
        is_tracts = len(head.names) > 3 and holds_ancestry(head, {"ancestry": head.names[3]})
        return [Source(head.path, Kind.ANNOTATIONS, BED, head)] if insisted or not is_tracts else []
    names = [normalise(column) for column in head.names]
    has_layout = names[:4] == ["chr", "bp", "snp", "cm"] and not any(n.endswith("l2") for n in names)
    if not head.header or not (insisted or has_layout or name.endswith(".annot")):
        return []
    columns = find_columns(head, NAMES, choices.columns)
    source = Source(head.path, Kind.ANNOTATIONS, FULL if columns else THIN, head, columns)
    is_placed = not columns or "variant" in columns or {"chrom", "pos"} <= columns.keys()
    values = _value_columns(source)
    return [source] if is_placed and values and all(map(head.is_numeric, values)) else []


def _holds_regions(head: Head) -> bool:
    if len(head.names) < 3 or not head.rows or normalise(head.names[1]) in ("bp", "pos"):
        return False
    return head.is_numeric(head.names[1]) and head.is_numeric(head.names[2])


def _value_columns(source: Source) -> list[str]:
    return [name for name in source.layout.names if name not in source.columns.values()]


def read(sources: Sequence[Source]) -> Annotations:
    tally, first = Tally(), sources[0]
    if first.format == BED:
        places = pd.concat([_regions(source, tally) for source in sources], ignore_index=True)
        name = without_chromosome(stem(first.path)) if len(sources) > 1 else stem(first.path)
        names, values = [name or "regions"], np.ones((len(places), 1), np.float32)
    else:
        names = _value_columns(first)
        if len(names) > MAX_ANNOTATIONS:
            problem = f"{len(names):,} annotations are more than the {MAX_ANNOTATIONS} that can be fitted."
            raise FileError(first.path, f"{problem} Keep the columns that you need.")
        parts = [part for source in sources for part in _table(source, names, tally)]
        places = pd.concat([part[0] for part in parts], ignore_index=True)
        values = np.concatenate([part[1] for part in parts])
    if not len(values):
        raise FileError(
            first.path, "no region lies on a human chromosome. Name them 1 to 22 or chr1 to chr22."
        )
    build = mentioned_build([first.path.name], first.layout.preamble)
    if not build and "chrom" in places:
        build = build_that_fits(places["chrom"].to_numpy(), places.iloc[:, -1].to_numpy())
    return Annotations(tally.account(len(values), build), tuple(names), places, values)


def _regions(source: Source, tally: Tally) -> pd.DataFrame:
    chrom, start, end = source.layout.names[:3]

    def convert(block: Block) -> pd.DataFrame:
        codes, starts, ends = block.chromosomes(chrom), block.numbers(start), block.numbers(end)
        for row in np.flatnonzero(~((starts >= 0) & (ends >= starts) & (ends < 2**31)))[:1]:
            problem = "a region needs a start of 0 or more and an end that is not before it."
            raise FileError(source.path, problem, int(block.lines[row]))
        placed, empty = codes != UNPLACED, starts == ends
        block.tally.drop("not on a human chromosome", (~placed).sum())
        block.tally.drop("region of no length", (placed & empty).sum())
        frame = pd.DataFrame({"chrom": codes, "start": starts.astype(int) + 1, "end": ends.astype(int)})
        return frame.iloc[np.flatnonzero(placed & ~empty)]

    return pd.concat(map_blocks(source.layout, convert, tally, numbers=[start, end], text=[chrom]))


def _table(source: Source, names: list[str], tally: Tally) -> list[tuple[pd.DataFrame, Floats]]:
    if _value_columns(source) != names:
        raise FileError(source.path, "its annotations are not those of the other chromosomes' files.")
    columns = source.columns
    placed = {"chrom", "pos"} <= columns.keys()

    def convert(block: Block) -> tuple[pd.DataFrame, Floats]:
        values = np.column_stack([block.numbers(name).astype(np.float32) for name in names])
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            problem = f"{names[column]} has no value. Write 0 for a variant outside an annotation."
            raise FileError(source.path, problem, int(block.lines[row]))
        places = pd.DataFrame(index=range(len(block) if columns else 0))
        if "variant" in columns:
            places["id"] = block.text(columns["variant"]).to_pandas()
        if placed:
            places["chrom"] = block.chromosomes(columns["chrom"])
            places["pos"] = np.nan_to_num(block.numbers(columns["pos"])).astype(np.int32)
        return places, values

    text = [columns[role] for role in ("variant", "chrom") if role in columns]
    numbers = [*names, *([columns["pos"]] if placed else [])]
    return list(map_blocks(source.layout, convert, tally, numbers=numbers, text=text))
