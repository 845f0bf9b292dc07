"""Threads for work that multiplies matrices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from zsl.compiled import thread_count

T = TypeVar("T")
R = TypeVar("R")


def instead_of_blas_threads(work: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
    """``work(task)`` for each task, with BLAS held to one thread: its idle threads spin, at half the speed."""
    threads = min(len(tasks), thread_count())
    if threads <= 1:
        return [work(task) for task in tasks]
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))
