"""Work on several files at once. Threads suffice, as parsing releases the interpreter's lock."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from analysis.runtime.progress import CancelledError, listening, report_progress

File = TypeVar("File")
Result = TypeVar("Result")
_MOST_JOBS = 4
_HEARTBEAT_SECONDS = 0.1


def over_files(
    step: str, function: Callable[[File], Result], files: Sequence[File], jobs: int | None = None
) -> list[Result]:
    """In order. Each of the `jobs` holds one file in memory."""
    stopped = threading.Event()

    def work(index: int) -> Result:
        def listen(_step: str, _fraction: float) -> None:
            if stopped.is_set():
                raise CancelledError

        with listening(listen):
            return function(files[index])

    pool = ThreadPoolExecutor(jobs or min(_MOST_JOBS, os.cpu_count() or 1))
    try:
        futures = [pool.submit(work, index) for index in range(len(files))]
        while True:
            done, pending = wait(futures, _HEARTBEAT_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not pending:
                return [future.result() for future in futures]
            report_progress(f"{step}: {len(done):,} of {len(files):,} done", len(done) / len(files))
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
