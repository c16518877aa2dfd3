"""Spreads work over this machine's processors."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_work: Callable[[int], Any]


def in_parallel(work: Callable[[int], _Result], numbers: Sequence[int]) -> list[_Result]:
    """The workers are forks, so `work` may use whatever this process has. Only its results are copied."""
    workers = min(len(os.sched_getaffinity(0)), len(numbers))
    if workers < 2:
        return list(map(work, numbers))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (work,))
    try:
        return list(pool.map(_call, numbers))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    for number in signal.SIGINT, signal.SIGHUP:  # The parent decides what follows these.
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker shares its parent's lock on the report's folder, so none may be left behind."""
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _call(number: int) -> Any:
    return _work(number)
