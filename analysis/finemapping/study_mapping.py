"""Fine-mapping a study's loci, one at a time or all in a table, through the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.finemapping.conditional import ConditionalSet, conditional_set
from analysis.finemapping.credible_sets import check_levels, corrected_set, coverage_by_size, credible_set
from analysis.finemapping.evidence import load_evidence
from analysis.finemapping.locus import Candidates, FineMapping, Mu, Ties, fine_map
from analysis.finemapping.prior import DEFAULT_Z_SD
from analysis.finemapping.study_loci import Locus
from analysis.finemapping.trust import Verdict, verdict
from analysis.runtime.cache import cached
from analysis.runtime.progress import report_progress

_SIZED_DATASET_CELLS = 2_000_000


@dataclass(frozen=True)
class Settings:
    """As in `fine_map` and `choose_prior`."""

    ties: Ties = "together"
    mu: Mu = "estimate"
    z_sd: float = DEFAULT_Z_SD
    seed: int = 0


@dataclass(frozen=True)
class MappedLocus:
    """`variants` is that of `Evidence`, in the order of `mapping`."""

    variants: pd.DataFrame
    mapping: FineMapping
    verdict: Verdict
    notes: tuple[str, ...]


def map_locus(locus: Locus, settings: Settings) -> MappedLocus:
    def compute() -> MappedLocus:
        found = load_evidence(locus, settings.z_sd)
        mapping = fine_map(
            found.z, found.prior, found.ld, ties=settings.ties, mu=settings.mu, seed=settings.seed
        )
        trust = verdict(mapping, found.variants["variant"].tolist(), found.mass_left_out)
        return MappedLocus(found.variants, mapping, trust, found.notes)

    return cached(("locus", locus.key(), settings), compute)


def coverage_given_size(locus: Locus, settings: Settings, threshold: float) -> pd.DataFrame:
    """`coverage_by_size`, from a smaller simulation of its own, as every set has to be sorted."""

    def compute() -> pd.DataFrame:
        found = load_evidence(locus, settings.z_sd)
        mapping = fine_map(
            found.z,
            found.prior,
            found.needed_ld("Coverage given the set's size"),
            ties=settings.ties,
            mu=settings.mu,
            replicates=int(np.clip(_SIZED_DATASET_CELLS // len(found.z), 1000, 10_000)),
            sizes_at=threshold,
            seed=settings.seed,
        )
        return coverage_by_size(mapping, threshold)

    return cached(("coverage by size", locus.key(), settings, threshold), compute)


def conditional_test(locus: Locus, settings: Settings, level: float) -> ConditionalSet:
    def compute() -> ConditionalSet:
        ld = load_evidence(locus, settings.z_sd).needed_ld("The conditional test")
        return conditional_set(map_locus(locus, settings).mapping, ld, level, seed=settings.seed)

    return cached(("conditional set", locus.key(), settings, level), compute)


def set_summary(candidates: Candidates, threshold: float) -> dict[str, float]:
    """The set at `threshold`, and the corrected set that reaches that coverage; NaN without LD."""
    chosen = credible_set(candidates, threshold)
    needed = corrected_set(candidates, threshold) if candidates.simulation else None
    return {
        "set_size": chosen.size,
        "claimed_coverage": chosen.claimed_coverage,
        "corrected_coverage": chosen.corrected_coverage,
        "corrected_low": chosen.corrected_low,
        "corrected_high": chosen.corrected_high,
        "monte_carlo_error": chosen.monte_carlo_error,
        "purity": chosen.purity,
        "corrected_threshold": needed.threshold if needed else np.nan,
        "corrected_set_size": needed.size if needed else np.nan,
    }


def locus_summary(mapped: MappedLocus, threshold: float) -> dict[str, object]:
    mapping = mapped.mapping
    return {
        "variants": len(mapping.z),
        "lead": mapped.variants["variant"].iloc[mapping.lead],
        "lead_posterior": float(mapping.posterior[mapping.lead]),
        "mu_hat": mapping.mu_hat,
        "threshold": threshold,
        **set_summary(mapping, threshold),
        "verdict": mapped.verdict.level,
        "concerns": mapped.verdict.topics,
    }


def variant_table(mapped: MappedLocus, threshold: float) -> pd.DataFrame:
    mapping = mapped.mapping
    table = mapped.variants.filter(["variant", "chrom", "pos", "effect_allele", "other_allele", "z"]).assign(
        posterior=mapping.posterior,
        r2_with_lead=mapping.r2_with_lead,
        in_set=mapping.entry_threshold <= threshold,
    )
    if mapping.simulation:
        table["in_corrected_set"] = mapping.entry_threshold <= corrected_set(mapping, threshold).threshold
    return table


def summarise_loci(
    loci: Sequence[Locus], settings: Settings, threshold: float
) -> Iterator[dict[str, object]]:
    """A row for each locus in turn. One that cannot be mapped says why, and does not stop the others."""
    check_levels(np.array([threshold]))
    for done, locus in enumerate(loci):
        report_progress(f"Fine-mapping locus {done + 1:,} of {len(loci):,}", done / len(loci))
        try:
            yield {"locus": locus.label, **locus_summary(map_locus(locus, settings), threshold)}
        except InputError as error:
            yield {"locus": locus.label, "verdict": "failed", "concerns": str(error)}
