"""Errors that are the user's to fix, shown as one message and never as a traceback."""

from pathlib import Path


class ClinalError(Exception):
    """The message gives the cause, then the remedy."""


class SetupError(ClinalError):
    """A fault of the cache's disk or of the workers. It says nothing of the data, so it is never a result."""


class InputError(ClinalError, ValueError):
    """Input that cannot be used."""


class FileError(InputError):
    """A fault in one file, at a 1-based line where one is known."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)
        self.path, self.problem, self.line = path, problem, line

    def __str__(self) -> str:
        where = f"{self.path.name}, line {self.line:,}" if self.line else self.path.name
        return f"{where}: {self.problem}"


class ColumnError(FileError):
    """A role with no column, or with several that could fill it."""

    def __init__(self, path: Path, role: str, problem: str) -> None:
        super().__init__(
            path, f"{problem} Choose one on the Data page, or under [file.columns] in study.toml."
        )
        self.role = role
        self.args = (path, role, problem)
