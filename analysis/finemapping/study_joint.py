"""One locus in several of a study's cohorts, fine-mapped in each and then jointly."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.finemapping.evidence import load_evidence, locus_statistics
from analysis.finemapping.joint import JointMapping, fine_map_jointly
from analysis.finemapping.locus import Candidates, fine_map
from analysis.finemapping.panels import match_variants
from analysis.finemapping.study_loci import Locus, default_ld, genome_wide, study_loci
from analysis.finemapping.study_mapping import Settings, map_locus, set_summary
from analysis.finemapping.trust import WEAK_SIGNAL
from analysis.runtime.cache import cached
from analysis.study.study import Study

MOST_COHORTS = 8
_AGAINST_SHARING = -np.log(10)


@dataclass(frozen=True)
class JointLocus:
    """Over the variants that all cohorts have. `joined` is the first two cohorts, the first three, ..."""

    variants: pd.DataFrame
    names: tuple[str, ...]
    alone: tuple[Candidates, ...]
    joined: tuple[JointMapping, ...]
    alerts: tuple[str, ...]
    notes: tuple[str, ...]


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

    Locus files that state no group count as different cohorts. Whole result sets do not, as they are
    often the same people analysed twice.
    """
    entry, chosen = locus.statistics.entry, []
    seen = {entry.group}
    for other in others:
        group = other.statistics.entry.group
        is_new = group not in seen if group and entry.group else not (locus.region or group or entry.group)
        if is_new and other.ld and other.statistics.entry.trait == entry.trait:
            chosen.append(other)
            seen.add(group)
    return chosen[: MOST_COHORTS - 1]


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
    rows = np.array([match_variants(evidence[0].variants, found.variants).rows for found in evidence])
    rows = rows[:, (rows >= 0).all(axis=0)]
    if not rows.size:
        raise InputError("The cohorts share no variant. Give them the same IDs, or positions on one build.")
    z = [found.z[own] for found, own in zip(evidence, rows, strict=True)]
    for (first, one), (second, other) in combinations(zip(names, z, strict=True), 2):
        if np.allclose(np.abs(one), np.abs(other), atol=0.01):
            raise InputError(
                f"{first} and {second} have the same z-scores. Join only cohorts of different people."
            )
    priors = [replace(f.prior, variance=f.prior.variance[own]) for f, own in zip(evidence, rows, strict=True)]
    ld = [matrix[np.ix_(own, own)] for matrix, own in zip(matrices, rows, strict=True)]
    ties, seed = settings.ties, settings.seed
    alone = [fine_map(*own, ties=ties, seed=seed) for own in zip(z, priors, ld, strict=True)]
    joined = [fine_map_jointly(z[:k], priors[:k], ld[:k], ties=ties, seed=seed) for k in range(2, len(z) + 1)]

    alerts, notes = list[str](), list[str]()
    for name, locus, own in zip(names, loci, rows, strict=True):
        mapped = map_locus(locus, settings)
        if unshared := len(mapped.variants) - len(own):
            mass = 1 - mapped.mapping.posterior[own].sum()
            text = (
                f"{name}: {unshared:,} left out, as another cohort lacks them, with {mass:.0%} of its "
                "probability."
            )
            (alerts if mass > 0.05 and mapped.mapping.mu_hat > WEAK_SIGNAL else notes).append(text)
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
    variants = evidence[0].variants[["variant", "chrom", "pos"]].iloc[rows[0]].reset_index(drop=True)
    return JointLocus(variants, tuple(names), tuple(alone), tuple(joined), tuple(alerts), tuple(notes))


def joint_steps(joint: JointLocus, threshold: float) -> pd.DataFrame:
    """`set_summary` for each cohort alone, and then as each is added to those before it."""
    labels = [*joint.names, *(" + ".join(joint.names[:k]) for k in range(2, len(joint.names) + 1))]
    return pd.DataFrame(
        {
            "cohorts": label,
            "is_joint": isinstance(found, JointMapping),
            "lead": joint.variants["variant"].iloc[found.lead],
            "lead_posterior": float(found.posterior[found.lead]),
            **set_summary(found, threshold),
        }
        for label, found in zip(labels, (*joint.alone, *joint.joined), strict=True)
    )


def joint_variant_table(joint: JointLocus, threshold: float) -> pd.DataFrame:
    own = {f"posterior_{name}": found.posterior for name, found in zip(joint.names, joint.alone, strict=True)}
    together = joint.joined[-1]
    return joint.variants.assign(
        **own, posterior=together.posterior, in_set=together.entry_threshold <= threshold
    )
