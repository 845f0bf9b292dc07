"""Naming the rows and the evidence that leave no possible state."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphs.engines import Exact, Problem
from graphs.errors import ImpossibleEvidence, Refusal, TooLarge, listing
from graphs.factor import Factor
from graphs.potential import Potential


def impossible_rows(problem: Problem, empty: np.ndarray, policy: str, certain: bool) -> None:
    """Act on the rows to which an engine gave no weight. Unless it is ``certain``, that is checked first."""
    if policy not in ("raise", "nan"):
        raise ValueError(f"impossible must be 'raise' or 'nan'; got {policy!r}.")
    if not empty.any():
        return
    rows = np.flatnonzero(empty)
    try:
        if not certain and (missed := rows[_possible(problem.take(rows))]).size:
            raise Refusal(
                f"The engine found no possible state in rows {listing(missed.tolist())}, though there is one. "
                "Use more samples, or another engine."
            )
        nodes = _conflict(problem.take(rows[:1])) if policy == "raise" else []
    except TooLarge:
        nodes = list(problem.owners[problem.stated :])
    if policy == "raise":
        raise ImpossibleEvidence(rows.tolist(), list(dict.fromkeys(nodes)))


def _possible(problem: Problem) -> np.ndarray:
    return Exact().joint(problem, ()).weights.logs() > -np.inf


def _conflict(row: Problem) -> list[str]:
    """The nodes of a smallest-by-inclusion set of evidence that is impossible by itself.

    Each round tries the culprits so far with the first 0, 1, 2, … suspects, as the rows of one query. The suspect
    that tips it is a culprit, and the ones after it are cleared.
    """
    suspects = [i for i in range(row.stated, len(row.factors)) if not row.factors[i].potential.weights().all()]
    culprits: list[int] = []
    while True:
        trials = np.arange(len(suspects) + 1)
        factors = list(row.take(np.zeros_like(trials)).factors)
        for i in range(row.stated, len(factors)):
            applies = trials > suspects.index(i) if i in suspects else np.full(len(trials), i in culprits)
            weights = row.factors[i].potential.weights().reshape(-1, 1)
            factors[i] = Factor(factors[i].nodes, Potential.of(np.where(applies, weights, 1.0)))
        tipped = _possible(replace(row, factors=tuple(factors), rows=len(trials), observed=(), memo={})).argmin()
        if tipped == 0:
            return [row.owners[i] for i in sorted(culprits)]
        culprits.append(suspects[tipped - 1])
        del suspects[tipped - 1 :]
