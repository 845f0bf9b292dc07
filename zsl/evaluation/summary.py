"""The results of a sweep, gathered by method."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .result import Result


def by_method(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.method, []).append(result)
    return groups


def summarise(results: Iterable[Result]) -> list[dict[str, Any]]:
    """A plain dict for each method: its scores as means over its runs, each class's accuracy, and the runs."""
    summaries = []
    for method, runs in by_method(results).items():
        scores = [run.scores() for run in runs]
        per_class = pd.concat([run.per_class()["accuracy"] for run in runs]).groupby(level=0, sort=False).mean()
        summaries.append(
            {
                "method": method,
                **pd.DataFrame(scores).mean().to_dict(),
                "seconds": sum(run.seconds for run in runs),
                "transductive": runs[0].transductive,
                "uses": runs[0].uses,
                "per_class": per_class.to_dict(),
                "runs": [_described(run) | found for run, found in zip(runs, scores, strict=True)],
            }
        )
    return summaries


def summary_table(results: Iterable[Result]) -> pd.DataFrame:
    """A row for each method."""
    return pd.DataFrame(summarise(results)).set_index("method").drop(columns=["per_class", "runs", "transductive"])


def per_class_table(results: Iterable[Result]) -> pd.DataFrame:
    """A row for each run and class."""
    return _stacked({_key(run): run.per_class() for run in results})


def predictions_table(results: Iterable[Result]) -> pd.DataFrame:
    """A row for each run and test row. As in all that the commands write, the data's rows count from 1."""
    return _stacked({_key(run): run.predictions().rename(lambda row: row + 1) for run in results})


def _described(run: Result) -> dict[str, Any]:
    split = run.split
    return {"split": split.name, "seed": split.seed, "unseen_classes": list(split.unseen), "chosen": run.chosen}


def _key(run: Result) -> tuple[str, str, int]:
    return run.label, run.split.name, run.split.seed


def _stacked(frames: dict[tuple[str, str, int], pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["method", "split", "seed"]).reset_index()
