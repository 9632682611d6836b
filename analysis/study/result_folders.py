"""The `study.toml` that makes a command's folder of results open as a study."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import tomli_w

from analysis.genome import Build
from analysis.study.manifest import FILE_NAME, VERSION, FileEntry, read_manifest
from analysis.writing import replacing

_LEVELS_ABOVE = 3


def home_of(path: Path) -> Path | None:
    """The nearest folder above a file that has a `study.toml`. Links keep their own places."""
    above = Path(os.path.abspath(path)).parents[:_LEVELS_ABOVE]  # noqa: PTH100
    return next((folder for folder in above if (folder / FILE_NAME).is_file()), None)


def any_simulated(paths: Iterable[Path]) -> bool:
    """Whether any of these files lies in a simulated study."""
    return any(read_manifest(home / FILE_NAME).simulated for home in set(map(home_of, paths)) if home)


def describe_results(
    folder: Path,
    command: str,
    ignore: Sequence[str],
    *,
    simulated: bool,
    build: Build | None = None,
    entries: Sequence[FileEntry] = (),
) -> None:
    """Replaces the one that this command wrote before, which may be of other data, but no other."""
    path = folder / FILE_NAME
    mark = f"# Written by clinal {command}, which replaces this file as long as this line is here.\n"
    if path.exists() and not path.read_bytes().startswith(mark.encode()):
        return
    settings = {"version": VERSION, "simulated": simulated, "build": build, "ignore": ignore}
    top = tomli_w.dumps({name: value for name, value in settings.items() if value is not None})
    with replacing(path) as file:
        file.write((mark + "\n".join([top, *(entry.as_toml() for entry in entries)])).encode())
