"""Phase switches: a row per `sample`, `chrom` and `position` from which two haplotypes trade places."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.arrays import Bools, Ints


def crossed_at(switches: pd.DataFrame, samples: Sequence[str], chrom: int, pos: Ints) -> Bools:
    """Whether an odd number of a person's switches lie at or before each position: (positions, samples)."""
    own = switches[switches["chrom"].to_numpy() == chrom]
    known = own["sample"].cat
    person = pd.Index(list(samples), dtype="str").get_indexer(known.categories)[known.codes]
    order = np.argsort(pos, kind="stable")
    toggles = np.zeros((len(pos) + 1, len(samples) + 1), np.uint8)
    np.add.at(toggles, (np.searchsorted(pos[order], own["position"]), person), 1)
    crossed: Bools = np.logical_xor.accumulate((toggles[:-1, :-1] & 1).view(bool))[np.argsort(order)]
    return crossed


def exchanged(values: Ints, crossed: Bools) -> Ints:
    """With each person's two columns trading places where `crossed`."""
    difference = (values[:, ::2] ^ values[:, 1::2]) * crossed
    return np.asarray(values ^ np.repeat(difference, 2, axis=1))
