"""Compiling inner loops with numba, and running them on several threads."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import joblib
import numba
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


def compiled(*fastmath: str) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function on its first call, without the GIL and with these of LLVM's fast-math flags.

    The machine code is kept beside the source or else in the user's cache folder. Where neither can be
    written, each process compiles for itself.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(function, nogil=True, error_model="numpy", fastmath=set(fastmath))
        with suppress(RuntimeError):
            dispatcher.enable_caching()
        return dispatcher

    return decorate


@cache
def _blas() -> tuple[ThreadpoolController, int]:
    return ThreadpoolController().select(user_api="blas"), joblib.cpu_count()


def thread_count() -> int:
    """As many threads as BLAS may use, so that OMP_NUM_THREADS, threadpoolctl and joblib govern these too."""
    controller, cores = _blas()
    return min([cores, *(library.num_threads for library in controller.lib_controllers)])


def in_threads(work: Callable[[T], R], tasks: Iterable[T]) -> list[R]:
    """``work(task)`` for each task. Unlike numba's own pool, this is safe after a fork and from any thread."""
    tasks = list(tasks)
    threads = min(len(tasks), thread_count())
    if threads <= 1:
        return [work(task) for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))


def spans(count: int, step: int) -> list[slice]:
    """Consecutive slices of at most ``step`` items that cover ``count`` items."""
    step = max(step, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
