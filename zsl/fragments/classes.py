"""A learned class, and deciding with one class or many."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from graphs import Network
from zsl.compiled import spans
from zsl.fragments.detector import Detector
from zsl.fragments.frame import Images, Mapped, as_images
from zsl.fragments.networks import joint_network, log_odds
from zsl.notes import note
from zsl.table.names import listing

FALSE_ALARMS = 0.05
WEAK = 0.25  # the familiarity below which the user is told
_CHUNK = 1024  # images scored at once


@dataclass(frozen=True)
class Donor:
    """The familiar fragment that nominated a new one."""

    name: str  # its class
    fragment: int  # its number there
    similarity: float  # S, its correlation with the example
    patch: np.ndarray = field(repr=False, compare=False)  # how it looks: (height, width, 3) bytes


class _Deciding:
    """Log-odds from a network, and a threshold on them from non-class images that took no part in training."""

    network: Network
    non_class: Mapped

    def bind(self, images: Images) -> Network:
        """The network with these images bound to ``x``, ready for any query."""
        return self.network.bind({"x": self.non_class.frame.read(images)})

    def threshold(self, false_alarms: float = FALSE_ALARMS) -> float:
        """T: on average, at most this share of new non-class images score above it."""
        limit = threshold_for(self._non_class_scores, false_alarms)
        if false_alarms * (len(self.non_class) + 1) < 1:
            note(
                f"{len(self.non_class)} held-out non-class images are too few for a false-alarm rate of "
                f"{false_alarms:.3g}: expect {1 / (len(self.non_class) + 1):.2g}, or fit with more background images"
            )
        return limit

    @cached_property
    def _non_class_scores(self) -> np.ndarray:
        return self._log_odds(self.non_class).max(1)

    def _log_odds(self, images: Images) -> np.ndarray:
        return np.concatenate([log_odds(bound) for bound in self._bound_chunks(images)])

    def _bound_chunks(self, images: Images) -> Iterator[Network]:
        listed = images if isinstance(images, Mapped) else as_images(images)
        return (self.bind(listed[chunk]) for chunk in spans(len(listed), _CHUNK))


@dataclass(frozen=True, eq=False, repr=False)
class FragmentClass(_Deciding):
    """One class against the background. Fragment j is the node ``fj`` of its network.

    Attributes
    ----------
    pictures, sources
        Small copies of the images that fragments were cut from, and each fragment's position among them.
    donors
        One for each fragment of a novel class; none for a familiar class.
    familiarity
        For a novel class, the share of non-class images that match the familiar fragments less well than its
        examples do.
    """

    name: str
    network: Network
    detector: Detector
    non_class: Mapped
    pictures: tuple[np.ndarray, ...]
    sources: np.ndarray
    donors: tuple[Donor, ...] = ()
    familiarity: float | None = None

    @property
    def weak(self) -> bool:
        """Whether the examples are so unlike every familiar class that the donors mean little."""
        return self.familiarity is not None and self.familiarity < WEAK

    def patch(self, fragment: int) -> np.ndarray:
        """How a fragment looks in the image that it was cut from."""
        picture = self.pictures[self.sources[fragment]]
        top, left, height, width = self.in_pixels(self.detector.fragments.boxes[fragment], picture)
        return picture[int(top) : math.ceil(top + height), int(left) : math.ceil(left + width)]

    def in_pixels(self, boxes: np.ndarray, picture: np.ndarray) -> np.ndarray:
        """Boxes in cells of the map, scaled to a picture of the image."""
        return boxes * np.tile(np.divide(picture.shape[:2], self.non_class.values.shape[1:3]), 2)

    def score(self, images: Images) -> np.ndarray:
        """(images,) of log-odds for the class: the slides' Σ wⱼ(fⱼ)."""
        return self._log_odds(images)[:, 0]

    def detect(self, images: Images, false_alarms: float = FALSE_ALARMS) -> np.ndarray:
        """(images,) of bool: whether each shows the class."""
        limit = self.threshold(false_alarms)
        return self.score(images) > limit

    def edited(self, edit: Callable[[Network], Network]) -> FragmentClass:
        """The class with its network edited. Scores and thresholds follow."""
        return replace(self, network=edit(self.network))

    def __repr__(self) -> str:
        donors = f", with donors in {listing(dict.fromkeys(each.name for each in self.donors), 4)}" * bool(self.donors)
        return f"<FragmentClass {self.name!r}: {len(self.sources)} fragments{donors}>"


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Recognizer(_Deciding):
    """Tells apart familiar and novel classes of one bank, and says when an image shows none of them."""

    classes: tuple[FragmentClass, ...]
    network: Network
    non_class: Mapped

    def __init__(
        self, classes: Iterable[FragmentClass], network: Network | None = None, non_class: Images | None = None
    ):
        classes = tuple(classes)
        if not classes or not all(isinstance(each, FragmentClass) for each in classes):
            raise ValueError("a recognizer needs one or more classes, such as bank.learn(image) and bank['cow']")
        names = [each.name for each in classes]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"two classes are called {listing(twice)}; give each its own name when you learn it")
        frame = classes[0].detector.frame
        if strangers := [each.name for each in classes if each.detector.frame != frame]:
            raise ValueError(f"{listing(strangers)} and {names[0]!r} come from different banks; learn all from one")
        joint = joint_network({each.name: each.network for each in classes}) if network is None else network
        others = classes[0].non_class if non_class is None else replace(frame.read(non_class), images=())
        vars(self).update(classes=classes, network=joint, non_class=others)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self.network.states("class")[1:]))

    def score(self, images: Images) -> np.ndarray:
        """(images, classes) of log-odds against the background, in the order of ``names``."""
        return self._log_odds(images)

    def predict_proba(self, images: Images) -> np.ndarray:
        """(images, 1 + classes): the posterior of the background, then of each class."""
        return np.concatenate([bound.query("class").probs for bound in self._bound_chunks(images)])

    def predict(self, images: Images, false_alarms: float | None = FALSE_ALARMS) -> list[str | None]:
        """Each image's class, or None for none of the known classes. ``false_alarms=None`` forces a choice."""
        limit = -np.inf if false_alarms is None else self.threshold(false_alarms)
        scores, names = self.score(images), self.names
        best = (scores + np.log(self.network["class"].probs[1:])).argmax(1)
        return [names[at] if top > limit else None for at, top in zip(best, scores.max(1), strict=True)]

    def edited(self, edit: Callable[[Network], Network]) -> Recognizer:
        """The recognizer with its network edited. Scores and thresholds follow."""
        return replace(self, network=edit(self.network))

    def __repr__(self) -> str:
        return f"<Recognizer of {listing(self.names)}>"


def threshold_for(non_class_scores: np.ndarray, false_alarms: float) -> float:
    """The k-th highest of n scores, which a new one exceeds with probability k / (n + 1) at most."""
    if not 0 < false_alarms < 1:
        raise ValueError(f"false_alarms is a share of the non-class images, between 0 and 1; got {false_alarms}")
    return float(np.sort(non_class_scores)[-max(1, int(false_alarms * (len(non_class_scores) + 1)))])
