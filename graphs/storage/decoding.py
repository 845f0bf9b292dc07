"""From JSON values and arrays back to objects. Nothing is imported or called because the file names it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from graphs.storage.archive import FORMAT, Contents, Damaged
from graphs.storage.catalogue import Catalogue, with_attributes
from graphs.storage.encoding import ARRAY_KINDS
from graphs.storage.foreign import load_foreign
from graphs.storage.trust import Trust, untrusted

_CONTAINERS: dict[str, Callable[[Any], Any]] = {
    "list": list,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "range": lambda items: range(*items),
    "slice": lambda items: slice(*items),
}


class Decoder:
    """Builds the file's objects in turn. Each refers only to earlier ones."""

    def __init__(self, contents: Contents, catalogue: Catalogue, trust: Trust) -> None:
        self._contents, self._catalogue, self._trust = contents, catalogue, trust
        self._objects: list[Any] = []
        self._foreign: list[Any] = []

    def root(self) -> Any:
        manifest = self._contents.manifest
        needed = {each["name"] for each in manifest["objects"] if each["type"] == "trusted"}
        if strangers := [name for name in needed if self._trust.find(name) is None]:
            raise untrusted(strangers)
        if self._contents.estimators:
            self._foreign = load_foreign(self._contents.estimators, self._catalogue, self._trust.names)
        for described in manifest["objects"]:
            self._objects.append(self._built(described))
        return self._decode(manifest["root"])

    def _decode(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self._objects[value["@"]]
        return tuple([self._decode(part) for part in value]) if isinstance(value, list) else value

    def _built(self, described: dict[str, Any]) -> Any:
        state = {name: self._decode(part) for name, part in described.get("state", {}).items()}
        match described["type"]:
            case kind if kind in self._catalogue.entries:
                return self._catalogue.build(kind, state)
            case kind if kind in _CONTAINERS:
                return _CONTAINERS[kind](self._decode(described["items"]))
            case "array":
                return self._array(described)
            case "scalar":
                return self._array(described)[()]
            case "objects":
                return np.fromiter(self._decode(described["items"]), object).reshape(described["shape"])
            case "float":
                return float(described["text"])
            case "path":
                return Path(described["text"])
            case "skops":
                return self._foreign[described["position"]]
            case "trusted":
                found = self._trust.find(described["name"])
                return with_attributes(found, state) if "state" in described else found
        raise ValueError(
            f"the file holds a {described['type']!r}, which is unknown here; open it with zsl.load, and if that "
            f"fails too, upgrade with pip install --upgrade {FORMAT}"
        )

    def _array(self, described: dict[str, Any]) -> np.ndarray:
        """A view of the file's bytes, so numpy itself refuses one that reaches past them."""
        try:
            dtype, shape, offset = np.dtype(str(described["dtype"])), described["shape"], described["offset"]
            if dtype.kind not in ARRAY_KINDS or not dtype.itemsize or min([offset, *shape]) < 0:
                raise ValueError(f"an array of {dtype} is shaped {shape}")
            array: np.ndarray = np.ndarray(shape, dtype, self._contents.arrays, offset, order=described["order"])
        except ValueError as error:
            raise Damaged(error) from error
        array = array.astype(dtype.newbyteorder("="), copy=False)
        array.flags.writeable = described["writeable"]
        return array
