"""How well each ancestry's reference haplotypes explain a haplotype, window by window.

A haplotype copies from one ancestry's panel, now and then changing whom it copies (Li and Stephens 2003,
Genetics 165:2213). The forward recursion's normalising constant at a block of markers is the probability
of that block given those before it; the same recursion from the other end gives it given those after.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from analysis.arrays import Floats, Ints
from analysis.local_ancestry.windows import Haplotypes, Panel, Windows

JUMPS_PER_CM, JUMPS_PER_BLOCK = 7.0, 0.05
MISMATCH, MOST_MISMATCHES = 0.005, 3
OUTLIER_SHARE = 0.25
"""Mixed into each window's evidence, so that one chance match to the wrong panel cannot make a tract."""
_BY_DIFFERENCE = (MISMATCH ** np.minimum(np.bitwise_count(np.arange(256)), MOST_MISMATCHES)).astype(
    np.float32
)


def log_evidence(windows: Windows, query: Haplotypes, identity: Ints, panels: Sequence[Panel]) -> Floats:
    """Shaped (windows, K, haplotypes), as the mean of the two directions.

    `identity` is each haplotype's row among the reference's people, or -1. Nobody copies themselves.
    """
    forwards = np.arange(len(windows.of_block))
    evidence = np.zeros((len(panels), len(windows.cm), len(identity)), np.float32)
    for order in (forwards, forwards[::-1].copy()):
        gaps = np.abs(np.diff(windows.block_cm[order], prepend=np.inf))
        jump = -np.expm1(-JUMPS_PER_CM * gaps - JUMPS_PER_BLOCK)
        logs = np.zeros_like(evidence)
        for panel, out in zip(panels, logs, strict=True):
            own = np.column_stack(
                [np.searchsorted(panel.person, identity, side) for side in ("left", "right")]
            )
            _copy(query.alleles, query.known, own, panel.alleles, order, jump, windows.of_block, out)
        logs -= logs.max(axis=0)
        shares = np.exp(np.maximum(logs, -30, out=logs), out=logs)
        shares *= (1 - OUTLIER_SHARE) / shares.sum(axis=0)
        evidence += np.log(shares + OUTLIER_SHARE / len(panels)) / 2
    return evidence.transpose(1, 0, 2)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _copy(
    alleles: Ints, known: Ints, own: Ints, panel: Ints, order: Ints, jump: Floats, window: Ints, out: Floats
) -> None:
    """Add one direction's log-likelihoods under one panel to `out`. `own` is a range not to be copied."""
    haplotypes, size = alleles.shape[1], panel.shape[1]
    state = np.zeros((haplotypes, size), np.float32)
    total, product = np.ones(haplotypes, np.float32), np.ones(haplotypes)
    # Few patterns occur in a block, so each one's emissions are worked out once. Row 256 is for the rest.
    emissions = np.empty((257, size), np.float32)
    ready = np.full(257, -1)
    for step in range(len(order)):
        block = order[step]
        for h in range(haplotypes):
            pattern, mask, barred = alleles[block, h], known[block, h], own[h, 1] - own[h, 0]
            row = np.int64(pattern) if mask == 255 else 256
            if row == 256 or ready[row] != step:
                ready[row] = step
                for donor in range(size):
                    emissions[row, donor] = _BY_DIFFERENCE[(pattern ^ panel[block, donor]) & mask]
            fresh = np.float32(jump[step] / (size - barred))
            stay, added = np.float32(1 - jump[step]) / total[h], np.float32(0)
            for donor in range(size):
                value = (stay * state[h, donor] + fresh) * emissions[row, donor]
                state[h, donor] = value
                added += value
            if barred:
                for donor in range(own[h, 0], own[h, 1]):
                    state[h, donor] = 0
                added = np.float32(0)
                for donor in range(size):
                    added += state[h, donor]
            total[h] = added
            product[h] *= added
        if step + 1 == len(order) or window[order[step + 1]] != window[block] or step % 16 == 15:
            for h in range(haplotypes):
                out[window[block], h] += np.log(product[h])
                product[h] = 1
