"""Results as the command line prints them."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from zsl.columns import aligned

from .comparison import compare
from .result import TOP, Result
from .summary import by_method, summarise, summary_table

PERCENT = {
    "accuracy": "accuracy",
    "seen": "seen",
    "unseen": "unseen",
    "harmonic": "harmonic",
    "seen_unseen_area": "area",
    f"top_{TOP}": f"top-{TOP}",
}
DECIMAL = {"auc": "AUC", "log_loss": "log-loss", "calibration_error": "calibration error"}
MOST_CLASSES = 20  # shown one by one


def as_json(results: Sequence[Result]) -> str:
    """One list, with an object for each method. A figure that is undefined or infinite is null."""
    summaries = summarise(results)
    if len(summaries) > 1:
        for summary, test in zip(summaries[1:], compare(results).to_dict("records"), strict=True):
            summary["comparison"] = test
    return json.dumps(_finite(summaries), indent=2, allow_nan=False)


def as_text(results: Sequence[Result]) -> str:
    """The scores, their breakdown, the tests against the first method, and what each method chose or was given."""
    summary, methods = summary_table(results), by_method(results)
    labels = {name: runs[0].label for name, runs in methods.items()}
    columns = {label: summary[name].map(_percent) for name, label in PERCENT.items() if name in summary}
    columns |= {label: summary[name].map("{:.3f}".format) for name, label in DECIMAL.items()}
    columns["seconds"] = summary["seconds"].map("{:.1f}".format)
    parts = [aligned(pd.DataFrame(columns).rename(labels)), _breakdown(methods, labels)]
    if len(methods) > 1:
        parts.append(_tests(compare(results).rename(labels)))
    remarks = [
        f"{name} is not purely zero-shot. It uses {runs[0].uses}." for name, runs in methods.items() if runs[0].uses
    ]
    for name, runs in methods.items():
        remarks += [f"{name} chose{f' in {_run(run)}' * (len(runs) > 1)}: {run.chosen}" for run in runs if run.chosen]
    return "\n\n".join(filter(None, [*parts, "\n".join(remarks)]))


def _breakdown(methods: dict[str, list[Result]], labels: dict[str, str]) -> str:
    """Accuracy by run; or for a single run, by unseen class."""
    first = next(iter(methods.values()))
    if len(first) > 1:
        score = "harmonic" if first[0].split.generalized else "accuracy"
        frame = pd.DataFrame({name: {_run(run): run.scores()[score] for run in runs} for name, runs in methods.items()})
    else:
        score, classes = "accuracy", {name: runs[0].per_class() for name, runs in methods.items()}
        frame = pd.DataFrame({name: each["accuracy"][each["unseen"]] for name, each in classes.items()})
    if len(frame) > MOST_CLASSES:
        return ""
    frame = frame.rename(columns=labels).map(_percent)
    return aligned((frame.T if len(frame.columns) > len(frame) else frame).rename_axis(score))


def _tests(table: pd.DataFrame) -> str:
    columns = {
        "difference": table["difference"].map(_points),
        "95% interval": [
            f"{_points(low)} to {_points(high)}" for low, high in zip(table["low"], table["high"], strict=True)
        ],
        "p": table["p"].map("{:.2g}".format),
        "n": table["n"].map(str),
    }
    corrected = ", with Holm's correction" * (len(table) > 1)
    title = f"Against {table['baseline'].iloc[0]}, in points on the n unseen classes (permutation test{corrected})"
    return f"{title}\n{aligned(pd.DataFrame(columns))}"


def _run(run: Result) -> str:
    return run.split.name + f", seed {run.split.seed}" * bool(run.split.seed)


def _percent(share: float) -> str:
    return f"{share:.1%}"


def _points(share: float) -> str:
    return "?" if math.isnan(share) else f"{100 * share:+.1f}"


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
