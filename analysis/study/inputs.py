"""A study's datasets: files that belong together (one per chromosome or person) are one input."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from analysis.errors import InputError
from analysis.genome import LAST_AUTOSOME, Build
from analysis.readers.registry import READERS
from analysis.readers.source import Account, Dataset, Kind, Source
from analysis.readers.tracts import TractBlocks, read_blocks
from analysis.readers.tracts.tracks import Tracks, tracks_of
from analysis.runtime.cache import cached, from_unchanged_files
from analysis.study.discovery import Found
from analysis.study.file_sets import FileSet, file_sets
from analysis.study.manifest import FileEntry

D = TypeVar("D", bound=Dataset)


@dataclass(frozen=True)
class Input:
    """One dataset. `label` is unique among a study's inputs of its kind.

    Attributes
    ----------
    fault
        Why its files do not make a whole, so that it cannot be read.
    absent
        The autosomes that have no file, where there is a file per chromosome.
    """

    label: str
    sources: tuple[Source, ...]
    files: tuple[str, ...]
    entry: FileEntry
    fault: str | None = None
    absent: tuple[int, ...] = ()

    @property
    def kind(self) -> Kind:
        return self.sources[0].kind

    @property
    def format(self) -> str:
        return self.sources[0].format

    @property
    def paths(self) -> list[Path]:
        """Every file that it is read from, such as a .bed with its .bim and .fam."""
        return [path for source in self.sources for path in (source.path, *source.companions)]

    def key(self) -> tuple[object, ...]:
        return *(source.key() for source in self.sources), self.fault

    def dataset(self) -> Dataset:
        if self.fault:
            raise InputError(self.fault)
        return cached(("dataset", self.key()), lambda: READERS[self.kind].read(self.sources))

    def read(self, expected: type[D]) -> D:
        dataset = self.dataset()
        assert isinstance(dataset, expected), f"{self.label} is {self.kind}, not {expected.__name__}"
        return dataset

    def tract_blocks(self) -> TractBlocks:
        """Local ancestry for one pass. It is read afresh, and never held whole."""
        if self.fault:
            raise InputError(self.fault)
        return from_unchanged_files(self.key(), lambda: read_blocks(self.sources))

    def tracks(self) -> Tracks:
        """Local ancestry to look up by position, in a fifth of the room of `Tracts`."""
        return cached(("tracks", self.key()), lambda: tracks_of(self.tract_blocks()))

    def account(self) -> Account:
        return (self.tracks() if self.kind is Kind.TRACTS else self.dataset()).account

    def build(self) -> Build | None:
        return self.entry.build or self.dataset().account.build


def gather(files: Sequence[Found]) -> list[Input]:
    return _with_unique_labels([_as_input(each) for each in file_sets(files)])


def _as_input(file_set: FileSet) -> Input:
    members = file_set.members
    entry, part = members[0].file.entry, members[0].source.part
    label = entry.label or file_set.name
    held = {member.chrom for member in members}
    return Input(
        f"{label} · {part}" if part else label,
        tuple(member.source for member in members),
        tuple(member.file.name for member in members),
        entry,
        _fault(label, file_set),
        tuple(sorted(set(range(1, LAST_AUTOSOME + 1)) - held)) if len(held) > 1 else (),
    )


def _fault(label: str, file_set: FileSet) -> str | None:
    first, *others = (member.source for member in file_set.members)
    if file_set.failed:
        return f"{label} is not shown, because one of its chromosomes failed. {file_set.failed[0].error}"
    for other in others if first.kind is Kind.SUMSTATS else ():
        if differing := sorted(
            {role for role, _ in first.columns.items() ^ other.columns.items()} - {"frequency"}
        ):
            return (
                f"{first.path.name} and {other.path.name} take {differing[0]} from different columns. Give "
                f"all of {label}'s files the same columns and settings."
            )
    return None


def _with_unique_labels(inputs: list[Input]) -> list[Input]:
    counts = Counter((item.kind, item.label) for item in inputs)
    return [
        item
        if counts[item.kind, item.label] == 1
        else replace(
            item, label=" · ".join(filter(None, (item.entry.label, item.files[0], item.sources[0].part)))
        )
        for item in inputs
    ]
