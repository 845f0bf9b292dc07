"""Finished runs on disk, so that an interrupted sweep goes on where it stopped."""

from __future__ import annotations

import hashlib
import inspect
import json
import re
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from zsl.data import Dataset, atomic_path
from zsl.methods import Method
from zsl.notes import note
from zsl.table import AttributeTable

from .result import Result
from .running import Options
from .splits import Split

ARRAYS = ("rows", "truth", "log_probs", "attributes")
FACTS = ("classes", "seconds", "transductive", "uses", "chosen")


@dataclass(frozen=True)
class Journal:
    """A file for each run, named by a digest of all that decides its result: data, split, method and options."""

    folder: Path
    table: AttributeTable
    digest: str

    @classmethod
    def open(cls, folder: str | Path, dataset: Dataset, options: Options) -> Journal:
        folder, X = Path(folder).expanduser(), dataset.X
        if folder.is_file():
            raise ValueError(f"{folder} is a file; --resume takes a folder in which to keep the finished runs")
        folder.mkdir(parents=True, exist_ok=True)
        if X.dtype.kind in "OU":
            from zsl.features.store import fingerprint

            rows = joblib.hash([fingerprint(photo) for photo in X])
        else:
            rows = hashlib.sha256(np.ascontiguousarray(X).data).hexdigest()
        table = dataset.table
        described = table.classes, table.attributes, table.values, table.strengths
        data = rows, X.shape, dataset.y, dataset.blocks, dataset.extractor, described
        return cls(folder, table, joblib.hash((version("zsl-graphs"), data, options)))

    def read(self, split: Split, method: Method) -> Result | None:
        path = self._path(split, method)
        if not path.exists():
            return None
        try:
            with path.open("rb") as file, np.load(file) as stored:
                facts = json.loads(stored["facts"].item())
                fields = facts | {name: stored.get(name) for name in ARRAYS} | {"classes": tuple(facts["classes"])}
        except (BadZipFile, EOFError, KeyError, ValueError):
            note(f"{path} is damaged, so its run is done again")
            return None
        return Result(method.name, split, self.table, **fields)

    def write(self, result: Result, method: Method) -> None:
        arrays = {name: array for name in ARRAYS if (array := getattr(result, name)) is not None}
        with atomic_path(self._path(result.split, method)) as draft:
            np.savez(draft, facts=json.dumps({name: getattr(result, name) for name in FACTS}), **arrays)

    def _path(self, split: Split, method: Method) -> Path:
        label = re.sub(r"[^\w+-]+", "-", f"{method.name[-60:]} {split.name} seed {split.seed}", flags=re.ASCII)
        rows = split.train, split.test, str((split.unseen, split.seed, split.generalized))
        return self.folder / f"{label}-{joblib.hash((self.digest, rows, _fingerprint(vars(method))))[:16]}.npz"


def _fingerprint(part: Any, within: tuple[Any, ...] = ()) -> Any:
    """What tells a method from another of its name: its settings, and the user's code and files as they now are.

    ``within`` holds the functions whose fingerprints are being taken, since they may refer to each other.
    """
    inner = partial(_fingerprint, within=within)
    if isinstance(part, partial):
        return inner((part.func, part.args, part.keywords))
    if hasattr(part, "get_params") and not isinstance(part, type):
        return type(part).__name__, inner(part.get_params(deep=False))
    if isinstance(part, list | tuple | dict):
        return [inner(each) for each in (part.items() if isinstance(part, dict) else part)]
    if inspect.iscode(part):
        return part.co_code, part.co_names, inner(part.co_consts)
    if inspect.isfunction(part):
        is_ours = str(part.__module__).partition(".")[0] in ("zsl", "graphs")  # the version stands for those
        if part in within or (is_ours and not part.__closure__):
            return part.__qualname__
        used = {name: part.__globals__.get(name) for name in _names(part.__code__)}
        own = {name: value for name, value in used.items() if _is_setting(value, part)}
        cells = [cell.cell_contents for cell in part.__closure__ or ()]
        return _fingerprint((part.__code__, part.__defaults__, part.__kwdefaults__, cells, own), (*within, part))
    return sorted(map(repr, part)) if isinstance(part, set | frozenset) else part


def _names(code: CodeType) -> list[str]:
    """The global names that code may use, in its comprehensions and inner functions too."""
    return [*code.co_names, *(name for each in code.co_consts if inspect.iscode(each) for name in _names(each))]


def _is_setting(value: Any, function: FunctionType) -> bool:
    """Data, estimators, and the functions of the same script."""
    if inspect.isfunction(value):
        return value.__globals__ is function.__globals__
    kinds = (
        int,
        float,
        str,
        list,
        tuple,
        dict,
        set,
        frozenset,
        partial,
        np.ndarray,
        np.generic,
        pd.DataFrame,
        pd.Series,
    )
    return isinstance(value, (*kinds, BaseEstimator))
