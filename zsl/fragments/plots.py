"""Plots of the one-shot experiment. Each takes a matplotlib axis, or makes its own."""

from __future__ import annotations

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from graphs.drawing.style import text_style
from zsl.fragments.results import ROC_POINTS, MethodResult, OneShotResult
from zsl.report.curves import unit_square
from zsl.report.look import BLUE, INK, MUTED, PALETTE, POINTS, bare, legend, name_ticks, short, titles
from zsl.table.names import suggestion


def plot_roc(result: OneShotResult, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Each method's ROC curve and margin for one novel class, or averaged over all."""
    if name is not None and name not in result.reference.classes:
        raise ValueError(f"{name!r} is not a class of this experiment{suggestion(name, result.reference.classes)}")
    ax, lines, labels = unit_square(ax, "false-alarm rate", "hit rate"), [], []
    for method, colour in _coloured(result):
        outcomes = list(method.classes.values()) if name is None else [method.classes[name]]
        curve = np.mean([each.roc for each in outcomes], axis=0)
        lines += ax.plot(np.r_[0, ROC_POINTS], np.r_[0, curve], color=colour, linewidth=1.4, clip_on=False)
        labels.append(f"{np.mean([each.margin for each in outcomes]):.2f}  {short(method.method)}")
    legend(ax, lines, labels, loc="lower right")
    title = "mean over classes" if name is None else short(name)
    ax.set_title(title, color=INK, size=POINTS + 1, **text_style([title]))
    return ax


def plot_hit_rate_gains(result: OneShotResult, ax: Axes | None = None) -> Axes:
    """Each method's hit rate less the reference's, at every false-alarm rate, with a standard error each way."""
    ax, lines, labels = bare(ax, "both"), [], []
    for method, colour in _coloured(result):
        if method is not result.reference:
            gains = np.array([own.roc - result.reference.classes[name].roc for name, own in method.classes.items()])
            mean, error = gains.mean(0), gains.std(0, ddof=1) / np.sqrt(len(gains))
            ax.fill_between(ROC_POINTS, mean - error, mean + error, color=colour, alpha=0.18, linewidth=0)
            lines += ax.plot(ROC_POINTS, mean, color=colour, linewidth=1.4)
            labels.append(short(method.method))
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.set_xlim(0, 1)
    titles(ax, "false-alarm rate", f"hit rate less that of {short(result.reference.method)}")
    legend(ax, lines, labels, loc="best")
    return ax


def plot_margins(result: OneShotResult, method: str | None = None, ax: Axes | None = None) -> Axes:
    """Each class's margin under one method, by default the first, from best to worst beside the reference's."""
    own = result.methods[0] if method is None else result[method]
    ax, order, names = bare(ax, "y"), np.argsort(-own.margins, kind="stable"), list(own.classes)
    bars = ax.bar(range(len(order)), own.margins[order], color=BLUE)
    dots = ax.scatter(range(len(order)), result.reference.margins[order], 9, INK, zorder=3)
    name_ticks(ax.xaxis, [names[at] for at in order], most=120, size=POINTS if len(names) < 40 else 5.5)
    ax.margins(x=0.005)
    titles(ax, y="margin")
    labels = [short(own.method), short(result.reference.method)]
    legend(ax, [bars, dots], labels, loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
    return ax


def _coloured(result: OneShotResult) -> list[tuple[MethodResult, str]]:
    return list(zip(dict.fromkeys([*result.methods, result.reference]), cycle(PALETTE)))
