"""BIF files, read and written through pgmpy.

BIF has no quoting, so a character that would break it is written as ``_x20_``, with its code in hexadecimal,
and restored on reading. A ``states`` property keeps states that are numbers or Booleans from turning into text.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from graphs.atomic import atomic_path
from graphs.cpds import Table

if TYPE_CHECKING:
    from graphs.network import Network

_UNSAFE = re.compile(
    r"""[\s,;|"/(){}\[\]]|_(?=x[0-9A-F]+)|v(?=ariable)|p(?=ro(bability|perty))|t(?=able)|d(?=efault)"""
)
_ESCAPED = re.compile(r"_x([0-9A-F]{2,5})_")
_EMPTY = "_x00_"
_STATE_TYPES: dict[str, Callable[[str], Hashable]] = {"bool": lambda text: text == "True", "int": int, "float": float}


def write_bif(network: Network, path: str | os.PathLike[str]) -> None:
    """Write a network of ordinary tables. For any other, export one row with ``to_pgmpy`` first."""
    from pgmpy.readwrite import BIFWriter

    names: dict[str, str] = {}
    for node in network:
        names[node] = _escaped(node)
        if list(map(str.lower, names.values())).count(names[node].lower()) > 1:  # pgmpy reads names without case
            names[node] = "".join(f"_x{ord(letter):02X}_" for letter in node)
    tables = [Table.from_pgmpy(cpd) for cpd in network.to_pgmpy().cpds]
    written = [t.renamed(names).changed(states=tuple(_escaped(str(state)) for state in t.states)) for t in tables]
    model = type(network)(written).to_pgmpy()
    for table in tables:
        kinds = {type(state).__name__ for state in table.states}
        if len(kinds) == 1 and kinds <= _STATE_TYPES.keys():
            model.nodes[names[table.node]]["states"] = kinds.pop()
    with atomic_path(path) as draft:
        draft.write_text(str(BIFWriter(model)), encoding="utf-8")


def read_bif(cls: type[Network], path: str | os.PathLike[str]) -> Network:
    """Read a network from a BIF file in UTF-8."""
    from pgmpy.readwrite import BIFReader

    try:
        lines = Path(path).read_text(encoding="utf-8-sig").split("\n")
        reader = BIFReader(string="".join(f"{line.rstrip()}\n" for line in lines), include_properties=True)
        reader.include_properties = False  # pgmpy's model takes only properties of the form `name = value`
        network = cls.from_pgmpy(reader.get_model())
        if not len(network):
            raise ValueError("it declares no variable")
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise ValueError(f"{path} is not a complete BIF file in UTF-8: {error}") from error
    names = {node: _restored(node) for node in network}
    cpds = []
    for cpd in network.cpds:
        stated = [kind for kind in _STATE_TYPES if f"states = {kind}" in reader.variable_properties[cpd.node]]
        convert = _STATE_TYPES[stated[0]] if stated else _restored
        cpds.append(cpd.renamed(names).changed(states=tuple(convert(str(state)) for state in cpd.states)))
    return cls(cpds)


def _escaped(name: str) -> str:
    return _UNSAFE.sub(lambda match: f"_x{ord(match[0]):02X}_", name) or _EMPTY


def _restored(name: str) -> str:
    return "" if name == _EMPTY else _ESCAPED.sub(lambda match: chr(int(match[1], 16)), name)
