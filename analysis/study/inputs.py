"""A study's datasets: files that belong together (one per chromosome or person) are one input."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from analysis.genome import UNPLACED, Build, chromosome_code
from analysis.readers.filenames import chromosome_in_name, stem, without_chromosome
from analysis.readers.registry import READERS
from analysis.readers.source import Dataset, Kind, Source
from analysis.readers.tracts import set_name
from analysis.runtime.cache import cached
from analysis.study.discovery import Found
from analysis.study.manifest import FileEntry

D = TypeVar("D", bound=Dataset)
_SPLIT_BY_CHROMOSOME = {
    Kind.SUMSTATS,
    Kind.GENOTYPES,
    Kind.LD_SCORES,
    Kind.ANNOTATIONS,
    Kind.MAP,
    Kind.WEIGHTS,
    Kind.SCORES,
    Kind.PROPORTIONS,
}


@dataclass(frozen=True)
class Input:
    """One dataset. `label` is unique among a study's inputs of its kind."""

    label: str
    sources: tuple[Source, ...]
    files: tuple[str, ...]
    entry: FileEntry

    @property
    def kind(self) -> Kind:
        return self.sources[0].kind

    @property
    def format(self) -> str:
        return self.sources[0].format

    def key(self) -> tuple[object, ...]:
        return tuple(source.key() for source in self.sources)

    def dataset(self) -> Dataset:
        return cached(("dataset", self.key()), lambda: READERS[self.kind].read(self.sources))

    def read(self, expected: type[D]) -> D:
        dataset = self.dataset()
        assert isinstance(dataset, expected), f"{self.label} is {self.kind}, not {expected.__name__}"
        return dataset

    def build(self) -> Build | None:
        return self.entry.build or self.dataset().account.build


def gather(files: Iterable[Found]) -> list[Input]:
    sets: dict[Hashable, list[tuple[Found, Source, str]]] = defaultdict(list)
    for file in files:
        for source in file.sources:
            if source.kind in READERS:
                name, entry = _set_name(source), file.entry
                settings = (entry.label, entry.cohort, entry.group, entry.trait, entry.build)
                key = (
                    source.path.parent,
                    source.kind,
                    source.format,
                    source.part,
                    settings,
                    name or source.path,
                )
                sets[key].append((file, source, name or ""))
    inputs = [_as_input(members) for group in sets.values() for members in _without_repeats(group)]
    return _with_unique_labels(inputs)


def _set_name(source: Source) -> str | None:
    """The name shared with sibling files, or None for a file that stands alone."""
    if source.kind is Kind.TRACTS:
        name = set_name(source)
        return source.path.parent.name or name if name == source.format else name
    if source.kind not in _SPLIT_BY_CHROMOSOME:
        return None
    name = source.path.name
    shared = without_chromosome(name, bare_number_of=_only_chromosome(source))
    return shared if shared != name else None


def _only_chromosome(source: Source) -> int:
    """The chromosome of a file's first rows: `cohort_2.txt` is no part of a set if it starts on 1."""
    if source.head is None or source.columns.get("chrom") not in source.head.names:
        return UNPLACED
    codes = set(map(chromosome_code, source.head.cells(source.columns["chrom"])))
    return codes.pop() if len(codes) == 1 else UNPLACED


def _without_repeats(group: list[tuple[Found, Source, str]]) -> list[list[tuple[Found, Source, str]]]:
    """Files that claim the same chromosome, or one that their rows contradict, are not one set."""
    if group[0][1].kind is Kind.TRACTS:
        return [group]
    codes = [(chromosome_in_name(source.path), _only_chromosome(source)) for _, source, _ in group]
    held = [named or seen for named, seen in codes]
    if len(set(held)) < len(held) or any(named and seen and named != seen for named, seen in codes):
        return [[member] for member in group]
    return [[member for _, member in sorted(zip(held, group, strict=True), key=lambda pair: pair[0])]]


def _as_input(members: Sequence[tuple[Found, Source, str]]) -> Input:
    file, source, shared = members[0]
    is_set = len(members) > 1
    label = file.entry.label or stem(source.path.with_name(shared) if is_set else source.path)
    return Input(
        f"{label} · {source.part}" if source.part else label,
        tuple(source for _, source, _ in members),
        tuple(file.name for file, _, _ in members),
        file.entry,
    )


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
