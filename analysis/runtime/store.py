"""Where cache entries live on disk: small ones in diskcache, large ones as plain files.

Prepared entries are plain files in a folder of their own, which eviction leaves alone. Any failure but
that to prepare one is a miss: the cache may be deleted, full or damaged at any time.
"""

import getpass
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_PICKLE
from platformdirs import user_cache_path

from analysis.errors import InputError

SMALL_ENTRY_BYTES = 1 << 20
SMALL_ENTRIES_LIMIT_BYTES = 1 << 30
DEFAULT_LIMIT_GB = 20.0
_ABANDONED_AFTER_SECONDS = 3600
_PART = ".clinal-part"
_FINISHED = "finished"
_DISK_FAULTS = (OSError, sqlite3.Error, diskcache.Timeout)


class _NoPickleDisk(diskcache.Disk):  # type: ignore[misc]
    """diskcache unpickles any row that is marked as a pickle (CVE-2025-69872)."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise OSError("pickled key")
        return super().get(key, raw)

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode == MODE_PICKLE:
            raise OSError("pickled value")
        return super().fetch(mode, filename, value, read)


def private_folder(path: Path) -> Path:
    """Create a folder that only this user can enter, and refuse one that is somebody else's."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if hasattr(os, "getuid"):
        status = path.lstat()
        if status.st_uid != os.getuid():
            raise InputError(f"The cache folder {path} is another user's. Set CLINAL_CACHE to one of yours.")
        if status.st_mode & 0o077:
            path.chmod(0o700)
    return path


class Store:
    def __init__(self, location: str | None) -> None:
        """`location` is the value of CLINAL_CACHE."""
        if location:
            self._files, self._database = Path(location, "tables"), Path(location, "results")
        else:
            # Home folders on clusters are often NFS, where SQLite's locks fail.
            self._files = user_cache_path("clinal") / "tables"
            self._database = Path(tempfile.gettempdir(), f"clinal-{getpass.getuser()}")
        self.prepared = self._files.with_name("prepared")

    @cached_property
    def _small(self) -> diskcache.Cache:
        folder = private_folder(self._database)
        return diskcache.Cache(
            str(folder), timeout=2, disk=_NoPickleDisk, size_limit=SMALL_ENTRIES_LIMIT_BYTES
        )

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):
            if self.is_prepared(key):
                return (private_folder(self.prepared) / key).read_bytes()
        with suppress(OSError):
            file = private_folder(self._files) / key
            os.utime(file)  # Eviction goes by last use.
            return file.read_bytes()
        with suppress(*_DISK_FAULTS):
            entry = self._small.get(key)
            return entry if isinstance(entry, bytes) else None
        return None

    def put(self, key: str, pieces: Sequence[memoryview]) -> None:
        with suppress(*_DISK_FAULTS):
            if self.is_prepared(key):  # It was damaged.
                _write(self.prepared, key, pieces)
            elif sum(map(len, pieces)) <= SMALL_ENTRY_BYTES:
                self._small.set(key, b"".join(pieces))
            else:
                _write(self._files, key, pieces)
                self._evict()

    def is_prepared(self, key: str) -> bool:
        return os.path.exists(self.prepared / key)  # noqa: PTH110  Unlike Path's, it never raises.

    def begin(self, owner: str, version: str) -> bool:
        """Whether this version has entries still to prepare. Those of the owner's other versions go.

        An owner's list holds its version, its keys and, once it is complete, a last word.
        """
        listed = self._listed(owner)
        if listed[:1] == [version]:
            return listed[-1] != _FINISHED or not all(map(self.is_prepared, filter(_is_key, listed[1:])))
        self.release(owner)
        self._add_to_list(owner, version)
        return True

    def keep(self, owner: str, key: str, pieces: Callable[[], Sequence[memoryview]]) -> None:
        self._add_to_list(owner, key)
        if not self.is_prepared(key):
            _write(self.prepared, key, pieces())

    def finish(self, owner: str) -> None:
        self._add_to_list(owner, _FINISHED)

    def release(self, owner: str) -> None:
        for name in (*filter(_is_key, self._listed(owner)[1:]), f"{owner}.list"):
            (self.prepared / name).unlink(missing_ok=True)
        for part in self.prepared.glob(f"*{_PART}"):
            with suppress(FileNotFoundError):
                _remove_if_abandoned(part)

    def prepared_bytes(self, owner: str) -> int:
        keys = filter(self.is_prepared, set(filter(_is_key, self._listed(owner)[1:])))
        return sum((self.prepared / key).stat().st_size for key in keys)

    def _listed(self, owner: str) -> list[str]:
        try:
            return (self.prepared / f"{owner}.list").read_text("ascii", "replace").split()
        except FileNotFoundError:
            return []

    def _add_to_list(self, owner: str, word: str) -> None:
        with (private_folder(self.prepared) / f"{owner}.list").open("a", encoding="ascii") as file:
            file.write(f"{word}\n")

    def _evict(self) -> None:
        room = float(os.environ.get("CLINAL_CACHE_GB", DEFAULT_LIMIT_GB)) * 1e9
        files = [(file.stat(), file) for file in self._files.iterdir()]
        for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
            if file.suffix == _PART:
                _remove_if_abandoned(file)
            elif _is_key(file.name) and (room := room - status.st_size) < 0:
                file.unlink()


def _write(folder: Path, key: str, pieces: Sequence[memoryview]) -> None:
    handle, part = tempfile.mkstemp(_PART, dir=private_folder(folder))
    try:
        with os.fdopen(handle, "wb") as file:
            file.writelines(pieces)
        Path(part).replace(folder / key)
    finally:
        Path(part).unlink(missing_ok=True)


def _remove_if_abandoned(part: Path) -> None:
    if time.time() - part.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
        part.unlink()


def _is_key(name: str) -> bool:
    """CLINAL_CACHE could point at a folder that has a `tables` of the user's own."""
    return len(name) == 64 and set(name) <= set("0123456789abcdef")
