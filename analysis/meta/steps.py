"""One bar for work that is made of many short passes."""

from contextlib import AbstractContextManager
from contextvars import copy_context

from analysis.runtime.progress import listening, report_progress


def as_step(step: str, fraction: float) -> AbstractContextManager[None]:
    """The passes within can be cancelled as ever, but all of them show as this."""
    outside = copy_context()
    return listening(lambda *_: outside.copy().run(report_progress, step, fraction))
