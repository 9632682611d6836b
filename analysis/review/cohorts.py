"""A study's cohorts: who submitted which results, for which group, trait and data freeze."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from analysis.errors import InputError
from analysis.finemapping.study_loci import is_named_as_locus
from analysis.readers.source import Kind
from analysis.study.inputs import Input
from analysis.study.manifest import Consortium, FileEntry, FileSettings
from analysis.study.study import Study

ONE_GROUP = "All"


@dataclass(frozen=True)
class Submission:
    """One cohort's results in one group.

    Attributes
    ----------
    trait, freeze
        Empty where the study does not say.
    item
        None if the file could not be opened; `error` then says why.
    part
        Tells apart several submissions of one cohort, group, trait and freeze; otherwise empty.
    """

    cohort: str
    group: str
    trait: str
    freeze: str
    file: str
    item: Input | None
    error: str | None = None
    part: str = ""

    @property
    def cell(self) -> tuple[str, str, str]:
        return self.cohort, self.group, self.trait

    @property
    def name(self) -> str:
        """Unique among one trait's submissions at one freeze."""
        return f"{self.cohort}, {self.group}" + f" ({self.part})" * bool(self.part)


def consortium_of(study: Study) -> Consortium:
    settings = (file.entry for file in study.files if isinstance(file.entry, FileSettings))
    return next((each.consortium for each in settings), Consortium())


def submissions(study: Study, trait: str | None = None, freeze: str | None = None) -> list[Submission]:
    """The submissions that stand at a freeze, by default the latest, of one trait or of all. No file is read.

    A cohort that sent nothing new for a freeze keeps its earlier file.
    """
    listed, order = every_submission(study), ["", *freezes(study)]
    if freeze and freeze not in order:
        raise InputError(f"The study has no freeze “{freeze}”. It has: {', '.join(order[1:]) or 'none'}.")
    allowed = order[: order.index(freeze) + 1] if freeze else order
    listed = [each for each in listed if each.freeze in allowed and trait in (None, each.trait)]
    latest = {each.cell: each.freeze for each in sorted(listed, key=lambda each: order.index(each.freeze))}
    return [each for each in listed if each.freeze == latest[each.cell]]


def traits(study: Study) -> list[str]:
    """The one with most submissions first."""
    return [trait for trait, _ in Counter(each.trait for each in submissions(study)).most_common()]


def freezes(study: Study, trait: str | None = None) -> list[str]:
    """Earliest first: as `study.toml` lists them, or by their numbers."""
    used = {each.freeze for each in every_submission(study) if trait in (None, each.trait)} - {""}
    listed = consortium_of(study).freezes
    if used <= set(listed):
        return [name for name in listed if name in used]
    numbers = {name: [int(digits) for digits in re.findall(r"\d+", name)] for name in used}
    # 01/02/2026 could be either of two days, and names of months have no order as text.
    is_plain = len({re.sub(r"\d+", "0", name) for name in used}) == 1 and all(
        len(found) == 1 or (found and found[0] > 1900) for found in numbers.values()
    )
    if listed or (len(used) > 1 and not is_plain):
        raise InputError(
            f"The order of the data freezes {', '.join(sorted(used))} is not clear. List them all in "
            'study.toml, earliest first: freezes = ["first", "second"].'
        )
    return sorted(used, key=lambda name: numbers[name])


def every_submission(study: Study) -> list[Submission]:
    """Of every trait and freeze. Where some cohorts have a group, those without one are left out."""
    listed = _listed(study)
    has_groups = any(each.group for each in listed)
    listed = [replace(s, group=s.group or ONE_GROUP) for s in listed if s.group or not has_groups]
    sharing = Counter((each.cell, each.freeze) for each in listed)
    return [each if sharing[each.cell, each.freeze] > 1 else replace(each, part="") for each in listed]


def without_group(study: Study) -> list[Submission]:
    """Those that `every_submission` leaves out."""
    listed = _listed(study)
    return [each for each in listed if not each.group] if any(each.group for each in listed) else []


def _listed(study: Study) -> list[Submission]:
    items = [item for item in study.of_kind(Kind.SUMSTATS) if item.entry.cohort]
    listed = [
        _submission(item.entry, item.files[0], item, item.fault)
        for item in items
        if not is_named_as_locus(study, item)
    ]
    # A chromosome that failed is its input's fault already.
    seen = {(item.entry.label, *_place(item.entry)) for item in items if item.fault}
    for file in study.files:
        key = file.entry.label, *_place(file.entry)
        error = str(file.error) if file.error else _other_kind(file.name, [s.kind for s in file.sources])
        if file.entry.cohort and error and file.entry.kind in (None, Kind.SUMSTATS) and key not in seen:
            seen.add(key)
            listed.append(_submission(file.entry, file.name, None, error))
    order = {file.name: index for index, file in enumerate(study.files)}
    return sorted(listed, key=lambda each: order[each.file])


def _other_kind(name: str, kinds: Sequence[Kind]) -> str | None:
    """A file without a usable header can pass for a table of samples."""
    if not set(kinds) <= {Kind.SAMPLES, Kind.WEIGHTS, Kind.UNSUPPORTED}:
        return None
    return f"{name}: this is not recognised as summary statistics. Set its kind and columns on the Data page."


def _place(entry: FileEntry) -> tuple[str, str, str, str]:
    return entry.cohort or "", entry.group or "", entry.trait or "", entry.freeze or ""


def _submission(entry: FileEntry, file: str, item: Input | None, error: str | None) -> Submission:
    part = " · ".join(filter(None, [file, item.sources[0].part if item else ""]))
    return Submission(*_place(entry), file, item, error, part)
