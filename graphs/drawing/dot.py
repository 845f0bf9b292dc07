"""Graphviz's DOT language."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graphs.drawing.layout import reads_upward
from graphs.drawing.style import INKS, SHADES, is_fixed_link, visibility

if TYPE_CHECKING:
    from graphs.network import Network


def to_dot(network: Network) -> str:
    """Every node and arrow as DOT text, with the shades and thick links of :meth:`draw`."""
    lines = [f"rankdir={'BT' if reads_upward(network) else 'TB'};", "node [style=filled];"]
    for cpd in network.cpds:
        seen = visibility(cpd)
        label = _quoted(cpd.node.replace("&", "&amp;"))  # Graphviz reads entities in labels
        lines.append(f'{_quoted(cpd.node)} [label={label}, fillcolor="{SHADES[seen]}", fontcolor="{INKS[seen]}"];')
    for parent, child in network.graph.edges:
        thick = " [penwidth=3]" if is_fixed_link(parent, network[child]) else ""
        lines.append(f"{_quoted(parent)} -> {_quoted(child)}{thick};")
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
