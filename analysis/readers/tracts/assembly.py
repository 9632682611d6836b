"""The calls of all the files in a set, joined into one table of tracts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from analysis.arrays import Ints
from analysis.errors import FileError
from analysis.genome import LAST_AUTOSOME, MT, Build, X, chromosome_name
from analysis.readers.builds import build_that_fits
from analysis.readers.read_ahead import map_ahead
from analysis.readers.source import Tally
from analysis.readers.tracts.by_person import ByPerson
from analysis.readers.tracts.calls import Calls, Stretches, folded, numbered
from analysis.readers.tracts.model import TractBlocks, block_frame
from analysis.readers.tracts.overlaps import Disputes, furthest_so_far, settled
from analysis.readers.tracts.shelf import Shelf

_SORTING = "Sorting tracts"
MAX_ANCESTRIES = 200


class _Set:
    """The calls of all the files, with people, ancestries and files numbered across them.

    Attributes
    ----------
    reach
        The last position on each chromosome, for each file.
    """

    def __init__(self, parts: Iterable[Calls]) -> None:
        self.paths: list[Path] = []
        self.names: dict[str, int] = {}
        self.named_in: dict[str, Path] = {}
        self.reach: list[Ints] = []
        self.stretches, self.rows, self.row_per_stretch = ByPerson(), 0, False
        samples: dict[str, int] = {}
        for part in parts:
            self._add(part, numbered(part.samples, samples))
        self.samples = tuple(samples)

    def _add(self, part: Calls, people: Ints) -> None:
        files_before, reach = len(self.paths), np.zeros((len(part.paths), MT + 1), np.int32)
        self.paths += part.paths
        for own, names in part.blocks:
            codes = numbered(names, self.names).astype(np.int16)
            if len(set(map(folded, self.names))) > MAX_ANCESTRIES:
                problem = f"there are more than {MAX_ANCESTRIES} ancestries. Check which column holds them."
                raise FileError(self.paths[0], problem)
            self.named_in = dict.fromkeys(names, part.paths[0]) | self.named_in
            np.maximum.at(reach.ravel(), own.file.astype(np.int64) * (MT + 1) + own.chrom, own.end)
            person = people[own.haplotype >> 1]
            renumbered = replace(
                own,
                haplotype=2 * person + (own.haplotype & 1),
                ancestry=codes[own.ancestry],
                file=own.file + files_before,
            )
            self.stretches.add(person, vars(renumbered))
        self.reach += list(reach)
        self.rows, self.row_per_stretch = self.rows + part.rows, part.row_per_stretch

    def file_with(self, ancestry: str) -> Path:
        for _, columns in self.stretches.blocks(_SORTING, len(self.samples)):
            for file in columns["file"][columns["ancestry"] == self.names[ancestry]][:1]:
                return self.paths[int(file)]
        return self.named_in[ancestry]


@dataclass
class _Findings:
    """What is counted over all blocks of people."""

    disputes: int = 0
    disputed_bp: int = 0
    male_xs: int = 0
    like_xs: int = 0
    repeated_rows: int = 0
    copied_rows: int = 0
    autosomes: list[Ints] = field(default_factory=list)
    """For each haplotype, a bit for each that it has."""


def assemble(parts: Iterable[Calls], stated: Mapping[Path, Build | None], tally: Tally) -> TractBlocks:
    """`stated` is the build that each file's header or name gives."""
    calls = _Set(parts)
    paths, samples, ancestries = calls.paths, calls.samples, _ancestries(calls, tally)
    if not any(ends.any() for ends in calls.reach):
        raise FileError(
            paths[0], "no row gives an ancestry to part of a human chromosome. Check the columns."
        )
    build = _build(paths, stated, calls.reach)
    keys = [folded(name) for name in ancestries]
    codes = np.array([keys.index(folded(name)) for name in calls.names], np.int16)

    def settle(block: tuple[range, dict[str, np.ndarray]]) -> tuple[range, Stretches, Stretches, Disputes]:
        stretches = Stretches(**block[1] | {"ancestry": codes[block[1]["ancestry"]]}).in_order()
        _check_files_are_apart(paths, samples, stretches)
        return block[0], stretches, *settled(stretches, tally)

    frames, found = Shelf(), _Findings()
    for people, stretches, tracts, disputes in map_ahead(
        settle, calls.stretches.blocks(_SORTING, len(samples))
    ):
        found.disputes += disputes.count
        found.disputed_bp += disputes.bp
        if len(second_x := _second_copies_of_x(tracts, found)):
            tracts = tracts[~((tracts.chrom == X) & np.isin(tracts.haplotype, second_x))]
        if calls.row_per_stretch:
            _count_unused_rows(stretches, second_x, found)
        found.autosomes.append(_autosomes(tracts, people))
        frames.append(block_frame(_columns(tracts), people, samples, ancestries))
    _report(found, samples, tally)
    rows = calls.rows - found.repeated_rows - found.copied_rows
    return TractBlocks(tally.account(rows, build), samples, ancestries, frames)


def _columns(tracts: Stretches) -> dict[str, np.ndarray]:
    who = {"sample": tracts.haplotype >> 1, "haplotype": (tracts.haplotype & 1).astype(np.int8)}
    return who | {name: values for name, values in vars(tracts).items() if name not in ("haplotype", "file")}


def _ancestries(calls: _Set, tally: Tally) -> tuple[str, ...]:
    """In alphabetical order, which is the same whichever tool numbered them. Letter case is ignored."""
    names: dict[str, str] = {}
    for name in sorted(calls.names):
        names.setdefault(folded(name), name)
    numbers = [name for key, name in names.items() if key.isdecimal()]
    if numbers and len(numbers) < len(names):
        raise FileError(
            calls.file_with(numbers[0]),
            f"the ancestry “{numbers[0]}” is a number, while others in this set have names. Name them all.",
        )
    if numbers:
        tally.note("Ancestries have numbers but no names, so a number is taken to mean the same throughout.")
    return tuple(names[key] for key in sorted(names, key=lambda key: (len(key) if numbers else 0, key)))


def _build(paths: Sequence[Path], stated: Mapping[Path, Build | None], reach: Sequence[Ints]) -> Build | None:
    found: dict[Build, Path] = {}
    for path, ends in zip(paths, reach, strict=True):
        if build := stated[path] or build_that_fits(np.arange(MT + 1), ends):
            found.setdefault(build, path)
    if len(found) > 1:
        (build, path), (other_build, other) = found.items()
        raise FileError(path, f"this is on {build}, but {other.name} is on {other_build}. Lift one over.")
    return next(iter(found), None)


def _check_files_are_apart(paths: Sequence[Path], samples: Sequence[str], stretches: Stretches) -> None:
    start, end = stretches.on_one_axis()
    earlier = furthest_so_far(end)[:-1]
    for row in np.flatnonzero((start[1:] < end[earlier]) & (stretches.file[1:] != stretches.file[earlier]))[
        :1
    ]:
        person, haplotype = divmod(int(stretches.haplotype[row + 1]), 2)
        raise FileError(
            paths[stretches.file[row + 1]],
            f"this file and {paths[stretches.file[earlier[row]]].name} both cover haplotype {haplotype} of "
            f"{samples[person]} on chromosome {chromosome_name(int(stretches.chrom[row + 1]))}. "
            "Keep separate runs in separate folders.",
        )


def _second_copies_of_x(tracts: Stretches, found: _Findings) -> Ints:
    """Haplotypes whose X repeats the person's other X, changes of ancestry included.

    Two X's of a single ancestry are alike in many females too, so these prove nothing.
    """
    x = tracts[tracts.chrom == X]
    table = np.column_stack([x.start, x.end, x.ancestry])
    copies = []
    for second in np.unique(x.haplotype | 1):
        first, middle, last = np.searchsorted(x.haplotype, (second - 1, second, second + 1))
        if np.array_equal(table[first:middle], table[middle:last]):
            if np.ptp(x.ancestry[first:middle]):
                copies.append(second)
            else:
                found.like_xs += 1
    found.male_xs += len(copies)
    return np.array(copies, np.int32)


def _count_unused_rows(stretches: Stretches, second_x: Ints, found: _Findings) -> None:
    start, end = stretches.on_one_axis()
    again = np.append(False, (np.diff(start) == 0) & (np.diff(end) == 0) & (np.diff(stretches.ancestry) == 0))
    found.repeated_rows += int(again.sum())
    found.copied_rows += int(((stretches.chrom == X) & np.isin(stretches.haplotype, second_x) & ~again).sum())


def _autosomes(tracts: Stretches, people: range) -> Ints:
    has = np.zeros((2 * len(people), MT + 1), bool)
    has[tracts.haplotype - 2 * people.start, tracts.chrom] = True
    return np.asarray(has[:, : LAST_AUTOSOME + 1] @ (1 << np.arange(LAST_AUTOSOME + 1, dtype=np.int32)))


def _report(found: _Findings, samples: Sequence[str], tally: Tally) -> None:
    if found.disputes:
        tally.note(
            f"Stretches left uncalled because different ancestries overlap there: {found.disputes:,} "
            f"({found.disputed_bp:,} bp)."
        )
    if found.male_xs:
        tally.note(
            "People whose two X's change ancestry at the same places, as a male's X written twice does: "
            f"{found.male_xs:,}. One copy is kept."
        )
    if found.like_xs:
        tally.note(f"People with two like X's of one ancestry, who may be male or female: {found.like_xs:,}.")
    tally.drop("repeated row", found.repeated_rows)
    tally.drop("second copy of a male's X", found.copied_rows)
    autosomes = np.concatenate(found.autosomes)
    lacking = (autosomes != np.bitwise_or.reduce(autosomes)).reshape(-1, 2).any(axis=1)
    if lacking.any():
        tally.note(
            f"People with a haplotype that lacks one of this set's autosomes: {lacking.sum():,}, such as "
            f"{samples[int(lacking.argmax())]}. Is a file missing or cut short?"
        )
