"""One locus in several of a study's cohorts, fine-mapped in each and then jointly."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.finemapping.evidence import load_evidence, locus_statistics
from analysis.finemapping.joint import JointMapping, fine_map_jointly
from analysis.finemapping.locus import Candidates
from analysis.finemapping.panels import match_variants
from analysis.finemapping.study_loci import Locus, default_ld, genome_wide, study_loci
from analysis.finemapping.study_mapping import Settings, map_locus, set_summary
from analysis.finemapping.trust import WEAK_SIGNAL
from analysis.readers.ld_matrices import LDMatrix
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.study.study import Study

MOST_COHORTS = 8
_LEAST_SHARED = 0.2
_AGAINST_SHARING = -np.log(10)


@dataclass(frozen=True)
class JointLocus:
    """`variants` are the first cohort's, then those that the second adds, and so on."""

    variants: pd.DataFrame
    names: tuple[str, ...]
    places: tuple[Ints, ...]  # of each cohort's variants in `variants`
    alone: tuple[Candidates, ...]
    joined: tuple[JointMapping, ...]  # the first two cohorts, the first three, ...
    alerts: tuple[str, ...]
    notes: tuple[str, ...]

    def among_all(self, cohort: int, values: Floats) -> Floats:
        """A cohort's values in the order of `variants`, with NaN for those that it lacks."""
        spread = np.full(len(self.variants), np.nan)
        spread[self.places[cohort]] = values
        return spread


def counterparts(study: Study, locus: Locus) -> list[Locus]:
    """The same region in the study's other results, or the other locus files with most of its variants."""
    own = locus.statistics
    if locus.region:
        return [
            Locus(i, default_ld(study, i), locus.region) for i in genome_wide(study) if i.label != own.label
        ]
    frame, found = locus_statistics(locus)[0], []
    for other in study_loci(study):
        with suppress(InputError):
            if other.statistics.label != own.label:
                theirs = locus_statistics(other)[0]
                if 2 * match_variants(frame, theirs).matched.sum() >= min(len(frame), len(theirs)):
                    found.append(other)
    return found


def other_ancestries(locus: Locus, others: Sequence[Locus]) -> list[Locus]:
    """Those that are safe to join unasked: of the same trait, with LD, and each of another group.

    Locus files that state no group count as different cohorts if their LD differs. Whole result sets do not,
    as they are often the same people analysed twice.
    """
    entry, chosen = locus.statistics.entry, list[Locus]()
    seen = {entry.group}
    for other in others:
        group = other.statistics.entry.group
        if not other.ld or other.statistics.entry.trait != entry.trait:
            continue
        if group and entry.group:
            is_new = group not in seen
        else:
            is_unlabelled_file = not (locus.region or group or entry.group)
            is_new = is_unlabelled_file and not any(_same_ld(other, own) for own in (locus, *chosen))
        if is_new:
            chosen.append(other)
            seen.add(group)
    return chosen[: MOST_COHORTS - 1]


def _same_ld(first: Locus, second: Locus) -> bool:
    if isinstance(first.ld, Input) and isinstance(second.ld, Input):
        with suppress(InputError):
            return np.array_equal(first.ld.read(LDMatrix).values, second.ld.read(LDMatrix).values)
    return bool(first.ld and second.ld and first.ld.key() == second.ld.key())


def map_jointly(loci: Sequence[Locus], settings: Settings) -> JointLocus:
    if not 2 <= len(loci) <= MOST_COHORTS:
        raise InputError(f"Choose 2 to {MOST_COHORTS} cohorts to fine-map jointly, not {len(loci)}.")
    settings = replace(settings, mu="estimate")
    keys = [(locus.key(), locus.statistics.label, locus.statistics.entry.group) for locus in loci]
    return cached(("joint locus", keys, settings), lambda: _map_jointly(loci, settings))


def _map_jointly(loci: Sequence[Locus], settings: Settings) -> JointLocus:
    groups = [locus.statistics.entry.group or locus.statistics.label for locus in loci]
    names = groups if len(set(groups)) == len(loci) else [locus.statistics.label for locus in loci]
    evidence = [load_evidence(locus, settings.z_sd) for locus in loci]
    matrices = [found.needed_ld(f"Joining {name}") for name, found in zip(names, evidence, strict=True)]
    variants, places = _all_variants(names, [found.variants for found in evidence])
    _check_people_differ(names, [pd.Series(f.z, own) for f, own in zip(evidence, places, strict=True)])
    z, priors = [found.z for found in evidence], [found.prior for found in evidence]
    joined = [
        fine_map_jointly(z[:k], priors[:k], matrices[:k], places[:k], ties=settings.ties, seed=settings.seed)
        for k in range(2, len(z) + 1)
    ]
    alone = [map_locus(locus, settings) for locus in loci]
    is_shared = np.bincount(np.concatenate(places)) == len(loci)

    alerts, notes = list[str](), list[str]()
    for name, mapped, own in zip(names, alone, places, strict=True):
        if lacking := len(variants) - len(own):
            notes.append(f"{name}: lacks {lacking:,} of the variants, which are taken not to vary in it.")
        before = mapped.mapping.posterior[~is_shared[own]].sum()
        after = joined[-1].posterior[own[~is_shared[own]]].sum()
        if before > max(0.05, 2 * after) and mapped.mapping.mu_hat > WEAK_SIGNAL:
            alerts.append(
                f"Variants that another cohort lacks have {before:.0%} of the probability in {name}, and "
                f"{after:.0%} jointly. If they do vary in that cohort, the set may miss the causal one."
            )
        if grave := [concern.topic for concern in mapped.verdict.concerns if concern.level == "unreliable"]:
            alerts.append(
                f"{name} is unreliable on its own ({', '.join(grave)}), and so is the joint coverage."
            )
        notes += [f"{name}: {note}" for note in mapped.notes]
    if (log_bf := joined[-1].log_bayes_factor) < _AGAINST_SHARING:
        alerts.append(
            "The cohorts point to different variants, so they may not share one "
            f"(log₁₀ Bayes factor {log_bf / np.log(10):.1f} for sharing)."
        )
    mappings = tuple(mapped.mapping for mapped in alone)
    return JointLocus(
        variants, tuple(names), tuple(places), mappings, tuple(joined), tuple(alerts), tuple(notes)
    )


def _all_variants(names: Sequence[str], tables: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, list[Ints]]:
    """Every variant once, and the places of each table's rows among them."""
    columns = [column for column in tables[0] if all(column in table for table in tables)]
    variants = tables[0][columns]
    places: list[Ints] = [np.arange(len(variants))]
    for name, table in zip(names[1:], tables[1:], strict=True):
        rows = match_variants(table[columns], variants).rows
        is_new = rows < 0
        if (shared := np.count_nonzero(~is_new)) < _LEAST_SHARED * min(len(table), len(variants)):
            raise InputError(
                f"{name} shares {shared:,} of its {len(table):,} variants with {names[0]}. Give the same "
                "locus, with the same IDs or with positions on one build."
            )
        places.append(np.where(is_new, len(variants) + is_new.cumsum() - 1, rows))
        variants = pd.concat([variants, table.loc[is_new, columns]], ignore_index=True)
    return variants[["variant", "chrom", "pos"]], places


def _check_people_differ(names: Sequence[str], z: Sequence[pd.Series]) -> None:
    for (first, one), (second, other) in combinations(zip(names, z, strict=True), 2):
        if (one.abs() - other.abs()).abs().max() <= 0.01:
            raise InputError(
                f"{first} and {second} have the same z-scores. Join only cohorts of different people."
            )


def joint_steps(joint: JointLocus, threshold: float) -> pd.DataFrame:
    """`set_summary` for each cohort alone, and then as each is added to those before it."""
    labels = [*joint.names, *(" + ".join(joint.names[:k]) for k in range(2, len(joint.names) + 1))]
    leads = [own[found.lead] for own, found in zip(joint.places, joint.alone, strict=True)]
    leads += [found.lead for found in joint.joined]
    return pd.DataFrame(
        {
            "cohorts": label,
            "is_joint": isinstance(found, JointMapping),
            "lead": joint.variants["variant"].iloc[lead],
            "lead_posterior": float(found.posterior[found.lead]),
            **set_summary(found, threshold),
        }
        for label, lead, found in zip(labels, leads, (*joint.alone, *joint.joined), strict=True)
    )


def joint_variant_table(joint: JointLocus, threshold: float) -> pd.DataFrame:
    own = {
        f"posterior_{name}": joint.among_all(index, joint.alone[index].posterior)
        for index, name in enumerate(joint.names)
    }
    together = joint.joined[-1]
    return joint.variants.assign(
        **own, posterior=together.posterior, in_set=together.entry_threshold <= threshold
    )
