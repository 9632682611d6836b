"""`study.toml`: what cannot be seen in a study's files."""

import glob
import tomllib
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Literal

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from analysis.errors import FileError
from analysis.genome import Build
from analysis.readers.builds import mentioned_build
from analysis.readers.source import Choices, Kind

FILE_NAME = "study.toml"
VERSION = 1

AnyBuildName = Annotated[Build, BeforeValidator(lambda name: mentioned_build([str(name)]) or name)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FileEntry(_Strict):
    """Settings for the files that `path` matches: a pattern or a list of them, relative to `study.toml`."""

    path: str | tuple[str, ...] = Field(min_length=1)
    label: str | None = None
    kind: Kind | None = None
    cohort: str | None = None
    group: str | None = None
    trait: str | None = None
    build: AnyBuildName | None = None
    cases: PositiveInt | None = None
    controls: PositiveInt | None = None
    columns: dict[str, str] = {}

    @property
    def patterns(self) -> tuple[str, ...]:
        return (self.path,) if isinstance(self.path, str) else self.path

    @property
    def choices(self) -> Choices:
        return Choices(self.kind, self.columns)

    def overridden_by(self, other: "FileEntry") -> "FileEntry":
        changes = {name: getattr(other, name) for name in other.model_fields_set - {"path"}}
        return self.model_copy(update=changes | {"columns": self.columns | other.columns})

    def as_toml(self) -> str:
        fields = self.model_dump(mode="json", exclude_defaults=True)
        columns = fields.pop("columns", None)
        text = "[[file]]\n" + tomli_w.dumps(fields)
        return text + "[file.columns]\n" + tomli_w.dumps(columns) if columns else text


class Manifest(_Strict):
    version: Literal[1] = 1
    title: str | None = None
    simulated: bool = False
    build: AnyBuildName | None = None
    ignore: tuple[str, ...] = ()
    file: tuple[FileEntry, ...] = ()

    def entry_for(self, name: str) -> FileEntry:
        """All that is said of a file; later entries win."""
        entry = FileEntry(path=name)
        for other in self.file:
            if matches(name, other.patterns):
                entry = entry.overridden_by(other)
        return entry

    def rank(self, name: str) -> int:
        """Listed files come first, in the order of the list."""
        return next((i for i, entry in enumerate(self.file) if matches(name, entry.patterns)), len(self.file))


def matches(name: str, patterns: Iterable[str]) -> bool:
    """A pattern matches a file, or a folder that holds it."""
    cleaned = (pattern.replace("\\", "/").removeprefix("./").rstrip("/") for pattern in patterns)
    return any(name == p or fnmatchcase(name, p) or fnmatchcase(name, f"{p}/*") for p in cleaned)


def path_for(names: Sequence[str], among: Iterable[str]) -> str | tuple[str, ...]:
    """A `FileEntry.path` that matches these names and no other."""
    start = _shared_start(names)
    end = _shared_start([name[len(start) :][::-1] for name in names])[::-1]
    pattern = glob.escape(start) + "*" * (len(names) > 1) + glob.escape(end)
    is_exact = len(names) == 1 or {name for name in among if matches(name, [pattern])} == set(names)
    return pattern if is_exact else tuple(map(glob.escape, names))


def _shared_start(names: Sequence[str]) -> str:
    same = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in same)


def read_manifest(path: Path) -> Manifest:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise FileError(path, f"this is not valid UTF-8 TOML: {error}.") from None
    if isinstance(content.get("version"), int) and content["version"] > VERSION:
        raise FileError(path, f"it is version {content['version']}, from a newer Clinal. Upgrade Clinal.")
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        where = " ".join(f"entry {part + 1}," if isinstance(part, int) else part for part in fault["loc"])
        problem = (
            "is not a setting. Check its spelling"
            if fault["type"] == "extra_forbidden"
            else f"is wrong. {fault['msg']}"
        )
        raise FileError(path, f"{where} {problem}.") from None
