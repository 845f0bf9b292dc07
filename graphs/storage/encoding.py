"""From objects to JSON values and arrays.

None, booleans, integers, text and finite floats stand for themselves, and a JSON list is a tuple. Anything else is
listed once in ``objects``, after its parts, and is referred to as ``{"@": position}``: so what was shared stays shared.
"""

from __future__ import annotations

import inspect
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphs.storage.archive import padded
from graphs.storage.catalogue import Catalogue, attributes_of
from graphs.storage.trust import dotted

ARRAY_KINDS = "biufcSUmM"
_SKOPS_LIBRARIES = ("sklearn", "scipy", "numpy", "xgboost", "lightgbm", "catboost")


class Encoder:
    """Collects the ``objects``, the ``arrays``, and the ``foreign`` values that are left to skops."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[np.ndarray] = []
        self.foreign: list[Any] = []
        self._offset = 0
        self._positions: dict[int, tuple[Any, int | None]] = {}  # each value is kept, so that its id is not reused
        self._owners: list[str] = []

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind is tuple:
            return [self.encode(part) for part in value]
        if id(value) not in self._positions:
            self._positions[id(value)] = value, None
            described = self._described(value)
            self._positions[id(value)] = value, len(self.objects)
            self.objects.append(described)
        if (position := self._positions[id(value)][1]) is None:
            raise self._refusal(f"a {kind.__name__} that contains itself", "break the cycle")
        return {"@": position}

    def _described(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        if name := self.catalogue.name_of(kind):
            return {"type": name, "state": self._state(kind, self.catalogue.entries[name].state(value))}
        if kind in (np.ndarray, np.memmap) or isinstance(value, np.generic):
            return self._array(value)
        if kind is float:
            return {"type": "float", "text": repr(value)}
        if kind in (list, set, frozenset):
            return {"type": kind.__name__, "items": self.encode(tuple(value))}
        if kind in (range, slice):
            return {"type": kind.__name__, "items": self.encode((value.start, value.stop, value.step))}
        if isinstance(value, Mapping) and kind.__module__ in ("builtins", "collections"):
            return {"type": "dict", "items": self.encode(tuple(value.items()))}
        if isinstance(value, os.PathLike):
            return {"type": "path", "text": os.fspath(value)}
        if inspect.isfunction(value) and "<" not in value.__qualname__:
            return {"type": "trusted", "name": dotted(value)}
        if inspect.isfunction(value) or inspect.ismethod(value):
            raise self._refusal(f"the function {value.__qualname__}", "define it with def, at the top of a module")
        if _is_plain(kind):
            return {"type": "trusted", "name": dotted(kind), "state": self._state(kind, attributes_of(value))}
        self.foreign.append(value)
        return {"type": "skops", "position": len(self.foreign) - 1}

    def _state(self, kind: type, state: dict[str, Any]) -> dict[str, Any]:
        encoded = {}
        for name, part in state.items():
            self._owners.append(f"{kind.__name__}.{name}")
            encoded[name] = self.encode(part)
            self._owners.pop()
        return encoded

    def _array(self, value: np.ndarray | np.generic) -> dict[str, Any]:
        array = np.asarray(value)
        if array.dtype.kind in "OT":
            return {"type": "objects", "shape": array.shape, "items": self.encode(tuple(array.flat))}
        if array.dtype.kind not in ARRAY_KINDS:
            raise self._refusal(f"an array of {array.dtype}", "keep its fields in arrays of their own")
        # The layout decides the order of BLAS's sums, and both it and the flag select numba's compiled code.
        order = "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"
        described = {"dtype": array.dtype.str, "shape": array.shape, "order": order, "offset": self._offset}
        self.arrays.append(array.T if order == "F" else array)
        self._offset += padded(array.nbytes)
        kind = "scalar" if isinstance(value, np.generic) else "array"
        return {"type": kind, **described, "writeable": array.flags.writeable}

    def _refusal(self, what: str, mend: str) -> ValueError:
        where = f", in {self._owners[-1]}," if self._owners else ""
        return ValueError(f"{what}{where} cannot be saved; {mend}")


def _is_plain(kind: type) -> bool:
    """Whether a class, outside the libraries that skops knows, keeps all its state in attributes."""
    if kind.__module__.partition(".")[0] in (*_SKOPS_LIBRARIES, "builtins"):
        return False
    by_default = all(getattr(kind, name) is getattr(object, name) for name in ("__new__", "__reduce__"))
    return by_default or (issubclass(kind, tuple) and hasattr(kind, "_asdict"))
