"""Whether a whole fit can be held in memory, asked before its long work starts."""

from typing import Any

import psutil

from zsl.svm.machine import DEFAULT_MEMORY


def require_memory(rows: int, columns: int, new_rows: int, classifier: Any = None) -> None:
    """Refuse to train on so many rows if their scaled copy and kernel matrix cannot be held.

    ``new_rows`` of float32 features are still to be copied or computed, and are held throughout.
    """
    memory = psutil.virtual_memory()
    working, gram, budget = 4 * rows * columns, 4 * rows**2, min(DEFAULT_MEMORY, memory.total / 2)
    if classifier in (None, "svm"):
        working = working + gram if gram <= budget else int(budget)  # past the budget, an approximation fills it
    if (needed := 4 * new_rows * columns + working) > memory.available:
        raise ValueError(
            f"fitting {rows:,} rows × {columns:,} features needs about {needed / 1e9:,.1f} GB of memory, and "
            f"{memory.available / 1e9:.1f} GB is free; use fewer rows with --per-class, or fewer features"
        )
