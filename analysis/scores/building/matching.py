"""A score's weights, lined up with the genotypes, and an account of those that could not be."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.alleles import OUTCOME_NAMES, AlleleMatch, Ambiguous, Outcome, counting_alt, match_alleles
from analysis.arrays import Floats, Ints
from analysis.genome import Build, chromosome_name
from analysis.readers.genotypes import Genotypes
from analysis.readers.match_summaries import MATCHED
from analysis.readers.weights import Weights

MIN_MATCH = 0.75
UNMATCHED = "unmatched"
Builds = tuple[Build | None, Build | None]
"""Of the weights, then of the genotypes."""


@dataclass(frozen=True)
class AlignedWeights:
    """The score is `constant` plus the sum of `per_alt` times the ALT counts at `rows`."""

    rows: Ints
    per_alt: Floats
    constant: float


@dataclass(frozen=True)
class MatchedScore:
    """`account` has a row per outcome: match_status, outcome, variants and weight_share (of Σ|weight|)."""

    weights: AlignedWeights
    account: pd.DataFrame
    likely_cause: str

    @property
    def used(self) -> pd.DataFrame:
        return self.account[self.account["match_status"] == MATCHED]

    @property
    def variant_share(self) -> float:
        return float(self.used["variants"].sum() / max(self.account["variants"].sum(), 1))

    @property
    def weight_share(self) -> float:
        return float(self.used["weight_share"].sum())

    def refusal(self, min_match: float = MIN_MATCH) -> str | None:
        """Why too little is left for this to be the score that was published."""
        if len(self.weights.rows) and min(self.variant_share, self.weight_share) >= min_match - 1e-9:
            return None
        return (
            f"only {len(self.weights.rows):,} of its {self.account['variants'].sum():,} variants "
            f"({self.variant_share:.0%}, with {self.weight_share:.0%} of the weight) can be used, and "
            f"{min_match:.0%} are needed. {self.likely_cause}"
        )


def match_score(
    weights: Weights, genotypes: Genotypes, builds: Builds = (None, None), ambiguous: Ambiguous = "auto"
) -> MatchedScore:
    match = match_variants(weights.variants, genotypes, builds, ambiguous)
    values = weights.variants["weight"].to_numpy(float)
    account = account_of(match, values, 1 - sum(weights.unused_weight.values()))
    unread = [
        (UNMATCHED, reason, count, weights.unused_weight.get(reason, 0.0))
        for reason, count in weights.account.dropped.items()
    ]
    if unread:
        account = pd.concat([account, pd.DataFrame(unread, columns=account.columns)], ignore_index=True)
    cause = likely_cause(weights.variants, genotypes, match, builds)
    if (
        sum(weights.unused_weight.values())
        > account["weight_share"][account["match_status"] == UNMATCHED].sum() / 2
    ):
        cause = f"Much of its weight is not additive at single variants ({', '.join(weights.unused_weight)})."
    return MatchedScore(aligned(match, values), account, cause)


def match_variants(
    variants: pd.DataFrame, genotypes: Genotypes, builds: Builds, ambiguous: Ambiguous
) -> AlleleMatch:
    """On different builds, by ID alone."""
    if _differ(builds):
        variants = variants.drop(columns=["chrom", "pos"])
    return match_alleles(variants, counting_alt(genotypes.variants), ambiguous)


def aligned(match: AlleleMatch, weights: Floats) -> AlignedWeights:
    used = match.matched
    return AlignedWeights(
        match.rows[used], (weights * match.signs)[used], 2 * float(weights[match.swapped].sum())
    )


def account_of(match: AlleleMatch, weights: Floats, total_share: float = 1) -> pd.DataFrame:
    kinds = np.where(match.palindromic, len(Outcome), match.outcomes)
    counts, sizes = (np.bincount(kinds, part, len(Outcome) + 1) for part in (None, np.abs(weights)))
    table = pd.DataFrame(
        {
            "match_status": [MATCHED if outcome < Outcome.AMBIGUOUS else UNMATCHED for outcome in Outcome]
            + [MATCHED],
            "outcome": [*OUTCOME_NAMES.values(), "A/T or C/G, taken as written"],
            "variants": counts,
            "weight_share": total_share * sizes / (sizes.sum() or 1),
        }
    )
    return table[counts > 0].sort_values("match_status", kind="stable", ignore_index=True)


def likely_cause(variants: pd.DataFrame, genotypes: Genotypes, match: AlleleMatch, builds: Builds) -> str:
    counts = np.bincount(match.outcomes, minlength=len(Outcome))
    lost = counts[Outcome.AMBIGUOUS :].sum()
    if not lost:
        return ""
    if counts[Outcome.AMBIGUOUS] > lost / 2:
        return (
            "Most of the rest are A/T or C/G variants whose strand is unknown. If both files are on one "
            "strand, keep ambiguous variants."
        )
    if counts[Outcome.OTHER_ALLELES] > lost / 2:
        return (
            "Most of the rest have other alleles in the genotypes. Check the allele columns and their coding."
        )
    if _differ(builds):
        return (
            f"The weights are on {builds[0]} and the genotypes on {builds[1]}. Use the weights for "
            f"{builds[1]}."
        )
    chrom = variants["chrom"].to_numpy()[~match.matched]
    absent = (chrom > 0) & ~np.isin(chrom, genotypes.variants["chrom"].unique())
    if absent.sum() > lost / 2:
        names = ", ".join(chromosome_name(code) for code in np.unique(chrom[absent]))
        return f"The genotypes have nothing on chromosome {names}. Give the folder with every chromosome."
    if match.matched.mean() > 0.02:
        return "The genotypes seem to be an array or a subset. Use imputed genotypes."
    if not variants["pos"].any():
        return (
            f"The weights have no positions, and IDs such as “{variants['id'].iloc[0]}”, while the "
            f"genotypes' look like “{genotypes.variants['id'].iloc[0]}”. Use weights with positions."
        )
    return (
        "Hardly any ID or position agrees, so the genome builds probably differ, or the genotypes are "
        "sparse. Check both builds."
    )


def _differ(builds: Builds) -> bool:
    return None not in builds and builds[0] != builds[1]
