"""The genetic correlation of two of a study's result sets, in one ancestry or across two."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.alleles import match_alleles
from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.heritability.correlation import Correlation, correlate
from analysis.heritability.matching import match_pairs
from analysis.heritability.observations import FEWEST_VARIANTS, check_signed, described
from analysis.heritability.setup import Model, Setup
from analysis.heritability.study_fits import (
    alpha_of,
    observations_of,
    panel_of,
    tagging_of,
)
from analysis.heritability.tagging import Statistics
from analysis.runtime.cache import cached


@dataclass(frozen=True)
class Comparison:
    correlation: Correlation
    across_ancestries: bool
    notes: tuple[str, ...]


def correlation_of(first: Setup, second: Setup, model: Model) -> Comparison:
    """By regression, at the model's alpha. Two references must be panels of different people."""
    across = first.reference != second.reference
    groups = first.results.entry.group, second.results.entry.group
    has_panels = first.reference.is_panel and second.reference.is_panel
    if (across and not has_panels) or (not across and all(groups) and groups[0] != groups[1]):
        raise InputError(
            f"{first.results.label} and {second.results.label} differ in LD, so their correlation needs a "
            "panel of genotypes for each."
        )
    alpha = alpha_of(first, model) if has_panels else None
    plain = replace(model, alpha=alpha, thin=False, annotations=(), flank=0)
    key = "correlation", first.key(), second.key(), plain.key()
    return cached(key, lambda: _compare(first, second, plain, across))


def _compare(first: Setup, second: Setup, model: Model, across: bool) -> Comparison:
    setups = first, second
    for setup in setups:
        check_signed(setup.results)
    seen = [observations_of(setup) for setup in setups]
    partner, signs = _partners(first, second) if across else (None, None)
    own, other = _shared(seen[0].rows if partner is None else partner[seen[0].rows], seen[1].rows)
    match = match_pairs(
        described(second.results, seen[1].own[other]), described(first.results, seen[0].own[own])
    )
    notes = [
        f"Variants whose alleles do not settle the sign: {lost:,}."
        for lost in [(~match.matched).sum()]
        if lost
    ]
    own, other, turned = own[match.matched], other[match.matched], match.signs[match.matched]
    if len(own) < FEWEST_VARIANTS:
        raise InputError(
            f"{first.results.label} and {second.results.label} share only {len(own):,} usable variants, and "
            f"a correlation needs at least {FEWEST_VARIANTS:,}."
        )
    taggings = []
    for setup, each, rows in zip(setups, seen, (own, other), strict=True):
        tagging = tagging_of(setup, model, each.rows)
        if len(tagging.terms) > 1:
            raise InputError(f"{setup.reference.name} are partitioned. A correlation needs plain ones.")
        taggings.append(replace(tagging, scores=tagging.scores[rows], overcount=tagging.overcount[rows]))
    tests = (
        Statistics(seen[0].tests.z[own], seen[0].tests.n[own]),
        Statistics(seen[1].tests.z[other] * turned, seen[1].tests.n[other]),
    )
    cross = None
    if partner is not None and signs is not None:
        cross = _cross(first, second, model, partner, signs, seen[0].rows[own])
    found = correlate((taggings[0], taggings[1]), tests, cross, intercept=model.inflation != "none")
    if np.isnan(found.rg.value):
        notes.append("A heritability cannot be told from zero, so there is no correlation.")
    return Comparison(found, across, tuple(notes))


def _shared(rows: Ints, rising: Ints) -> tuple[Ints, Ints]:
    """The places in each of the rows that both hold, in the order of the first."""
    places = np.minimum(rising.searchsorted(rows), len(rising) - 1)
    own = np.flatnonzero(rising[places] == rows)
    return own, places[own]


def _partners(first: Setup, second: Setup) -> tuple[Ints, Floats]:
    """For each variant of the first panel, its place in the second or -1, and -1 if the allele differs."""
    own, other = panel_of(first), panel_of(second)
    if first.reference.item == second.reference.item and (own.panel.people & other.panel.people).any():
        raise InputError(
            "The two panels share people, which biases the product of their LD. Use separate groups."
        )
    match = match_alleles(own.described(slice(None)), other.described(slice(None)))
    return match.rows, match.signs


def _cross(first: Setup, second: Setup, model: Model, partner: Ints, signs: Floats, tested: Ints) -> Floats:
    from analysis.heritability.panel import cross_scores

    assert model.alpha is not None
    own, other, shared = panel_of(first), panel_of(second), np.flatnonzero(partner >= 0)
    sides = (own.genotypes, own.panel.at(shared)), (other.genotypes, other.panel.at(partner[shared]))
    shares = np.sqrt(
        own.shares(model, model.alpha)[shared] * other.shares(model, model.alpha)[partner[shared]]
    )
    blocks = cross_scores(sides, signs[shared], lambda span: shares[span, None], np.isin(shared, tested))
    return np.concatenate(list(blocks))[:, 0]
