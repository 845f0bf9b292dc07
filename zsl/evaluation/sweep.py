"""Methods × splits × seeds: in turn, sharing kernels and classifiers, or spread over processes by joblib."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import joblib

from graphs.engines import resolve_engine
from graphs.errors import unknown
from zsl.classifiers import CLASSIFIERS
from zsl.cluster import on_cluster
from zsl.data import Dataset, load_dataset
from zsl.methods import Method, as_methods
from zsl.notes import note
from zsl.reuse import shared_fits
from zsl.svm import shared_kernels

from .journal import Journal
from .result import Result
from .running import Features, Options, run
from .splits import Split, make_splits

Run = tuple[Split, Method]


def evaluate(
    data: Dataset | str | Path,
    methods: Iterable[Any] | Mapping[str, Any] | str = ("dap", "iap"),
    *,
    folds: int | None = None,
    seen_only: bool = False,
    generalized: bool = False,
    per_class: int | None = None,
    seeds: int | Iterable[int] = 0,
    classifier: Any = None,
    engine: Any = "exact",
    attributes: bool = False,
    keep_models: bool | Literal["first"] = False,
    jobs: int = 1,
    scheduler: str | None = None,
    resume: str | Path | None = None,
) -> list[Result]:
    """Run each method on each split with each seed, and return a :class:`Result` for each run.

    Parameters
    ----------
    methods
        Names such as "dap", "iap+coupled" or "idea.py:edit"; variant functions, which edit DAP; unfitted
        estimators; or a dict from a label to any of these.
    folds, seen_only
        In place of the data's own split, hold out each of so many consecutive blocks of the table's classes. With
        ``seen_only`` the data's own unseen classes take no part, which keeps them fresh for a final test.
    generalized
        All classes compete, and a seeded fifth of each seen class is tested too, unless the data names its own.
    per_class
        The most training rows of each class.
    classifier, engine
        By name or as objects, for the methods that leave them open.
    attributes, keep_models
        Whether each result keeps p(aₘ | x) for its rows, and its fitted model: with "first", only on the first split.
    jobs, scheduler
        Spread the runs over so many local processes, or over the Dask cluster at this address.
    resume
        A folder that keeps each finished run. Runs that are found there are not done again.
    """
    chosen, options = as_methods(methods), Options(classifier, engine, attributes, bool(keep_models))
    resolve_engine(engine)
    if isinstance(classifier, str) and classifier not in CLASSIFIERS:
        raise unknown("a classifier", classifier, CLASSIFIERS)
    if resume is not None and keep_models:
        raise ValueError("--resume keeps predictions and not models, so it cannot serve a run that needs the models")
    if jobs == 0:
        raise ValueError("--jobs is 0; give a number of processes, or -1 for one on each core")
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    shape: dict[str, Any] = {"folds": folds, "seen_only": seen_only, "generalized": generalized, "per_class": per_class}
    seeds = dict.fromkeys(seeds if isinstance(seeds, Iterable) else [seeds])
    splits = [split for seed in seeds for split in make_splits(dataset, seed=seed, **shape)]
    for name, unseen in {split.name: split.unseen for split in splits}.items():
        note(f"{'' if folds is None else f'{name}: '}the unseen classes are {', '.join(map(str, unseen))}")

    runs = [(split, method) for split in splits for method in chosen]
    journal = None if resume is None else Journal.open(resume, dataset, options)
    done = {each: found for each in runs if journal and (found := journal.read(*each))}
    if done:
        note(f"{len(done)} of {len(runs)} runs are finished already, in {resume}")
    left = [each for each in runs if each not in done]
    is_spread = bool(left) and (scheduler is not None or jobs != 1)
    finished = _spread(dataset, left, options, jobs, scheduler) if is_spread else _in_turn(dataset, left, options)
    for each, result in finished:
        done[each] = replace(result, model=None) if keep_models == "first" and each[0] is not splits[0] else result
        if journal:
            journal.write(result, each[1])
    return [done[each] for each in runs]


def _in_turn(dataset: Dataset, runs: list[Run], options: Options) -> Iterator[tuple[Run, Result]]:
    with ExitStack() as across_splits:
        if len({split for split, _ in runs}) > 1:
            is_worthwhile = dataset.extractor is None and _trains_on_most(dataset, runs)
            across_splits.enter_context(shared_kernels(dataset.X if is_worthwhile else None))
        for split, own in groupby(runs, lambda each: each[0]):
            # Only at the start: later, the kernels that are kept take whatever memory is spare.
            features = Features.of(dataset, split, options if split is runs[0][0] else None)
            methods = [method for _, method in own]
            # The 2009 recipes have nothing to share, and a kept kernel would add to their peak memory.
            for method in (method for method in methods if method.is_2009):
                yield (split, method), run(dataset, split, features, method, options)
            others = [method for method in methods if not method.is_2009]
            with ExitStack() as within_split:
                if len(others) > 1 or any(method.transductive for method in others):
                    within_split.enter_context(shared_kernels())
                    within_split.enter_context(shared_fits())
                for method in others:
                    yield (split, method), run(dataset, split, features, method, options)


def _trains_on_most(dataset: Dataset, runs: list[Run]) -> bool:
    """Whether the splits' kernels together cost more than the distances between all the rows."""
    splits = {split for split, _ in runs}
    return sum(len(split.train) * (len(split.train) + 2 * len(split.test)) for split in splits) > len(dataset.X) ** 2


def _spread(
    dataset: Dataset, runs: list[Run], options: Options, jobs: int, scheduler: str | None
) -> Iterator[tuple[Run, Result]]:
    with on_cluster(scheduler, dataset):
        parallel = joblib.Parallel(-1 if scheduler else jobs, return_as="generator_unordered", batch_size=1)
        calls = (joblib.delayed(_run_apart)(at, dataset, *each, options) for at, each in enumerate(runs))
        for at, result, told in parallel(calls):
            for message in told:
                warnings.warn(message, stacklevel=3)
            yield runs[at], result


def _run_apart(at: int, dataset: Dataset, split: Split, method: Method, options: Options) -> tuple[int, Result, Any]:
    """A worker's warnings travel back with its result."""
    with warnings.catch_warnings(record=True) as told:
        result = run(dataset, split, Features.of(dataset, split), method, options)
    return at, result, [each.message for each in told]
