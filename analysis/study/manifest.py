"""`study.toml`: what cannot be seen in a study's files."""

import glob
import re
import tomllib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from analysis.errors import FileError
from analysis.genome import Build
from analysis.readers.builds import mentioned_build
from analysis.readers.source import Choices, Kind
from analysis.runtime.cache import fingerprint
from analysis.study.sheet import read_sheet

FILE_NAME = "study.toml"
DECISIONS_NAME = "decisions.toml"
VERSION = 1

AnyBuildName = Annotated[
    Build, BeforeValidator(lambda name: mentioned_build([str(name)], [f"GRCh{name}"]) or name)
]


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
    freeze: str | None = None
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


class Consortium(_Strict):
    """What a review of cohorts needs of `study.toml` as a whole.

    Attributes
    ----------
    awaited
        The cohort, group and trait of each row of the spreadsheet that has no file yet.
    references
        Each group's table of allele frequencies.
    stamps
        The references' fingerprints, so that the study is another one once they change.
    """

    folder: Path | None = None
    freezes: tuple[str, ...] = ()
    awaited: tuple[tuple[str, str, str], ...] = ()
    references: dict[str, Path] = {}
    stamps: tuple[object, ...] = ()


class FileSettings(FileEntry):
    """All that a study says of one file."""

    consortium: Consortium = Field(Consortium(), exclude=True, repr=False)


class _Written(_Strict):
    version: Literal[1] = 1
    title: str | None = None
    simulated: bool = False
    build: AnyBuildName | None = None
    ignore: tuple[str, ...] = ()
    cohorts: str | None = None
    freezes: tuple[str, ...] = ()
    frequencies: dict[str, str] = {}
    file: tuple[FileEntry, ...] = ()


class Manifest(_Written):
    """`study.toml` as it was read: the spreadsheet's rows come last in `file`."""

    consortium: Consortium = Consortium()

    @property
    def own_files(self) -> list[str]:
        """Patterns for the files that describe the study, and are not among its datasets."""
        names = [DECISIONS_NAME, *filter(None, [self.cohorts]), *self.frequencies.values()]
        return [glob.escape(name) for name in names]

    def entry_for(self, name: str) -> FileEntry:
        """All that is said of a file; later entries win."""
        entry: FileEntry = FileSettings(path=name, consortium=self.consortium)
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


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise FileError(path, f"this is not valid UTF-8 TOML: {error}.") from None


def read_manifest(path: Path) -> Manifest:
    content = read_toml(path)
    if isinstance(content.get("version"), int) and content["version"] > VERSION:
        raise FileError(path, f"it is version {content['version']}, from a newer Clinal. Upgrade Clinal.")
    try:
        written = _Written.model_validate(content)
    except ValidationError as error:
        raise FileError(path, describe(error)) from None
    listed, awaited = _sheet_entries(path.parent, written.cohorts) if written.cohorts else ([], [])
    references = {group: path.parent / name for group, name in written.frequencies.items()}
    stamps = []
    for reference in references.values():
        with suppress(FileError):  # The review says so; the rest of the study opens.
            stamps.append(fingerprint(reference))
    consortium = Consortium(
        folder=path.parent,
        freezes=written.freezes,
        awaited=tuple(awaited),
        references=references,
        stamps=tuple(stamps),
    )
    return Manifest.model_validate(
        dict(written) | {"file": (*written.file, *listed), "consortium": consortium}
    )


def describe(error: ValidationError) -> str:
    """The first fault, as a sentence that says where it is."""
    fault = error.errors()[0]
    where = " ".join(f"entry {part + 1}," if isinstance(part, int) else part for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"{where} is not a setting. Check its spelling."
    return f"{where} is wrong. {fault['msg']}."


def _sheet_entries(folder: Path, name: str) -> tuple[list[FileEntry], list[tuple[str, str, str]]]:
    sheet = folder / name
    rows = read_sheet(sheet)
    varying = [r for r in ("trait", "freeze") if len({row.get(r) for row in rows.values()} - {None}) > 1]
    entries, awaited, lines = [], [], dict[str, int]()
    for line, row in rows.items():
        if "cohort" not in row:
            raise FileError(sheet, "the row names no cohort. Fill in every row's, or delete the row.", line)
        if "path" not in row:
            awaited.append((row["cohort"], row.get("group", ""), row.get("trait", "")))
            continue
        path = _within(folder, row["path"])
        if (first := lines.setdefault(path, line)) != line:
            raise FileError(sheet, f"{row['path']} is on line {first} too. List each file once.", line)
        label = ", ".join(row[role] for role in ("cohort", "group", *varying) if role in row)
        counts = {role: _count(row[role]) for role in ("cases", "controls") if role in row}
        try:
            entries.append(
                FileEntry.model_validate(
                    {"label": label, **row, **counts, "path": path, "kind": Kind.SUMSTATS}
                )
            )
        except ValidationError as error:
            raise FileError(sheet, describe(error), line) from None
    return entries, awaited


def _within(folder: Path, name: str) -> str:
    """A full path to a file in the study's folder, as the folder's own listing names it."""
    path = Path(name)
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _count(cell: str) -> str | None:
    """Spreadsheets group digits, and a trait without cases often has 0 or a dash."""
    if re.fullmatch(r"\d{1,3}([,.' \u00a0\u202f]\d{3})+", cell):
        return re.sub(r"\D", "", cell)
    return None if cell in ("0", "-") else cell
