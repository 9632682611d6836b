"""Local ancestry as tracts, whatever format it came in."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.errors import InputError
from analysis.genome import X
from analysis.readers.source import Account
from analysis.readers.tracts.by_person import people_in_blocks
from analysis.readers.tracts.shelf import Frames, Shelf, with_progress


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

    @property
    def frames(self) -> Frames:
        """`frame` in blocks of people."""
        person = self.frame["sample"].cat.codes.to_numpy()
        starts = np.append(
            np.searchsorted(person, np.arange(len(self.samples), dtype=person.dtype)), len(person)
        )

        def block(people: range) -> pd.DataFrame:
            rows = slice(starts[people.start], starts[people.stop])
            return self.frame.iloc[rows].assign(sample=_named(person[rows], people, self.samples))

        return [*map(block, people_in_blocks(np.diff(starts)))]

    def whole(self) -> "Tracts":
        return self

    def mapped(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Tracts":
        return replace(self, frame=change(self.frame))


@dataclass(frozen=True)
class TractBlocks:
    """`Tracts` whose frame is in blocks of people, of which only one need be in memory."""

    account: Account
    samples: tuple[str, ...]
    ancestries: tuple[str, ...]
    frames: Frames

    def whole(self) -> Tracts:
        frame = joined(self.frames, sample=self.samples, ancestry=self.ancestries)
        return Tracts(self.account, self.samples, self.ancestries, frame)

    def mapped(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "TractBlocks":
        return replace(self, frames=Shelf(map(change, with_progress("Going through tracts", self.frames))))


AnyTracts = Tracts | TractBlocks
Held = TypeVar("Held", Tracts, TractBlocks)
Table = TypeVar("Table", pd.DataFrame, Frames)


def block_frame(
    columns: Mapping[str, np.ndarray], people: range, samples: Sequence[str], ancestries: Sequence[str] = ()
) -> pd.DataFrame:
    """From columns in which samples and ancestries are indices. Only `people` become categories."""
    named = {**columns, "sample": _named(columns["sample"], people, samples)}
    if ancestries:
        named["ancestry"] = pd.Categorical.from_codes(columns["ancestry"], pd.Index(ancestries))
    return pd.DataFrame(named, copy=False)


def _named(person: Ints, people: range, samples: Sequence[str]) -> pd.Categorical:
    own = pd.Index(list(samples[people.start : people.stop]), dtype="str")
    return pd.Categorical.from_codes(person - people.start, own)


def chromosomes_in(frames: Frames) -> list[int]:
    return sorted({code for frame in frames for code in frame["chrom"].unique().tolist()})


def places_in(names: pd.Index, column: pd.Series) -> Ints:
    """Where each value of a categorical column is among `names`, or -1."""
    places: Ints = names.get_indexer(column.cat.categories)[column.cat.codes.to_numpy()]
    return places


def joined(frames: Frames, **categories: Sequence[str]) -> pd.DataFrame:
    """One frame, with these columns' categories. It is filled in place, so that no row is held twice."""
    size, start = sum(map(len, frames)), 0
    names = {name: pd.Index(list(values), dtype="str") for name, values in categories.items()}
    types = dict(next(iter(frames)).dtypes)
    types |= {name: pd.Categorical([], index).codes.dtype for name, index in names.items()}
    columns = {name: np.empty(size, kind) for name, kind in types.items()}
    for frame in frames:
        for name, values in columns.items():
            values[start : start + len(frame)] = (
                places_in(names[name], frame[name]) if name in names else frame[name]
            )
        start += len(frame)
    named = {name: pd.Categorical.from_codes(columns[name], index) for name, index in names.items()}
    return pd.DataFrame(columns | named, copy=False)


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
