"""Ancestry proportions by maximum likelihood, from a reference panel or with none."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from analysis.arrays import Bools, Floats, slices
from analysis.readers.genotypes.packing import Bytes, block_variants
from analysis.runtime.blocks import each_block
from analysis.runtime.progress import report_progress
from analysis.structure.packed_kernels import decode
from analysis.structure.standardised import GenotypeMatrix, in_runs, read_packed

MAX_ANCESTRIES = 30
_MOST_CYCLES, _SETTLED = 150, 1e-4
_EDGE, _START_FLOOR = 1e-5, 0.01
_VERTEX_SHARE = 0.02


@dataclass(frozen=True)
class Admixture:
    """`shares` is (people, ancestries), and `frequencies` (variants, ancestries)."""

    shares: Floats
    frequencies: Floats
    converged: bool


def corners(coordinates: Floats, count: int) -> Floats:
    """The `count` extremes of the cloud on its first `count` - 1 axes, each the mean of the people near it.

    By successive projection (Araújo et al. 2001, Chemom. Intell. Lab. Syst. 57:65).
    """
    points = coordinates[:, : count - 1] / coordinates[:, : count - 1].std(axis=0)
    residual, found = np.column_stack([points, np.ones(len(points))]), []
    for _ in range(count):
        reach = residual @ residual[(residual**2).sum(axis=1).argmax()]
        near = np.argsort(-reach)[: max(1, int(_VERTEX_SHARE * len(points)))]
        found.append(coordinates[near, : count - 1].mean(axis=0))
        direction = residual[near].mean(axis=0)
        residual = residual - np.outer(residual @ direction, direction) / (direction @ direction)
    return np.array(found)


def without_sampling_noise(frequencies: Floats, alleles: Floats) -> Floats:
    """Groups' frequencies, each from so many `alleles`, drawn together as far as chance spread them.

    Noisy frequencies would make everyone look more mixed than they are. This is the best linear predictor
    of the true ones (Efron and Morris 1972, Biometrika 59:335).
    """
    mean = frequencies.mean(axis=1, keepdims=True).clip(_EDGE, 1 - _EDGE)
    offsets, centring = frequencies - mean, np.eye(len(alleles)) - 1 / len(alleles)
    noise = (
        centring * ((frequencies * (1 - frequencies)).mean(axis=0) / np.maximum(alleles - 1, 1)) @ centring
    )
    predicted = frequencies - offsets @ np.linalg.pinv(offsets.T @ offsets / len(offsets), 1e-8) @ noise
    # An allele that was never seen must not rule a group out.
    least = np.minimum(mean, 1 - mean) / (alleles + 1)
    bounded: Floats = predicted.clip(least, 1 - least)
    return bounded


def fit_admixture(
    doses: GenotypeMatrix, start: Floats, frequencies: Floats, teachers: Bools | None
) -> Admixture:
    """Each allele is drawn from ancestry k with a person's share of k, and is ALT at k's frequency.

    Parameters
    ----------
    doses
        Its values are allele counts, and -1 for a missing call.
    teachers
        The people whose genotypes update `frequencies`. With None, those stay as they are.

    Notes
    -----
    ADMIXTURE's likelihood (Alexander et al. 2009, Genome Research 19:1655), which assumes no LD. It is
    climbed by EM with SQUAREM steps (Varadhan and Roland 2008, Scand. J. Stat. 35:335), to a local maximum.
    """
    people, size = len(start), max(64, block_variants(len(start)) // 4)
    runs = in_runs(slices(len(doses.rows), size))
    weights = np.zeros(0, np.float32) if teachers is None else teachers.astype(np.float32)

    def update(state: Floats, step: str) -> Floats:
        """`state` is the shares over the frequencies."""
        shares, alleles = (
            np.ascontiguousarray(state[:people].T, np.float32),
            state[people:].astype(np.float32),
        )

        def block(run: list[slice]) -> tuple[Floats, list[Floats]]:
            sums, updates = np.zeros(shares.shape), []
            for done, span in enumerate(run):
                report_progress(step, done / len(run))
                packed = read_packed(doses.genotypes, doses.rows[span])
                own, updated = _expect(packed, doses.values[span], shares, alleles[span], weights)
                sums += own
                updates.append(updated)
            return sums, updates

        drawn, learnt = np.zeros(shares.shape), []
        for sums, updates in each_block(step, block, runs):
            drawn += sums
            learnt += updates
        return feasible(np.vstack([(drawn * shares).T, *learnt]))

    def feasible(state: Floats) -> Floats:
        shares = np.maximum(state[:people], _EDGE)
        return np.vstack([shares / shares.sum(axis=1, keepdims=True), state[people:].clip(_EDGE, 1 - _EDGE)])

    state, converged = feasible(np.vstack([start.clip(_START_FLOOR), frequencies])), False
    for cycle in range(1, _MOST_CYCLES + 1):
        step = f"Estimating proportions, cycle {cycle}"
        once = update(state, step)
        change, bend = once - state, update(once, step) - 2 * once + state
        # With fixed frequencies each person is a problem of their own, and gets their own step length.
        squares = [
            (part**2).sum(axis=1 if teachers is None else None, keepdims=True) for part in (change, bend)
        ]
        length = np.sqrt(squares[0] / np.maximum(squares[1], 1e-30)).clip(1, 4 * cycle)
        leap = state + 2 * length * change + length**2 * bend
        # A share that lands on zero could never grow again.
        leap[:people] = np.maximum(leap[:people], state[:people] / 4)
        leap[people:] = leap[people:].clip(state[people:] / 4, 1 - (1 - state[people:]) / 4)
        previous, state = state, update(feasible(leap), step)
        if converged := bool(np.sqrt(np.mean((state - previous)[:people] ** 2)) < _SETTLED):
            break
    return Admixture(state[:people], state[people:], converged)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _expect(
    packed: Bytes, values: Floats, shares: Floats, frequencies: Floats, teachers: Floats
) -> tuple[Floats, Floats]:
    """The expected alleles from each ancestry divided by `shares`, and the updated frequencies."""
    count, people = shares.shape
    drawn, updated = np.zeros((count, people), np.float32), frequencies.copy()
    own, alt, ref = np.empty(people, np.float32), np.empty(people, np.float32), np.empty(people, np.float32)
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    for variant in range(len(packed)):
        doses = decode(packed[variant : variant + 1], values[variant : variant + 1], people)[0]
        own.fill(0)
        for k in range(count):
            frequency = frequencies[variant, k]
            for i in range(people):
                own[i] += frequency * shares[k, i]
        for i in range(people):
            scale = (one if doses[i] >= zero else zero) / (own[i] * (one - own[i]))
            alt[i], ref[i] = doses[i] * (one - own[i]) * scale, (two - doses[i]) * own[i] * scale
        for k in range(count):
            frequency, alts, refs = frequencies[variant, k], zero, zero
            for i in range(people):
                drawn[k, i] += frequency * alt[i] + (one - frequency) * ref[i]
            for i in range(len(teachers)):
                alts += teachers[i] * shares[k, i] * alt[i]
                refs += teachers[i] * shares[k, i] * ref[i]
            if alts + refs > 0:
                updated[variant, k] = frequency * alts / (frequency * alts + (one - frequency) * refs)
    return drawn, updated
