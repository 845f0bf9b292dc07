"""Removing from feature maps what all images have in common."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Whitening:
    """Subtracts a mean map, then partly decorrelates the rows, the columns and the channels in turn."""

    mean: np.ndarray  # (rows, columns, channels), or (channels,)
    rows: np.ndarray
    columns: np.ndarray
    channels: np.ndarray

    @classmethod
    def fit(cls, maps: np.ndarray, power: float = 0.23, by_place: bool = True) -> Whitening:
        """Each covariance is raised to ``-power``. Full whitening, at ½, leaves little but noise.

        A mean for each place needs dozens of maps; with ``by_place=False`` all places share one.
        """
        mean = maps.mean(0 if by_place else (0, 1, 2), dtype=float).astype(np.float32)
        centred = maps - mean
        matrices = []
        for axis in (1, 2, 3):
            samples = np.moveaxis(centred, axis, -1).reshape(-1, maps.shape[axis])
            variances, directions = np.linalg.eigh((samples.T @ samples).astype(float))
            gains = (variances / (variances.mean() or 1) + 0.1) ** -power
            matrices.append(((directions * gains) @ directions.T).astype(np.float32))
        return cls(mean, *matrices)

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        count, rows, columns, channels = maps.shape
        out = (maps - self.mean).reshape(-1, channels) @ self.channels
        out = (
            self.columns @ out.reshape(-1, columns, channels)
            if channels > 1
            else out.reshape(-1, columns) @ self.columns
        )
        return (self.rows @ out.reshape(count, rows, columns * channels)).reshape(maps.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Whitening) and all(map(np.array_equal, vars(self).values(), vars(other).values()))
