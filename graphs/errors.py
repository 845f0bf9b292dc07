"""What can go wrong, and how to say it. Every error is a ``ValueError``."""

from collections.abc import Hashable, Iterable, Sequence
from difflib import get_close_matches
from numbers import Real

import numpy as np


class ImpossibleEvidence(ValueError):
    """The stated evidence has probability 0 in some ``rows``; ``nodes`` conflict in the first of them."""

    def __init__(self, rows: Sequence[int], nodes: Sequence[str]) -> None:
        super().__init__(rows, nodes)
        self.rows, self.nodes = tuple(rows), tuple(nodes)

    def __str__(self) -> str:
        cause = f"the evidence on {listing(self.nodes)}" if self.nodes else "the network itself"
        return (
            f"Probability 0 in row{'s' * (len(self.rows) > 1)} {listing(self.rows)}: in row {self.rows[0]}, "
            f"{cause} leaves no possible state. Give uncertain evidence as a likelihood without zeros, "
            "or pass impossible='nan' to get the other rows."
        )


class MissingParameters(ValueError):
    """A CPD that a query needs has no parameters yet."""


class Refusal(ValueError):
    """An engine cannot answer this query, though another might."""


class TooLarge(Refusal):
    """The query would pass the engine's memory budget."""


class NotConverged(UserWarning):
    """An iterative method stopped before it settled, or a sampler's draws are too few to trust."""


def listing(names: Iterable[Hashable], most: int = 8) -> str:
    """Names for a message: the first few, then a count of the rest."""
    names = [name.item() if isinstance(name, np.generic) else name for name in names]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest


def unknown(what: str, name: object, known: Iterable[Hashable]) -> ValueError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    spelled = {str(each): each for each in known}
    near = get_close_matches(str(name), spelled, n=1)
    mend = f"Did you mean {spelled[near[0]]!r}?" if near else f"Choose from {listing(spelled.values())}."
    return ValueError(f"{name!r} is not {what}. {mend}")


def as_count(value: float, name: str) -> int:
    """A whole number of at least 1, however it is written: 1e4 will do."""
    if not (isinstance(value, Real) and value >= 1 and value % 1 == 0):
        raise ValueError(f"{name} must be a whole number, at least 1; got {value!r}.")
    return int(value)
