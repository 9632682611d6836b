"""Where cache entries live on disk: small ones in diskcache, large ones as plain files.

Prepared entries are plain files in a folder of their own, which eviction leaves alone. Any failure but
that to prepare one is a miss: the cache may be deleted, full or damaged at any time.
"""

import math
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from analysis.errors import InputError
from analysis.runtime.parts import part_of, remove_abandoned
from analysis.runtime.small_entries import LARGEST_BYTES, SmallEntries

DEFAULT_LIMIT_GB = 20.0
_FINISHED = "finished"

# The cache folder, while this process uses a cluster, and while a worker runs a task.
shared_with_workers: list[Path] = []
shared_with_task: ContextVar[Path | None] = ContextVar("shared cache", default=None)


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


def temporary_folder() -> Path:
    """This user's place for Clinal in the temporary folder. In a container, a user may have no name."""
    return Path(tempfile.gettempdir(), f"clinal-{os.getuid()}" if hasattr(os, "getuid") else "clinal")


class Store:
    def __init__(self, location: str | None, is_shared: bool) -> None:
        """`location` is the value of CLINAL_CACHE. A shared store does without SQLite."""
        self.folder = Path(location or user_cache_path("clinal"))
        self._files, self.prepared = self.folder / "tables", self.folder / "prepared"
        self._is_shared, self._written_since_tidying = is_shared, math.inf
        # Home folders on clusters are often NFS, where SQLite's locks fail.
        self._small = SmallEntries(
            lambda: private_folder(Path(location, "results") if location else temporary_folder())
        )

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):
            if self.is_prepared(key):
                return (private_folder(self.prepared) / key).read_bytes()
        with suppress(OSError):
            file = private_folder(self._files) / key
            entry = file.read_bytes()
            with suppress(OSError):
                os.utime(file)  # Eviction goes by last use.
            return entry
        return None if self._is_shared else self._small.get(key)

    def put(self, key: str, pieces: Sequence[memoryview], *, as_file: bool = False) -> bool:
        """False if the disk refuses an entry that is a plain file."""
        size = sum(map(len, pieces))
        with suppress(OSError):
            if self.is_prepared(key):  # It was damaged.
                _write(self.prepared, key, pieces)
            elif size <= LARGEST_BYTES and not (self._is_shared or as_file):
                self._small.put(key, b"".join(pieces))
            else:
                _write(self._files, key, pieces)
                self._tidy(size)
            return True
        return False

    def is_prepared(self, key: str) -> bool:
        return os.path.exists(self.prepared / key)  # noqa: PTH110  Unlike Path's, it never raises.

    def begin(self, owner: str, version: str) -> bool:
        """Whether this version has entries still to prepare. Those of the owner's other versions go.

        An owner's list holds its version, its keys and, once it is complete, a last word.
        """
        remove_abandoned(self.prepared)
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
        remove_abandoned(self.prepared)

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

    def _tidy(self, written: int) -> None:
        """Listing the folder is slow, so after the first write it waits for a hundredth of the limit."""
        room = float(os.environ.get("CLINAL_CACHE_GB", DEFAULT_LIMIT_GB)) * 1e9
        self._written_since_tidying += written
        if self._written_since_tidying < room / 100:
            return
        self._written_since_tidying = 0
        remove_abandoned(self._files)
        files = [(file.stat(), file) for file in self._files.iterdir() if _is_key(file.name)]
        for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
            if (room := room - status.st_size) < 0:
                file.unlink(missing_ok=True)


_store_at = cache(Store)


def current_store() -> Store:
    if shared := shared_with_task.get() or next(reversed(shared_with_workers), None):
        return _store_at(str(shared), True)
    return _store_at(os.environ.get("CLINAL_CACHE"), False)


def _write(folder: Path, key: str, pieces: Sequence[memoryview]) -> None:
    with part_of(private_folder(folder) / key) as part, part.open("wb") as file:
        file.writelines(pieces)


def _is_key(name: str) -> bool:
    """CLINAL_CACHE could point at a folder that has a `tables` of the user's own."""
    return len(name) == 64 and set(name) <= set("0123456789abcdef")
