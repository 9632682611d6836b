"""Whether z-scores fit LD and one causal variant and, where they do not, the likeliest reason."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from analysis.arrays import Floats, Ints

PANEL_PEOPLE = 500
MOST_SIGNALS = 6
_PROXY_R2 = 0.6
_MOST_TRIALS = 30


@dataclass(frozen=True)
class Fit:
    """Variants are positions in the input, the worst first."""

    expected: Floats  # each z, given the largest
    misfits: Ints  # too far from `expected`
    flips: Ints  # those that fit once their sign is reversed
    signals: Ints  # further causal variants that would explain others
    suspects: Ints  # those that neither a flip nor a further signal explains


def lead_residuals(z: Floats, r_with_lead: Floats) -> Floats:
    """How far each z lies from r times the lead's z, in SDs: about N(0, 1) under one causal variant."""
    lead_z = z[np.abs(z).argmax()]
    expected, unshared = r_with_lead * lead_z, np.maximum(1 - r_with_lead**2, 0)
    return np.asarray((z - expected) / _spread(expected, unshared, (lead_z * unshared) ** 2))


def _spread(expected: Floats, unshared: Floats, exposure: Floats) -> Floats:
    """Allows for r from a panel, for z varying by 2% with each variant's sample size, and for rounding."""
    return np.asarray(np.sqrt(unshared + exposure / PANEL_PEOPLE + (0.02 * expected) ** 2 + 0.01))


def _given(z: Floats, ld: Floats, signals: list[int]) -> tuple[Floats, Floats, Floats]:
    """Each z's mean, SD and unshared variance, given the z of `signals`."""
    links = ld[signals]
    slopes = np.linalg.solve(links[:, signals], links)
    effects = np.linalg.solve(links[:, signals], z[signals])
    expected, unshared = effects @ links, np.maximum(1 - (slopes * links).sum(axis=0), 0)
    exposure = effects**2 @ (1 - links**2) ** 2
    return expected, _spread(expected, unshared, exposure), unshared


def check_fit(z: Floats, ld: Floats) -> Fit:
    """Compare each z with what the lead predicts (Bonferroni, 0.5% a locus), and explain the misfits.

    Further signals are added stepwise. One is believed only if it is no proxy of those before it and
    leaves fewer misfits than there were, so that its own proxies agree with it.

    References
    ----------
    Chen et al. (2021), Nat Commun 12:7117. Kanai et al. (2022), Cell Genomics 2:100210.
    """
    limit, lead = -ndtri(0.0025 / len(z)), int(np.abs(z).argmax())
    expected, distance = ld[lead] * z[lead], np.abs(lead_residuals(z, ld[lead]))
    misfits = np.argsort(-distance)[: np.count_nonzero(distance > limit)]
    if not len(misfits):
        return Fit(expected, misfits, misfits, misfits, misfits)

    def judge(values: Floats, signals: list[int]) -> tuple[Ints, Ints, Floats]:
        """Flips, other misfits, and how much of each variant the signals leave unexplained."""
        mean, sd, unshared = _given(values, ld, signals)
        off = np.abs(values - mean) / sd
        worst = np.argsort(-off)[: np.count_nonzero(off > limit)]
        reversed_fits = (np.abs(values + mean) < 3 * sd)[worst]
        return worst[reversed_fits], worst[~reversed_fits], unshared

    turned = np.where(np.arange(len(z)) == lead, -z, z)
    faults = [sum(map(len, judge(values, [lead])[:2])) for values in (z, turned)]
    lead_is_flipped = faults[1] + 1 < faults[0] and len(judge(z, [lead])[0]) > 1
    values, signals, tried = (turned if lead_is_flipped else z), [lead], set[int]()
    flips, others, unshared = judge(values, signals)
    while len(signals) < MOST_SIGNALS and len(tried) < _MOST_TRIALS:
        untried = [int(v) for v in (*others, *flips) if unshared[v] > 1 - _PROXY_R2 and v not in tried]
        if not untried:
            break
        tried.add(untried[0])
        trial = judge(values, [*signals, untried[0]])
        # One flip explains itself as well as one further signal does, and is the simpler story.
        if len(trial[0]) + len(trial[1]) + (untried[0] in flips) < len(flips) + len(others):
            signals.append(untried[0])
            flips, others, unshared = trial
    if lead_is_flipped:
        flips = np.append(lead, flips)
    return Fit(expected, misfits, flips, np.array(signals[1:], int), others)
