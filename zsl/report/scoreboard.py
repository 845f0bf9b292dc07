"""The tables of a zero-shot report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from zsl.evaluation import Result, compare
from zsl.report.page import Table

# A score's heading, its format, and the sign under which more is better.
SCORES = {
    "harmonic": ("harmonic mean", ".1%", 1),
    "seen": ("seen", ".1%", 1),
    "unseen": ("unseen", ".1%", 1),
    "accuracy": ("accuracy", ".1%", 1),
    "top_3": ("top 3", ".1%", 1),
    "auc": ("class AUC", ".3f", 1),
    "attribute_auc": ("attribute AUC", ".3f", 1),
    "log_loss": ("log-loss", ".2f", -1),
    "calibration_error": ("calibration error", ".3f", -1),
    "seconds": ("seconds", ".1f", 0),
}


def scores_table(summaries: Sequence[dict[str, Any]]) -> Table:
    """A row for each method. The best of each column is marked, among methods that were given no extra aid."""
    keys = [key for key in SCORES if any(key in each for each in summaries)]
    values = np.array([[each.get(key, np.nan) for key in keys] for each in summaries], float)
    cells = [
        ["–" if np.isnan(value) else format(value, SCORES[key][1]) for key, value in zip(keys, row, strict=True)]
        for row in values
    ]
    rivals, best = [row for row, each in enumerate(summaries) if not each["uses"]], set()
    for column, key in enumerate(keys if len(rivals) > 1 else ()):
        merits = np.nan_to_num(SCORES[key][2] * values[rivals, column], nan=-np.inf)
        winner = cells[rivals[merits.argmax()]][column]
        best |= {(row, column + 1) for row in rivals if SCORES[key][2] and cells[row][column] == winner != "–"}
    return Table(
        ["method", *(SCORES[key][0] for key in keys)],
        [[each["method"], *row] for each, row in zip(summaries, cells, strict=True)],
        "Accuracies are means over the classes. Calibration error is that of the top label, over 15 bins.",
        bars=values[:, 0].tolist(),
        best=frozenset(best),
        remarks=[each["uses"] and f"Not purely zero-shot. It uses: {each['uses']}" for each in summaries],
    )


def differences_table(results: Sequence[Result]) -> Table:
    """Each method against the first."""
    found = compare(results)
    rows = [
        [str(method), _points(row["difference"]), _interval(row["low"], row["high"]), f"{row['p']:.2g}", str(row["n"])]
        for method, row in found.iterrows()
    ]
    return Table(
        [f"against {found['baseline'].iloc[0]}", "difference in points", "95% interval", "p", "classes"],
        rows,
        "The unit is the unseen class. p is from a paired permutation test, corrected for the number of comparisons.",
    )


def _points(share: float) -> str:
    return f"{100 * share:+.1f}".replace("-", "−")


def _interval(low: float, high: float) -> str:
    return "–" if np.isnan(low) else f"{_points(low)} to {_points(high)}"
