"""Local ancestry as tracts, whatever format it came in."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.genome import X
from analysis.readers.source import Account


@dataclass(frozen=True)
class Tracts:
    """
    Attributes
    ----------
    frame
        A row per tract, sorted by person (in the order of `samples`), chromosome, haplotype and start:
        `sample`, `haplotype` (0 or 1), `chrom`, `start` and `end` (1-based, inclusive), `ancestry`,
        `start_cm` and `end_cm`, and `confidence`, the call's mean posterior (the last three NaN if unknown).
        A haplotype's tracts never overlap, and whatever they leave uncovered is uncalled.
        The categories of `sample` and `ancestry` are the two tuples.
    """

    account: Account
    samples: tuple[str, ...]
    ancestries: tuple[str, ...]
    frame: pd.DataFrame

    def facts(self) -> dict[str, object]:
        return {"samples": len(self.samples), "ancestries": list(self.ancestries), "tracts": len(self.frame)}

    def of_person(self, sample: str) -> pd.DataFrame:
        people = self.frame["sample"].array
        assert isinstance(people, pd.Categorical)
        if sample not in self.samples:
            raise InputError(f"There is no local ancestry for “{sample}”. Choose another person.")
        code = people.codes.dtype.type(self.samples.index(sample))
        first, last = (np.searchsorted(people.codes, code, side) for side in ("left", "right"))
        return self.frame.iloc[first:last]


def without_second_x(tracts: Tracts, males: Collection[str]) -> Tracts:
    """With one X for each of these people: haplotype 0, unless only haplotype 1 is called."""
    frame = tracts.frame
    on_x = (frame["chrom"] == X) & frame["sample"].isin(males)
    has_first = frame["sample"][on_x & (frame["haplotype"] == 0)].unique()
    second = on_x & (frame["haplotype"] == 1) & frame["sample"].isin(has_first)
    if not second.any():
        return tracts
    note = f"Males whose second X was left out: {frame['sample'][second].nunique():,}."
    account = replace(tracts.account, notes=(*tracts.account.notes, note))
    return replace(tracts, account=account, frame=frame[~second].reset_index(drop=True))
