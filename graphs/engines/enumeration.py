"""Brute force: the whole joint table. Slow, and hard to get wrong."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from graphs.engines.protocol import Answer, Problem
from graphs.errors import TooLarge, listing
from graphs.potential import Potential, log_sum


@dataclass(frozen=True)
class Enumeration:
    """Sums over every joint state, if there are at most ``limit``."""

    limit: int = 2**22

    def joint(self, problem: Problem, targets: tuple[str, ...]) -> Answer:
        nodes = (*targets, *(node for node in problem.sizes if node not in targets))
        shape = [problem.sizes[node] for node in nodes]
        if (count := math.prod(shape)) > self.limit:
            raise TooLarge(
                f"Enumeration would visit 10^{math.log10(count):.1f} joint states of {listing(nodes)}, over its "
                f"limit of {self.limit:,}. Use engine='exact'."
            )
        parts = []
        for chunk in problem.chunks(count):
            logs = np.zeros((*shape, chunk.rows))
            for factor in chunk.factors:
                logs += factor.logs_over(nodes)
            parts.append(log_sum(logs.reshape(*shape[: len(targets)], -1, chunk.rows), -2))
        return Answer(Potential(np.concatenate(parts, -1)), absolute=True)
