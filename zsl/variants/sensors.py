"""Sensors under z that compare real-valued readings of a row with what each class is expected to give."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from graphs import Factor, Network, Sensor
from graphs.cpds.base import frozen

from .parts import fresh


class Reader(Protocol):
    def readings(self, x: Any) -> np.ndarray:
        """(rows, readings)"""


@dataclass(frozen=True, eq=False, repr=False, init=False)
class LinearSensor(Sensor):
    """Its log-likelihoods are dot products with ``means`` (classes, readings). ``model`` is a tuple of readers."""

    means: np.ndarray

    @classmethod
    def under_z(cls, network: Network, name: str, readers: Sequence[Reader], **arrays: np.ndarray) -> Self:
        sensor = cls(fresh(network, name), ("x", "z"), tuple(readers))
        return sensor.changed(**{name: frozen(array) for name, array in arrays.items()})

    def factors(self, network: Network) -> Iterable[Factor]:
        logs = self.compared(read(network, self.model, self.parents[0]))
        return [Factor(self.parents[1:], self.weight * logs)]

    def compared(self, readings: np.ndarray) -> np.ndarray:
        """(rows, classes) of log-likelihoods, up to a constant in each row."""
        return readings @ self.means.T

    def restricted(self, node: str, positions: Sequence[int], network: Network) -> Self:
        return self.changed(means=frozen(self.means[list(positions)]))


@dataclass(frozen=True, eq=False, repr=False, init=False)
class GaussianSensor(LinearSensor):
    """The readings of a class are Gaussian around its mean, with one ``precision`` matrix for all classes."""

    precision: np.ndarray

    def compared(self, readings: np.ndarray) -> np.ndarray:
        slopes = self.means @ self.precision
        return readings @ slopes.T - (slopes * self.means).sum(1) / 2


@dataclass(frozen=True, eq=False, repr=False, init=False)
class DirectionSensor(LinearSensor):
    """Only the direction of a class's mean counts. The root keeps the scale for any number of seen classes."""

    def compared(self, readings: np.ndarray) -> np.ndarray:
        return readings @ unit(self.means).T * readings.shape[1] ** 0.5


def read(network: Network, readers: Sequence[Reader], node: str = "x") -> np.ndarray:
    """(rows, readings) for the bound rows. Each reader runs once, however many sensors share it."""
    return np.hstack([network.output(_readings, reader, node) for reader in readers])


def shrunk_inverse(covariance: np.ndarray, amount: float) -> np.ndarray:
    """The precision, once that share of the covariance is replaced by equal and independent errors."""
    level = max(np.trace(covariance) / len(covariance), 1e-6)
    return np.linalg.inv((1 - amount) * covariance + amount * level * np.eye(len(covariance)))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)


def _readings(reader: Reader, x: Any) -> np.ndarray:
    return reader.readings(x)
