"""Progress and cancellation, without threading a callback through every function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


class CancelledError(Exception):
    """Raised out of `report_progress` when the work is no longer wanted."""


def report_progress(step: str, fraction: float) -> None:
    """Say how far `step` has come. Call it often: it is also where work gets cancelled."""
    if listener := _listener.get():
        listener(step, fraction)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
