"""The eigenvalues that go with a set of PCs, and what may be said of them."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats
from analysis.readers.pcs import Components, Eigenvalues
from analysis.readers.source import Kind
from analysis.runtime.cache import cached
from analysis.study.inputs import Input
from analysis.study.people import readable
from analysis.study.study import Study

_RANK_LOST = 2


@dataclass(frozen=True)
class Spectrum:
    """
    Attributes
    ----------
    shares
        Of the total variance; None unless every eigenvalue is known, since the top ten's sum is no total.
    are_eigenvalues
        False where the values are only the variances of the coordinates.
    """

    values: Floats
    shares: Floats | None
    are_eigenvalues: bool


def spectrum_of(study: Study, item: Input) -> Spectrum | None:
    """None if there are no eigenvalues and the axes were scaled to the same length."""
    components, partner = item.read(Components), study.partner(item, Kind.EIGENVALUES)
    files = [
        data.values for _, data in readable([partner] if partner else []) if isinstance(data, Eigenvalues)
    ]
    values = next(iter(files), components.eigenvalues)
    if values is not None:
        is_whole = len(values) >= len(components.frame) - _RANK_LOST
        return Spectrum(values, values / values.sum() if is_whole else None, True)
    variances = cached(
        ("variances", item.key()),
        lambda: np.array([axis.to_numpy().var(ddof=1) for _, axis in components.frame.items()]),
    )
    return Spectrum(variances, None, False) if np.ptp(variances) > 0.05 * variances.max() else None


def standing_out(values: Floats) -> int:
    """The number of leading values above the last drop of a quarter or more: the scree plot's elbow."""
    drops = np.flatnonzero(values[1:] < 0.75 * values[:-1])
    return int(drops[-1]) + 1 if len(drops) else 0
