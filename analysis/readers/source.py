"""What a file was recognised as, and the account of reading it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol, SupportsInt

from analysis.genome import Build
from analysis.readers.head import Head
from analysis.runtime.cache import fingerprint

COMPRESSION_SUFFIXES = (".gz", ".bgz", ".zst", ".bz2", ".xz")


class Kind(StrEnum):
    SAMPLES = "samples"
    PCS = "pcs"
    EIGENVALUES = "eigenvalues"
    LOADINGS = "loadings"
    PROPORTIONS = "proportions"
    TRACTS = "tracts"
    SUMSTATS = "sumstats"
    SCORES = "scores"
    WEIGHTS = "weights"
    MATCHES = "matches"
    ACCURACY = "accuracy"
    GENOTYPES = "genotypes"
    MAP = "map"
    LD = "ld"
    LD_SCORES = "ld_scores"
    TAGGING = "tagging"
    ANNOTATIONS = "annotations"
    COMPANION = "companion"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Choices:
    """What the user says of a file, overriding what its header suggests."""

    kind: Kind | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    """One dataset in one file, recognised from the file's first lines alone.

    Attributes
    ----------
    columns
        The column taken for each role.
    part
        Which dataset this is, in a file that holds several.
    companions
        Other files that reading it depends on, such as a .bed file's .bim and .fam.
    """

    path: Path
    kind: Kind
    format: str
    head: Head | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    part: str = ""
    companions: tuple[Path, ...] = ()

    @property
    def layout(self) -> Head:
        assert self.head is not None, "only text files have a head"
        return self.head

    def key(self) -> tuple[object, ...]:
        """Everything that reading it depends on, for the cache."""
        files = [fingerprint(path) for path in (self.path, *self.companions)]
        return files, self.kind.value, self.format, sorted(self.columns.items()), self.part


@dataclass(frozen=True)
class Account:
    """Where every row went: `rows` were used, and `dropped` counts the others by reason."""

    rows: int
    dropped: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    build: Build | None = None


class Tally:
    """An account in the making."""

    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()
        self._notes: dict[str, str] = {}

    def drop(self, reason: str, count: SupportsInt = 1) -> None:
        if count:
            self.dropped[reason] += int(count)

    def note(self, text: str, topic: str | None = None) -> None:
        """Only the first note on a topic is kept."""
        self._notes.setdefault(topic or text, text)

    def add(self, other: "Tally | Account") -> None:
        self.dropped.update(other.dropped)
        notes = other._notes if isinstance(other, Tally) else {text: text for text in other.notes}
        for topic, text in notes.items():
            self.note(text, topic)

    def account(self, rows: int, build: Build | None = None) -> Account:
        return Account(int(rows), dict(self.dropped), tuple(self._notes.values()), build)


class Dataset(Protocol):
    """What every reader returns: a frozen dataclass that the cache can store."""

    @property
    def account(self) -> Account: ...

    def facts(self) -> dict[str, object]:
        """A few numbers and names for `clinal inspect`, ready for JSON."""


def plain_name(path: Path) -> str:
    """The file's name without its compression suffix."""
    return path.stem if path.suffix.lower() in COMPRESSION_SUFFIXES else path.name
