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
from analysis.meta.steps import as_step
from analysis.meta.stretches import cohort_pieces, list_stretches
from analysis.runtime.blocks import cluster_slots, each_block
from analysis.runtime.cache import cached
from analysis.runtime.progress import report_progress
from analysis.runtime.store import DEFAULT_LIMIT_GB

LIST = "variants"
_STEP = "Aligning alleles"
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
    ahead = each_block(_STEP, read_ahead, members, threads=1)
    for done, member in enumerate(members):
        # The bar counts the files that are aligned, not those that are read.
        with as_step(_STEP, done / len(members)):
            cohort = next(ahead) or read(member)
        yield member, cohort


def harmonise(pool: Pool, *, refers: bool) -> Harmonised:
    """Every piece that the cache lacks is put there."""
    _require_two(len(pool.members), [*pool.errors, *pool.notes])
    aligner = _Aligner(pool, refers)
    for done, (member, cohort) in enumerate(_cohorts(pool, cache=refers)):
        with as_step(_STEP, done / len(pool.members)):
            aligner.add(member, cohort)
    return aligner.finish()


class _Aligner:
    def __init__(self, pool: Pool, refers: bool) -> None:
        self._pool, self._refers, self._key = pool, refers, pool.key
        self._common, self._entries, self._profiles = CommonList(), list[Entry](), list[Profile]()
        self._errors, self._alerts, self._notes = list[str](), list[str](), list[str]()
        self._bytes_kept = 0

    def add(self, member: Member, cohort: Cohort | InputError) -> None:
        if isinstance(cohort, InputError):
            self._errors.append(f"{member.label} failed. {cohort}")
            return
        about, entries = cohort.about, self._entries
        aligned = align(cohort, self._common, member.item.entry.build or about.account.build)
        if problem := _mismatch(member.label, aligned, self._common):
            self._errors.append(problem)
            return
        self._notes += _notes(member, aligned)
        first_length = entries[0].used if entries else aligned.used
        own = profile(member.label, aligned, first_length, about.is_binary, member.n)
        if twin := twin_of(own, self._profiles):
            self._alerts.append(f"{member.label} is left out, because its results repeat those of {twin}.")
            return
        self._common.extend(aligned)
        counts = aligned.used, aligned.counts, aligned.by_frequency, aligned.recoded
        place, spans = self._pool.members.index(member), self._keep(aligned)
        entries.append(Entry(member.label, member.group, place, about, own.n, *counts, spans))
        self._profiles.append(own)
        _require_room(entries, len(self._pool.members), self._bytes_kept)
        if not self._pool.is_vouched:
            refuse_mixed_traits(self._profiles)

    def _keep(self, aligned: Aligned) -> Ints:
        """Returns the entry's `spans`."""
        spans, pieces = [], cohort_pieces(aligned, self._common.variants, refers=self._refers)
        for index, (piece, ends) in enumerate(pieces):
            report_progress(_STEP, 0)
            keep(piece_key(self._key, self._refers, len(self._entries), index), piece)
            spans.append(np.column_stack([np.full(len(ends), index), ends]))
            self._bytes_kept += len(piece.codes) * (_CODE_BYTES + _VALUE_BYTES * (piece.values is not None))
        self._bytes_kept += len(aligned.cohort) * (_VALUE_BYTES + _NAME_BYTES) * self._refers
        return np.concatenate(spans)

    def finish(self) -> Harmonised:
        common = self._common
        _require_two(len(self._entries), [*self._errors, *self._alerts])
        edges, stretches = list_stretches(common.variants)
        for index, stretch in enumerate(stretches):
            keep(piece_key(self._key, self._refers, LIST, index), stretch)
        axes = ancestry_axes(np.array([each.frequency for each in self._profiles]))
        said = tuple(self._errors), (*self._alerts, *doubts(self._profiles)), tuple(self._notes)
        return Harmonised(tuple(self._entries), len(common), common.build, edges, self._refers, axes, *said)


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
