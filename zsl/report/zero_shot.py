"""The report of a zero-shot evaluation: the figures of Lampert et al., redone on this run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from zsl.data import Dataset
from zsl.evaluation import Result, summarise
from zsl.images import ImageLike
from zsl.reasons import Reasons, explain
from zsl.report.curves import plot_calibration, plot_roc, plot_seen_unseen
from zsl.report.matrices import plot_class_attributes, plot_confusion, plot_top_ranked, square
from zsl.report.page import ACROSS, SQUARE, Page, Plot, Section, drawn, drawn_network, inline_image
from zsl.report.rankings import plot_attribute_auc, plot_class_accuracy, plot_reasons
from zsl.report.scoreboard import differences_table, scores_table

MOST_DRAWN = 4  # methods that get figures of their own

Images = Sequence[ImageLike] | np.ndarray


def evaluation_report(
    results: Iterable[Result],
    dataset: Dataset,
    *,
    title: str = "Zero-shot evaluation",
    about: str = "",
    images: Images | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Page:
    """The page for what ``zsl.evaluate(dataset, attributes=True, keep_models=True)`` returned.

    Without those two options it leaves out the attribute AUCs, and the graphs and explained predictions.
    ``images`` has a picture for each row of the data set; a data set of photos supplies its own.
    """
    results = list(results)
    if not results:
        raise ValueError("a report needs at least one result")
    images = dataset.X if images is None and dataset.X.ndim == 1 else images
    summaries, split = summarise(results), results[0].split
    measure = "harmonic" if split.generalized else "accuracy"
    ranked = sorted(summaries, key=lambda each: (bool(each["uses"]), -each[measure]))
    leading = [each["method"] for each in ranked[:MOST_DRAWN]]
    shown = list(
        {each.method: each for each in results if _is_on(each, results[0]) and each.method in leading}.values()
    )
    best = next(each for each in shown if each.method == leading[0])

    runs = len(ranked[0]["runs"])
    scope = f" Tables are means over {runs} runs; figures show {split.name}, seed {split.seed}." * (runs > 1)
    scope += f" Figures show the {MOST_DRAWN} best methods." * (len(summaries) > MOST_DRAWN)
    rivals = f"and on fresh rows of the seen ones, with all {len(split.candidates)} competing"
    rivals = rivals if split.generalized else "with only those competing"
    summary = (
        f"{about} The methods learned from {len(split.seen)} classes. They were tested on {len(split.unseen)} "
        f"others, known only by their attributes, {rivals}.{scope}"
    )
    figures = {
        f"{'harmonic mean' if split.generalized else 'accuracy'} of {best.label}": f"{ranked[0][measure]:.1%}",
        "chance": f"{np.mean([1 / len(each.classes) for each in results]):.1%}",
        "attributes": f"{len(dataset.table.attributes):,}",
        "training rows": f"{len(split.train):,}",
        "test rows": f"{len(split.test):,}",
    }
    per_class = partial(plot_class_accuracy, [each for each in results if each.method in leading])
    sections = [
        Section(
            "Comparison",
            "How well each method recognises classes of which it saw no example.",
            [scores_table(summaries), *([differences_table(results)] if len(summaries) > 1 else [])],
            [Plot(drawn(per_class, ACROSS, 2), "Accuracy on each unseen class", wide=True)],
        ),
        _graphs(shown),
        _descriptions(best),
        _confusions(shown),
        Section("ROC curves", "Each unseen class against the rest, with its AUC.", plots=_each(plot_roc, shown)),
        _detectors(shown),
        _top_ranked(best, images),
        _calibration(shown),
        _explained(sorted(shown, key=lambda each: (bool(each.uses), each.method == "chance")), dataset, images),
    ]
    facts = {
        **(settings or {}),
        "methods": ", ".join(each["method"] for each in summaries),
        "seed": ", ".join(dict.fromkeys(str(each.split.seed) for each in results)),
        "features": repr(dataset.extractor) if dataset.extractor else _blocks(dataset),
        **{f"unseen, {each.split.name}": ", ".join(map(str, each.split.unseen)) for each in results},
    }
    return Page(title, summary.strip(), figures, sections, facts)


def explained_rows(result: Result, dataset: Dataset, right: int = 3, wrong: int = 1) -> list[tuple[int, Reasons]]:
    """Some test rows of different unseen classes, by position, with their reasons. They are drawn at random."""
    order = np.random.default_rng(result.split.seed).permutation(np.flatnonzero(result.is_unseen[result.truth]))
    is_right = result.log_probs[order].argmax(1) == result.truth[order]
    hits, misses = (
        rows[np.sort(np.unique(result.truth[rows], return_index=True)[1])]
        for rows in (order[is_right], order[~is_right])
    )
    misses = misses[: max(wrong, right + wrong - len(hits))]
    chosen = np.r_[hits[: right + wrong - len(misses)], misses]
    X = dataset.X[result.rows[chosen]]
    features = X if result.extractor is None else result.extractor.transform(X)
    return list(zip(chosen.tolist(), explain(result.model, features), strict=True))


def _is_on(result: Result, first: Result) -> bool:
    return (result.split.name, result.split.seed) == (first.split.name, first.split.seed)


def _blocks(dataset: Dataset) -> str:
    return ", ".join(f"{name} ({width:,} columns)" for name, width in dataset.blocks.items())


def _each(plot: Callable[..., Any], results: Sequence[Result]) -> list[Plot]:
    return [Plot(drawn(partial(plot, result), *SQUARE), result.label) for result in results]


def _graphs(results: Sequence[Result]) -> Section:
    plots = [
        drawn_network(each.model.network_, each.label, each.chosen)
        for each in results
        if hasattr(each.model, "network_")
    ]
    text = "Every probability on this page is a query on such a network. x is the input, and z the class."
    return Section("Graphs", text, plots=plots)


def _descriptions(result: Result) -> Section:
    down, across = sorted(result.table.values.shape)
    cell = min((ACROSS - 0.6) / across, 0.3)
    paint = partial(plot_class_attributes, result.table, unseen=result.split.unseen)
    text = (
        f"The class–attribute matrix: {len(result.table.classes):,} classes by {len(result.table.attributes):,} "
        "attributes. For the unseen classes, in orange, this is all that the methods know."
    )
    size = cell * across, min(max(cell, 0.15 if down <= 30 else 0.11) * down, 9)
    return Section("Descriptions", text, plots=[Plot(drawn(paint, *size), wide=True)])


def _confusions(results: Sequence[Result]) -> Section:
    is_wide = len(results[0].classes) > 30
    size = (7.2, 7.2) if is_wide else SQUARE
    plots = [Plot(drawn(partial(plot_confusion, each), *size), each.label, wide=is_wide) for each in results]
    return Section(
        "Confusion", "Where each class's test rows went: the darker, the larger the percentage.", plots=plots
    )


def _detectors(results: Sequence[Result]) -> Section:
    plots, drawn_already = [], set()
    for result in (each for each in results if each.attributes is not None):
        areas = result.attribute_auc().dropna()
        if len(areas) and areas.to_numpy().tobytes() not in drawn_already:  # variants may share their detectors
            drawn_already.add(areas.to_numpy().tobytes())
            is_wide = len(areas) > 24
            picture = drawn(partial(plot_attribute_auc, result), ACROSS if is_wide else 4.4, 1.9)
            plots.append(Plot(picture, result.label, f"Mean AUC {areas.mean():.3f}", is_wide))
    text = "The AUC of each attribute's detector on the unseen classes. 0.5 is chance."
    return Section("Attributes", text, plots=plots)


def _top_ranked(result: Result, images: Images | None) -> Section:
    plots = []
    if images is not None:
        across = min(len(result.split.unseen), 10)
        plots = [Plot(drawn(partial(plot_top_ranked, result, images), across, 5.65), result.label, wide=True)]
    text = "The test images with the highest odds for each unseen class. A mistake is orange, over its true class."
    return Section("Top images", text, plots=plots)


def _calibration(results: Sequence[Result]) -> Section:
    plots = _each(plot_calibration, results)
    if results[0].split.generalized:
        plots.append(Plot(drawn(partial(plot_seen_unseen, results), *SQUARE), "Seen against unseen, as the gate moves"))
    text = (
        "Probabilities that mean what they say lie on the diagonal; below it, a method is too sure of itself. A "
        "dot's area is its share of the rows."
    )
    return Section("Calibration", text, plots=plots)


def _explained(results: Sequence[Result], dataset: Dataset, images: Images | None) -> Section:
    able = [each for each in results if len(each.classes) > 1 and "z" in getattr(each.model, "network_", ())]
    plots = []
    for result in able[:1]:
        for row, why in explained_rows(result, dataset):
            truth = result.classes[result.truth[row]]
            verdict = "right" if str(truth) == str(why.state) else f"wrong: it is {truth}"
            photo = "" if images is None else inline_image(square(images[result.rows[row]]))
            caption = f"{result.label} on row {result.rows[row] + 1:,}, {verdict}"
            title = f"{why.state}, with probability {why.probabilities[0]:.2f}"
            plots.append(Plot(drawn(partial(plot_reasons, why), 3.2, 1.6), title, caption, photo=photo))
    text = "What each part of the evidence adds to the log-odds of the answer against the runner-up."
    return Section("Explanations", text, plots=plots)
