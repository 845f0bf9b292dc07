"""A user's own variant is code, so a file keeps the network that it made and only the function's name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

from graphs.storage.catalogue import State, attributes_of


@dataclass(frozen=True)
class AbsentVariant:
    """Stands in a loaded model for a variant function that was not supplied."""

    name: str

    def __call__(self, network: Any) -> NoReturn:
        raise ValueError(
            f"This model was edited by your own variant {self.name!r}, and a file holds no code. It predicts as it "
            "did, but to change its candidates or fit it again it needs the function: load it with "
            "zsl.load(path, variant=function), or --variant FILE.py:FUNCTION."
        )


def estimator_state(estimator: Any) -> State:
    return attributes_of(estimator) | {"variant": _without_code(estimator.variant)}


def _without_code(variant: Any) -> Any:
    if isinstance(variant, list | tuple):
        return type(variant)(map(_without_code, variant))
    if not callable(variant) or isinstance(variant, AbsentVariant):
        return variant
    return AbsentVariant(getattr(variant, "__name__", type(variant).__name__))
