"""Results computed once. A key holds the inputs' fingerprints, the parameters and the code."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from analysis.errors import FileError, SetupError
from analysis.runtime.codec import CorruptEntryError, decode, encode
from analysis.runtime.progress import SharedWork
from analysis.runtime.store import current_store

T = TypeVar("T")
AMPLE_BYTES = 400 << 20
_WORTH_REMEMBERING_BYTES = 1 << 20

_memory_bytes = 32 << 20
_recent: OrderedDict[str, tuple[Any, int]] = OrderedDict()
_in_progress: WeakValueDictionary[str, SharedWork] = WeakValueDictionary()
_guard = threading.Lock()
_preparing: ContextVar[tuple[str, Collection[object]] | None] = ContextVar("preparing", default=None)
_relied_on: ContextVar[set["Fingerprint"] | None] = ContextVar("relied on", default=None)


class NotKeptError(SetupError):
    """The cache's disk is full or read-only."""


class Fingerprint(NamedTuple):
    """Changes whenever the file does: unlike the modification time, ctime cannot be set back."""

    path: str
    size: int
    modified: int
    changed: int


def fingerprint(path: Path) -> Fingerprint:
    """A result that is being computed is thrown away if the file is another by the time it is done."""
    stamp = _fingerprint(path)
    _rely_on([stamp])
    return stamp


def check_unchanged(stamps: Collection[Fingerprint]) -> None:
    _rely_on(stamps)
    for stamp in stamps:
        if _fingerprint(Path(stamp.path)) != stamp:
            raise FileError(
                Path(stamp.path), "the file changed while it was in use. Try again once it is complete."
            )


def _fingerprint(path: Path) -> Fingerprint:
    try:
        status = path.stat()
    except OSError as error:
        raise FileError(path, f"the file cannot be read: {error.strerror}.") from None
    return Fingerprint(str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _rely_on(stamps: Iterable[Fingerprint]) -> None:
    if (relied_on := _relied_on.get()) is not None:
        relied_on.update(stamps)


def _fingerprints_in(parts: Iterable[object]) -> Iterator[Fingerprint]:
    for part in parts:
        if isinstance(part, Fingerprint):
            yield part
        elif isinstance(part, tuple | list):
            yield from _fingerprints_in(part)


def from_unchanged_files(key_parts: tuple[object, ...], compute: Callable[[], T]) -> T:
    """Fails if a file in the key, or one that `compute` asked about, has changed: the result may be mixed."""
    stamps = set(_fingerprints_in(key_parts))
    token = _relied_on.set(stamps)
    try:
        try:
            value = compute()
        finally:
            _relied_on.reset(token)
    except Exception:
        check_unchanged(tuple(stamps))  # A change is the likelier cause. Other threads may still add some.
        raise
    check_unchanged(stamps)
    return value


def digest(*parts: object) -> str:
    """A hash of values whose `repr` says everything about them; so not of arrays or tables."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def code_version() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def cached(key_parts: tuple[object, ...], compute: Callable[[], T], *, as_file: bool = False) -> T:
    """The result for these key parts, from memory, from disk, or computed once for all who wait.

    The result is shared, so callers must not change it. `as_file` is for the many small pieces of a large
    table, which would overflow the database of small results.
    """
    preparing = _preparing.get()
    owner = preparing[0] if preparing and key_parts[0] in preparing[1] else None
    key = digest(code_version(), key_parts)
    with _turn(key) as held:
        value, size = held or _load_or_compute(
            key, lambda: from_unchanged_files(key_parts, compute), owner, as_file
        )
        _remember(key, value, size)
        if owner:
            with _keeping():
                current_store().keep(owner, key, lambda: encode(value, key))
    result: T = value
    return result


def hold_in_memory(size: int) -> None:
    """Bytes of recent results to hold. The default suits one pass; a server needs them at every click."""
    global _memory_bytes
    _memory_bytes = size


def remembered(key_parts: tuple[object, ...], size: int, compute: Callable[[], T]) -> T:
    """As `cached`, for a step that reads no file and whose result, of `size` bytes, is not worth the disk."""
    if size < _WORTH_REMEMBERING_BYTES:
        return compute()
    key = digest("in memory", key_parts)
    with _turn(key) as held:
        value: T = held[0] if held else compute()
        _remember(key, value, size)
    return value


@contextmanager
def _turn(key: str) -> Iterator[tuple[Any, int] | None]:
    """Waits for whoever is computing this result, then gives it and its size if it is in memory."""
    with _guard:
        work = _in_progress.setdefault(key, SharedWork())
    with work.turn():
        with _guard:
            held = _recent.get(key)
        yield held


def prepare(owner: object, version: object, names: Collection[str], work: Callable[[], object]) -> bool:
    """Keep for good those results that `work` asks for whose key starts with one of `names`.

    They replace what `owner` kept for another `version`. Returns False, at once, if all are there.
    """
    name = digest(owner)
    with _keeping():
        if not current_store().begin(name, digest(code_version(), version)):
            return False
    token = _preparing.set((name, tuple(names)))
    try:
        work()
    finally:
        _preparing.reset(token)
    with _keeping():
        current_store().finish(name)
    return True


def release(owner: object) -> None:
    with _keeping():
        current_store().release(digest(owner))


def prepared_size(owners: Collection[object]) -> tuple[Path, int]:
    """Where prepared results are, and the bytes that these owners' take."""
    return current_store().prepared, sum(current_store().prepared_bytes(digest(owner)) for owner in owners)


@contextmanager
def _keeping() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NotKeptError(
            f"{current_store().prepared} cannot be written: {error.strerror}. Set CLINAL_CACHE to a folder "
            "with room."
        ) from None


def _load_or_compute(key: str, compute: Callable[[], T], owner: str | None, as_file: bool) -> tuple[T, int]:
    store = current_store()
    if entry := store.get(key):
        with suppress(CorruptEntryError):
            return decode(entry, key), len(entry)
    value = compute()
    pieces = encode(value, key)
    if (not owner or store.is_prepared(key)) and not store.put(key, pieces, as_file=as_file):
        hold_in_memory(max(_memory_bytes, AMPLE_BYTES))  # The disk is full or read-only.
    return value, sum(map(len, pieces))


def _remember(key: str, value: object, size: int) -> None:
    with _guard:
        _recent[key] = value, size
        _recent.move_to_end(key)
        # The largest is not counted, so that a dataset outlives the small results that are made from it.
        while sum(sizes := [size for _, size in _recent.values()]) - max(sizes) > _memory_bytes:
            _recent.popitem(last=False)
