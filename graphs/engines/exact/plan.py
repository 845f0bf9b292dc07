"""A compiled query: its steps in order, what they cost, and how to run them on chunks of rows."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property

import numpy as np

from graphs.engines.exact.ordering import OTHERS
from graphs.engines.exact.terms import Tape, Term
from graphs.engines.exact.threads import one_thread
from graphs.engines.protocol import Problem
from graphs.errors import TooLarge, listing
from graphs.potential import Potential, combined

CHUNK_ENTRIES = 2**18  # of the largest array in a chunk: small enough to stay in the processor's cache
FEED_ENTRIES = 1024  # a chunk has this many for each fed factor, or slicing them all would cost more than the work
CHUNK_ROWS = (32, 8192)
WORK_SPACE = 4  # temporary copies of its result that a step may make, as it does in log space


class Plan:
    """The steps that some outputs need. Making one allocates nothing, and printing it shows its cost.

    Attributes
    ----------
    order
        The nodes, in the order in which they are summed out.
    cost, setup_cost
        Multiplications for each row, and once for folding the constants.
    widest
        The nodes of the largest array.
    """

    def __init__(self, tape: Tape, outputs: Sequence[Term]) -> None:
        self.tape, self.outputs = tape, tuple(outputs)
        needed = set(outputs)
        for term in reversed(tape.terms):
            if term in needed:
                needed.update(term.operands)
        terms = [term for term in tape.terms if term in needed]
        self._feeds = [(term, term.feed) for term in terms if term.feed is not None]
        running = [term for term in terms if term.step and not term.fixed]
        read = {*outputs, *(operand for term in running for operand in term.operands)}
        self._kept = [term for term in terms if term.fixed and term in read]
        self._folding = _schedule([term for term in terms if term.fixed and term.step], self._kept)
        self._running = _schedule(running, outputs)
        self._largest = max(terms, key=lambda term: term.size)
        self._row_entries = max((term.size for term in terms if term.per_row), default=1)
        self._row_bytes = _peak_bytes([step for step in self._running if step[0].per_row])
        self._setup_bytes = _peak_bytes(self._folding) + _peak_bytes(
            [step for step in self._running if not step[0].per_row]
        )
        self._output_bytes = 16 * sum(term.size for term in outputs)  # in chunks, then joined
        self.setup_cost, self.cost = (
            sum(getattr(term.step, "work", term.size) for term, _ in steps) for steps in (self._folding, self._running)
        )

    @property
    def order(self) -> list[str]:
        return self._names([node for step in self.tape.eliminations for node in step.nodes])

    @property
    def widest(self) -> list[str]:
        return self._names(self._largest.axes)

    def peak_bytes(self, rows: int, memory: float = np.inf) -> int:
        """An upper estimate of the memory that running on so many rows takes, results included."""
        chunk = min(rows, self._chunk_rows(memory - rows * self._output_bytes))
        return self._setup_bytes + rows * self._output_bytes + chunk * self._row_bytes

    def check(self, rows: int, memory: float) -> None:
        """Refuse a run that would not fit."""
        if (needed := self.peak_bytes(rows, memory)) <= memory:
            return
        cause = f"it joins {listing(self.widest, 30)} in one array. {OTHERS}"
        if self.peak_bytes(1, memory) <= memory:
            cause = f"the results for {rows:,} rows do not fit. Ask for fewer rows or nodes at a time"
        raise TooLarge(
            f"Exact inference needs {_bytes(needed)}, over its budget of {_bytes(memory)}: {cause}, "
            "or raise the budget with graphs.Exact(memory=...)."
        )

    def chunks(self, problem: Problem, memory: float, draws: int = 1) -> Iterator[tuple[int, list[Potential]]]:
        """The number of rows, and the outputs, for each chunk in turn."""
        step = max(1, self._chunk_rows(memory) // draws) if self._row_bytes else problem.rows
        for start in range(0, problem.rows, step):
            values = self._constants.copy()
            for term, position in self._feeds:
                fed = problem.factors[position].potential
                sliced = step < problem.rows and term.per_row
                values[term] = Potential(fed.array[..., start : start + step], fed.span) if sliced else fed
            with one_thread if step < problem.rows else nullcontext():
                _execute(self._running, values)
            yield min(step, problem.rows - start), [values[term] for term in self.outputs]

    def run(self, problem: Problem, memory: float) -> list[Potential]:
        """The outputs, each with an axis for all the rows."""
        self.check(problem.rows, memory)
        chunks = [outputs for _, outputs in self.chunks(problem, memory - problem.rows * self._output_bytes)]
        results = []
        for term, parts in zip(self.outputs, zip(*chunks, strict=True), strict=True):
            if not term.per_row:
                results.append(parts[0].map(lambda array: array[..., None].repeat(problem.rows, -1)))
            else:
                results.append(combined(lambda each: np.concatenate(each, -1), parts) if parts[1:] else parts[0])
        return results

    def __repr__(self) -> str:
        stacks = ", ".join(f"{len(each)} like {each[0]!r}" for each in self._stacks) or "none"
        return (
            f"order:    {listing(self.order, 12) or 'nothing to sum out'}\n"
            f"stacked:  {stacks}\n"
            f"cost:     {self.cost:,} multiplications a row in {len(self._running)} steps, "
            f"after {self.setup_cost:,} once for the constants\n"
            f"largest:  {self._largest.size:,} entries, over {listing(self.widest) or 'no node'}\n"
            f"memory:   {_bytes(self.peak_bytes(1))} for one row, {_bytes(self.peak_bytes(10_000))} for 10,000"
        )

    @property
    def _stacks(self) -> list[tuple[Hashable, ...]]:
        return [each for each in self.tape.siblings.values() if isinstance(each[0], str)]

    @cached_property
    def _constants(self) -> dict[Term, Potential]:
        leaves = [each for term, _ in self._folding for each in term.operands] + self._kept
        values = {term: term.value for term in leaves if term.value is not None}
        _execute(self._folding, values)
        return {term: values[term].tightened() for term in self._kept}

    def _chunk_rows(self, memory: float) -> int:
        entries = max(CHUNK_ENTRIES, FEED_ENTRIES * len(self._feeds))
        ideal = min(max(entries // self._row_entries, CHUNK_ROWS[0]), CHUNK_ROWS[1])
        spare = memory - self._setup_bytes
        return int(max(1, min(ideal, spare / max(self._row_bytes, 1))))

    def _names(self, axes: Sequence[Hashable]) -> list[str]:
        return [name for axis in axes for name in self.tape.siblings.get(axis, [axis]) if isinstance(name, str)]


Schedule = list[tuple[Term, list[Term]]]


def _schedule(steps: Sequence[Term], keep: Collection[Term]) -> Schedule:
    """Each step with the operands that nothing after it reads."""
    seen, schedule = set(keep), []
    for term in reversed(steps):
        schedule.append((term, [each for each in dict.fromkeys(term.operands) if each not in seen]))
        seen.update(term.operands)
    return schedule[::-1]


def _execute(schedule: Schedule, values: dict[Term, Potential]) -> None:
    for term, spent in schedule:
        values[term] = term.step(*[values[each] for each in term.operands])  # type: ignore[misc]
        for each in spent:
            del values[each]


def _peak_bytes(schedule: Schedule) -> int:
    made = {term for term, _ in schedule}
    live = most = 0
    for term, spent in schedule:
        copies = sum(each.size for each in term.operands if each.per_row == term.per_row)
        most = max(most, live + 2 * copies + WORK_SPACE * term.size)
        live += term.size - sum(each.size for each in spent if each in made)
    return 8 * most


def _bytes(count: float) -> str:
    power = min(max(0, (int(count).bit_length() - 1) // 10), 4)
    return f"{count / 1024**power:.3g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"
