"""Plots of one rate against another."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from zsl.evaluation import Result
from zsl.report.look import MUTED, PALETTE, bare, legend, short, spread, titles


def plot_roc(result: Result, ax: Axes | None = None) -> Axes:
    """Each unseen class against the rest, with its AUC. Past ten classes, an even selection from best to worst."""
    ax, classes = unit_square(ax, "false-alarm rate", "hit rate"), result.per_class()
    areas = classes["auc"][classes["unseen"]].dropna().sort_values(ascending=False, kind="stable")
    areas = areas.iloc[spread(len(areas), len(PALETTE))]
    lines = [
        ax.plot(*result.roc(name), color=colour, linewidth=1.4, clip_on=False)[0]
        for name, colour in zip(areas.index, PALETTE, strict=False)
    ]
    legend(ax, lines, [f"{area:.2f}  {short(name, 20)}" for name, area in areas.items()], loc="lower right")
    return ax


def plot_calibration(results: Result | Iterable[Result], ax: Axes | None = None) -> Axes:
    """How often the top class is right, against its stated probability. A dot's area is its share of the rows."""
    ax, lines, labels = unit_square(ax, "stated probability", "share that is right"), [], []
    for result, colour in zip(_several(results), cycle(PALETTE)):
        bins = result.reliability()
        filled = bins.rows > 0
        points = bins.confidence[filled], bins.accuracy[filled]
        lines += ax.plot(*points, color=colour, linewidth=1, alpha=0.6)
        sizes = 6 + 260 * bins.rows[filled] / bins.rows.sum()
        ax.scatter(*points, sizes, colour, alpha=0.8, linewidths=0, clip_on=False, zorder=3)
        labels.append(f"{short(result.label, 40)}: error {result.scores()['calibration_error']:.3f}")
    legend(ax, lines, labels, loc="best")
    return ax


def plot_seen_unseen(results: Result | Iterable[Result], ax: Axes | None = None) -> Axes:
    """The trade between seen and unseen classes as the gate moves. The dot is where each method set it."""
    ax, lines, labels = unit_square(ax, "accuracy on unseen classes", "accuracy on seen classes", False), [], []
    for result, colour in zip(_several(results), cycle(PALETTE)):
        curve, scores = result.seen_unseen_curve(), result.scores()
        lines += ax.plot(curve.unseen, curve.seen, color=colour, linewidth=1.4, clip_on=False)
        ax.scatter(scores["unseen"], scores["seen"], 40, colour, clip_on=False, zorder=3)
        labels.append(f"{short(result.label, 40)}: area {curve.area:.3f}")
    legend(ax, lines, labels, loc="best")
    return ax


def unit_square(ax: Axes | None, x: str, y: str, diagonal: bool = True) -> Axes:
    ax, ticks = bare(ax, "both"), np.linspace(0, 1, 6)
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=ticks, yticks=ticks, aspect="equal")
    titles(ax, x, y)
    if diagonal:
        ax.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, linestyle=(0, (4, 4)))
    return ax


def _several(results: Result | Iterable[Result]) -> Iterable[Result]:
    return [results] if isinstance(results, Result) else results
