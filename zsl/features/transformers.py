"""scikit-learn transformers from photos to features."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from zsl.backbone import Backbone
from zsl.compiled import spans
from zsl.data.rows import allocate
from zsl.images import ImageLike
from zsl.progress import track
from zsl.table.names import listing, suggestion

from . import descriptors, pyramids
from .photo import Photo
from .store import Store, digest, fingerprint
from .threads import instead_of_blas_threads
from .vocabulary import Vocabulary

PYRAMIDS = {
    "colour": (pyramids.colour, pyramids.CELLS * pyramids.COLOURS),
    "phog": (pyramids.phog, pyramids.CELLS * pyramids.ORIENTATIONS),
}
DESCRIPTORS = {
    "sift": descriptors.sift,
    "rgsift": descriptors.rgsift,
    "surf": descriptors.surf,
    "lss": descriptors.self_similarity,
}
TYPES = (*PYRAMIDS, *DESCRIPTORS)

_VOCABULARY_PHOTOS = 200
_PATCHES_PER_WORD = 20
_BATCH = 64


class _PhotoTransformer(TransformerMixin, BaseEstimator):
    blocks_: dict[str, int]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"{name}{at}" for name, width in self.blocks_.items() for at in range(width)], object)

    def _rows(self, X: Any, store: Store, compute: Callable[[list[ImageLike]], Any]) -> np.ndarray:
        """A row for each photo: from the store, or else from `compute`, a batch at a time."""
        photos = _as_photos(X)
        rows = allocate(len(photos), sum(self.blocks_.values()))
        for span in track(spans(len(photos), _BATCH), "Describing photos"):
            batch, into = photos[span], rows[span]
            keys = [fingerprint(photo) if store.folder else "" for photo in batch]
            found = [store.get(key) for key in keys]
            absent = [at for at, row in enumerate(found) if row is None]
            for at, row in zip(absent, compute([batch[at] for at in absent]) if absent else (), strict=True):
                store.put(keys[at], row)
                found[at] = row
            into[:] = found
        return rows


class PaperFeatures(_PhotoTransformer):
    """The feature types of Lampert et al., side by side. X is a sequence of paths, arrays or Pillow images.

    types: some of ``colour``, ``phog``, ``sift``, ``rgsift``, ``surf`` and ``lss``.
    size: photos are scaled to the area of a square of this side. Time grows with that area.
    words: the size of each vocabulary, which `fit` learns from its own photos alone.
    cache: keep vocabularies and features on disk.

    After `fit`, ``blocks_`` holds each type's number of columns. All features are histograms, for a χ² kernel.
    """

    def __init__(
        self,
        types: str | Sequence[str] = TYPES,
        *,
        size: int = 128,
        words: int = 2000,
        cache: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.types = types
        self.size = size
        self.words = words
        self.cache = cache
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        types, photos = _feature_types(self.types), _as_photos(X)
        if not (32 <= self.size <= 2048 and self.words >= 1):
            raise ValueError(f"size={self.size} must be from 32 to 2,048, and words={self.words} at least 1")
        bags = [name for name in types if name in DESCRIPTORS]
        self.vocabularies_ = self._vocabularies(photos, bags) if bags else {}
        self.blocks_ = {name: PYRAMIDS[name][1] if name in PYRAMIDS else self.words for name in types}
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(photos, columns) float32."""
        check_is_fitted(self)
        learned = [array for each in self.vocabularies_.values() for array in (each.axes, each.words)]
        store = Store.open(self.cache, self.blocks_, self.size, *learned)
        return self._rows(X, store, partial(instead_of_blas_threads, self._describe))

    def _describe(self, source: ImageLike) -> np.ndarray:
        photo = Photo.read(source, self.size)
        blocks = [
            PYRAMIDS[name][0](photo)
            if name in PYRAMIDS
            else self.vocabularies_[name].histogram(_patches(name, photo), width)
            for name, width in self.blocks_.items()
        ]
        return np.concatenate(blocks, dtype=np.float32)

    def _vocabularies(self, photos: list[ImageLike], names: list[str]) -> dict[str, Vocabulary]:
        seed = int(check_random_state(self.random_state).randint(2**31))
        chosen = [photos[at] for at in np.random.default_rng(seed).permutation(len(photos))[:_VOCABULARY_PHOTOS]]
        store = Store.open(self.cache, "vocabularies")
        recipe = digest(self.size, self.words, seed, *map(fingerprint, chosen if self.cache else ()))
        stored = {name: store.get(digest(recipe, name)) for name in names}
        known = {name: Vocabulary.unpack(vector) for name, vector in stored.items() if vector is not None}
        absent = [name for name in names if name not in known]
        share = -(-_PATCHES_PER_WORD * self.words // len(chosen))

        def sample(at: int) -> list[np.ndarray]:
            photo = Photo.read(chosen[at], self.size)
            patches = [_patches(name, photo) for name in absent]
            picked = np.random.default_rng([at, seed]).permutation(len(patches[0]))[:share]
            return [each[picked] for each in patches]

        if absent:
            batches = track(spans(len(chosen), _BATCH), "Sampling patches")
            samples = [
                each for span in batches for each in instead_of_blas_threads(sample, range(span.start, span.stop))
            ]
            for at, name in enumerate(track(absent, "Learning vocabularies")):
                patches = np.concatenate([each[at] for each in samples])
                known[name] = Vocabulary.learn(patches, self.words, np.random.default_rng(seed))
                store.put(digest(recipe, name), known[name].pack())
        return {name: known[name] for name in names}


class BackboneFeatures(_PhotoTransformer):
    """A pretrained network's embedding of each photo, by hub name or folder. Needs the ``backbone`` extra."""

    def __init__(self, name: str = "facebook/dinov2-small", *, size: int = 224, cache: bool = True) -> None:
        self.name = name
        self.size = size
        self.cache = cache

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Nothing is learned. The embedding of a test card is kept, to recognise these weights by."""
        self.card_ = self._test_card()
        self.blocks_ = {"backbone": len(self.card_)}
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(photos, channels) float32."""
        check_is_fitted(self)
        card = self._test_card()
        if card.shape != self.card_.shape or np.linalg.norm(card - self.card_) > 0.02 * np.linalg.norm(card):
            raise ValueError(f"the backbone {self.name!r} has changed since fitting; restore it, or fit again")
        store = Store.open(self.cache, self.size, card)
        return self._rows(X, store, partial(Backbone(str(self.name)).embed, size=self.size))

    def _test_card(self) -> np.ndarray:
        y, x = np.indices((256, 256), np.uint8)
        card = np.dstack([x, y, x ^ y])
        return Backbone(str(self.name)).embed([card], self.size)[0]


def photo_extractor(features: str | Sequence[str] | None = None, backbone: str | None = None) -> Any:
    """The transformer that the command line's ``--features`` and ``--backbone`` ask for."""
    if backbone is None:
        return PaperFeatures(_feature_types(features or TYPES))
    if features:
        raise ValueError("give --features or --backbone, not both")
    folder = Path(backbone).expanduser()
    return BackboneFeatures(str(folder.resolve() if folder.is_dir() else backbone))


def _feature_types(types: str | Sequence[str]) -> tuple[str, ...]:
    listed = types.split(",") if isinstance(types, str) else types
    names = tuple(dict.fromkeys(name.strip().lower().replace("color", "colour") for name in listed))
    for name in names or [""]:
        if name not in TYPES:
            raise ValueError(
                f"there is no feature type {name!r}{suggestion(name, TYPES)}; choose from {listing(TYPES)}"
            )
    return names


def _patches(name: str, photo: Photo) -> np.ndarray:
    """Descriptors at two scales."""
    return np.concatenate([DESCRIPTORS[name](photo), DESCRIPTORS[name](photo.half)])


def _as_photos(X: Any) -> list[ImageLike]:
    if isinstance(X, str | os.PathLike | Image.Image):
        raise ValueError("X is a sequence of photos; put a single photo in a list")
    photos = np.ravel(X).tolist() if getattr(X, "shape", ())[1:] == (1,) else list(X)
    if not photos:
        raise ValueError("there are no photos")
    return photos
