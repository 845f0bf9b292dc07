"""Inference engines. Each sees only factors, so every one works with every CPD."""

from graphs.engines.enumeration import Enumeration
from graphs.engines.exact import Exact, Plan
from graphs.engines.importance import Importance
from graphs.engines.loopy import Loopy
from graphs.engines.mean_field import MeanField
from graphs.engines.pgmpy import PgmpyElimination, PgmpyPropagation
from graphs.engines.protocol import Answer, Engine, Problem
from graphs.errors import unknown

ENGINES: dict[str, Engine] = {
    "exact": Exact(),
    "enumeration": Enumeration(),
    "pgmpy-ve": PgmpyElimination(),
    "pgmpy-bp": PgmpyPropagation(),
    "loopy": Loopy(),
    "mean-field": MeanField(),
    "importance": Importance(),
}


def resolve_engine(engine: str | Engine) -> Engine:
    """An engine, given itself or its name."""
    if isinstance(engine, str) and engine in ENGINES:
        return ENGINES[engine]
    if isinstance(engine, type) or not isinstance(engine, Engine):
        raise unknown("an engine", engine, ENGINES)
    return engine


__all__ = [
    "ENGINES",
    "Answer",
    "Engine",
    "Enumeration",
    "Exact",
    "Importance",
    "Loopy",
    "MeanField",
    "PgmpyElimination",
    "PgmpyPropagation",
    "Plan",
    "Problem",
    "resolve_engine",
]
