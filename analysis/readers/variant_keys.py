"""Variants' names and places as 64-bit keys, and the rows that hold each key. Key 0 stands for none."""

import numpy as np
import pandas as pd

from analysis.arrays import CHUNK, Ints, slices
from analysis.hashing import text_hashes
from analysis.regions import genome_keys

_OF_A_DOT = text_hashes(pd.Series(["."]))[0]


def name_keys(names: pd.Series) -> Ints:
    """Hashes, in under half the memory of names. Among 20 million, two collide in one set of 90,000."""
    keys = text_hashes(names)
    keys[keys == _OF_A_DOT] = 0
    return keys


def keyed(variants: pd.DataFrame) -> pd.DataFrame:
    """With `key` in place of `id`, if there is one."""
    return variants.drop(columns="id").assign(key=name_keys(variants["id"])) if "id" in variants else variants


def place_keys(variants: pd.DataFrame) -> Ints:
    keys = np.zeros(len(variants), np.int64)
    if "pos" in variants:
        chrom, pos = variants["chrom"].to_numpy(), variants["pos"].to_numpy()
        for span in slices(len(keys), CHUNK):
            placed = (chrom[span] > 0) & (pos[span] > 0)
            keys[span] = genome_keys(chrom[span], pos[span].astype(np.int64)) * placed
    return keys


class KeyIndex:
    """A hash table of row numbers. It takes 8 bytes a key; those of pandas and Arrow take several times that.

    `repeats` is shaped (2, repeats): the rows whose key an earlier row has, and the first such row of each.
    """

    def __init__(self, keys: Ints) -> None:
        self.keys, self._table = keys, np.full(2 * len(keys) + 1, -1, np.int32)
        repeated = [np.empty((2, 0), np.int32)]
        for span in slices(len(keys), CHUNK):
            rows = span.start + np.flatnonzero(keys[span])
            own = keys[rows]
            slots = self._slots(own)
            while len(rows):
                free = np.flatnonzero(self._table.take(slots, mode="wrap") < 0)[::-1]
                self._table.put(slots[free], rows[free], mode="wrap")
                holders = self._table.take(slots, mode="wrap")
                others = np.flatnonzero(holders != rows)
                is_repeat = keys.take(holders[others]) == own[others]
                repeats, others = others[is_repeat], others[~is_repeat]
                repeated.append(np.array([rows[repeats], holders[repeats]], np.int32))
                rows, own, slots = rows[others], own[others], slots[others] + 1
        self.repeats = np.hstack(repeated)

    def _slots(self, keys: Ints) -> Ints:
        high = pd.util.hash_array(keys) >> np.uint64(32)
        return np.asarray(high * np.uint64(len(self._table)) >> np.uint64(32)).view(np.int64)

    def first_rows(self, keys: Ints) -> Ints:
        """The first row with each key, or -1."""
        found = np.full(len(keys), -1, np.int32)
        for span in slices(len(keys) * bool(len(self.keys)), CHUNK):
            asked = span.start + np.flatnonzero(keys[span])
            own = keys[asked]
            slots = self._slots(own)
            while len(asked):
                holders = self._table.take(slots, mode="wrap")
                found[asked] = holders
                others = np.flatnonzero((holders >= 0) & (self.keys.take(holders) != own))
                asked, own, slots = asked[others], own[others], slots[others] + 1
        return found
