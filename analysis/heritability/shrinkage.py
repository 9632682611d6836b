"""Joint effects from marginal ones and LD, with each variant's prior variance from a heritability model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np

from analysis.arrays import Floats, Ints, slices
from analysis.heritability.bands import Rows
from analysis.heritability.gibbs import sweep
from analysis.heritability.tagging import Statistics
from analysis.runtime.blocks import all_blocks
from analysis.runtime.progress import report_progress
from analysis.runtime.workers import CORES

Prior = Literal["ridge", "bayesr"]

LD_KEPT = 0.9
LADDER = np.array([0, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1])
"""BayesR's classes: the share of h² that one variant of average prior is expected to explain."""
_SHORTEST, _LONGEST, _SEAM = 250, 750, 100
_BURN_IN, _SWEEPS = 60, 200
_NUMBERS = range(-_BURN_IN, _SWEEPS)
_HELD_ENTRIES = 50_000_000
_BLOCKS_AT_ONCE, _FEWEST_PER_THREAD = 16, 8


@dataclass(frozen=True)
class Shrunk:
    """`effects` are of standardised genotypes on the standardised trait. `shares` are BayesR's classes'."""

    effects: Floats
    shares: Floats | None


class _Block:
    """Variants whose LD with all others is ignored, and the state of their sampler."""

    def __init__(self, rows: Floats, tests: Statistics, variances: Floats, span: slice) -> None:
        z, n, size = tests.z[span], tests.n[span], len(rows)
        ld = rows @ rows.T
        mean_score = max(1, float((ld**2).sum()) / size - (size - 1) / rows.shape[1])
        explained = max(0, float(np.sum((z**2 - 1) / n)) / mean_score)
        self.ld = ld * np.float32(LD_KEPT)
        np.fill_diagonal(self.ld, 1)
        # The panel's own sampling error blurs each estimate, in proportion to the block's heritability.
        self.precision = 1 / (1 / n + explained / rows.shape[1])
        self.span, self.variances = span, variances[span]
        self.residual = (z / np.sqrt(n + z**2)).astype(np.float32)
        self.effects, self.means = np.zeros((2, size))

    def ridge(self) -> Floats:
        return np.asarray(
            np.linalg.solve(self.ld + np.diag(1 / (self.precision * self.variances)), self.residual)
        )

    def step(self, number: int, ladder: Floats, shares: Floats, noise: Floats) -> Floats:
        """One sweep. Returns how many effects fell in each class. The burn-in has negative numbers."""
        if number == 0:
            self.means[:] = 0
        counts = np.zeros(len(ladder))
        fixed = self.ld, self.precision, self.variances, ladder, np.log(np.maximum(shares, 1e-300))
        sweep(*fixed, noise, self.effects, self.residual, self.means, counts)
        return counts

    def noise(self, rng: np.random.Generator) -> Floats:
        """For one sweep. It is drawn before threads start, so that the result does not depend on them."""
        return np.array([rng.random(len(self.effects)), rng.standard_normal(len(self.effects))])


def ld_blocks(read: Rows, chrom: Ints) -> list[slice]:
    """Runs of up to 750 variants, cut where the least LD joins the 100 on one side to those on the other."""
    cuts = [0]
    for end in [*(np.flatnonzero(np.diff(chrom)) + 1).tolist(), len(chrom)]:
        while end - cuts[-1] > _LONGEST:
            report_progress("Finding blocks of LD", cuts[-1] / len(chrom))
            first = cuts[-1] + _SHORTEST - _SEAM
            rows = read(slice(first, min(end, cuts[-1] + _LONGEST + _SEAM)))
            sums = np.pad(((rows @ rows.T) ** 2).cumsum(axis=0, dtype=float).cumsum(axis=1), (1, 0))
            at = np.arange(_SEAM, len(rows) - _SEAM + 1)
            crossing = (
                sums[at, at + _SEAM] - sums[at, at] - sums[at - _SEAM, at + _SEAM] + sums[at - _SEAM, at]
            )
            cuts.append(first + int(at[crossing.argmin()]))
        cuts.append(end)
    return [slice(start, stop) for start, stop in pairwise(cuts)]


def shrink(
    read: Rows,
    spans: Sequence[slice],
    tests: Statistics,
    variances: Floats,
    prior: Prior,
    rng: np.random.Generator,
) -> Shrunk:
    """Posterior mean effects.

    Parameters
    ----------
    read
        The panel's `unit_rows`, for the alleles of `tests`. Correlations are multiplied by 0.9, because
        a panel's LD is never quite the study's.
    variances
        Each variant's expected heritability, above 0. Under "ridge" its effect is normal with this variance.
        Under "bayesr" it is 0 or from one of five normals, scaled by this, in proportions that are learnt.

    References
    ----------
    Lloyd-Jones et al. (2019), Nature Communications 10:5086.
    Zhang et al. (2021), Nature Communications 12:4192.
    """
    effects = np.zeros(len(variances))

    def block(number: int) -> _Block:
        return _Block(read(spans[number]), tests, variances, spans[number])

    if prior == "ridge":
        for number, span in enumerate(spans):
            report_progress("Shrinking effects", number / len(spans))
            effects[span] = block(number).ridge()
        return Shrunk(effects, None)
    # The proportions are learnt from as many blocks as fit in memory; the others are sampled afterwards.
    every = 1 + sum((span.stop - span.start) ** 2 for span in spans) // _HELD_ENTRIES
    ladder, held = LADDER * len(variances), [block(number) for number in range(0, len(spans), every)]
    start = np.r_[0, np.minimum(0.25 / ladder[1:], 0.2)]
    start[0] = 1 - start.sum()
    shares = _learn_shares(held, ladder, start, rng)
    for own in held:
        effects[own.span] = own.means / _SWEEPS
    held.clear()
    others = [number for number in range(len(spans)) if number % every]
    for part in slices(len(others), _BLOCKS_AT_ONCE):
        report_progress("Sampling effects", part.start / len(others))
        batch = [block(number) for number in others[part]]
        _sample_each(batch, ladder, shares, rng)
        for own in batch:
            effects[own.span] = own.means / _SWEEPS
    return Shrunk(effects, shares)


def _learn_shares(
    blocks: Sequence[_Block], ladder: Floats, shares: Floats, rng: np.random.Generator
) -> Floats:
    """Samples the blocks together, and leaves each one's sums in its `means`."""

    def run(steps: Sequence[Callable[[], Floats]]) -> Floats:
        return np.asarray(np.sum([step() for step in steps], axis=0))

    total, threads = np.zeros(len(ladder)), min(CORES, 1 + len(blocks) // _FEWEST_PER_THREAD)
    for done, number in enumerate(_NUMBERS):
        report_progress("Learning the mixture", done / len(_NUMBERS))
        steps = [partial(block.step, number, ladder, shares, block.noise(rng)) for block in blocks]
        counts = all_blocks(None, run, [steps[first::threads] for first in range(threads)], here=True)
        shares = rng.dirichlet(np.sum(counts, axis=0) + 1)
        total += shares * (number >= 0)
    return total / _SWEEPS


def _sample_each(blocks: Sequence[_Block], ladder: Floats, shares: Floats, rng: np.random.Generator) -> None:
    """With the shares fixed, each block is a chain of its own. Leaves its sums in its `means`."""
    noises = [[block.noise(rng) for _ in _NUMBERS] for block in blocks]

    def run(place: int) -> None:
        for number, noise in zip(_NUMBERS, noises[place], strict=True):
            blocks[place].step(number, ladder, shares, noise)

    all_blocks(None, run, range(len(blocks)), here=True)


def extra_sample(r2: Floats, baseline_r2: Floats, ceiling: float) -> Floats:
    """The fraction by which the baseline's training sample would have to grow to reach `r2`.

    It assumes R² = ceiling / (1 + M / (N h²)), as in Daetwyler et al. (2008), PLoS ONE 3:e3395. Where the
    true ceiling is lower, as in another ancestry, more would be needed. Each R² is kept in range.
    """
    own, baseline = (np.clip(values, 1e-9, 0.999 * ceiling) for values in (r2, baseline_r2))
    return np.asarray(own / (ceiling - own) * (ceiling - baseline) / baseline - 1)
