"""Room on disk for one pass over more than should be in memory.

The file has no name, so nobody else can open it, deleting the cache leaves it alone, and it goes when the
process does. It lies beside the cache, as the system's temporary folder may be small, or itself in memory.
"""

import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import IO, TypeVar

import numpy as np

from analysis.runtime.codec import decode, encode
from analysis.runtime.store import current_store, private_folder

T = TypeVar("T")
HELD_BYTES = 8 << 20

Stored = Callable[[int, int], bytes]
"""Gives the bytes from a start to a stop."""


class Scratch:
    """For any thread of this process. The first megabytes stay in memory, as does what the disk refuses."""

    def __init__(self) -> None:
        self._size, self._lock = 0, threading.Lock()

    def put(self, value: T) -> Callable[[], T]:
        """Anything that the cache can hold. Returns what loads it."""
        pieces = encode(value)
        if not (stored := self._on_disk(pieces)):
            return lambda: value
        size = sum(map(len, pieces))
        return lambda: decode(stored(0, size))

    def put_bytes(self, values: np.ndarray) -> Stored:
        """For a flat array that is read in parts."""
        data = values.view(np.uint8).data
        return self._on_disk([data]) or (lambda start, stop: bytes(data[start:stop]))

    def _on_disk(self, pieces: Sequence[memoryview]) -> Stored | None:
        size = sum(map(len, pieces))
        with self._lock, suppress(OSError):
            self._size += size
            if self._size > HELD_BYTES:
                origin = self._file.seek(0, 2)
                if sum(map(self._file.write, pieces)) == size:
                    return partial(self._read, origin)
        return None

    @cached_property
    def _file(self) -> IO[bytes]:
        folder = private_folder(current_store().folder / "tables")
        file = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _read(self, origin: int, start: int, stop: int) -> bytes:
        with self._lock:
            self._file.seek(origin + start)
            return self._file.read(stop - start)
