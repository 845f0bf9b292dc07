"""The classes that a file may hold. Each has a name of its own in the file, so moving a class breaks no file."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

State = dict[str, Any]


def attributes_of(value: Any) -> State:
    """An instance's attributes, less those that it only caches."""
    if isinstance(value, tuple):
        return value._asdict()  # type: ignore[attr-defined]
    state = value.__getstate__() or {}
    if isinstance(state, tuple):  # the attributes, then the slots
        state = {**(state[0] or {}), **state[1]}
    return {name: part for name, part in state.items() if name not in _cached(type(value))}  # type: ignore[arg-type]


def with_attributes(cls: Any, state: State) -> Any:
    """An instance that holds this state. An estimator's parameter that is newer than the file takes its default."""
    if issubclass(cls, tuple):
        return cls(**state)
    value = object.__new__(cls)
    if hasattr(cls, "get_params"):
        parameters = inspect.signature(cls).parameters.values()
        state = {each.name: each.default for each in parameters if each.default is not each.empty} | state
    if hasattr(cls, "__setstate__"):
        value.__setstate__(state)
    else:
        for name, part in state.items():
            if name.startswith("__"):
                raise KeyError(name)
            object.__setattr__(value, name, part)
    return value


def constructed(cls: Any, state: State) -> Any:
    """An instance from its constructor, which validates the state."""
    return cls(**state)


@dataclass(frozen=True)
class Entry:
    """Where a class is found today, as ``module:name``, and how an instance becomes plain values and back."""

    place: str
    state: Callable[[Any], State] = attributes_of
    build: Callable[[Any, State], Any] = with_attributes

    @property
    def is_plain(self) -> bool:
        """Whether the attributes are all there is to it, so that skops can hold it too."""
        return self == Entry(self.place)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Entries by their names in files. A module is imported only when a file holds one of its classes."""

    entries: Mapping[str, Entry]

    def extended(self, entries: Mapping[str, Entry | str]) -> Catalogue:
        added = {name: Entry(each) if isinstance(each, str) else each for name, each in entries.items()}
        return Catalogue({**self.entries, **added})

    def name_of(self, cls: type) -> str | None:
        return next((name for name, each in self.called(cls.__name__).items() if each is cls), None)

    def called(self, class_name: str) -> dict[str, type]:
        """The classes that Python calls so, by their names in files."""
        return {name: pkgutil.resolve_name(self.entries[name].place) for name in self._names.get(class_name, ())}

    def build(self, name: str, state: State) -> Any:
        entry = self.entries[name]
        return entry.build(pkgutil.resolve_name(entry.place), state)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name, entry in self.entries.items():
            names.setdefault(entry.place.partition(":")[2], []).append(name)
        return names


@cache
def _cached(cls: type) -> frozenset[str]:
    return frozenset(name for name, member in inspect.getmembers_static(cls) if isinstance(member, cached_property))


def _pipeline(pipeline: Any) -> State:
    return {"steps": pipeline.steps}  # without `memory`, a folder of pickles


NETWORKS = Catalogue({}).extended(
    {
        "Network": Entry("graphs.network:Network", lambda network: {"cpds": network.cpds}, constructed),
        "Input": "graphs.cpds.base:Input",
        "Table": "graphs.cpds.table:Table",
        "Classifier": "graphs.cpds.classifier:Classifier",
        "Computed": "graphs.cpds.classifier:Computed",
        "Mixture": "graphs.cpds.mixture:Mixture",
        "Signature": "graphs.cpds.signature:Signature",
        "Sensor": "graphs.cpds.sensor:Sensor",
        "Intervention": "graphs.cpds.intervention:Intervention",
        "Precomputed": "graphs.cpds.predictors:Precomputed",
        "Panel": "graphs.cpds.predictors:Panel",
        "KernelColumns": "graphs.cpds.predictors:KernelColumns",
        "engine.Exact": "graphs.engines.exact.engine:Exact",
        "engine.Enumeration": "graphs.engines.enumeration:Enumeration",
        "engine.Loopy": "graphs.engines.loopy:Loopy",
        "engine.MeanField": "graphs.engines.mean_field:MeanField",
        "engine.Importance": "graphs.engines.importance:Importance",
        "engine.PgmpyElimination": "graphs.engines.pgmpy:PgmpyElimination",
        "engine.PgmpyPropagation": "graphs.engines.pgmpy:PgmpyPropagation",
        "Pipeline": Entry("sklearn.pipeline:Pipeline", _pipeline, lambda cls, state: cls(state["steps"])),
        "DataFrame": Entry("pandas:DataFrame", lambda frame: frame.to_dict("split"), constructed),
        "Series": Entry("pandas:Series", lambda each: {"data": list(each), "index": list(each.index)}, constructed),
    }
)
