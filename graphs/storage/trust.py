"""The caller's own classes and functions. A file holds only their names, and the caller supplies the code."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

Trusted: TypeAlias = Callable[..., Any] | str | Iterable[Callable[..., Any] | str]


class Trust:
    """Classes and functions, given themselves or by their dotted names."""

    def __init__(self, trusted: Trusted) -> None:
        listed = [trusted] if isinstance(trusted, str) or callable(trusted) else list(trusted)
        self._known = {}
        for each in listed:
            try:
                self._known[each if isinstance(each, str) else dotted(each)] = _resolved(each)
            except (ImportError, AttributeError, ValueError) as error:
                raise ValueError(f"cannot trust {each!r}: give a class, a function or its dotted name") from error

    @property
    def names(self) -> set[str]:
        return set(self._known)

    def find(self, name: str) -> Any:
        """What has this dotted name, or else the same last name, since scripts move and are imported in many ways."""
        alike = [each for known, each in self._known.items() if _last(known) == _last(name) != "<lambda>"]
        return self._known.get(name, alike[0] if len(alike) == 1 else None)


def dotted(named: Any) -> str:
    return f"{named.__module__}.{named.__qualname__}"


def untrusted(names: Iterable[str]) -> ValueError:
    names = sorted(names)
    return ValueError(
        f"the model needs code that is not loaded unasked: {', '.join(names)}. If you know that code and trust the "
        f"file, pass the classes or their names, as in load(path, trusted={names}), or use --trust"
    )


def _resolved(each: Any) -> Any:
    return pkgutil.resolve_name(each) if isinstance(each, str) else each


def _last(name: str) -> str:
    return name.rpartition(".")[2]
