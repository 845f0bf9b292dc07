"""Fitted classifiers kept between the estimators of one run, so that a variant never retrains what it left alone."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pickle import PicklingError
from typing import Any, TypeVar

import joblib

T = TypeVar("T")

_store: ContextVar[dict[Hashable, tuple[Any, Any]] | None] = ContextVar("store", default=None)


@contextmanager
def shared_fits() -> Iterator[None]:
    """Inside the block, estimators that are fitted to the same array X, unchanged, train equal classifiers once."""
    store = _store.get()
    token = _store.set({} if store is None else store)
    try:
        yield
    finally:
        _store.reset(token)


def reused(compute: Callable[[], T], *, same: tuple[Any, ...], equal: Any = None) -> T:
    """``compute()``, or its earlier result for these very objects, ``same``, and for settings that are ``equal``."""
    store = _store.get()
    if store is None:
        return compute()
    try:
        key = tuple(map(id, same)), joblib.hash(equal)
    except (PicklingError, TypeError):  # a classifier that holds a lambda cannot be recognised
        return compute()
    if key not in store:
        store[key] = compute(), same  # holding the objects keeps their ids their own
    return store[key][0]
