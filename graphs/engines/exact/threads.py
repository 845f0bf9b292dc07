"""Keeping BLAS to one thread while a plan works through its chunks.

A chunk's matrix products are small. On an idle machine more threads gain little on them, and on a busy one each
product waits for its slowest thread, which can make a query ten times slower.
"""

from __future__ import annotations

import threading
from functools import cache
from typing import Any


class _OneThread:
    """A context that queries from several threads can share: the last to leave restores the setting."""

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = _blas().limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


one_thread = _OneThread()
