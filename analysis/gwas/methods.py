"""Each way of analysing a cohort: who is in it, what it adjusts for, and its cached result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Floats
from analysis.association.inflation import Inflation
from analysis.errors import InputError
from analysis.genome import check_one_build
from analysis.gwas import ordinary
from analysis.gwas.ancestry import AncestryScan, ancestry_scan
from analysis.gwas.cohort import Cohort
from analysis.gwas.regression import Null, null_model
from analysis.gwas.scan import Scan, frequency_among, is_common
from analysis.gwas.settings import Method, Settings
from analysis.gwas.transmission import transmission_scan
from analysis.local_ancestry.lookup import AncestryLookup
from analysis.membership import is_among
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.study.variables import MAX_GROUPS

LEAST_IN_GROUP, LEAST_CASES_IN_GROUP = 30, 10


@dataclass(frozen=True)
class GroupScans:
    scans: dict[str, Scan]
    notes: tuple[str, ...]


def scan_by(method: Method, cohort: Cohort, settings: Settings) -> Scan:
    """Every method adjusts for the covariates, except the transmission test and a binary stratified one."""
    match method:
        case Method.NONE:
            return _cached(cohort, "none", lambda: _uncorrected(cohort))
        case Method.CONTROL:
            plain = scan_by(Method.NONE, cohort, settings)
            return ordinary.genomic_control(
                plain, cohort.genotypes.variants, tested_variants(cohort, settings)
            )
        case Method.EIGENSTRAT:
            return _cached(cohort, ("eigenstrat", settings.pcs), lambda: _eigenstrat(cohort, settings.pcs))
        case Method.REGRESSION:
            return _cached(cohort, ("regression", settings.pcs), lambda: _regression(cohort, settings.pcs))
        case Method.STRATIFIED:
            key = "stratified", settings.group or settings.clusters
            return _cached(cohort, key, lambda: _stratified(cohort, settings))
        case Method.GROUPS:
            groups = scans_within_groups(cohort, settings)
            return replace(ordinary.pooled(list(groups.scans.values())), notes=groups.notes)
        case Method.TRANSMISSION:
            inputs = cohort.genotypes, cohort.trait, cohort.parents
            return _cached(cohort, "tdt", lambda: transmission_scan(*inputs, binary=cohort.binary))
        case Method.MIXED:
            return _cached(cohort, "mixed", lambda: _mixed(cohort))


def _cached(cohort: Cohort, settings: object, compute: Callable[[], Scan]) -> Scan:
    return cached(("gwas", cohort.key, settings), compute)


def _model(cohort: Cohort, who: pd.Index, pcs: int, *, logistic: bool, strict: bool = True) -> Null:
    covariates, notes = cohort.covariates.loc[who], []
    if pcs:
        if pcs > cohort.pcs.shape[1]:
            raise InputError(f"There are only {cohort.pcs.shape[1]} PCs, not {pcs}. Ask for fewer.")
        covariates = pd.concat([covariates, cohort.pcs.iloc[:, :pcs]], axis=1, join="inner")
        notes = _left_out("without PCs", len(who) - len(covariates))
    null = null_model(cohort.trait[covariates.index], covariates, logistic=logistic, strict=strict)
    return replace(null, notes=(*notes, *null.notes))


def _left_out(reason: str, count: int) -> list[str]:
    return [f"People left out {reason}: {count:,}."] * bool(count)


def _children_note(cohort: Cohort) -> list[str]:
    count = len(cohort.trait) - len(cohort.unrelated)
    return _left_out("of tests for unrelated people, because a parent is analysed", count)


def _noted(scan: Scan, *notes: str) -> Scan:
    return replace(scan, notes=tuple(dict.fromkeys((*notes, *scan.notes))))


def _uncorrected(cohort: Cohort) -> Scan:
    if not cohort.binary:
        return _regression(cohort, 0)
    null = _model(cohort, cohort.unrelated, 0, logistic=False)
    return _noted(
        ordinary.trend_scan(cohort.genotypes, null, binary=True, eigenstrat=False), *_children_note(cohort)
    )


def _eigenstrat(cohort: Cohort, pcs: int) -> Scan:
    null = _model(cohort, cohort.unrelated, pcs, logistic=False)
    scan = ordinary.trend_scan(cohort.genotypes, null, binary=cohort.binary, eigenstrat=True)
    return _with_pcs(_noted(scan, *_children_note(cohort), *null.notes), pcs)


def _regression(cohort: Cohort, pcs: int) -> Scan:
    null = _model(cohort, cohort.unrelated, pcs, logistic=cohort.binary)
    return _with_pcs(_noted(ordinary.regression_scan(cohort.genotypes, null), *_children_note(cohort)), pcs)


def _with_pcs(scan: Scan, pcs: int) -> Scan:
    return replace(scan, test=f"{scan.test}, {pcs} PC{'s' * (pcs > 1)}") if pcs else scan


def _mixed(cohort: Cohort) -> Scan:
    from analysis.gwas.mixed import mixed_scan

    null = _model(cohort, cohort.trait.index, 0, logistic=False)
    case_share = float(cohort.trait.mean()) if cohort.binary else None
    return mixed_scan(cohort.genotypes, null, case_share, key=cohort.source.key())


def strata_of(cohort: Cohort, settings: Settings) -> pd.Series:
    """The label or cluster of each unrelated person who has one."""
    from analysis.gwas.stratified import clusters

    if not settings.group:
        return clusters(cohort.pcs[is_among(cohort.pcs.index, cohort.unrelated)], settings.clusters)
    labels = cohort.groups(settings.group)[cohort.unrelated].dropna()
    if not 1 <= labels.nunique() <= MAX_GROUPS:
        raise InputError(
            f"{settings.group} makes {labels.nunique():,} groups. Choose a column with 1 to {MAX_GROUPS}."
        )
    return labels


def _strata_notes(cohort: Cohort, strata: pd.Series) -> list[str]:
    return _children_note(cohort) + _left_out("without a group", len(cohort.unrelated) - len(strata))


def _stratified(cohort: Cohort, settings: Settings) -> Scan:
    from analysis.gwas.stratified import stratified_scan

    strata = strata_of(cohort, settings)
    trait, notes = cohort.trait[strata.index], _strata_notes(cohort, strata)
    if cohort.covariate_names and cohort.binary:
        notes.append("The stratified test of a binary trait takes no covariates.")
    elif cohort.covariate_names:
        _model(cohort, strata.index, 0, logistic=False)  # for its errors
        # Slopes fitted across strata would take up the strata's differences.
        both = pd.concat([strata.astype("str"), cohort.covariates.loc[strata.index]], axis=1)
        null = null_model(trait, both, logistic=False, strict=False)
        trait = pd.Series(null.rows[0].astype(float), strata.index)
    return _noted(stratified_scan(cohort.genotypes, trait, strata, binary=cohort.binary), *notes)


def scans_within_groups(cohort: Cohort, settings: Settings) -> GroupScans:
    """A regression in each group that is large enough. Covariates made redundant there are dropped."""

    def compute() -> GroupScans:
        strata = strata_of(cohort, settings)
        scans, notes = {}, _strata_notes(cohort, strata)
        for label, members in strata.groupby(strata):
            trait = cohort.trait[members.index]
            try:
                if len(trait) < LEAST_IN_GROUP:
                    raise InputError(f"It has under {LEAST_IN_GROUP} people.")
                if cohort.binary and min(trait.sum(), (1 - trait).sum()) < LEAST_CASES_IN_GROUP:
                    raise InputError(f"It has under {LEAST_CASES_IN_GROUP} cases or controls.")
                null = _model(cohort, members.index, settings.pcs, logistic=cohort.binary, strict=False)
            except InputError as error:
                notes.append(f"{label} ({len(trait):,} people) is left out. {error}")
                continue
            scan = _with_pcs(ordinary.regression_scan(cohort.genotypes, null), settings.pcs)
            scans[str(label)] = replace(scan, notes=())
            notes += [f"{label}: {note}" for note in null.notes]
        if not scans:
            raise InputError(f"No group can be analysed. {notes[-1]}")
        if cohort.binary and (firth := sum(scan.table["firth"].sum() for scan in scans.values())):
            notes.append(f"Firth fits within groups, where cases were separated from controls: {firth:,}.")
        return GroupScans(scans, tuple(notes))

    _model(cohort, cohort.unrelated, settings.pcs, logistic=False)  # for its errors, which no group reports
    return cached(("gwas groups", cohort.key, settings.pcs, settings.group or settings.clusters), compute)


def scan_by_ancestry(cohort: Cohort, item: Input, pcs: int) -> AncestryScan:
    """Of the unrelated people who have tracts."""

    def compute() -> AncestryScan:
        tracts = item.tracks()
        if not cohort.genotypes.phased:
            raise InputError(
                f"{cohort.source.label} has unphased genotypes. Give the phased VCF, BCF or pgen file that "
                "the tracts were called from."
            )
        build = item.entry.build or tracts.account.build or cohort.study.build
        check_one_build(genotypes=cohort.study.build_of(cohort.source), tracts=build)
        names = cohort.genotypes.samples["sample"]
        lookup = AncestryLookup(tracts, names)
        who = cohort.unrelated[lookup.found[cohort.unrelated]]
        if who.empty:
            raise InputError(
                f"No ID in the tracts (such as {tracts.samples[0]}) matches one with genotypes and "
                f"{cohort.trait_name} (such as {names[cohort.unrelated[0]]}). Give the files the same IDs."
            )
        scan = ancestry_scan(cohort.genotypes, lookup, _model(cohort, who, pcs, logistic=cohort.binary))
        notes = _children_note(cohort) + _left_out("without tracts", len(cohort.unrelated) - len(who))
        if not pcs and not cohort.covariate_names:
            notes.append("Nothing adjusts for global ancestry. Add PCs, or proportions as covariates.")
        return replace(scan, notes=(*notes, *scan.notes))

    return cached(("gwas ancestry", cohort.key, item.key(), pcs), compute)


def tested_variants(cohort: Cohort, settings: Settings) -> Bools:
    """Those common enough both among everyone genotyped, as in PLINK, and in those with the trait."""
    genotypes = cohort.genotypes
    used = np.ones(len(genotypes.variants), bool)
    for people in (np.arange(len(genotypes.samples)), cohort.trait.index.to_numpy()) * bool(
        settings.least_frequency
    ):
        key = "gwas frequency", cohort.source.key(), people.tobytes()
        used &= is_common(cached(key, partial(frequency_among, genotypes, people)), settings.least_frequency)
    return used


def applicable(cohort: Cohort, methods: Sequence[Method]) -> list[Method]:
    """Only the TDT applies to trios alone, whose unrelated people are all cases or all controls."""
    has_contrast, has_trios = (
        cohort.trait[cohort.unrelated].nunique() > 1,
        cohort.parents.min(axis=1).max() >= 0,
    )
    return (
        [Method.TRANSMISSION]
        if has_trios and not has_contrast and Method.TRANSMISSION in methods
        else list(methods)
    )


def inflation_by_pcs(cohort: Cohort, settings: Settings) -> list[Inflation]:
    """Lambda with no PC, then with one, and so on, always in the people who have PCs."""

    def scan() -> Floats:
        who = cohort.unrelated[np.isin(cohort.unrelated, cohort.pcs.index)]
        counts = range(cohort.pcs.shape[1] + 1)
        nulls = [_model(cohort, who, count, logistic=cohort.binary) for count in counts]
        return ordinary.tails_by_model(cohort.genotypes, nulls)

    def compute() -> list[Inflation]:
        tails, used = cached(("gwas by pcs", cohort.key), scan), tested_variants(cohort, settings)
        return [ordinary.inflation_of(row, cohort.genotypes.variants, used) for row in tails]

    return cached(("gwas lambdas", cohort.key, settings.least_frequency), compute)
