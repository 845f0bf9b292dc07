"""Saving and loading."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from graphs import storage
from graphs.storage import Entry, Trusted
from graphs.storage.catalogue import State
from zsl.saving.catalogue import MODELS

Variant = Callable[..., Any]


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write an estimator, a pipeline, a network, a fragment bank or a learned class; or a list or dict of them.

    An earlier file at ``path`` stays whole until the new one is complete.
    """
    storage.save(model, path, catalogue=MODELS)


def load(path: str | os.PathLike[str], *, trusted: Trusted = (), variant: Variant | Sequence[Variant] = ()) -> Any:
    """Read what :func:`save` or ``zsl fit`` wrote. No code comes from the file.

    Parameters
    ----------
    trusted
        Your own classes that the model holds, such as a CPD or a classifier, or their dotted names.
    variant
        Your own variant function, or several in their order. The model predicts without it, and needs it only
        to change its candidates.
    """
    supplied = [variant] if callable(variant) else list(variant)
    if not all(map(callable, supplied)):
        raise ValueError(f"variant must be the function that the model was fitted with; got {variant!r}")
    by_name = {getattr(each, "__name__", None): each for each in supplied}

    def restored(absent: Any, state: State) -> Any:
        return supplied.pop(0) if supplied else by_name.get(state["name"], absent(**state))

    catalogue = MODELS.extended({"AbsentVariant": Entry(MODELS.entries["AbsentVariant"].place, build=restored)})
    return storage.load(path, trusted=trusted, catalogue=catalogue)
