"""A pool's cohorts, read and aligned one at a time, and left in the cache by stretch of the genome."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.genome import Build
from analysis.meta.cohort import About, Cohort, cohort_of
from analysis.meta.harmonise import Aligned, CommonList, align
from analysis.meta.pieces import keep
from analysis.meta.profiles import Profile, ancestry_axes, doubts, profile, refuse_mixed_traits, twin_of
from analysis.meta.selection import Member, Pool
from analysis.meta.stretches import cohort_pieces, list_stretches
from analysis.runtime.blocks import cluster_slots, each_block
from analysis.runtime.cache import cached
from analysis.runtime.store import DEFAULT_LIMIT_GB

LIST = "variants"
_LEAST_SHARED = 0.01
_CODE_BYTES, _VALUE_BYTES, _NAME_BYTES = 4, 22, 22  # In the cache, for each row.


@dataclass(frozen=True)
class Entry:
    """A cohort as it went in. `n` is its median sample size, or NaN.

    `member` is its place in the pool. `spans` has a row for each chromosome of each of its pieces: the piece,
    and its lowest and highest rank. The rest is as in `Aligned`.
    """

    label: str
    group: str
    member: int
    about: About
    n: float
    used: int
    counts: dict[str, int]
    by_frequency: int
    recoded: int
    spans: Ints


@dataclass(frozen=True)
class Harmonised:
    """
    Attributes
    ----------
    edges
        The `ranks` at which the second and later blocks start.
    refers
        Whether cohorts' pieces may refer to the parsed files in the cache.
    axes
        Cohorts x axes of ancestry.
    errors, alerts, notes
        Why files could not be read; doubts about those that were; and what was done about them.
    """

    entries: tuple[Entry, ...]
    variants: int
    build: Build | None
    edges: Ints
    refers: bool
    axes: Floats
    errors: tuple[str, ...]
    alerts: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def blocks(self) -> range:
        return range(len(self.edges) + 1)

    @property
    def groups(self) -> dict[str, Ints]:
        """The indices of each group's entries."""
        names = np.array([entry.group for entry in self.entries])
        return {str(name): np.flatnonzero(names == name) for name in dict.fromkeys(names)}


def harmonised(pool: Pool) -> Harmonised:
    refers = pool.may_change or bool(cluster_slots())
    return cached(("meta harmonised", pool.key), lambda: harmonise(pool, refers=refers))


def piece_key(pool_key: str, refers: bool, part: int | str, index: int) -> tuple[object, ...]:
    """`part` is the number of an entry, or `LIST`."""
    return "meta block", pool_key, refers, part, index


def _cohorts(pool: Pool, *, cache: bool) -> Iterator[tuple[Member, Cohort | InputError]]:
    """Files with positions and both alleles come first. The next is read while this one is aligned."""
    is_remote = bool(cluster_slots())  # A worker's pieces come through the cache.

    def read(member: Member) -> Cohort | InputError:
        try:
            return cohort_of(member.item, keep=cache or is_remote)
        except InputError as error:
            return error

    def read_ahead(member: Member) -> Cohort | InputError | None:
        cohort = read(member)
        return None if is_remote and isinstance(cohort, Cohort) else cohort

    def lacks(member: Member) -> tuple[bool, bool]:
        roles = member.item.sources[0].columns.keys()
        return not roles & {"pos", "chrom_pos"}, not roles & {"other_allele", "alt"}

    members = sorted(pool.members, key=lacks)
    for member, cohort in zip(
        members, each_block("Aligning alleles", read_ahead, members, threads=1), strict=True
    ):
        yield member, cohort or read(member)


def harmonise(pool: Pool, *, refers: bool) -> Harmonised:
    """Every piece that the cache lacks is put there."""
    _require_two(len(pool.members), [*pool.errors, *pool.notes])
    key, common, stored = pool.key, CommonList(), 0
    entries: list[Entry] = []
    profiles: list[Profile] = []
    errors, alerts, notes = [], [], list[str]()
    for member, cohort in _cohorts(pool, cache=refers):
        if isinstance(cohort, InputError):
            errors.append(f"{member.label} failed. {cohort}")
            continue
        about = cohort.about
        aligned = align(cohort, common, member.item.entry.build or about.account.build)
        if problem := _mismatch(member.label, aligned, common):
            errors.append(problem)
            continue
        notes += _notes(member, aligned)
        own = profile(
            member.label, aligned, (entries[0] if entries else aligned).used, about.is_binary, member.n
        )
        if twin := twin_of(own, profiles):
            alerts.append(f"{member.label} is left out, because its results repeat those of {twin}.")
            continue
        common.extend(aligned)
        spans, is_copied = [], False
        for index, (piece, ends) in enumerate(cohort_pieces(aligned, common.variants, refers=refers)):
            keep(piece_key(key, refers, len(entries), index), piece)
            spans.append(np.column_stack([np.full(len(ends), index), ends]))
            is_copied = piece.values is not None
        counts = aligned.used, aligned.counts, aligned.by_frequency, aligned.recoded
        place = pool.members.index(member)
        entries.append(Entry(member.label, member.group, place, about, own.n, *counts, np.concatenate(spans)))
        profiles.append(own)
        stored += len(cohort) * (
            _CODE_BYTES + _VALUE_BYTES * is_copied + (_VALUE_BYTES + _NAME_BYTES) * refers
        )
        _require_room(entries, len(pool.members), stored)
        if not pool.is_vouched:
            refuse_mixed_traits(profiles)
        del aligned  # Or it would stay while the next is aligned.
    _require_two(len(entries), [*errors, *alerts])
    edges, stretches = list_stretches(common.variants)
    for index, stretch in enumerate(stretches):
        keep(piece_key(key, refers, LIST, index), stretch)
    axes = ancestry_axes(np.array([each.frequency for each in profiles]))
    said = tuple(errors), (*alerts, *doubts(profiles)), tuple(notes)
    return Harmonised(tuple(entries), len(common), common.build, edges, refers, axes, *said)


def _require_two(count: int, reasons: list[str]) -> None:
    if count < 2:
        raise InputError(" ".join([f"A meta-analysis needs two cohorts or more, and has {count}.", *reasons]))


def _require_room(entries: list[Entry], members: int, stored: int) -> None:
    """Judged by the files so far, and not after all of them have pushed each other out of the cache."""
    needed, rows = (total * members / len(entries) for total in (stored / 1e9, sum(e.used for e in entries)))
    if needed > float(os.environ.get("CLINAL_CACHE_GB", DEFAULT_LIMIT_GB)):
        raise InputError(
            f"Pooling about {rows:,.0f} rows needs more cache than is allowed. Set "
            f"CLINAL_CACHE_GB={math.ceil(1.3 * needed)}, and CLINAL_CACHE to a folder with that much room."
        )


def _mismatch(label: str, aligned: Aligned, common: CommonList) -> str | None:
    if not (used := aligned.used):
        return f"{label} failed. None of its rows has an effect, an allele, and an ID or position."
    if used - np.count_nonzero(aligned.rows >= len(common)) < _LEAST_SHARED * min(len(common), used):
        return (
            f"{label} failed. Under 1% of its variants are in the files before it. Put all files on one "
            "genome build, or give them the same variant IDs."
        )
    return None


def _notes(member: Member, aligned: Aligned) -> Iterator[str]:
    if aligned.cohort.is_minor:
        yield f"{member.label}'s frequencies are not used, as MAF does not say which allele is meant."
    elif "frequency" in member.item.sources[0].columns and not aligned.has_frequencies:
        yield f"{member.label}'s frequencies are not used, as they are missing or not from 0 to 1."
    if aligned.moved:
        yield (
            f"{member.label} is on another build, so it was matched by ID. Variants that are new in it have "
            "no position."
        )
