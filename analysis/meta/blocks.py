"""A pool's aligned results, read from the cache a stretch of the genome at a time."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.arrays import Floats
from analysis.errors import SetupError
from analysis.meta.aligning import LIST, Harmonised, harmonise, piece_key
from analysis.meta.cohort import KEPT_VALUES, cache_again
from analysis.meta.columns import NAMES, VALUES, Values, completed, frame_of, turned, unpack_names
from analysis.meta.pieces import held
from analysis.meta.selection import Pool
from analysis.meta.stretches import Piece, Stretch, ranks
from analysis.regions import genome_keys
from analysis.runtime.progress import report_progress

_restoring = threading.Lock()


@dataclass(frozen=True)
class Block:
    """`variants` in genome order, and for each of `VALUES` a cohorts x variants matrix, NaN if absent."""

    variants: pd.DataFrame
    values: dict[str, Floats]


@dataclass(frozen=True)
class Stored:
    """What `harmonise` left in the cache."""

    pool: Pool
    found: Harmonised

    @cached_property
    def _key(self) -> str:
        return self.pool.key  # Once, as it looks at every file.

    def variants(self, index: int) -> pa.Table:
        """A block's names, each with its `row` on the list and its `rank`."""
        stretch: Stretch = self._piece(LIST, index)
        table = unpack_names(stretch.names).cast(NAMES)
        places = genome_keys(table["chrom"].to_numpy(), table["pos"].to_numpy())
        return table.append_column("row", [stretch.rows]).append_column("rank", [ranks(places, stretch.rows)])

    def each_variants(self, step: str) -> Iterator[pa.Table]:
        for index in self.found.blocks:
            report_progress(step, index / len(self.found.blocks))
            yield self.variants(index)

    def block(self, variants: pa.Table) -> Block:
        """For any rows of `variants`, in their order."""
        wanted, shape = variants["rank"].to_numpy(), (len(self.found.entries), len(variants) + 1)
        # Rows that are not wanted go to a first, spare column, and so does a code of -1.
        column = np.zeros(self.found.variants + 1, np.int32)
        column[variants["row"].to_numpy()] = 1 + np.arange(len(variants))
        matrices = {name: np.full(shape, np.nan, np.float32) for name in VALUES}
        for cohort, entry in enumerate(self.found.entries):
            index, low, high = entry.spans.T
            for own in np.unique(
                index[wanted.searchsorted(low) < wanted.searchsorted(high, "right")]
            ).tolist():
                piece: Piece = self._piece(cohort, own)
                at = column.take(piece.codes >> 1)
                if not len(inside := np.flatnonzero(at)):
                    continue
                rows = slice(inside[0], inside[-1] + 1)
                at = at[rows].astype(np.intp)
                for name, values in self._values(cohort, own, piece, rows).items():
                    matrices[name][cohort][at] = values
        names = frame_of(variants.select(NAMES.names))
        return Block(names, {name: matrix[:, 1:] for name, matrix in matrices.items()})

    def ask_for_every_piece(self) -> None:
        """A result that is cached already does not ask for those beneath it, so `prepare` would miss them."""
        for _ in self.each_variants("Keeping the variants"):
            pass
        for cohort, entry in enumerate(self.found.entries):
            for index in np.unique(entry.spans[:, 0]).tolist():
                report_progress("Keeping the aligned results", cohort / len(self.found.entries))
                self._piece(cohort, index)

    def _values(self, cohort: int, index: int, piece: Piece, rows: slice) -> Values:
        entry = self.found.entries[cohort]
        member, about = self.pool.members[entry.member], entry.about
        packed = piece.values or _restored((KEPT_VALUES, about.key, index), lambda: cache_again(member.item))
        values = about.usable(packed, len(piece.codes), rows)
        return completed(turned(values, (piece.codes[rows] & 1).astype(bool)), member.n, about.is_minor)

    def _piece(self, part: int | str, index: int) -> Any:
        refers = self.found.refers
        return _restored(
            piece_key(self._key, refers, part, index), lambda: harmonise(self.pool, refers=refers)
        )


def _restored(key: tuple[object, ...], restore: Callable[[], object]) -> Any:
    """The cache may lose anything at any time."""
    if (piece := held(key)) is not None:
        return piece
    with _restoring:
        if held(key) is None:
            restore()
    if (piece := held(key)) is None:
        raise SetupError(
            "The cache has no room for the aligned results. Set CLINAL_CACHE to a folder with space, and "
            "raise CLINAL_CACHE_GB."
        )
    return piece
