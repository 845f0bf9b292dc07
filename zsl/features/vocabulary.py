"""Bags of visual words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from zsl.compiled import spans

from .threads import instead_of_blas_threads

_DIMENSIONS = 63  # with the column for the words' lengths, a whole number of vector registers
_ITERATIONS = 5


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words in the space of the descriptors' leading principal components."""

    axes: np.ndarray  # (descriptor's length, dimensions)
    words: np.ndarray  # (words, dimensions)

    @classmethod
    def learn(cls, descriptors: np.ndarray, count: int, random: np.random.Generator) -> Vocabulary:
        """k-means from distinct descriptors. With fewer than `count` of them, there are fewer words.

        scikit-learn's KMeans adds its threads' sums in any order, so one seed would not give one vocabulary.
        """
        centred = descriptors - descriptors.mean(axis=0)
        axes = np.linalg.eigh((centred.T @ centred).astype(float))[1][:, -_DIMENSIONS:].astype(np.float32)
        points = descriptors @ axes
        distinct = np.unique(points[:, -1], return_index=True)[1]
        words = points[random.permutation(distinct)[:count]]
        for _ in range(_ITERATIONS):
            parts = instead_of_blas_threads(lambda span: nearest_words(points[span], words), spans(len(points), 4096))
            labels = np.concatenate(parts)
            members = sparse.csr_array(
                (np.ones(len(points)), (labels, np.arange(len(points)))), (len(words), len(points))
            )
            sizes = members.sum(axis=1)
            words[sizes > 0] = (members @ points)[sizes > 0] / sizes[sizes > 0, None]
        return cls(axes, words)

    def pack(self) -> np.ndarray:
        """As one vector, for the cache."""
        return np.concatenate([self.axes.shape, self.axes.ravel(), self.words.ravel()], dtype=np.float32)

    @classmethod
    def unpack(cls, vector: np.ndarray) -> Vocabulary:
        length, dimensions = vector[:2].astype(int)
        return cls(*np.split(vector[2:].reshape(-1, dimensions), [length]))

    def histogram(self, descriptors: np.ndarray, bins: int) -> np.ndarray:
        """The share of the descriptors that falls to each word."""
        return np.bincount(nearest_words(descriptors @ self.axes, self.words), minlength=bins) / len(descriptors)


def nearest_words(points: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The word that maximises p·w − |w|²/2, as one matrix product in pieces that stay in the cache."""
    scorer = np.vstack([words.T, -0.5 * np.einsum("wd,wd->w", words, words)])
    extended = np.hstack([points, np.ones((len(points), 1), points.dtype)])
    return np.concatenate([(extended[span] @ scorer).argmax(axis=1) for span in spans(len(points), 128)])
