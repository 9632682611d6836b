"""Which files are parts of one dataset: one per chromosome, chunk, person or haplotype."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.genome import LAST_AUTOSOME, UNPLACED, chromosome_code
from analysis.readers.filenames import (
    chromosome_in_name,
    last_number_in_name,
    pairing_stem,
    stem,
    without_chromosome,
    without_chunk,
)
from analysis.readers.registry import READERS
from analysis.readers.source import Kind, Source, plain_name
from analysis.readers.tracts import set_name
from analysis.study.discovery import Found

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
_SURELY_CHROMOSOMES = 18


@dataclass(frozen=True)
class Member:
    """
    Attributes
    ----------
    family
        The path that its siblings share, with the chromosome taken out; its own if it stands alone.
    is_guess
        Only a bare number in the name suggests the chromosome.
    """

    file: Found
    source: Source
    family: Path
    chrom: int = UNPLACED
    is_guess: bool = False


@dataclass(frozen=True)
class FileSet:
    """`failed` are the siblings that could not be opened."""

    name: str
    members: tuple[Member, ...]
    failed: tuple[Found, ...] = ()


def file_sets(files: Sequence[Found]) -> list[FileSet]:
    loci = {pairing_stem(file.path) for file in files if any(s.kind is Kind.LD for s in file.sources)}
    groups: dict[Hashable, list[Member]] = defaultdict(list)
    for file in files:
        for source in (source for source in file.sources if source.kind in READERS):
            member, entry = _member(file, source, loci), file.entry
            settings = entry.label, entry.cohort, entry.group, entry.trait, entry.build
            groups[member.family, source.kind, source.format, source.part, settings].append(member)
    failures = [file for file in files if file.error]
    sets = []
    for members in groups.values():
        if _belong_together(members):
            sets.append(_as_set(members, failures))
        else:
            sets += [_as_set([replace(member, family=member.file.path)], []) for member in members]
    return sets


def named_alike(file: Found, files: Sequence[Found]) -> list[Found]:
    """The file and those whose names differ from it only in the chromosome."""
    family = _family(file.path, UNPLACED)
    return [other for other in files if _family(other.path, UNPLACED) == family]


def _family(path: Path, bare_number: int) -> Path:
    name = without_chromosome(path.name, bare_number)
    if name != path.name:
        return path.parent / (without_chunk(name) if "." in name else f"{path.parent.name}.{name}")
    return path.parent.parent / without_chunk(name) if chromosome_in_name(path) else path


def _member(file: Found, source: Source, loci: set[str]) -> Member:
    path = source.path
    if source.kind is Kind.TRACTS:
        name = set_name(source)
        return Member(
            file, source, path.parent / (path.parent.name or name if name == source.format else name)
        )
    is_locus = source.kind is Kind.SUMSTATS and (
        pairing_stem(path) in loci or plain_name(path).lower().endswith((".z", ".zscores"))
    )
    if source.kind not in _SPLIT_BY_CHROMOSOME or is_locus or source.format == "ADMIXTURE":
        return Member(file, source, path)
    named, seen = chromosome_in_name(path), _first_chromosomes(source)
    if len(seen) > 1 or (named and seen and seen != {named}):
        return Member(file, source, path)
    chrom = named or next(iter(seen), UNPLACED) or last_number_in_name(path)
    return Member(file, source, _family(path, chrom), chrom, is_guess=not (named or seen))


def _first_chromosomes(source: Source) -> set[int]:
    """`cohort_2.txt` is no part of a set if its rows start on chromosome 1."""
    if source.head is None or source.columns.get("chrom") not in source.head.names:
        return set()
    return set(map(chromosome_code, source.head.cells(source.columns["chrom"])))


def _belong_together(members: Sequence[Member]) -> bool:
    if len(members) == 1:
        return False
    if members[0].source.kind is Kind.TRACTS:
        return True
    codes = {member.chrom for member in members}
    if any(member.is_guess for member in members):
        return len(codes) == len(members) >= _SURELY_CHROMOSOMES and max(codes) >= LAST_AUTOSOME
    names = {without_chunk(str(member.file.path)) for member in members}
    return len(codes) == len(names) or len(names) < len(members)


def _as_set(members: Sequence[Member], failures: Sequence[Found]) -> FileSet:
    family = members[0].family
    is_split = len(members) > 1 and members[0].source.kind is not Kind.TRACTS
    failed = [
        file for file in failures if is_split and _family(file.path, last_number_in_name(file.path)) == family
    ]
    return FileSet(stem(family), tuple(sorted(members, key=lambda member: member.chrom)), tuple(failed))
