"""A person in the loop, who answers questions about the attributes and is sometimes wrong."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

ERROR = 0.1


def interview(
    model: Any, X: Any, y: Any, questions: int, *, error: float = ERROR, at_random: bool = False, seed: int = 0
) -> Iterator[np.ndarray]:
    """Yield log-probabilities (rows, ``model.classes_``) before the first question and after each.

    Each row is asked the question expected to say most about its class, or a random one, and none twice. The
    simulated person answers as the description of the row's class ``y`` does, but names another state with
    probability ``error``. An answer enters as a likelihood, so a wrong one rules no class out.
    """
    if not 0 < error < 0.5:
        raise ValueError(f"error is the chance of a wrong answer, and must be above 0 and under 0.5; got {error}.")
    network, rng = model.network_.bind({"x": X}), np.random.default_rng(seed)
    links, truth = network["z"].links, model.task_.table.select(network.states("z")).index(y)
    if not 0 <= questions <= len(links):
        raise ValueError(f"There are {len(links)} attributes to ask about, so {questions} questions cannot be put.")
    answers = {name: _answers(link[truth], error, rng) for name, link in links.items()}
    is_asked = np.zeros((len(truth), len(links)), bool)
    heard: dict[str, np.ndarray] = {}
    yield network.query("z", engine=model.engine).log_probs
    for _ in range(questions):
        if at_random:
            worth = rng.random(is_asked.shape)
        else:
            worth = network.ask_next("z", links, likelihood=heard, error=error).information
        is_asked[np.arange(len(truth)), np.where(is_asked, -1, worth).argmax(1)] = True
        heard = {name: np.where(rows[:, None], answers[name], 1) for name, rows in zip(links, is_asked.T, strict=True)}
        yield network.query("z", likelihood=heard, engine=model.engine).log_probs


def _answers(described: np.ndarray, error: float, rng: np.random.Generator) -> np.ndarray:
    """(rows, states) of the likelihood of each row's answer. Where the description is unknown, so is the answer."""
    rows, states = described.shape
    said = (described.argmax(1) + (rng.random(rows) < error) * rng.integers(1, states, rows)) % states
    likelihood = np.where(said[:, None] == np.arange(states), 1 - error, error / (states - 1))
    return np.where(np.isnan(described), 1, likelihood)
