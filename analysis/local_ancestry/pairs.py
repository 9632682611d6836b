"""A hidden Markov model over the ordered pair of ancestries that a person carries.

On the way into window t the two haplotypes trade places with chance `swap[t]`, as at a phase switch, and
each redraws its ancestry from `shares` with chance `redraw[t]`, which is 1 where a chromosome starts. Both
moves factorise, so a step costs K² for K ancestries, not K⁴. Evidence is shaped (windows, 2, K, people),
and `shares` (K, people).
"""

import numpy as np
from numba import njit

from analysis.arrays import Bools, Floats, Ints


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def sweep(evidence: Floats, shares: Floats, redraw: Floats, swap: Floats, priors: Floats) -> float:
    """The log-likelihood. `priors[t]` gets each pair's probability given the windows before t.

    `priors` is shaped (windows, K, K, people), or has one window if only the likelihood is wanted.
    """
    windows, _, k, people = evidence.shape
    pair = np.zeros((k, k, people), np.float32)
    moved = np.zeros((k, k, people), np.float32)
    firsts, seconds = np.zeros((k, people), np.float32), np.zeros((k, people), np.float32)
    total, product = np.ones(people, np.float32), np.ones(people)
    log_likelihood = 0.0
    for t in range(windows):
        fresh, crossed, kept = redraw[t], swap[t], min(t, len(priors) - 1)
        stay = np.float32(1) - fresh
        firsts[:], seconds[:] = 0, 0
        for a in range(k):
            for b in range(k):
                for i in range(people):
                    value = (pair[a, b, i] + crossed * (pair[b, a, i] - pair[a, b, i])) / total[i]
                    moved[a, b, i] = value
                    firsts[a, i] += value
                    seconds[b, i] += value
        total[:] = 0
        for a in range(k):
            for b in range(k):
                for i in range(people):
                    to_a, to_b = fresh * shares[a, i], fresh * shares[b, i]
                    one_stays = stay * moved[a, b, i] + to_b * firsts[a, i] + to_a * seconds[b, i]
                    prior = stay * one_stays + to_a * to_b
                    value = prior * evidence[t, 0, a, i] * evidence[t, 1, b, i]
                    priors[kept, a, b, i], pair[a, b, i] = prior, value
                    total[i] += value
        for i in range(people):
            product[i] *= total[i]
        if t % 16 == 15 or t + 1 == windows:
            for i in range(people):
                log_likelihood += np.log(product[i])
                product[i] = 1
    return log_likelihood


def pair_posteriors(evidence: Floats, shares: Floats, redraw: Floats, swap: Floats) -> Floats:
    """Shaped (windows, K, K, people). The chain is reversible, so one sweep serves for both directions."""
    windows, _, k, people = evidence.shape
    before, after = np.empty((2, windows, k, k, people), np.float32)
    sweep(evidence, shares, redraw, swap, before)
    sweep(evidence[::-1].copy(), shares, np.roll(redraw[::-1], 1), np.roll(swap[::-1], 1), after)
    relative = evidence / shares
    before *= after[::-1]
    before *= relative[:, 0, :, None]
    before *= relative[:, 1, None]
    before /= before.sum(axis=(1, 2), keepdims=True)
    return before


@njit(cache=True, nogil=True, error_model="numpy")
def best_paths(scores: Floats, change_cost: float, swap_cost: float, edges: Ints) -> tuple[Ints, Bools]:
    """The Viterbi path of each sequence, with where it swaps.

    `scores` is shaped (steps, K, K), and sequence j takes the steps from `edges[j]` to `edges[j + 1]`.
    The path has the highest total score, less a cost for each haplotype's change and for each swap.
    """
    steps, k, _ = scores.shape
    path, swapped = np.empty((steps, 2), np.int8), np.zeros(steps, np.bool_)
    longest = np.max(edges[1:] - edges[:-1])
    crossed = np.empty((longest, k, k), np.bool_)
    sources = np.empty((longest, 2, k, k), np.int8)
    best, moved = np.empty((k, k)), np.empty((k, k))
    for sequence in range(len(edges) - 1):
        first, last = edges[sequence], edges[sequence + 1]
        best[:] = 0
        for t in range(last - first):
            for a in range(k):
                for b in range(k):
                    crossed[t, a, b] = a != b and best[b, a] - swap_cost > best[a, b]
                    moved[a, b] = best[b, a] - swap_cost if crossed[t, a, b] else best[a, b]
            # Each pass moves the first haplotype, then transposes, so that two passes move both.
            for side in range(2):
                source, target = (moved, best) if side == 0 else (best, moved)
                for b in range(k):
                    top = 0
                    for a in range(1, k):
                        top = a if source[a, b] > source[top, b] else top
                    for a in range(k):
                        changed = source[top, b] - change_cost
                        sources[t, side, a, b] = top if changed > source[a, b] else a
                        target[b, a] = max(changed, source[a, b])
            for a in range(k):
                for b in range(k):
                    best[a, b] = moved[a, b] + scores[first + t, a, b]
        a, b = divmod(np.argmax(best), k)
        for t in range(last - first - 1, -1, -1):
            path[first + t, 0], path[first + t, 1] = a, b
            b = sources[t, 1, b, a]
            a = sources[t, 0, a, b]
            if t and crossed[t, a, b]:
                swapped[first + t] = True
                a, b = b, a
    return path, swapped
