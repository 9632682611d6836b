"""A table too long for memory, in blocks."""

from collections.abc import Iterable, Iterator

import pandas as pd

from analysis.runtime.progress import report_progress
from analysis.runtime.scratch import Scratch


class Shelf:
    """A table's blocks, to be gone through any number of times."""

    def __init__(self, frames: Iterable[pd.DataFrame] = ()) -> None:
        self._scratch = Scratch()
        self._loaders = [*map(self._scratch.put, frames)]

    def append(self, frame: pd.DataFrame) -> None:
        self._loaders.append(self._scratch.put(frame))

    def __len__(self) -> int:
        return len(self._loaders)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (load() for load in self._loaders)


Frames = Shelf | list[pd.DataFrame]
"""A table in one or more blocks of whole people, in order. Each may have its own categories of `sample`."""


def with_progress(step: str, frames: Frames) -> Iterator[pd.DataFrame]:
    for done, frame in enumerate(frames):
        report_progress(step, done / len(frames))
        yield frame
