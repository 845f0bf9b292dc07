"""Sending joblib's work to a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import joblib


@contextmanager
def on_cluster(scheduler: str | None, *shared: object) -> Iterator[None]:
    """Inside the block, joblib's tasks run on the scheduler at this address, if any. ``shared`` is sent only once."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: in the project's folder, pip install '.[dask]'") from None
    with Client(scheduler), joblib.parallel_config(backend="dask", scatter=list(shared) or None):
        yield
