"""Kernels that release the interpreter's lock, spread over threads."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

from analysis.runtime.pool import MAX_WORKERS
from analysis.runtime.progress import report_progress

Block = TypeVar("Block")
Result = TypeVar("Result")

_THREADS = min(MAX_WORKERS, os.cpu_count() or 1)
_HEARTBEAT_SECONDS = 0.1


def in_threads(
    step: str | None, function: Callable[[Block], Result], blocks: Sequence[Block]
) -> Iterator[Result]:
    """`function` of each block, in order. Only a few results are held at a time.

    With no `step`, progress is the caller's to report.
    """
    pool, waiting = ThreadPoolExecutor(_THREADS), iter(blocks)
    running: deque[Future[Result]] = deque()
    try:
        for done in range(len(blocks)):
            running += [
                pool.submit(function, block) for block in islice(waiting, 2 * _THREADS - len(running))
            ]
            while step:
                report_progress(step, done / len(blocks))
                if wait([running[0]], _HEARTBEAT_SECONDS).done:
                    break
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
