"""Results computed once. A key holds the inputs' fingerprints, the parameters and the code."""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from analysis.errors import FileError
from analysis.runtime.codec import CorruptEntryError, decode, encode
from analysis.runtime.progress import SharedWork
from analysis.runtime.store import Store

T = TypeVar("T")
MEMORY_BYTES = 400 << 20

_recent: OrderedDict[str, tuple[Any, int]] = OrderedDict()
_in_progress: WeakValueDictionary[str, SharedWork] = WeakValueDictionary()
_guard = threading.Lock()
_store = cache(Store)


def fingerprint(path: Path) -> tuple[str, int, int, int]:
    """Changes whenever the file does: unlike the modification time, ctime cannot be set back."""
    try:
        status = path.stat()
    except OSError as error:
        raise FileError(path, f"the file cannot be read: {error.strerror}.") from None
    return str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest(*parts: object) -> str:
    """A hash of values whose `repr` says everything about them; so not of arrays or tables."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _code_version() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def cached(key_parts: tuple[object, ...], compute: Callable[[], T]) -> T:
    """The result for these key parts, from memory, from disk, or computed once for all who wait.

    The result is shared, so callers must not change it.
    """
    location = os.environ.get("CLINAL_CACHE")
    key = digest(_code_version(), key_parts)
    with _guard:
        work = _in_progress.setdefault(key, SharedWork())
    with work.turn():
        with _guard:
            held = _recent.get(key)
        value, size = held or _load_or_compute(_store(location), key, compute)
        _remember(key, value, size)
    result: T = value
    return result


def _load_or_compute(store: Store, key: str, compute: Callable[[], T]) -> tuple[T, int]:
    if entry := store.get(key):
        with suppress(CorruptEntryError):
            return decode(entry), len(entry)
    value = compute()
    pieces = encode(value)
    store.put(key, pieces)
    return value, sum(map(len, pieces))


def _remember(key: str, value: object, size: int) -> None:
    with _guard:
        _recent[key] = value, size
        _recent.move_to_end(key)
        total = sum(size for _, size in _recent.values())
        while total > MEMORY_BYTES and len(_recent) > 1:
            total -= _recent.popitem(last=False)[1][1]
