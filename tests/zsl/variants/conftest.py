import numpy as np
import pytest

import zsl
from zsl.reuse import shared_fits


@pytest.fixture(autouse=True)
def _few_rehearsals(monkeypatch):
    monkeypatch.setattr("zsl.rehearsal.ENOUGH_CLASSES", 1)
    with shared_fits():
        yield


@pytest.fixture(scope="session")
def rich(world):
    """The world's table as strengths, with an unknown cell and a column of categories."""
    rng = np.random.default_rng(0)
    frame = world.table.to_frame() * 60 + rng.uniform(0, 40, world.table.values.shape)
    frame.iloc[15, 0] = np.nan
    frame["coat"] = np.array(["fur", "scales", "feathers"])[world.table.values[:, 1:3].sum(1).astype(int)]
    return zsl.AttributeTable(frame)
