"""The exact engine: compile a query once, then run it on any number of rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from graphs.engines.exact.beliefs import beliefs
from graphs.engines.exact.operations import ROWS, Axes
from graphs.engines.exact.ordering import TYPICAL_ROWS, product
from graphs.engines.exact.pins import cut_at_evidence, cut_at_links
from graphs.engines.exact.plan import Plan
from graphs.engines.exact.siblings import stack_siblings
from graphs.engines.exact.terms import Tape, Term
from graphs.engines.exact.tracing import trace
from graphs.engines.protocol import Answer, Problem
from graphs.errors import TooLarge

DEAR = 20_000  # multiplications a row, past which it is worth compiling twice to try cutting at the evidence


@dataclass(frozen=True)
class Exact:
    """Exact inference by variable elimination, within ``memory`` bytes."""

    memory: float = 4 * 2**30

    def plan(self, problem: Problem, targets: tuple[str, ...]) -> Plan:
        def build(tape: Tape, terms: list[Term]) -> list[Term]:
            result = product(tape, stack_siblings(tape, cut_at_links(tape, terms), targets), targets)
            return [tape.arrange(result, targets + (ROWS,) * result.per_row)]

        return _compiled(problem, ("joint", targets), build)

    def joint(self, problem: Problem, targets: tuple[str, ...]) -> Answer:
        return Answer(self.plan(problem, targets).run(problem, self.memory)[0], absolute=True)

    def marginals(self, problem: Problem, nodes: Sequence[str]) -> list[Answer]:
        """Every node's posterior from one pass forward and one back."""
        wanted = set(nodes)

        def leaders(tape: Tape) -> list[Hashable]:
            """The nodes to ask for: the first of a stack answers for all of it."""
            stacked = {each for stack in tape.siblings.values() for each in stack}
            stacks = [first for first, stack in tape.siblings.items() if not wanted.isdisjoint(stack)]
            return [*stacks, *(node for node in nodes if node not in stacked)]

        def build(tape: Tape, terms: list[Term]) -> list[Term]:
            total = product(tape, stack_siblings(tape, cut_at_links(tape, terms), ()), (), fold=False)
            return [total, *beliefs(tape, total, [(node,) for node in leaders(tape)])]

        plan = _compiled(problem, ("marginals", tuple(nodes)), build)
        total, *outputs = plan.run(problem, self.memory)
        possible = bool(total.logs().min() > -np.inf)
        found = {}
        for node, belief in zip(leaders(plan.tape), outputs, strict=True):
            if node in plan.tape.siblings:
                found.update({each: belief.map(itemgetter(i)) for i, each in enumerate(plan.tape.siblings[node])})
            else:
                found[node] = belief
        return [Answer(found[node], normalised=possible) for node in nodes]

    def expected_counts(self, problem: Problem, scopes: Sequence[Axes], weights: np.ndarray) -> list[np.ndarray]:
        """Σ over rows of weight × posterior, for each scope. Each must be the nodes of a factor, or within them."""

        def build(tape: Tape, terms: list[Term]) -> list[Term]:
            return beliefs(tape, product(tape, terms, (), fold=False), scopes)

        plan = _compiled(problem, ("counts", tuple(scopes)), build, cut=False)
        plan.check(1, self.memory)
        counts = [np.zeros([plan.tape.sizes[node] for node in scope]) for scope in scopes]
        done = 0
        for rows, outputs in plan.chunks(problem, self.memory):
            share, done = weights[done : done + rows], done + rows
            for count, term, belief in zip(counts, plan.outputs, outputs, strict=True):
                count += belief.weights() @ share if term.per_row else belief.weights() * share.sum()
        return counts

    def assignments(
        self, problem: Problem, draws: int = 1, rng: np.random.Generator | None = None
    ) -> dict[str, np.ndarray]:
        """State positions (draws, rows) for every node: exact samples, or without ``rng`` the most probable."""

        def build(tape: Tape, terms: list[Term]) -> list[Term]:
            tape.maximise = rng is None
            total = product(tape, stack_siblings(tape, cut_at_links(tape, terms), ()), ())
            return [total, *(term for step in tape.eliminations for term in (step.left, step.right))]

        plan = _compiled(problem, ("assignments", rng is None), build)
        plan.check(1, self.memory)
        chunks = [
            trace(plan.tape, dict(zip(plan.outputs, outputs, strict=True)), rows, draws, rng)
            for rows, outputs in plan.chunks(problem, self.memory, draws)
        ]
        return {node: np.concatenate([chunk[node] for chunk in chunks], 1) for node in problem.sizes}


def _compiled(
    problem: Problem, key: Hashable, build: Callable[[Tape, list[Term]], list[Term]], cut: bool = True
) -> Plan:
    """The plan for this kind of query, from the problem's memo if it is there."""

    def attempt(observed: Sequence[int]) -> Plan:
        tape = Tape(dict(problem.sizes.items()))
        terms = [
            tape.constant(factor.nodes, factor.potential)
            if i < problem.fixed
            else tape.feed(factor.nodes + (ROWS,) * factor.per_row, i)
            for i, factor in enumerate(problem.factors)
        ]
        return Plan(tape, build(tape, cut_at_evidence(tape, terms, observed) if observed else terms))

    if (plan := problem.memo.get(key)) is None:
        observed = problem.observed if cut else ()
        try:
            plan = attempt(())
        except TooLarge:
            if not observed:
                raise
            plan, observed = attempt(observed), ()
        if observed and _price(plan) > DEAR:
            plan = min(plan, attempt(observed), key=_price)
        problem.memo[key] = plan
    return plan


def _price(plan: Plan) -> int:
    return plan.cost + plan.setup_cost // TYPICAL_ROWS
