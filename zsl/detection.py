"""Saved fragment classes and banks, put to work on a user's photos as :class:`zsl.Model` is on rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from graphs import Network
from zsl.compiled import spans
from zsl.data import Rows, read_unlabelled
from zsl.fragments import FragmentBank, FragmentClass, Recognizer
from zsl.fragments.frame import Mapped
from zsl.model import among
from zsl.progress import track
from zsl.reasons import Reasons, reasons

BATCH = 512  # photos


@dataclass(frozen=True)
class Detection:
    """One class against the background, or several against each other and the background."""

    decider: FragmentClass | Recognizer

    @classmethod
    def of(cls, saved: Sequence[Any], candidates: str | None = None) -> Detection:
        """From classes, recognizers and banks, which stand for their familiar classes. ``candidates`` is "a,b"."""
        if len(saved) == 1 and isinstance(saved[0], FragmentClass | Recognizer) and not candidates:
            return cls(saved[0])
        chosen = list(_classes(saved))
        if candidates:
            names = among(candidates.split(","), [each.name for each in chosen])
            chosen = [each for each in chosen if each.name in names]
        return cls(chosen[0] if len(chosen) == 1 else Recognizer(chosen))

    @property
    def network_(self) -> Network:
        return self.decider.network

    def read(self, source: Path | Rows) -> Rows:
        return source if isinstance(source, Rows) else read_unlabelled(source, photos=True)

    def features(self, photos: np.ndarray) -> Mapped:
        return self.decider.non_class.frame.read(list(photos))

    def decisions(self, photos: np.ndarray, false_alarms: float) -> Iterator[tuple[str | None, str, float, float]]:
        """For each photo: its class or None, the best match, that one's log-odds, and the threshold on them."""
        limit, names = self.decider.threshold(false_alarms), self.network_.states("class")[1:]
        for span in track(spans(len(photos), BATCH), "Detecting"):
            scores = self.decider.score(self.features(photos[span])).reshape(span.stop - span.start, -1)
            for best, score in zip(scores.argmax(1), scores.max(1).tolist(), strict=True):
                yield (str(names[best]) if score > limit else None), str(names[best]), score, limit

    def explain(self, source: Path | Rows, row: int = 0, state: Any = None, against: Any = None) -> Reasons:
        return self.reasons(self.decider.bind(self.features(self.read(source).X[[row]])), state, against)

    def reasons(self, bound: Network, state: Any = None, against: Any = None) -> Reasons:
        """Each fragment's weight in the first image. A novel class's fragments are named with their donors."""
        states = self.network_.states("class")
        pair: list[Any] = [None if name is None else among([name], states)[0] for name in (state, against)]
        if len(states) == 2 and pair == [None, None]:
            pair = [states[1], states[0]]
        why = reasons(bound, "class", *pair)[0]
        donors = {f"f{j}": f"f{j}, from {each.name}" for j, each in enumerate(getattr(self.decider, "donors", ()))}
        return replace(why, parts=tuple(replace(each, part=donors.get(each.part, each.part)) for each in why.parts))


def _classes(saved: Iterable[Any]) -> Iterator[FragmentClass]:
    for each in saved:
        if isinstance(each, FragmentBank):
            yield from (each[name] for name in each)
        elif isinstance(each, FragmentClass | Recognizer):
            yield from getattr(each, "classes", [each])
        else:
            raise ValueError(
                f"a {type(each).__name__} holds no fragment classes; for a zero-shot model use zsl predict"
            )
