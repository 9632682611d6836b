"""Cohorts' sketches, aligned and compared, and the flags that follow."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.alleles import OUTCOME_NAMES, Outcome
from analysis.arrays import Floats
from analysis.meta.harmonise import Aligned, CommonList, align
from analysis.meta.steps import as_step
from analysis.review.effect_checks import DUPLICATE_FROM, OVERLAP_FROM, Direction, directions, z_correlations
from analysis.review.flags import Check, Flag
from analysis.review.frequency_checks import FrequencyFit, fit_frequencies
from analysis.review.references import Reference
from analysis.review.sketch import Excerpt, Sketch, excerpt

_CANDIDATES, _CANDIDATE_Z = 3_000, 3.0


@dataclass(frozen=True)
class Comparison:
    """By submission, in the order of `names`.

    Attributes
    ----------
    correlations, explained
        As `z_correlations` gives them.
    moved
        Whether its variants' names lie at other positions than in the first cohort.
    turned
        The shares of its sampled variants that were swapped, on the other strand, and of unknown strand,
        against the cohorts before it.
    """

    names: tuple[str, ...]
    frequencies: dict[str, FrequencyFit]
    directions: dict[str, Direction]
    correlations: Floats
    explained: Floats
    moved: dict[str, bool]
    turned: dict[str, tuple[float, ...]]


def compare(
    sketches: Mapping[str, Sketch], groups: Sequence[str], sizes: Floats, references: Mapping[str, Reference]
) -> Comparison:
    """`sizes` are the effective sample sizes, NaN where unknown."""
    names = tuple(sketches)
    samples, common = _align_all([each.sample for each in sketches.values()])
    frequency, z = (
        np.array([each.spread(name, len(common)) for each in samples]) for name in ("frequency", "z")
    )
    known = {group: each.frequencies_at(common.table()) for group, each in references.items()}
    fits = fit_frequencies(frequency, groups, known)

    strongest = [each.strongest for each in sketches.values()]
    counts = (
        max(1, int(np.count_nonzero(np.abs(each.values["z"][:_CANDIDATES]) > _CANDIDATE_Z)))
        for each in strongest
    )
    signals = _align_all(
        [excerpt(each.rows, np.arange(n)) for each, n in zip(strongest, counts, strict=True)]
    )[1]
    at_signals = []
    for done, each in enumerate(strongest):
        with as_step("Comparing effects", done / len(names)):
            at_signals.append(align(each.rows, signals).spread("z", len(signals)))
    sizes = np.nan_to_num(sizes, nan=float(np.nanmedian(sizes)) if np.isfinite(sizes).any() else 1)
    places = signals.table()
    pointing = directions(np.array(at_signals), sizes, places["chrom"].to_numpy(), places["pos"].to_numpy())
    return Comparison(
        names,
        dict(zip(names, fits, strict=True)),
        dict(zip(names, pointing, strict=True)),
        *z_correlations(z),
        {name: each.moved for name, each in zip(names, samples, strict=True)},
        {name: _turned(each.counts) for name, each in zip(names, samples, strict=True)},
    )


def _turned(counts: Mapping[str, int]) -> tuple[float, ...]:
    both = Outcome.FLIPPED_AND_SWAPPED
    kinds = (Outcome.SWAPPED, both), (Outcome.FLIPPED, both), (Outcome.AMBIGUOUS,)
    total = max(1, sum(counts.values()))
    return tuple(sum(counts.get(OUTCOME_NAMES[outcome], 0) for outcome in kind) / total for kind in kinds)


def _align_all(cohorts: Sequence[Excerpt]) -> tuple[list[Aligned], CommonList]:
    aligned, common = [], CommonList()
    for done, cohort in enumerate(cohorts):
        with as_step("Aligning alleles", done / len(cohorts)):
            aligned.append(align(cohort.rows, common))
            common.extend(aligned[-1])
    return aligned, common


def allele_flags(comparison: Comparison) -> Iterator[Flag]:
    """Frequencies and effects that are both the other allele's have one cause."""
    doubt = " With only two cohorts, either could be the wrong one." * (len(comparison.names) == 2)
    for name in comparison.names:
        fit, direction = comparison.frequencies[name], comparison.directions[name]
        loci, opposed = len(direction.own), len(direction.own) - direction.agreeing
        effects = f"{opposed} of {loci} effects at the other cohorts' signals point the other way"
        if fit.mirrored and (direction.is_reversed or 2 * opposed >= loci):
            evidence = f", and {effects}" if loci else ""
            sentence = f"Frequencies mirror the others'{evidence}. Likely cause: swapped alleles."
            yield Flag(name, Check.ALLELES, sentence + doubt)
        elif fit.mirrored:
            sentence = (
                f"Frequencies mirror the others', but {direction.agreeing} of {loci} effects agree. Likely "
                "cause: the frequency column is the other allele's."
            )
            yield Flag(name, Check.FREQUENCY, sentence + doubt)
        elif direction.is_reversed:
            sentence = (
                f"{effects}. Likely cause: effects are for the other allele, or the trait is coded in "
                "reverse."
            )
            yield Flag(name, Check.DIRECTION, sentence + doubt)


def ancestry_flags(comparison: Comparison, groups: Mapping[str, str]) -> Iterator[Flag]:
    for name, fit in comparison.frequencies.items():
        basis = {0: "the {} reference", 1: "the one other {} cohort"}.get(fit.peers, "the other {} cohorts")
        far = f"Frequencies are far from {basis.format(groups[name])} (Fst {fit.distance:.3f})"
        if fit.resembles:
            sentence = (
                f"{far} and close to {fit.resembles} ({fit.nearest:.3f}). Likely cause: a mislabelled "
                "ancestry."
            )
            yield Flag(name, Check.ANCESTRY, sentence)
        elif fit.is_misfit:
            sentence = (
                f"{far}, and from every other group. Likely cause: another or a mixed ancestry, or a column "
                "of minor allele frequencies."
            )
            yield Flag(name, Check.FREQUENCY, sentence)


def duplicate_flags(comparison: Comparison) -> Iterator[Flag]:
    """Both of a pair are flagged: the files cannot say which one belongs."""
    for row, name in enumerate(comparison.names):
        alike = np.nan_to_num(np.abs(comparison.correlations[row]))
        alike[row] = 0
        excess = alike - comparison.explained[row]
        other = int(alike.argmax() if alike.max() >= DUPLICATE_FROM else excess.argmax())
        evidence = (
            f"Its z-scores correlate at {comparison.correlations[row, other]:.2f} with those of "
            f"{comparison.names[other]}"
        )
        if alike[other] >= DUPLICATE_FROM:
            yield Flag(
                name, Check.DUPLICATE, f"{evidence}. Likely cause: the same results were submitted twice."
            )
        elif excess[other] > OVERLAP_FROM:
            sentence = f"{evidence}, more than shared signals explain. Likely cause: people who are in both."
            yield Flag(name, Check.OVERLAP, sentence)


def build_flags(comparison: Comparison, builds: Mapping[str, str | None]) -> Iterator[Flag]:
    """Cohorts on the rarer build, unless they are declared to be on another than the rest."""
    rare_side = 2 * sum(comparison.moved.values()) <= len(comparison.names)
    declared = Counter(builds[name] for name, moved in comparison.moved.items() if moved != rare_side)
    for name, moved in comparison.moved.items():
        if moved == rare_side and builds[name] in (None, declared.most_common(1)[0][0]):
            yield Flag(
                name,
                Check.BUILD,
                "Its variants lie at other positions than the same names do in most cohorts. Likely cause: "
                "another genome build than the study says.",
            )
