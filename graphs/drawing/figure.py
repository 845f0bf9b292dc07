"""Drawing with matplotlib alone."""

from __future__ import annotations

import io
import textwrap
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.cpds import Computed, Intervention
from graphs.cpds.base import BINARY, as_names
from graphs.drawing.layout import DOTS, GAP, MARGIN, Block, arrange, blocks, reads_upward
from graphs.drawing.style import INKS, SHADES, is_fixed_link, text_style, visibility
from graphs.evidence import UNOBSERVED, Findings, pairs, state_positions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from graphs.network import Network

POINTS, LETTER, LINE, PADDING = 10, 0.082, 0.17, 0.26  # the font's size; then inches at that size
PLATE = "#f6f6f6"
MOST_IN_NOTEBOOK = 150  # nodes, after folding


def draw(
    network: Network,
    ax: Axes | None = None,
    *,
    row: int | None = None,
    evidence: Findings = None,
    likelihood: Findings = None,
    fold: bool = True,
    keep: str | Iterable[str] = (),
    legend: bool = True,
) -> Axes:
    """Draw the network in layers, on a new figure of the right size unless ``ax`` is given.

    Dark nodes are always observed, light ones in training only and white ones never. Thick arrows are fixed
    links. Repeated nodes ``fold`` into a plate, which shows a few of them and those in ``keep``. With ``row``, or
    with evidence, each node also shows its posterior in that row.
    """
    if ax is None:
        import matplotlib.pyplot as plt

        return _paint(network, plt.figure().add_axes((0, 0, 1, 1)), True, row, evidence, likelihood, fold, keep, legend)
    return _paint(network, ax, False, row, evidence, likelihood, fold, keep, legend)


def to_svg(network: Network) -> str | None:
    """The picture that a notebook shows, unless it would be too large to read."""
    from matplotlib.figure import Figure

    if not 0 < sum(len(block.shown) for block in blocks(network, True, ())) <= MOST_IN_NOTEBOOK:
        return None
    figure, text = Figure(), io.StringIO()
    _paint(network, figure.add_axes((0, 0, 1, 1)), True, None, None, None, True, (), True)
    figure.savefig(text, format="svg")
    return text.getvalue()


def _paint(
    network: Network,
    ax: Axes,
    resize: bool,
    row: int | None,
    evidence: Findings,
    likelihood: Findings,
    fold: bool,
    keep: str | Iterable[str],
    legend: bool,
) -> Axes:
    evidence, likelihood = pairs(evidence), pairs(likelihood)
    row = 0 if row is None and (evidence or likelihood) else row
    stated = [node for node, _ in (*evidence, *likelihood)]
    parts = blocks(network, fold, [network[node].node for node in (*as_names(keep), *stated)])
    lines = {node: _name(network, node) for block in parts for node in block.shown}
    observed = set()
    if row is not None:
        for node, beliefs in _posteriors(network, lines, row, evidence, likelihood).items():
            lines[node] += beliefs
        found = {node: state_positions(node, value, network.states(node)).ravel() for node, value in evidence}
        observed = {node for node, positions in found.items() if positions[row % len(positions)] != UNOBSERVED}

    widths = {node: PADDING + LETTER * max(2, *map(_letters, text)) for node, text in lines.items()}
    height = PADDING / 1.6 + LINE * max(map(len, lines.values()))
    layout, step = arrange(network, parts, widths), (height + 0.6) * (1 if reads_upward(network) else -1)
    at = {node: np.array([x, layer * step]) for node, (x, layer) in layout.positions.items()}
    sides = np.sign(step) * (height / 2 + MARGIN) * np.array([-1, 1])  # a lane runs straight through its layer
    bends = {
        edge: [np.array([x, layer * step + side]) for x, layer in its for side in sides]
        for edge, its in layout.waypoints.items()
    }
    corners = [at[node] + sign * np.array([widths[node], height]) / 2 for node in at for sign in (-1, 1)]
    corners += [point for points in bends.values() for point in points]
    scale = _frame(ax, np.min(corners, 0) - (0.3, 0.3 + 0.3 * legend), np.max(corners, 0) + 0.3, resize, legend)

    style = text_style(line for text in lines.values() for line in text)
    style.update(ha="center", va="center")
    seen = {node: visibility(network[node], observed) for node in at}
    boxes = {}
    for node, text in lines.items():
        size = widths[node], PADDING / 1.6 + LINE * len(text)
        boxes[node] = _box(ax, at[node], size, 0.16, facecolor=SHADES[seen[node]], linewidth=scale, zorder=3)
        for i, line in enumerate(text):
            x, y = at[node] + (0, LINE * ((len(text) - 1) / 2 - i))
            name = i < len(_name(network, node))
            ax.text(x, y, line, color=INKS[seen[node]], size=POINTS * scale * (1 if name else 0.85), zorder=4, **style)
    for (parent, child), points in bends.items():
        thickness = (2.4 if is_fixed_link(parent, network[child]) else 0.8) * scale
        _arrow(ax, [at[parent], *points, at[child]], boxes[parent], boxes[child], thickness, scale)
    for block in parts:
        if block.folded:
            _plate(ax, network, block, at, widths, max(boxes[node].get_height() for node in block.shown), scale)
    if legend:
        _legend(ax, set(seen.values()), any(is_fixed_link(p, network[child]) for p, child in bends), scale)
    return ax


def _name(network: Network, node: str) -> list[str]:
    cpd = network[node]
    name = f"do({node} = {cpd.state})" if isinstance(cpd, Intervention) else node
    return (textwrap.wrap(name, 20, max_lines=3, placeholder="…") or [name]) + ["(no parameters)"] * bool(cpd.missing)


def _letters(line: str) -> float:
    return sum(1.7 if unicodedata.east_asian_width(c) in "WF" else 1.15 if c.isupper() else 0.95 for c in line)


def _posteriors(
    network: Network, nodes: Iterable[str], row: int, evidence: Findings, likelihood: Findings
) -> dict[str, list[str]]:
    """For each node with states, a line for each of its likeliest ones."""
    found = dict(network.marginals([n for n in nodes if n in network.discrete], evidence, likelihood))
    found |= {node: network.query(node) for node in nodes if isinstance(network[node], Computed)}
    lines = {}
    for node, posterior in found.items():
        if not 0 <= row < len(posterior.probs):
            raise ValueError(f"There is no row {row}: the rows are 0 to {len(posterior.probs) - 1}.")
        probs = posterior.probs[row]
        likeliest = [i for i in np.argsort(-probs, kind="stable")[:3] if probs[i] >= min(0.005, probs.max())]
        named = [f"{str(posterior.states[i])[:24]} {probs[i]:.2f}" for i in likeliest]
        lines[node] = [f"p = {probs[1]:.2f}"] if posterior.states == BINARY else named
    return lines


def _frame(ax: Axes, low: np.ndarray, high: np.ndarray, resize: bool, legend: bool) -> float:
    """Make the data's units inches. Returns how much smaller things must be to fit an axis that was given."""
    spare = max(0, 5.6 * legend - (high - low)[0]) / 2
    low, high = low - (spare, 0), high + np.array([spare, 0])
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()
    figure: Any = ax.figure
    if resize:
        figure.set_size_inches(high - low)
    return min(ax.get_position(original=True).size * figure.bbox.size / figure.dpi / (high - low))


def _box(ax: Axes, centre: np.ndarray, size: tuple[float, float], rounding: float, **style: Any) -> Any:
    from matplotlib.patches import FancyBboxPatch

    corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
    return ax.add_patch(FancyBboxPatch(corner, *size, boxstyle=f"round,pad=0,rounding_size={rounding}", **style))


def _arrow(ax: Axes, points: list[np.ndarray], start: Any, end: Any, thickness: float, scale: float) -> None:
    from matplotlib.patches import FancyArrowPatch

    level = points[0][1] == points[-1][1]
    if not level:  # leave and arrive by the facing sides, so as not to pass behind a neighbour
        points = [_facing(start, points[0], points[1]), *points[1:-1], _facing(end, points[-1], points[-2])]
    for i, (here, there) in enumerate(pairwise(points), 2):
        arrow = FancyArrowPatch(
            tuple(here),
            tuple(there),
            arrowstyle="-|>" if i == len(points) else "-",
            connectionstyle=f"arc3,rad={-0.5 * level}",
            patchA=start if level else None,
            patchB=end if level else None,
            shrinkA=0,
            shrinkB=0,
            mutation_scale=11 * scale,
            linewidth=thickness,
            color="#222222",
            zorder=2,
        )
        ax.add_patch(arrow)


def _facing(box: Any, centre: np.ndarray, other: np.ndarray) -> np.ndarray:
    across, up = other - centre
    reach = box.get_width() / 2 - 0.08
    return centre + np.array([reach * np.tanh(across / 1.5), np.sign(up) * box.get_height() / 2])


def _plate(
    ax: Axes,
    network: Network,
    block: Block,
    at: dict[str, np.ndarray],
    widths: dict[str, float],
    height: float,
    scale: float,
) -> None:
    first, last = block.shown[0], block.shown[-1]
    left, right, y = at[first][0] - widths[first] / 2, at[last][0] + widths[last] / 2, at[last][1]
    size = right - left + 2 * MARGIN, height + 2 * MARGIN + LINE / 2
    centre = np.array([(left + right) / 2, y - LINE / 4])
    _box(ax, centre, size, 0.05, facecolor=PLATE, edgecolor="#999999", linewidth=0.8 * scale, zorder=1)
    ax.text(right - widths[last] - (DOTS + GAP) / 2, y, "⋯", ha="center", va="center", size=1.3 * POINTS * scale)
    inner = network.graph.subgraph(block.members).size()
    count = f"× {len(block.members):,}" + f"; arrows within: {inner:,}" * bool(inner)
    backing = {"facecolor": PLATE, "edgecolor": "none", "pad": 0}
    x, y = right + MARGIN / 2, centre[1] - size[1] / 2 + 0.03
    ax.text(x, y, count, ha="right", va="bottom", size=7.5 * scale, bbox=backing)


def _legend(ax: Axes, seen: set[str], fixed: bool, scale: float) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    keys: list[Any] = [Patch(fc=shade, ec="black", label=name) for name, shade in SHADES.items() if name in seen]
    keys += [Line2D([], [], color="#222222", linewidth=2.4 * scale, label="fixed link")] * fixed
    ax.legend(handles=keys, loc="lower center", ncols=4, frameon=False, fontsize=7.5 * scale, columnspacing=1.2)
