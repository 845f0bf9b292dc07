"""An estimator's variant in a file. A stock one is kept by name, and a user's own leaves only its edited network."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import networkx as nx

from graphs.storage.archive import Damaged
from graphs.storage.catalogue import State, attributes_of, with_attributes


class VariantNeeded(ValueError):
    """A loaded model was asked for something that takes its user's own variant function."""


@dataclass(frozen=True)
class AbsentVariant:
    """Stands in a loaded model for a variant function that was not supplied."""

    name: str

    def __call__(self, network: Any) -> NoReturn:
        raise VariantNeeded(
            f"This model was edited by your own variant {self.name!r}, and a file holds no code. It predicts as it "
            "did, but to change its candidates or fit it again it needs the function: load it with "
            "zsl.load(path, variant=function), or --variant FILE.py:FUNCTION."
        )


@dataclass(frozen=True)
class StockVariant:
    """Stands in a file for a function of :mod:`zsl.variants`, with its keyword arguments."""

    name: str
    options: dict[str, Any]

    @classmethod
    def restored(cls, state: State) -> Any:
        from zsl.variants import VARIANTS

        edit = VARIANTS[state["name"]].edit
        return partial(edit, **state["options"]) if state["options"] else edit


def estimator_state(estimator: Any) -> State:
    return attributes_of(estimator) | {"variant": _storable(estimator.variant)}


def restored_estimator(cls: Any, state: State) -> Any:
    """A variant's name can point to a Python file, which a loaded model must never run."""
    if not all(map(_is_self_contained, _names(state.get("variant")))):
        raise Damaged("its variant names another file")
    return with_attributes(cls, state)


def _storable(variant: Any) -> Any:
    if isinstance(variant, list | tuple):
        return type(variant)(map(_storable, variant))
    if variant is None or isinstance(variant, AbsentVariant):
        return variant
    from zsl.variants.names import IN_FILE, VARIANTS, named_variant, steps_of

    if isinstance(variant, str):
        if _is_self_contained(variant):
            return variant
        if len(steps := steps_of(variant)) > 1:
            return _storable(steps)
        own = IN_FILE.fullmatch(variant.strip())
        return AbsentVariant(own[2]) if own else _storable(named_variant(variant))  # which reads a table of groups
    edit, options = (variant.func, variant.keywords) if isinstance(variant, partial) else (variant, {})
    if name := next((name for name, named in VARIANTS.items() if named.edit is edit), None):
        plain = {key: list(value.edges) if isinstance(value, nx.DiGraph) else value for key, value in options.items()}
        return StockVariant(name, plain)
    return AbsentVariant(getattr(edit, "__name__", type(edit).__name__))


def _is_self_contained(name: str) -> bool:
    from zsl.variants.names import VARIANTS

    steps = (step.strip().partition("=") for step in name.split("+"))
    return not name or all(stem in VARIANTS and (not value or VARIANTS[stem].read is float) for stem, _, value in steps)


def _names(variant: Any) -> Iterator[str]:
    if isinstance(variant, str):
        yield variant
    for each in variant if isinstance(variant, list | tuple) else ():
        yield from _names(each)
