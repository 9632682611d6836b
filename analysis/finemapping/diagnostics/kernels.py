"""The compiled inner loop of the diagnostics, which meets some two billion z-scores in a thousand studies."""

import numpy as np
from numba import njit

from analysis.arrays import Floats, Ints

_ZERO, _ONE, _LIMIT = np.float32(0), np.float32(1), np.float32(60)
_LOG2_E, _LN_2 = np.float32(np.log2(np.e)), np.float32(np.log(2))
_TAYLOR = tuple(np.float32(1 / np.prod(np.arange(1, power + 1))) for power in range(5, -1, -1))
_LAST_TERM = np.float32(1 / 720)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _exp(value: np.float32) -> np.float32:
    """For -60 to 60. The library's would keep the loop around it from being vectorised."""
    whole = np.rint(value * _LOG2_E)
    rest, result = value - whole * _LN_2, _LAST_TERM
    for coefficient in _TAYLOR:
        result = result * rest + coefficient
    power: np.float32 = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return result * power


# Without fastmath, so that the causal variant ties with itself exactly.
@njit(cache=True, nogil=True, error_model="numpy")
def simulated_masses(
    signals: Floats, noise: Floats, offset: Floats, sizes: Floats, candidates: Ints, ends: Ints, kept: Ints
) -> tuple[Floats, Floats]:
    """`causal_masses` of datasets that are never stored. All floats are single precision.

    A variant's log Bayes factor is its `offset` plus the square of its signal plus its noise.

    Parameters
    ----------
    signals
        Shaped (candidates, variants).
    noise
        Shaped (variants, datasets or more).
    ends
        Where each candidate's run of datasets stops.
    kept
        The variants that count, with every candidate among them.
    """
    count = ends[-1]
    signal, of_causal = np.empty(count, np.float32), np.empty(count, np.float32)
    total, ahead = np.zeros(count, np.float32), np.zeros(count, np.float32)
    start = 0
    for run, variant in enumerate(candidates):
        for dataset in range(start, ends[run]):
            z = signals[run, variant] + noise[variant, dataset]
            of_causal[dataset] = z * z + offset[variant]
        start = ends[run]
    for variant in kept:
        start = 0
        for run in range(len(ends)):
            value = signals[run, variant]
            for dataset in range(np.uint64(start), np.uint64(ends[run])):
                signal[dataset] = value
            start = ends[run]
        own_noise, own_offset, size = noise[variant], offset[variant], sizes[variant]
        for dataset in range(count):
            z = signal[dataset] + own_noise[dataset]
            gap = (z * z + own_offset) - of_causal[dataset]
            clipped = gap if gap < _LIMIT else _LIMIT
            mass = size * _exp(clipped if clipped > -_LIMIT else -_LIMIT)
            total[dataset] += mass
            ahead[dataset] += mass if gap > _ZERO else _ZERO
    for dataset in range(count):
        ahead[dataset] /= total[dataset]
        total[dataset] = _ONE / total[dataset]
    return ahead, total
