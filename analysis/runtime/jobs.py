"""Slow work as jobs: they show progress, can be cancelled, and run once however many people ask."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from analysis.runtime.progress import CancelledError, listening

T = TypeVar("T")


@dataclass
class Job(Generic[T]):
    future: Future[T] = field(default_factory=Future)
    step: str = "Working"
    fraction: float | None = None
    so_far: object = None
    shares: int = 0
    """How often `so_far` has been replaced."""
    waiters: set[Hashable] = field(default_factory=set)


_current: ContextVar[Job[Any] | None] = ContextVar("job", default=None)


def share_so_far(result: object) -> None:
    """Let those who wait for this job see an unfinished result. Outside a job, does nothing."""
    if job := _current.get():
        job.so_far, job.shares = result, job.shares + 1


class Jobs:
    """Runs each job on a thread of its own; the heavy libraries release the interpreter's lock.

    A job stops at its next report of progress once everyone who asked for it has left.
    """

    def __init__(self, kept: int = 64) -> None:
        self._jobs: OrderedDict[Hashable, Job[Any]] = OrderedDict()
        self._lock = threading.Lock()
        self._kept = kept

    def ask(self, key: Hashable, work: Callable[[], T], waiter: Hashable) -> Job[T]:
        """The job for `key`, started now if it is neither running nor recently finished.

        A waiter waits for one job at a time, and so leaves any other.
        """
        with self._lock:
            for other in self._jobs.values():
                other.waiters.discard(waiter)
            job = self._jobs.get(key)
            if job is None:
                job = self._jobs[key] = Job()
                threading.Thread(target=self._run, args=(key, job, work), daemon=True).start()
            job.waiters.add(waiter)
            self._jobs.move_to_end(key)
            finished = [old for old, other in self._jobs.items() if other.future.done()]
            for old in finished[: -self._kept]:
                del self._jobs[old]
            return job

    def leave(self, waiter: Hashable) -> None:
        """Stop waiting for any job."""
        with self._lock:
            for job in self._jobs.values():
                job.waiters.discard(waiter)

    def forget(self, key: Hashable) -> None:
        """Let the next request run again, as after a failure that may pass."""
        with self._lock:
            self._jobs.pop(key, None)

    def _run(self, key: Hashable, job: Job[T], work: Callable[[], T]) -> None:
        def listen(step: str, fraction: float) -> None:
            job.step, job.fraction = step, fraction
            with self._lock:
                if not job.waiters:
                    self._jobs.pop(key, None)
                    raise CancelledError

        _current.set(job)
        try:
            with listening(listen):
                job.future.set_result(work())
        except BaseException as error:
            job.future.set_exception(error)
