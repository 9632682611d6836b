"""LD scores as LDSC writes them, plain or partitioned, with their variant counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.arrays import Bools, Floats, Growing, Ints, slices
from analysis.errors import ColumnError, FileError
from analysis.genome import UNPLACED, chromosome_code
from analysis.readers.builds import build_that_fits, mentioned_build
from analysis.readers.head import Head
from analysis.readers.names import Names, find_columns, normalise
from analysis.readers.source import Account, Choices, Kind, Source, Tally, plain_name
from analysis.readers.table import Block, map_blocks
from analysis.readers.text import read_lines
from analysis.readers.variant_keys import KeyIndex, name_keys

NAMES: Names = {
    "variant": "snp rsid id variant",
    "chrom": "chr chrom chromosome",
    "pos": "bp pos position",
    "ld_score": "l2 ldscore",
    "cm": "cm",
    "maf": "maf",
}
_COUNT_SUFFIXES = (".M", ".M_5_50")
_TYPES = (np.int64, np.int8, np.int32, np.float64)
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class LDScores:
    """
    Attributes
    ----------
    keys, chrom, pos
        The `name_keys` of the variants' IDs, and their places, which are 0 where they are not given.
    values
        A row per variant and a column per annotation. Plain LD scores have one annotation, `base`.
    m, m_5_50
        Each annotation's number of panel variants, and of those with a minor allele frequency above
        5%, summed over the files. None unless every file has its .M or .M_5_50 beside it.
    """

    account: Account
    keys: Ints
    chrom: Ints
    pos: Ints
    annotations: tuple[str, ...]
    values: Floats
    m: Floats | None
    m_5_50: Floats | None

    def facts(self) -> dict[str, object]:
        return {"variants": len(self.keys), "annotations": list(self.annotations)}


def recognise(head: Head, choices: Choices) -> list[Source]:
    insisted = choices.kind is Kind.LD_SCORES or "ld_score" in choices.columns
    if not insisted and not any(normalise(name).endswith(("l2", "ldscore")) for name in head.names[:8]):
        return []
    columns = find_columns(head, NAMES, choices.columns)
    scores = _score_columns(head, columns)
    others = set(head.names) - {*columns.values(), *scores}
    has_other_numbers = any(head.cells(name) and head.is_numeric(name) for name in others)
    if not insisted and (not scores or "variant" not in columns or has_other_numbers):
        return []
    if "variant" not in columns or not scores:
        role = "variant" if scores else "ld_score"
        raise ColumnError(head.path, role, "LD scores need a SNP column and an L2 column.")
    stem = head.path.with_name(plain_name(head.path).removesuffix(".ldscore"))
    counts = tuple(path for suffix in _COUNT_SUFFIXES if (path := Path(f"{stem}{suffix}")).is_file())
    name = "LDSC partitioned LD scores" if len(scores) > 1 else "LDSC LD scores"
    return [Source(head.path, Kind.LD_SCORES, name, head, columns, companions=counts)]


def _score_columns(head: Head, columns: dict[str, str]) -> list[str]:
    if "ld_score" in columns:
        return [columns["ld_score"]]
    return [name for name in head.names if normalise(name).endswith("l2") and head.is_numeric(name)]


def read(sources: Sequence[Source]) -> LDScores:
    tally = Tally()
    annotations = _annotations(sources[0])
    for source in sources:
        if _annotations(source) != annotations:
            raise FileError(source.path, f"its annotations are not those of {sources[0].path.name}.")
    keys, chrom, pos, values = _columns(sorted(sources, key=_first_chromosome), tally)
    values = values.reshape(len(keys), len(annotations))
    named, finite, repeated = keys != 0, np.isfinite(values).all(axis=1), _repeated(keys)
    tally.drop("no variant ID", (~named).sum())
    tally.drop("no LD score", (named & ~finite).sum())
    tally.drop("repeated variant ID", (named & finite & repeated).sum())
    kept = named & finite & ~repeated
    if not kept.any():
        raise FileError(sources[0].path, "no row has an LD score and a variant ID of its own.")
    if not kept.all():
        keys, chrom, pos, values = (_compacted(column, kept) for column in (keys, chrom, pos, values))
    m, m_5_50 = (_counts(sources, suffix, len(annotations)) for suffix in _COUNT_SUFFIXES)
    if m_5_50 is None:
        tally.note("Heritability needs an .l2.M_5_50 file beside each LD score file, and one is missing.")
    build = mentioned_build([sources[0].path.name]) or build_that_fits(chrom, pos)
    return LDScores(tally.account(len(keys), build), keys, chrom, pos, annotations, values, m, m_5_50)


def _annotations(source: Source) -> tuple[str, ...]:
    scores = _score_columns(source.layout, dict(source.columns))
    return ("base",) if "ld_score" in source.columns else tuple(name[:-2] for name in scores)


def _first_chromosome(source: Source) -> int:
    cells = source.layout.cells(source.columns["chrom"]) if "chrom" in source.columns else []
    return chromosome_code(cells[0]) if cells else UNPLACED


def _columns(sources: Sequence[Source], tally: Tally) -> list[np.ndarray]:
    columns = [Growing(kind) for kind in _TYPES]
    for source in sources:
        for block in _blocks(source, tally):
            for column, values in zip(columns, block, strict=True):
                column.add(values.ravel())
    return [column.array() for column in columns]


def _blocks(source: Source, tally: Tally) -> Iterator[tuple[np.ndarray, ...]]:
    columns = dict(source.columns)
    scores = _score_columns(source.layout, columns)

    def convert(block: Block) -> tuple[np.ndarray, ...]:
        chrom = block.chromosomes(columns["chrom"]) if "chrom" in columns else np.full(len(block), UNPLACED)
        pos = np.nan_to_num(block.numbers(columns["pos"])) if "pos" in columns else np.zeros(len(block))
        values = np.column_stack([block.numbers(name) for name in scores])
        return name_keys(block.text(columns["variant"]).to_pandas()), chrom, pos, values

    text = [columns[role] for role in ("variant", "chrom") if role in columns]
    numbers = [*scores, *([columns["pos"]] if "pos" in columns else [])]
    return map_blocks(source.layout, convert, tally, numbers=numbers, text=text)


def _repeated(keys: Ints) -> Bools:
    ordered = np.sort(keys)
    twice = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    del ordered
    return KeyIndex(twice).first_rows(keys) >= 0


def _compacted(column: np.ndarray, kept: Bools) -> np.ndarray:
    """`column[kept]`, in place."""
    end = 0
    for span in slices(len(kept), _ROWS_AT_ONCE):
        part = column[span][kept[span]]
        column[end : (end := end + len(part))] = part
    return column[:end]


def _counts(sources: Sequence[Source], suffix: str, annotations: int) -> Floats | None:
    paths = [path for source in sources for path in source.companions if path.suffix == suffix]
    if len(paths) < len(sources):
        return None
    total = np.zeros(annotations)
    for path in paths:
        cells = [cell for lines in read_lines(path) for cell in lines.decode(path).split()]
        try:
            total += np.array(cells, float).reshape(annotations)
        except ValueError:
            problem = f"this should hold one count per LD score column, {annotations} in all."
            raise FileError(path, f"{problem} Use the file that was written with the scores.") from None
    return total
