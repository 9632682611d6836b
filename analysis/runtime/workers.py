"""What threads, the process pool and a cluster have in common."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Protocol

from analysis.errors import SetupError

CORES = min(8, os.cpu_count() or 1)


class WorkerError(SetupError):
    """Workers that have died, or cannot do the work."""


class Run(Protocol):
    """One function, on its way over its blocks."""

    @property
    def slots(self) -> int:
        """How many tasks can run at once."""

    def submit(self, blocks: Sequence[Any], first: int) -> tuple[int, Future[list[Any]]]:
        """Start a task of one or more blocks. Returns how many, and their results."""

    def check(self) -> None:
        """Raise if waiting any longer is of no use."""

    def close(self) -> None:
        """Stop whatever is left."""


def results_of(function: Callable[[Any], Any], blocks: Sequence[Any]) -> list[Any]:
    return [function(block) for block in blocks]
