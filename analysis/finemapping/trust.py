"""A verdict on whether a locus's credible set and its coverage can be believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from analysis.arrays import Ints
from analysis.finemapping.ld import FACTOR_TOLERANCE
from analysis.finemapping.locus import FineMapping

Level = Literal["sound", "caution", "unreliable"]

WEAK_SIGNAL = 4
_NAMED = 5
_WORST_FIRST: tuple[Level, ...] = ("unreliable", "caution", "sound")


@dataclass(frozen=True)
class Concern:
    level: Level
    topic: str
    text: str


@dataclass(frozen=True)
class Verdict:
    """`level` is that of the gravest concern, which comes first."""

    level: Level
    concerns: tuple[Concern, ...]

    @property
    def topics(self) -> str:
        return ", ".join(concern.topic for concern in self.concerns)


def verdict(locus: FineMapping, names: Sequence[str] | None = None, mass_left_out: float = 0) -> Verdict:
    """What speaks against the model: one causal variant, among those given, with LD that fits.

    `mass_left_out` is the posterior probability of variants that were dropped for want of LD.
    """
    concerns = _fit_concerns(locus, names or [f"variant {row + 1}" for row in range(len(locus.z))])
    if mass_left_out > 0.01:
        text = (
            f"Variants that were left out for want of LD hold {mass_left_out:.0%} of the probability, so the "
            "causal one may be among them. Use LD that has them."
        )
        concerns.append(
            Concern("unreliable" if mass_left_out > 0.05 else "caution", "variants missing", text)
        )
    if locus.mu_hat <= WEAK_SIGNAL:
        text = (
            f"The signal is weak (expected |z| of {locus.mu_hat:.1f} at the causal variant). At "
            f"{WEAK_SIGNAL} or below, corrected coverage is no more accurate than claimed coverage."
        )
        concerns.append(Concern("caution", "weak signal", text))
    if locus.simulation is None:
        concerns.append(Concern("caution", "no LD", "Without LD, coverage cannot be corrected or checked."))
    elif locus.simulation.ld_gap > FACTOR_TOLERANCE:
        text = (
            "The LD matrix is not a valid correlation matrix, as happens when pairs are measured in "
            "different people. The simulation moved correlations by as much as "
            f"{locus.simulation.ld_gap:.2f}."
        )
        concerns.append(Concern("caution", "invalid LD", text))
    if locus.ld_is_unsigned:
        text = "The LD matrix has no negative values. Check that it holds signed r, and not r² or |r|."
        concerns.append(Concern("caution", "LD may be r²", text))
    concerns.sort(key=lambda concern: _WORST_FIRST.index(concern.level))
    return Verdict(concerns[0].level if concerns else "sound", tuple(concerns))


def named(names: Sequence[str], variants: Ints) -> str:
    more = f" and {len(variants) - _NAMED:,} more" if len(variants) > _NAMED else ""
    return ", ".join(names[variant] for variant in variants[:_NAMED]) + more


def _fit_concerns(locus: FineMapping, names: Sequence[str]) -> list[Concern]:
    concerns: list[Concern] = []
    if (fit := locus.fit) is None:
        return concerns
    if len(fit.suspects):
        text = (
            f"The z-scores and LD disagree at {named(names, fit.suspects)}. LD in another order or from "
            "other people, or sample sizes that differ between variants, can do this. Neither coverage "
            "figure allows for it."
        )
        concerns.append(Concern("unreliable", "LD does not fit", text))
    if len(fit.signals):
        text = (
            f"There are signs of a second causal variant, at or near {named(names, fit.signals)}. The set "
            "and its coverage assume there is one; SuSiE allows for more."
        )
        concerns.append(Concern("unreliable", "second signal", text))
    if len(fit.flips):
        text = (
            f"Alleles are likely flipped between the z-scores and LD at {named(names, fit.flips)}. Signs "
            "change neither this set nor its coverage, but check how the two were matched."
        )
        concerns.append(Concern("caution", "flipped alleles", text))
    return concerns
