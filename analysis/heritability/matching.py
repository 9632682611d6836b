"""`match_alleles` for results that come a batch at a time, with names as keys."""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.alleles import ALLELES, AlleleMatch, Outcome, match_alleles
from analysis.arrays import CHUNK, Bools, Ints, slices
from analysis.readers.variant_keys import KeyIndex, place_keys

_CANDIDATE = np.dtype([("row", np.int32), ("outcome", np.int8)])
_CANDIDATES = np.dtype(
    [("name", _CANDIDATE), ("place", _CANDIDATE), ("is_placed", bool), ("has_moved", bool)]
)


class Finder:
    """Finds variants in a `keyed` reference. A/T and C/G variants are taken as written."""

    def __init__(self, reference: pd.DataFrame) -> None:
        self._reference, self.by_name = reference, KeyIndex(reference["key"].to_numpy())

    @cached_property
    def _by_place(self) -> KeyIndex:
        return KeyIndex(place_keys(self._reference))

    def candidates(self, batch: pd.DataFrame) -> np.ndarray:
        """Each variant's match by name and, failing that, by place. Only all batches say which counts."""
        found, places = np.empty(len(batch), _CANDIDATES), place_keys(batch)
        names = batch["key"].to_numpy() if "key" in batch else np.zeros(len(batch), np.int64)
        found["name"] = named = self._matched(batch, names, self.by_name)
        is_open = np.isin(named["outcome"], (Outcome.OTHER_ALLELES, Outcome.ABSENT))
        found["place"] = self._matched(batch, places * is_open, self._by_place)
        theirs = self._by_place.keys[named["row"]]
        found["is_placed"] = (named["row"] >= 0) & (places > 0) & (theirs > 0)
        found["has_moved"] = found["is_placed"] & (places != theirs)
        return found

    def _matched(self, batch: pd.DataFrame, keys: Ints, index: KeyIndex) -> np.ndarray:
        """A key's first row stands for it, as a position."""
        found, firsts = (
            np.full(len(batch), np.array((-1, Outcome.ABSENT), _CANDIDATE)),
            index.first_rows(keys),
        )
        asked = np.flatnonzero(firsts >= 0)
        if not len(asked):
            return found
        held = np.sort(firsts[asked])
        held = held[np.diff(held, prepend=-1) > 0]
        repeats = index.repeats[:, np.isin(index.repeats[1], held)]
        rows, groups = np.hstack([[held, held], repeats[:, repeats[0].argsort()]])
        query = batch.filter(ALLELES).take(asked).assign(chrom=1, pos=firsts[asked] + 1)
        target = self._reference.filter(ALLELES).take(rows).assign(chrom=1, pos=groups + 1)
        match = match_alleles(query, target, "keep")
        found["row"][asked] = np.where(match.matched, rows[match.rows], -1)
        found["outcome"][asked] = match.outcomes
        return found

    def settled(self, candidates: np.ndarray) -> tuple[Ints, Bools]:
        """Each variant's row or -1, and whether its alleles are the reason that it has none."""
        chosen, size = candidates["name"], len(self._reference)
        named = first_claims(chosen["row"], candidates["is_placed"], size)[1]
        if np.count_nonzero(candidates["has_moved"][named]) <= len(named) / 2:
            np.copyto(chosen, candidates["place"], where=candidates["place"]["outcome"] != Outcome.ABSENT)
        claimed, claimants = first_claims(chosen["row"], chosen["row"] >= 0, size)
        rows = np.full(len(chosen), -1, np.int32)
        rows[claimants] = claimed
        return rows, chosen["outcome"] == Outcome.OTHER_ALLELES


def first_claims(rows: Ints, usable: Bools, size: int) -> tuple[Ints, Ints]:
    """The distinct `usable` rows of a table of `size`, in rising order, and where each first appears."""
    owner = np.full(size, -1, np.int32)
    for span in reversed(slices(len(rows), CHUNK)):
        own = span.start + np.flatnonzero(usable[span])[::-1]
        owner[rows[own]] = own
    is_claimed = owner >= 0
    owner = owner[is_claimed]
    return np.arange(size, dtype=np.int32)[is_claimed], owner


def match_pairs(query: pd.DataFrame, target: pd.DataFrame) -> AlleleMatch:
    """`match_alleles` of two tables whose rows are the same variants."""
    pos = np.arange(1, len(query) + 1, dtype=np.int32)
    own, theirs = (
        t.filter([*ALLELES, "frequency"]).assign(chrom=np.int8(1), pos=pos) for t in (query, target)
    )
    return match_alleles(own, theirs)
