from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import zsl


@dataclass
class World:
    """Eighteen classes whose features are a noisy linear image of their ten attributes. Four are unseen."""

    table: zsl.AttributeTable
    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray
    y_new: np.ndarray


@pytest.fixture(scope="session")
def world():
    rng = np.random.default_rng(3)
    values = (rng.random((18, 10)) < 0.5).astype(int)
    names = np.array([f"class {k:02}" for k in rng.permutation(18)])
    table = zsl.AttributeTable(pd.DataFrame(values, names, [f"a{m}" for m in range(10)]))
    rows = np.repeat(np.arange(18), rng.integers(12, 24, 18))
    X = values[rows] @ rng.normal(size=(10, 16)) + 0.8 * rng.normal(size=(len(rows), 16))
    seen = rows < 14
    return World(table, X[seen], names[rows[seen]], X[~seen], names[rows[~seen]])
