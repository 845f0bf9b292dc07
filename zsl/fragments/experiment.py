"""The slides' experiment: each class in turn is novel, and is learned with its own fragments out of the bank."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from zsl.fragments.bank import MIN_BACKGROUND, FragmentBank, fan_out, held_out, seed_of
from zsl.fragments.classes import FALSE_ALARMS, threshold_for
from zsl.fragments.frame import Frame, Images, Mapped
from zsl.fragments.maps import FeatureMap, Gradients, Grey
from zsl.fragments.methods import DEFAULT_METHODS, METHODS, REFERENCE, Episode, Method
from zsl.fragments.results import MethodResult, OneShotResult, Outcome, margin, roc
from zsl.fragments.sources import Classes, list_classes, read_classes
from zsl.table.names import suggestion

MAX_TRAINING = 30  # images of a class; the rest are test images


def one_shot_experiment(
    classes: Classes,
    background: Images,
    methods: str | Iterable[str] | Mapping[str, Method] = DEFAULT_METHODS,
    *,
    maps: FeatureMap | None = None,
    reference: str = REFERENCE,
    familiar: int | None = None,
    trials: int = 5,
    seed: int = 0,
) -> OneShotResult:
    """Compare one-shot methods, by name or your own. The ``reference`` always runs: gains are measured from it.

    Half of each class, up to ``MAX_TRAINING`` images, trains the bank and supplies the examples; the rest is only
    ever tested. Every second non-class image is a test image, whatever the seed.

    Parameters
    ----------
    maps
        For all methods. By default those that keep to the slides use grey pixels, and the others gradients.
    familiar
        How many other classes, drawn at random for each novel one, are in the bank. By default all.
    trials
        How many times each class is learned, from other examples each time.
    """
    asked = _resolve(methods)
    listed, others = list_classes(classes, background, least=3, least_background=2 * MIN_BACKGROUND)
    if len(listed) < 2:
        raise ValueError("the experiment needs at least two classes besides the background: one novel, one familiar")
    familiar = len(listed) - 1 if familiar is None else familiar
    if not 1 <= familiar < len(listed):
        raise ValueError(f"familiar must be from 1 to {len(listed) - 1}, the number of other classes; got {familiar}")
    if trials < 1 or seed < 0:
        raise ValueError(f"trials must be at least 1 and the seed at least 0; got {trials} and {seed}")

    running = _resolve([] if reference in asked else reference) | asked
    results = {}
    splits: dict[FeatureMap, tuple[_Split, float]] = {}
    for plain in sorted({method.plain for method in running.values()}):
        chosen = maps or (Grey() if plain else Gradients())
        if chosen not in splits:
            start = time.perf_counter()
            splits[chosen] = _Split.of(*read_classes(Frame(chosen), listed, others), seed), time.perf_counter() - start
        split, mapping = splits[chosen]
        start = time.perf_counter()
        bank = FragmentBank(chosen, plain=plain, seed=seed).fit(split.training, split.training_background)
        shared = mapping + time.perf_counter() - start
        for label, method in running.items():
            if method.plain == plain:
                start = time.perf_counter()
                tasks = [(method, name, split, bank, familiar, trials, seed) for name in listed]
                outcomes = dict(zip(listed, fan_out(_novel, tasks, label, local=True), strict=True))
                results[label] = MethodResult(label, repr(chosen), shared + time.perf_counter() - start, outcomes)
    return OneShotResult(tuple(results[label] for label in asked), results[reference], familiar, trials, seed)


@dataclass(frozen=True)
class _Split:
    training: dict[str, Mapped]
    test: dict[str, Mapped]
    training_background: Mapped
    test_background: Mapped

    @classmethod
    def of(cls, classes: dict[str, Mapped], background: Mapped, seed: int) -> _Split:
        training, test = {}, {}
        for name, images in classes.items():
            order = np.random.default_rng([*seed_of(seed, name), 1]).permutation(len(images))
            count = min(max(len(images) // 2, 2), MAX_TRAINING)
            training[name], test[name] = images[order[:count]], images[order[count:]]
        return cls(training, test, background[::2], background[1::2])


def _novel(
    method: Method, name: str, split: _Split, bank: FragmentBank, familiar: int, trials: int, seed: int
) -> Outcome:
    """One class's figures, averaged over its trials. Every method meets the same episodes."""
    rng = np.random.default_rng([*seed_of(seed, name), 2])
    rest = [other for other in split.training if other != name]
    bank = bank.only(rest[at] for at in sorted(rng.permutation(len(rest))[:familiar]))
    training, background = split.training[name], split.training_background
    groups = [
        split.test[name].values,
        split.test_background.values,
        np.stack([split.test[other].values[rng.integers(len(split.test[other]))] for other in rest[:100]]),
        background.values[held_out(len(background))],
    ]
    tested = Mapped(background.frame, np.concatenate(groups))
    outcomes = []
    for trial in range(trials):
        examples = training[np.arange(trial, trial + 2) % len(training)]
        episode = Episode(name, examples, background[rng.choice(len(background), 2, False)], bank, rng.spawn(1)[0])
        learned = method.learn(episode)
        own, non_class, objects, held = np.split(learned.score(tested), np.cumsum([len(each) for each in groups[:-1]]))
        limit = threshold_for(held, FALSE_ALARMS)
        outcomes.append(
            Outcome(
                margin(own, non_class),
                margin(own, objects),
                float(np.mean(own > limit)),
                float(np.mean(non_class > limit)),
                getattr(learned, "weak", False),
                roc(own, non_class),
            )
        )
    return Outcome(**{field: np.mean([vars(each)[field] for each in outcomes], 0) for field in vars(outcomes[0])})


def _resolve(methods: str | Iterable[str] | Mapping[str, Method]) -> dict[str, Method]:
    if isinstance(methods, Mapping):
        return dict(methods)
    names = [methods] if isinstance(methods, str) else list(methods)
    for name in names:
        if name not in METHODS:
            raise ValueError(
                f"there is no method {name!r}{suggestion(name, METHODS)}; choose among {', '.join(METHODS)}"
            )
    return {name: METHODS[name] for name in names}
