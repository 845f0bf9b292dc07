import numpy as np
import pytest

from zsl.data import Dataset


@pytest.fixture(scope="session")
def dataset(world):
    X, y = np.r_[world.X, world.X_new].astype(np.float32), np.r_[world.y, world.y_new]
    return Dataset(X, y, world.table, {"all": X.shape[1]}, unseen=world.table.classes[14:])
