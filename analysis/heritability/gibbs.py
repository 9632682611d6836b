"""The compiled Gibbs sampler for effects with a mixture of normal priors."""

import numpy as np
from numba import njit

from analysis.arrays import Floats


@njit(cache=True, nogil=True, fastmath=True)
def sweep(
    ld: Floats,
    precision: Floats,
    variances: Floats,
    ladder: Floats,
    log_shares: Floats,
    noise: Floats,
    effects: Floats,
    residual: Floats,
    means: Floats,
    counts: Floats,
) -> None:
    """Redraw each effect of one block in turn, adding its conditional mean and class to `means` and `counts`.

    `residual` is the marginal effects less `ld @ effects`. Class c has the prior variance
    `ladder[c] * variances[j]`. `noise` has a row of uniform draws and a row of normal ones.
    """
    odds, shrink = np.empty(len(ladder)), np.empty(len(ladder))
    for j in range(len(effects)):
        alone = residual[j] + effects[j]
        for c in range(len(ladder)):
            signal = ladder[c] * variances[j] * precision[j]
            shrink[c] = signal / (1 + signal)
            odds[c] = log_shares[c] + 0.5 * shrink[c] * alone * alone * precision[j]
        top, total = odds.max(), 0.0
        for c in range(len(ladder)):
            odds[c] = np.exp(odds[c] - top) * np.sqrt(1 - shrink[c])
            total += odds[c]
        chosen, below = 0, 0.0
        for c in range(len(ladder)):
            means[j] += odds[c] / total * shrink[c] * alone
            if below <= noise[0, j] * total:
                chosen = c
            below += odds[c]
        counts[chosen] += 1
        drawn = shrink[chosen] * alone + noise[1, j] * np.sqrt(shrink[chosen] / precision[j])
        if drawn != effects[j]:
            change, row = np.float32(drawn - effects[j]), ld[j]
            effects[j] = drawn
            for k in range(len(row)):
                residual[k] -= change * row[k]
