"""The report of a one-shot experiment: the figures of Bart and Ullman, redone on this run."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from zsl.detection import Detection
from zsl.fragments import FeatureMap, FragmentBank, FragmentClass, OneShotResult
from zsl.fragments.frame import Images, Mapped
from zsl.fragments.pictures import draw_detection, draw_donors
from zsl.fragments.plots import plot_hit_rate_gains, plot_margins, plot_roc
from zsl.fragments.sources import Classes, list_classes
from zsl.images import ImageLike
from zsl.notes import Note
from zsl.report.look import spread
from zsl.report.page import ACROSS, SQUARE, Page, Plot, Section, Table, drawn, drawn_network
from zsl.report.rankings import plot_reasons

FAMILIAR, PHOTOS, BACKGROUND = 12, 16, 90  # the most classes, and images, of the bank behind the pictures


def oneshot_report(
    result: OneShotResult,
    classes: Classes | None = None,
    background: Images | None = None,
    *,
    maps: FeatureMap | None = None,
    title: str = "One-shot learning",
    settings: Mapping[str, Any] | None = None,
) -> Page:
    """The page for what ``one_shot_experiment`` returned.

    Given the experiment's images and maps too, it learns two classes again, to show their fragments and network.
    """
    records, names = result.records(), list(result.reference.classes)
    tested = [each for each in records if not each["method"].startswith(result.reference.method)]
    best = max(tested or records, key=lambda each: each["margin"])
    ranked = [names[at] for at in np.argsort(-result[best["method"]].margins, kind="stable")]
    summary = (
        f"Each of {len(names)} classes in turn was learned from one image, with {result.familiar} others as the "
        "familiar classes, and tested on its other images against the background. The margin is 2 (AUC − ½): 0 is "
        "chance and 1 is perfect."
    )
    figures = {
        f"margin of {best['method']}": f"{best['margin']:.3f}",
        f"margin of {result.reference.method}, from two images": f"{result.reference.margins.mean():.3f}",
        "novel classes": str(len(names)),
        "trials of each": str(result.trials),
    }
    overall = [Plot(drawn(partial(plot_roc, result, None), *SQUARE), "ROC curves")]
    if any(each is not result.reference for each in result.methods):
        overall.append(Plot(drawn(partial(plot_hit_rate_gains, result), *SQUARE), "Gain in hit rate"))
    margins = drawn(partial(plot_margins, result, best["method"]), ACROSS, 2.2)
    sections = [
        Section(
            "Comparison", "Means over the classes, with standard errors.", [_means(result), _rates(result)], overall
        ),
        Section("Classes", "The margin of each novel class.", [_classes(result, ranked)], [Plot(margins, wide=True)]),
        Section(
            "ROC curves",
            f"Single classes, from {best['method']}'s best to its worst, with each method's margin.",
            plots=[Plot(drawn(partial(plot_roc, result, ranked[at]), *SQUARE)) for at in spread(len(names), 4)],
        ),
    ]
    if classes is not None and background is not None:
        novel = [ranked[0], ranked[len(ranked) // 2]][: len(ranked) - 1]
        sections += _illustrations(novel, classes, background, maps, result.seed)
    facts = {
        **(settings or {}),
        "seed": result.seed,
        "familiar classes": result.familiar,
        "trials": result.trials,
        **{f"maps of {each.method}": each.maps for each in result.methods},
    }
    return Page(title, summary, figures, sections, facts)


def _means(result: OneShotResult) -> Table:
    frame, margins = result.summary(), [float(each.margins.mean()) for each in result.methods]
    return Table(
        ["method", *frame.columns],
        [[str(name), *(cell.replace("-", "−") for cell in row)] for name, *row in frame.itertuples()],
        f"A gain is a method's figure less that of {result.reference.method}, for hits at equal false-alarm rates.",
        bars=np.clip(margins, 0, 1).tolist(),
        best=frozenset({(int(np.argmax(margins)), 1)} if len(margins) > 1 else ()),
    )


def _rates(result: OneShotResult) -> Table:
    keys = "hit_rate", "false_alarm_rate", "accuracy"
    rows = [
        [each["method"], *(f"{each[key]:.1%}" for key in keys), f"{each['seconds']:.1f}"] for each in result.records()
    ]
    caption = "Calibration of the threshold T, which is set for 5% false alarms: what it gave on the test images."
    return Table(["method", "hit rate", "false alarms", "accuracy", "seconds"], rows, caption)


def _classes(result: OneShotResult, ranked: list[str]) -> Table:
    rows = [[name, *(f"{each.classes[name].margin:.3f}" for each in result.methods)] for name in ranked]
    return Table(["class", *(each.method for each in result.methods)], rows, folded="Every class's margin")


def _illustrations(
    novel: list[str], classes: Classes, background: Images, maps: FeatureMap | None, seed: int
) -> list[Section]:
    listed, others = list_classes(classes, background, 2, 1)
    photos = {name: list(each.images if isinstance(each, Mapped) else each) for name, each in listed.items()}
    rest = np.random.default_rng(seed).permutation([name for name in listed if name not in novel])[:FAMILIAR].tolist()
    with warnings.catch_warnings(action="ignore", category=Note):  # they would be about this small bank alone
        bank = FragmentBank(maps, seed=seed).fit({name: listed[name][:PHOTOS] for name in rest}, others[:BACKGROUND])
        learned = [bank.learn(photos[name][0], name) for name in novel]
    borrowed = (
        f"Learned again for these pictures, by cross with {len(rest)} familiar classes. Each fragment of the one "
        "example stands beside the familiar fragment that it replaces; S is their correlation."
    )
    return [
        Section(
            "Fragments",
            borrowed,
            plots=[Plot(drawn(partial(draw_donors, each), 8.4, 3.8), wide=True) for each in learned],
        ),
        Section(
            "Graph",
            "Every score is a query on such a network: the class, its fragments, and a detector under each.",
            plots=[drawn_network(learned[0].network, learned[0].name)],
        ),
        Section(
            "Explanations",
            "Another image of each class, with the fragments that fired and what the strongest add to the log-odds.",
            plots=[plot for each in learned for plot in _explained(each, photos[each.name][-1])],
        ),
    ]


def _explained(learned: FragmentClass, photo: ImageLike) -> list[Plot]:
    why = Detection(learned).reasons(learned.bind([photo]))
    return [
        Plot(drawn(partial(draw_detection, learned, photo), 3.6, 2.6)),
        Plot(drawn(partial(plot_reasons, why, count=8), 3.0, 2.5)),
    ]
