"""The review of one trait's cohorts at one data freeze, through the cache."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from analysis.errors import InputError
from analysis.heritability.reading import MISSES_INFLATION, misses_inflation
from analysis.meta.cohort import file_key
from analysis.readers.source import COMPRESSION_SUFFIXES, Kind
from analysis.review import comparison as comparing
from analysis.review import size_checks
from analysis.review.cohorts import ONE_GROUP, Submission, consortium_of, submissions, without_group
from analysis.review.comparison import Comparison
from analysis.review.flags import Check, Flag
from analysis.review.intercepts import Intercept, intercept_of
from analysis.review.profile import Profile, profile_of, sketch_of
from analysis.review.references import Reference, reference_of
from analysis.runtime.blocks import all_blocks
from analysis.runtime.cache import cached, fingerprint
from analysis.runtime.workers import CORES
from analysis.study.inputs import Input
from analysis.study.study import Study

_MOST_FILES = min(4, CORES)
_ROWS_AT_ONCE = 24_000_000
_ROW_BYTES, _COMPRESSED_ROW_BYTES = 80, 30


@dataclass(frozen=True)
class Reviewed:
    """One submission: with a `profile`, or else the `error` that it failed with."""

    submission: Submission
    profile: Profile | None
    error: str | None = None
    intercept: Intercept | None = None
    no_intercept: str = ""
    flags: tuple[Flag, ...] = ()

    @property
    def name(self) -> str:
        return self.submission.name

    @property
    def concern(self) -> tuple[bool, int, int, float]:
        """Sorts the worst last: a failure, then the gravest flag, the most flags and the oddest lambda."""
        gravest = max((flag.check.gravity for flag in self.flags), default=0)
        oddness = float(np.nan_to_num(abs(self.profile.lambda_gc - 1))) if self.profile else 0
        return self.profile is None, gravest, len(self.flags), oddness


@dataclass(frozen=True)
class Review:
    """`cohorts` and `groups` include those that are listed but have sent nothing."""

    trait: str
    entries: tuple[Reviewed, ...]
    cohorts: tuple[str, ...]
    groups: tuple[str, ...]
    scale_ratios: dict[str, float]
    comparison: Comparison | None
    faults: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def profiles(self) -> dict[str, Profile]:
        return {each.name: each.profile for each in self.entries if each.profile}

    @property
    def flags(self) -> list[Flag]:
        return sorted((f for each in self.entries for f in each.flags), key=lambda flag: -flag.check.gravity)

    def named(self, name: str) -> Reviewed:
        return next(each for each in self.entries if each.name == name)


def files_at_once(study: Study) -> int:
    """Fewer of large files, as some columns of each are whole in memory. Sizes give a guess at the rows."""

    def rows(path: Path) -> float:
        is_text = path.suffix.lower() not in COMPRESSION_SUFFIXES
        with suppress(OSError):
            return path.stat().st_size / (_ROW_BYTES if is_text else _COMPRESSED_ROW_BYTES)
        return 0

    largest = max((sum(map(rows, item.paths)) for item in study.of_kind(Kind.SUMSTATS)), default=0)
    return int(np.clip(_ROWS_AT_ONCE // max(largest, 1), 1, _MOST_FILES))


def review_of(study: Study, trait: str, freeze: str | None = None) -> Review:
    """Decisions play no part: an excluded cohort is still checked."""
    listed = submissions(study, trait, freeze)
    entries = all_blocks(
        "Reading the cohorts", partial(reviewed, study), listed, threads=files_at_once(study), here=True
    )
    profiles = {each.name: each.profile for each in entries if each.profile}
    ratios = size_checks.scale_ratios(profiles)
    flags = [
        *size_checks.content_flags(profiles),
        *size_checks.scale_flags(profiles, ratios),
        *size_checks.p_flags(profiles),
        *size_checks.lambda_flags(profiles),
    ]
    items = {
        e.name: e.submission.item
        for e in entries
        if e.submission.item and e.profile and not e.profile.no_effects
    }
    groups = {each.name: each.group for each in listed}
    references, faults, notes = _references(study, set(groups.values()))
    comparison = _comparison(study, items, groups, profiles, references) if items else None
    if comparison:
        builds = {
            name: i.entry.build or profiles[name].account.build or study.build for name, i in items.items()
        }
        flags += comparing.allele_flags(comparison)
        flags += comparing.ancestry_flags(comparison, groups)
        flags += comparing.duplicate_flags(comparison)
        flags += comparing.build_flags(comparison, builds)
    if ungrouped := [each.file for each in without_group(study) if each.trait == trait]:
        notes.append(f"Left out for want of a group: {', '.join(ungrouped)}.")
    awaited = [(c, g) for c, g, its_trait in consortium_of(study).awaited if its_trait in ("", trait)]
    cells = [*((each.cohort, each.group) for each in listed), *awaited]
    return Review(
        trait,
        tuple(_shareable(_with_flags(each, flags), study.smallest_group) for each in entries),
        tuple(dict.fromkeys(cohort for cohort, _ in cells)),
        tuple(dict.fromkeys(group for _, group in cells if group)) or (ONE_GROUP,),
        ratios,
        comparison,
        tuple(faults),
        tuple(notes),
    )


def reviewed(study: Study, submission: Submission) -> Reviewed:
    """What depends on this file alone."""
    if submission.item is None or submission.error:
        return Reviewed(submission, None, submission.error)
    profile = profile_of(submission.item)
    if isinstance(profile, str):
        return Reviewed(submission, None, profile)
    found = intercept_of(study, submission.item)
    if isinstance(found, str):
        return Reviewed(submission, profile, no_intercept=found)
    return Reviewed(submission, profile, intercept=found)


def _with_flags(entry: Reviewed, flags: Sequence[Flag]) -> Reviewed:
    own = []
    for flag in (flag for flag in flags if flag.name == entry.name):
        if flag.check is Check.INFLATION and entry.profile and (found := entry.intercept):
            if misses_inflation(found.mean_chisq, entry.profile.lambda_gc):
                more = f" {MISSES_INFLATION}"
            elif size_checks.is_polygenic(entry.profile, found.value, found.se):
                continue
            else:
                more = f" The intercept is {found.value:.2f} (SE {found.se:.2f}) with {found.panel}."
            own.append(replace(flag, sentence=flag.sentence + more))
        else:
            own.append(flag)
    return replace(entry, flags=tuple(sorted(own, key=lambda flag: -flag.check.gravity)))


def _shareable(entry: Reviewed, smallest: int) -> Reviewed:
    """Without an error, which may quote a file, and without sizes that would give away a small count."""
    profile = entry.profile
    if smallest and profile is None:
        return replace(entry, error="`clinal prepare` says why.")
    if profile and min(profile.counts or [profile.n]) < smallest:
        return replace(entry, profile=replace(profile, n=np.nan, counts=None))
    return entry


def _references(study: Study, groups: set[str]) -> tuple[dict[str, Reference], list[str], list[str]]:
    """Those that can be read; why the others cannot; and the rows left out."""
    references, faults, notes = {}, [], []
    for group, path in consortium_of(study).references.items():
        if group not in groups:
            notes.append(f"study.toml gives reference frequencies for {group}, which has no cohort here.")
            continue
        try:
            references[group] = reference_of(path, group)
        except InputError as error:
            faults.append(f"{group} is compared without its reference. {error}")
        else:
            dropped = references[group].account.dropped.items()
            notes += [f"{path.name}: rows left out ({reason}): {count:,}." for reason, count in dropped]
    return references, faults, notes


def _comparison(
    study: Study,
    items: Mapping[str, Input],
    groups: Mapping[str, str],
    profiles: Mapping[str, Profile],
    references: Mapping[str, Reference],
) -> Comparison:
    def compute() -> Comparison:
        sketches = {name: sketch_of(item) for name, item in items.items()}
        sizes = np.array([profiles[name].n_effective for name in items])
        return comparing.compare(sketches, [groups[name] for name in items], sizes, references)

    files = [(name, groups[name], file_key(item)) for name, item in items.items()]
    stamps = [(group, fingerprint(consortium_of(study).references[group])) for group in references]
    return cached(("cohort comparison", files, stamps), compute)
