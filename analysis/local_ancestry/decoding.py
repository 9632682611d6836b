"""From posteriors to calls, in the input's phase and with phase switches undone."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Bools, Floats, Ints
from analysis.local_ancestry.fitting import marginals
from analysis.local_ancestry.pairs import best_paths
from analysis.local_ancestry.switches import exchanged
from analysis.local_ancestry.windows import Windows
from analysis.readers.tracts.by_person import Columns

_CHANGE_CM, _SWAP_CM = 0.3, 0.01
"""What a change of ancestry, and a swap, must gain in expected centimorgans called right."""
_WIDEST_CM, _ORDER_WEIGHT = 0.3, 0.3


@dataclass(frozen=True)
class Calls:
    """Shaped (windows, haplotypes). `crossed` says, by person, where the input's order was reversed."""

    ancestry: Ints
    confidence: Floats
    crossed: Bools


def as_phased(pairs: Floats) -> Calls:
    """Each haplotype's most probable ancestry."""
    posterior = marginals(pairs)
    ancestry, top = np.zeros(posterior.shape[1:], np.int8), posterior[0].copy()
    for code, own in enumerate(posterior[1:], 1):
        ancestry[own > top] = code
        np.maximum(top, own, out=top)
    return Calls(ancestry, top, np.zeros((len(pairs), pairs.shape[-1]), bool))


def repaired(pairs: Floats, gaps: Floats) -> Calls:
    """The path with the most expected length right, less a cost per change, with its swaps undone.

    Confidence is the posterior of the pair of ancestries, in either order.
    """
    count, k, _, people = pairs.shape
    ordered = np.ascontiguousarray(pairs.transpose(3, 0, 1, 2))
    either = ordered + ordered.swapaxes(2, 3) * (1 - np.eye(k, dtype=np.float32))
    scores = (either + _ORDER_WEIGHT * ordered) * np.minimum(gaps, _WIDEST_CM).astype(np.float32)[
        :, None, None
    ]
    edges = np.arange(people + 1) * count
    path, swaps = best_paths(scores.reshape(-1, k, k), _CHANGE_CM, _SWAP_CM, edges)
    confidence = either.reshape(-1, k, k)[np.arange(len(path)), path[:, 0], path[:, 1]].reshape(people, count)
    crossed = np.logical_xor.accumulate(swaps.reshape(people, count).T)
    ancestry = path.reshape(people, count, 2).transpose(1, 0, 2).reshape(count, -1)
    return Calls(exchanged(ancestry, crossed), np.repeat(confidence.T, 2, axis=1), crossed)


def tract_rows(calls: Calls, windows: Windows, people: Ints, present: Bools) -> Columns:
    """Rows as in `Tracts.frame`, but with codes for samples and ancestries."""
    opens = np.ones(calls.ancestry.shape, bool)
    apart = windows.start[1:] > windows.end[:-1] + 1
    opens[1:] = (calls.ancestry[1:] != calls.ancestry[:-1]) | apart[:, None]
    places = np.flatnonzero(opens.T)
    column, first = np.divmod(places, len(opens))
    last = (np.append(places[1:], opens.size) - 1) % len(opens)
    length = (windows.end - windows.start + 1).astype(np.float32)
    sums = np.add.reduceat((calls.confidence.T * length).ravel(), places, dtype=float)
    start, end = windows.start[first], windows.end[last]
    columns = {
        "sample": people[column >> 1].astype(np.int32),
        "haplotype": (column & 1).astype(np.int8),
        "chrom": np.full(len(column), windows.chrom, np.int8),
        "start": start.astype(np.int32),
        "end": end.astype(np.int32),
        "ancestry": calls.ancestry[first, column],
        "start_cm": windows.start_cm[first].astype(np.float32),
        "end_cm": windows.end_cm[last].astype(np.float32),
        "confidence": np.minimum(sums / (end - start + 1), 1).astype(np.float32),
    }
    return {name: values[present[column]] for name, values in columns.items()}


def switch_rows(crossed: Bools, windows: Windows, people: Ints) -> Columns:
    person, window = np.nonzero(np.diff(crossed, axis=0, prepend=False).T)
    return {
        "sample": people[person].astype(np.int32),
        "chrom": np.full(len(person), windows.chrom, np.int8),
        "position": windows.start[window].astype(np.int32),
    }
