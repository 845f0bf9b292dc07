"""Exact inference: a small compiler from a product of factors to array operations over rows."""

from graphs.engines.exact.engine import Exact
from graphs.engines.exact.plan import Plan

__all__ = ["Exact", "Plan"]
