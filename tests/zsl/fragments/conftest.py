from dataclasses import dataclass

import pytest

from zsl.fragments import FragmentBank, emblems


@dataclass
class Scene:
    """Eleven familiar classes; the knight is novel. ``clutter`` is non-class images that the bank has not seen."""

    classes: dict
    background: list
    example: object
    knights: list
    clutter: list


@pytest.fixture(scope="session")
def scene():
    classes, background = emblems(per_class=12, background=200)
    example, *knights = classes.pop("knight")
    return Scene(classes, background[:100], example, knights, background[100:])


@pytest.fixture(scope="session")
def bank(scene):
    familiar = {name: images[:8] for name, images in scene.classes.items()}
    return FragmentBank(candidates=100).fit(familiar, scene.background)


@pytest.fixture(scope="session")
def knight(bank, scene):
    return bank.learn(scene.example, "knight")
