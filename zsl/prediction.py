"""Querying a fitted network on any number of rows, in bounded memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from graphs import Engine, Network
from graphs.binding import count_rows
from zsl.progress import track
from zsl.svm import shared_kernels

BATCH_ROWS = 32_768  # rows bound at a time
SHARED_ROWS = 256  # with fewer, recognising a kernel costs more than computing it again


def bound_batches(network: Network, X: Any) -> Iterator[Network]:
    """The network bound to each batch of rows in turn."""
    rows = count_rows("X", X)
    if rows <= BATCH_ROWS:
        yield _bound(network, X)
        return
    for start in track(range(0, rows, BATCH_ROWS), "Predicting"):
        yield _bound(network, _safe_indexing(X, slice(start, start + BATCH_ROWS)))


def attribute_probabilities(bare: Network, names: Sequence[str], X: Any, engine: str | Engine) -> np.ndarray:
    """(rows, names) from a network without z. An attribute is a node, a state of one, or absent and then NaN."""
    places: dict[Any, tuple[str, int]] = {
        s: (node, at) for node in bare.discrete for at, s in enumerate(bare.states(node))
    }
    places = {name: (name, -1) if name in bare else places[name] for name in names if name in bare or name in places}
    parts = []
    for bound in bound_batches(bare, X):
        found = bound.marginals(dict.fromkeys(node for node, _ in places.values()), engine=engine)
        columns, absent = (
            {n: found[node].probs[:, at] for n, (node, at) in places.items()},
            np.full(bound.rows or 0, np.nan),
        )
        parts.append(np.column_stack([columns.get(name, absent) for name in names]))
    return np.concatenate(parts)


def _bound(network: Network, X: Any) -> Network:
    """Where several classifiers read many rows, they share their kernel values."""
    models = {id(getattr(network[node], "model", node)) for node in network.graph["x"]}
    with shared_kernels() if len(models) > 1 and count_rows("X", X) >= SHARED_ROWS else nullcontext():
        return network.bind({"x": X})
