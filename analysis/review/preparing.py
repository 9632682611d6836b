"""Filling the cache before a review, so that pages open at once and stay that way."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from analysis.association.study_filters import full_diagnosis
from analysis.association.study_results import columns_in
from analysis.association.summary import summary_of
from analysis.errors import InputError
from analysis.inspection.contents import inspect_input
from analysis.meta.cohort import file_key
from analysis.meta.preparing import prepare_member, prepare_pool
from analysis.meta.selection import poolable_traits, pooled_cohorts
from analysis.readers.source import Kind
from analysis.readers.sumstats import NoUsableRowsError
from analysis.review.cohorts import consortium_of, every_submission, freezes, submissions, traits
from analysis.review.intercepts import intercept_of, setup_of
from analysis.review.profile import Profile, profile_of, sketch_of
from analysis.review.study_review import Review, files_at_once, review_of
from analysis.runtime.blocks import all_blocks
from analysis.runtime.cache import prepare, prepared_size, release
from analysis.study.inputs import Input
from analysis.study.study import Study

_OF_A_FILE = ("dataset", "inspection", "association", "qualities", "diagnosis", "profile", "sketch")
_OF_A_STUDY = ("reference frequencies", "cohort comparison")


@dataclass(frozen=True)
class Outcome:
    """`was_ready` is for a dataset that an earlier run had prepared."""

    label: str
    was_ready: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Preparation:
    """`reviews` are of the latest freeze, one for each trait. `pools` are its meta-analyses, by trait."""

    outcomes: tuple[Outcome, ...]
    reviews: tuple[Review, ...]
    pools: tuple[Outcome, ...]
    folder: Path
    size: int


def prepare_study(study: Study, jobs: int | None = None, *, meta: bool = True) -> Preparation:
    """Every file is kept as soon as it is done, so that a run that is stopped loses only those under way."""
    submitted = {each.file for each in every_submission(study)}
    pooled = {each.file for trait in poolable_traits(study) for each in submissions(study, trait)}
    work = partial(_prepare_file, study, submitted, pooled if meta else None)
    outcomes = all_blocks("Preparing files", work, study.inputs, threads=jobs or files_at_once(study))
    outcomes += [Outcome(file.name, error=str(file.error)) for file in study.files if file.error]
    failed = {file.name for file in study.files if file.error}
    outcomes += [
        Outcome(s.file, error=s.error) for s in submissions(study) if not s.item and s.file not in failed
    ]

    def review_all() -> None:
        for trait in traits(study):
            for freeze in freezes(study, trait) or [""]:
                review_of(study, trait, freeze)

    if traits(study):
        errors = [outcome.error for outcome in outcomes]
        prepare(_study_owner(study), (study.key, errors), _OF_A_STUDY, review_all)
    reviews = tuple(review_of(study, trait) for trait in traits(study))
    pools = tuple(_prepare_meta(study, trait) for trait in poolable_traits(study) if meta)
    return Preparation(tuple(outcomes), reviews, pools, *prepared_size(_owners(study)))


def forget_study(study: Study) -> int:
    """Delete what was prepared of the study's present files. Returns the bytes freed."""
    size = prepared_size(_owners(study))[1]
    for owner in _owners(study):
        release(owner)
    return size


def _prepare_file(study: Study, submitted: set[str], pooled: set[str] | None, item: Input) -> Outcome:
    """Without `pooled`, whatever was kept for meta-analyses stays as it is."""
    is_cohort = item.kind is Kind.SUMSTATS and item.files[0] in submitted
    try:
        version = file_key(item), is_cohort
        worked = False
        # First, so that the effects are written once, to the place where they stay.
        if pooled and is_cohort and item.files[0] in pooled and not item.fault:
            worked = prepare_member(_owner(item, "effects"), item)
        elif pooled is not None:
            release(_owner(item, "effects"))
        worked |= prepare(_owner(item, "file"), version, _OF_A_FILE, partial(_read, study, item, is_cohort))
        if is_cohort and (setup := setup_of(study, item)):
            worked |= prepare(
                _owner(item, "intercept"), setup.key(), ["intercept"], lambda: intercept_of(study, item)
            )
    except InputError as error:
        return Outcome(item.label, error=str(error))
    return Outcome(item.label, was_ready=not worked)


def _prepare_meta(study: Study, trait: str) -> Outcome:
    """As the decisions now stand."""
    owner = _meta_owner(study, trait)
    try:
        return Outcome(trait, was_ready=not prepare_pool(owner, pooled_cohorts(study, trait)))
    except InputError as error:
        release(owner)
        return Outcome(trait, error=str(error))


def _read(study: Study, item: Input, is_cohort: bool) -> None:
    """Each result is asked for by name, as one that is already cached would not ask for those beneath it."""
    profile = profile_of(item) if is_cohort else None
    if isinstance(profile, str):
        raise InputError(profile)
    if isinstance(profile, Profile) and not profile.no_effects:
        sketch_of(item)
    if error := inspect_input(study, item).error:
        raise InputError(error)
    with suppress(NoUsableRowsError):  # One ancestry of a Tractor file can be empty.
        item.dataset()
        if item.kind is Kind.SUMSTATS:
            for result in (summary_of, columns_in, full_diagnosis):
                result(item)


def _owner(item: Input, what: str) -> object:
    return what, item.kind.value, str(item.sources[0].path), item.sources[0].part


def _study_owner(study: Study) -> object:
    return "review", str(consortium_of(study).folder)


def _meta_owner(study: Study, trait: str) -> object:
    return "meta", str(consortium_of(study).folder), trait


def _owners(study: Study) -> list[object]:
    return [
        _study_owner(study),
        *(_meta_owner(study, trait) for trait in traits(study)),
        *(_owner(item, what) for item in study.inputs for what in ("file", "effects", "intercept")),
    ]
