"""Plain functions over blocks (files, chromosomes, replicates), on one persistent pool of processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from multiprocessing.connection import wait as wait_for
from typing import TypeVar

from analysis.errors import InputError
from analysis.runtime.progress import report_progress

Block = TypeVar("Block")
Result = TypeVar("Result")

MAX_WORKERS = 8
_HEARTBEAT_SECONDS = 0.1


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The pool already fills the cores. This comes before the worker loads NumPy.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            wait_for([parent.sentinel])
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@cache
def executor() -> Executor:
    # Forking a process that has run threaded numerical code can hang or abort the child.
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(min(MAX_WORKERS, os.cpu_count() or 1), context, _start_worker)


def run_blocks(step: str, function: Callable[[Block], Result], blocks: Sequence[Block]) -> list[Result]:
    """`function` of each block, in order. It must be importable, and its blocks picklable."""
    futures = []
    try:
        futures = [executor().submit(function, block) for block in blocks]
        pending = set(futures)
        while pending:
            report_progress(step, 1 - len(pending) / len(futures))
            done, pending = wait(pending, _HEARTBEAT_SECONDS, FIRST_COMPLETED)
            for future in done:
                future.result()
        return [future.result() for future in futures]
    except BrokenProcessPool:
        executor.cache_clear()
        raise InputError(
            f"{step} stopped because a worker died, most likely out of memory. Try again."
        ) from None
    finally:
        for future in futures:
            future.cancel()
