"""Several engines on the same query, side by side."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.engines import ENGINES, Answer, Engine, Problem, resolve_engine
from graphs.errors import Refusal, listing
from graphs.evidence import Findings, pairs, state_positions
from graphs.factor import Factor

if TYPE_CHECKING:
    import pandas as pd

    from graphs.network import Network

COLUMNS = ["rows", "ms per row", "largest distance", "mean distance", "agreement", "accuracy", "converged", "note"]


def compare_engines(
    network: Network,
    node: str,
    evidence: Findings = None,
    likelihood: Findings = None,
    *,
    engines: Iterable[str | Engine] | None = None,
    labels: Any = None,
    seconds: float = 2.0,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each engine, by default every one: its time, and how far it is from exact inference.

    Each engine gets as many of the rows, in one seeded order, as it can do in about ``seconds``; the column
    ``rows`` says how many, and the others refer to those. Distances are in total variation, ``agreement`` is the
    share of rows with the exact decision, and ``accuracy`` the share that match ``labels``. An engine that refuses
    gives its reason under ``note``.
    """
    import pandas as pd

    evidence, likelihood = pairs(evidence), pairs(likelihood)
    problem = network.problem([node], evidence, likelihood)
    truth = None if labels is None else state_positions(node, labels, network.states(node))
    if truth is not None and truth.shape != (problem.rows,):
        raise ValueError(f"labels needs one state of {node!r} for each of the {problem.rows} rows.")
    try:
        exact = network.query(node, evidence, likelihood, impossible="nan").probs
    except Refusal:
        exact = None
    if exact is not None and (empty := np.flatnonzero(np.isnan(exact[:, 0]))).size:
        raise ValueError(f"The evidence is impossible in rows {listing(empty)}. Compare the engines without them.")
    order, table = np.random.default_rng(seed).permutation(problem.rows), {}
    for engine in ENGINES if engines is None else [engines] if isinstance(engines, str) else engines:
        try:
            rows, took, answer = _timed(resolve_engine(engine), problem, node, order, seconds)
        except Refusal as refusal:
            table[str(engine)] = {"rows": 0, "note": f"Refused. {refusal}"}
            continue
        probs = answer.weights.normalised()[0].weights().T
        line = table[str(engine)] = {"rows": len(rows), "ms per row": 1e3 * took / len(rows), "note": ""}
        if exact is not None:
            distance = np.abs(probs - exact[rows]).sum(1) / 2
            chosen = exact[rows, probs.argmax(1)]
            line |= {"largest distance": distance.max(), "mean distance": distance.mean()}
            line["agreement"] = np.mean(chosen >= exact[rows].max(1) - 1e-12)
        if truth is not None:
            line["accuracy"] = np.mean(probs.argmax(1) == truth[rows])
        line["converged"] = np.mean(answer.diagnostics.get("converged", True))
        if "effective_samples" in answer.diagnostics:
            line["note"] = f"A median of {np.median(answer.diagnostics['effective_samples']):,.0f} effective samples."
    columns = [name for name in COLUMNS if name != "accuracy" or truth is not None]
    return pd.DataFrame(list(table.values()), pd.Index(table, name="engine"), columns)


def _timed(
    engine: Engine, problem: Problem, node: str, order: np.ndarray, seconds: float
) -> tuple[np.ndarray, float, Answer]:
    """Run on ever more rows while time allows. Imports are paid for beforehand, and compiling by the first run."""
    engine.joint(Problem((Factor([node], [0.0, 0.0]),), (node,), {node: 2}, rows=1, fixed=1, stated=1), (node,))
    count = 1
    for attempt in range(len(order) + 1):
        rows = order[:count] if count < len(order) else np.arange(len(order))
        part = problem.take(rows) if count < len(order) else problem
        start = time.perf_counter()
        answer = engine.joint(part, (node,))
        took = time.perf_counter() - start
        more = min(len(order), 30 * count, int(count * seconds / max(took, 1e-9)))
        if more < min(2 * count, len(order) + (count == len(order))) and (attempt or took > 2 * seconds):
            break
        count = max(more, 1)
    return rows, took, answer
