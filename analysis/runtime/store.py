"""Where cache entries live on disk: small ones in diskcache, large ones as plain files.

Every failure here is a miss. The cache may be deleted, full or damaged at any time.
"""

import getpass
import os
import sqlite3
import tempfile
import time
from collections.abc import Sequence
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

    @cached_property
    def _small(self) -> diskcache.Cache:
        folder = private_folder(self._database)
        return diskcache.Cache(
            str(folder), timeout=2, disk=_NoPickleDisk, size_limit=SMALL_ENTRIES_LIMIT_BYTES
        )

    def get(self, key: str) -> bytes | None:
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
            if sum(map(len, pieces)) <= SMALL_ENTRY_BYTES:
                self._small.set(key, b"".join(pieces))
                return
            handle, part = tempfile.mkstemp(_PART, dir=private_folder(self._files))
            try:
                with os.fdopen(handle, "wb") as file:
                    file.writelines(pieces)
                Path(part).replace(self._files / key)
            finally:
                Path(part).unlink(missing_ok=True)
            self._evict()

    def _evict(self) -> None:
        room = float(os.environ.get("CLINAL_CACHE_GB", DEFAULT_LIMIT_GB)) * 1e9
        files = [(file.stat(), file) for file in self._files.iterdir()]
        for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
            if file.suffix == _PART:
                if time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                    file.unlink()
            elif _is_key(file.name) and (room := room - status.st_size) < 0:
                file.unlink()


def _is_key(name: str) -> bool:
    """CLINAL_CACHE could point at a folder that has a `tables` of the user's own."""
    return len(name) == 64 and set(name) <= set("0123456789abcdef")
