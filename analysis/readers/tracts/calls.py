"""What each format is parsed into, before files are joined and overlaps settled."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from analysis.arrays import Bools, Floats, Ints
from analysis.errors import FileError
from analysis.genome import UNPLACED
from analysis.readers.source import Tally

UNCALLED = -1
READING = "Reading local ancestry"
UNPLACEABLE = ("not on a known chromosome", "no position", "empty tract")
MAX_POSITION = np.iinfo(np.int32).max
_NOT_AN_ANCESTRY = re.compile(
    r"unk|unknown|un(called|assigned|determined|classified)|(mis|no)[ _-]?call|centromere|telomere"
    r"|gap|masked|missing|ambiguous|none|-\d+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stretches:
    """Parallel arrays. `haplotype` is twice the person's index, plus 0 or 1."""

    haplotype: Ints
    chrom: Ints
    start: Ints
    end: Ints
    ancestry: Ints
    start_cm: Floats
    end_cm: Floats
    confidence: Floats
    file: Ints

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Ints | Bools) -> "Stretches":
        return Stretches(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def joined(parts: Sequence["Stretches"]) -> "Stretches":
        return Stretches(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Stretches)))

    def on_one_axis(self) -> tuple[Ints, Ints]:
        """Starts and ends with every person, chromosome and haplotype laid out in turn, well apart."""
        haplotype = self.haplotype.astype(np.int64)
        origin = ((haplotype >> 1 << 6) + 2 * self.chrom + (haplotype & 1)) << 32
        return origin + self.start, origin + self.end

    def in_order(self) -> "Stretches":
        return self[np.argsort(self.on_one_axis()[0], kind="stable")]


@dataclass(frozen=True)
class Calls:
    """Stretches whose people and files are indices into these lists.

    Attributes
    ----------
    blocks
        Some people's stretches, with the names that their ancestries stand for. They can be gone through
        once, and may add notes to the reader's tally on the way.
    rows
        How many of the input's rows were used.
    row_per_stretch
        Whether each stretch is one row of the input, so that leaving it out drops a row.
    """

    paths: Sequence[Path]
    samples: Sequence[str]
    blocks: Iterable[tuple[Stretches, Sequence[str]]]
    rows: int
    row_per_stretch: bool = False


def folded(name: str) -> str:
    """What all spellings of one ancestry's name share, whatever their letter case or encoding of accents."""
    return unicodedata.normalize("NFKC", name).casefold()


def numbered(names: Iterable[str], known: dict[str, int]) -> Ints:
    """Each name's number in `known`, where new ones get the next."""
    return np.array([known.setdefault(name, len(known)) for name in names], np.int32)


def is_gap(label: str) -> bool:
    return _NOT_AN_ANCESTRY.fullmatch(label) is not None


def ancestry_key(text: str) -> dict[int, str]:
    """The names in a header such as `AFR=0 EUR=1`, by code."""
    pairs = re.findall(r"([^=\t,;]+)=\s*(\d{1,9})(?!\d)", text.replace('"', ""))
    return {int(code): name.strip() for name, code in pairs}


def named_codes(path: Path, codes: Ints, key: Mapping[int, str]) -> tuple[Ints, list[str]]:
    """Codes as indices into a list of names. A file without a key has its codes for names."""
    present = [int(code) for code in np.unique(codes) if code != UNCALLED]
    key = key or {code: str(code) for code in present}
    if unknown := [code for code in present if code not in key]:
        raise FileError(path, f"the header names no ancestry for the code {unknown[0]}. Correct the header.")
    called = sorted(code for code in key if not is_gap(key[code]))
    indices = np.where(np.isin(codes, called), np.searchsorted(called, codes), UNCALLED)
    return indices.astype(np.int16), [key[code] for code in called]


def misplaced(positions: Floats) -> Bools:
    """Which values, other than missing ones, cannot be positions in base pairs."""
    return (positions < 0) | (positions > MAX_POSITION) | (np.floor(positions) < positions)


def not_a_position(value: float) -> str:
    return f"{value:g} is not a position. Give positions in whole base pairs."


def placed_rows(chrom: Ints, start: Floats, end: Floats, tally: Tally) -> Bools:
    """The rows that cover some of a chromosome; the others are counted."""
    kept = np.ones(len(chrom), bool)
    tests = chrom == UNPLACED, np.isnan(start) | np.isnan(end), end < np.maximum(start, 1)
    for reason, fails in zip(UNPLACEABLE, tests, strict=True):
        tally.drop(reason, int((fails & kept).sum()))
        kept &= ~fails
    return kept


def haplotype_numbers(path: Path, labels: Sequence[str]) -> list[int]:
    """0 or 1 for labels that run 0 and 1, 1 and 2, or A and B."""
    bare = [re.sub(r"^(haplotype|hap|h)[ _-]?|\.0$", "", label.lower()) for label in labels]
    for pair in (("a", "b"), ("0", "1"), ("1", "2"), ("maternal", "paternal")):
        if set(bare) <= set(pair):
            return [pair.index(label) for label in bare]
    found = ", ".join(sorted(set(labels))[:5])
    raise FileError(path, f"the haplotypes are called {found}. Call them 0 and 1, 1 and 2, or A and B.")
