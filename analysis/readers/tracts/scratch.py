"""Room on disk for what a large cohort's tracts or haplotypes would take in memory.

The file has no name, so nobody else can open it and no killed process leaves it behind. It is not in the
cache, which may be deleted or too small at any moment.
"""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np
import pandas as pd

from analysis.errors import SetupError
from analysis.runtime.codec import decode, encode
from analysis.runtime.progress import report_progress

HELD_BYTES = 8 << 20
"""What is no larger than this stays in memory."""


class Scratch:
    """Bytes by their place, for any thread. Whatever is not written reads as zeros."""

    def __init__(self, size: int = 0) -> None:
        self._file = tempfile.SpooledTemporaryFile(HELD_BYTES)  # noqa: SIM115
        self._size, self._lock = size, threading.Lock()
        weakref.finalize(self, _close, self._file)
        with _on_disk():
            self._file.truncate(size)

    def write(self, start: int, data: np.ndarray | memoryview) -> None:
        with self._lock, _on_disk():
            self._file.seek(start)
            self._file.write(data.data if isinstance(data, np.ndarray) else data)
            self._file.flush()

    def append(self, data: np.ndarray | memoryview) -> int:
        """Returns where it starts. Only one thread may append."""
        start, self._size = self._size, self._size + data.nbytes
        self.write(start, data)
        return start

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size).ljust(size, b"\0")


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # A write that failed is tried once more.
        file.close()


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"The temporary folder cannot be written: {error.strerror}. Set TMPDIR to a folder with room."
        ) from None


class Shelf:
    """A table's blocks, to be gone through any number of times."""

    def __init__(self, frames: Iterable[pd.DataFrame] = ()) -> None:
        self._scratch, self._room = Scratch(), HELD_BYTES
        self._blocks: list[pd.DataFrame | tuple[int, int]] = []
        for frame in frames:
            self.append(frame)

    def append(self, frame: pd.DataFrame) -> None:
        self._room -= 4 * frame.size
        if self._room >= 0:
            self._blocks.append(frame)
        else:
            entry = memoryview(b"".join(encode(frame)))
            self._blocks.append((self._scratch.append(entry), len(entry)))

    def __len__(self) -> int:
        return len(self._blocks)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for block in self._blocks:
            yield decode(self._scratch.read(*block)) if isinstance(block, tuple) else block


Frames = Shelf | list[pd.DataFrame]
"""A table in one or more blocks of whole people, in order. Each may have its own categories of `sample`."""


def with_progress(step: str, frames: Frames) -> Iterator[pd.DataFrame]:
    for done, frame in enumerate(frames):
        report_progress(step, done / len(frames))
        yield frame
