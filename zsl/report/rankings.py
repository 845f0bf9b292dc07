"""Plots that rank named things: classes, attributes and reasons."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from zsl.evaluation.summary import by_method
from zsl.report.look import BLUE, INK, MUTED, ORANGE, PALETTE, POINTS, bare, legend, name_ticks, short, titles

if TYPE_CHECKING:
    from zsl.evaluation import Result
    from zsl.reasons import Reasons

MOST_NAMED = 110


def plot_class_accuracy(results: Iterable[Result], ax: Axes | None = None) -> Axes:
    """Each unseen class's accuracy under each method, as the mean over the runs in which it was unseen."""
    columns = {}
    for runs in by_method(results).values():
        classes = pd.concat([run.per_class() for run in runs])
        columns[runs[0].label] = 100 * classes["accuracy"][classes["unseen"]].groupby(level=0).mean()
    ax, frame = bare(ax, "y"), pd.DataFrame(columns)
    frame = frame.loc[frame.mean(axis=1).sort_values(ascending=False, kind="stable").index]
    width = 0.76 / len(columns)
    bars = [
        ax.bar(np.arange(len(frame)) - 0.38 + at * width, frame[method], 0.92 * width, align="edge", color=colour)
        for at, (method, colour) in enumerate(zip(frame, cycle(PALETTE)))
    ]
    ax.set(xlim=(-0.6, len(frame) - 0.4), ylim=(0, 100))
    name_ticks(ax.xaxis, frame.index.tolist(), MOST_NAMED, POINTS - 2.5 * (len(frame) > 60))
    titles(ax, f"{len(frame)} classes" * (len(frame) > MOST_NAMED), "accuracy (%)")
    legend(
        ax,
        bars,
        [short(name, 40) for name in frame],
        loc="lower right",
        bbox_to_anchor=(1, 1.02),
        ncols=6,
        borderaxespad=0,
    )
    return ax


def plot_attribute_auc(result: Result, ax: Axes | None = None) -> Axes:
    """Each bare detector's AUC on the unseen classes, from chance. One that is constant over them has none."""
    ax, areas = bare(ax, "y"), result.attribute_auc().dropna().sort_values(ascending=False, kind="stable")
    ax.bar(range(len(areas)), areas - 0.5, 0.72, 0.5, color=np.where(areas >= 0.5, BLUE, ORANGE))
    ax.axhline(0.5, color=MUTED, linewidth=0.8)
    ax.set(xlim=(-0.7, len(areas) - 0.3), ylim=(min([0.5, *areas]) - 0.02, 1))
    name_ticks(ax.xaxis, areas.index.tolist(), MOST_NAMED, POINTS - 2 * (len(areas) > 60))
    titles(ax, f"{len(areas)} attributes" * (len(areas) > MOST_NAMED), "AUC")
    return ax


def plot_reasons(reasons: Reasons, ax: Axes | None = None, *, count: int = 5) -> Axes:
    """What the strongest parts add to the log-odds of a class against its rival."""
    ax, shown = bare(ax, frame=False), reasons.strongest(count)
    amounts = np.array([each.log_odds for each in shown])
    reach = max(abs(amounts[np.isfinite(amounts)]).max(initial=0), 0.01)
    lengths = np.nan_to_num(amounts).clip(-reach, reach)  # a 0/1 link can make the odds infinite
    bars = ax.barh(range(len(shown)), lengths, 0.66, color=np.where(amounts > 0, BLUE, ORANGE))
    ax.bar_label(bars, [f"{amount:+.2f}".replace("-", "−") for amount in amounts], padding=3, size=POINTS, color=INK)
    ax.axvline(0, color=MUTED, linewidth=0.8)
    low, high = lengths.min(initial=0), lengths.max(initial=0)
    room = 0.3 * max(high - low, reach)
    ax.set(xlim=(low - room * (low < 0), high + room), ylim=(max(len(shown), count) - 0.5, -0.6), xticks=[])
    name_ticks(ax.yaxis, [each.phrase for each in shown])
    titles(ax, f"log-odds of {short(reasons.state, 18)} against {short(reasons.against, 18)}")
    return ax
