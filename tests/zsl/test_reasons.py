import numpy as np
import pytest

import zsl
from graphs import Sensor
from zsl.reasons import explain, reasons

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")


class Silent:
    def log_likelihoods(self, x):
        return np.zeros((len(x), 700))


def test_each_reason_is_the_log_ratio_of_equation_two():
    table = zsl.AttributeTable(
        {"a": {"p": 1, "q": 0}, "b": {"p": 0, "q": 1}, "c": {"p": 1, "q": 1}, "d": {"p": 0, "q": 0}}
    )
    (why,) = reasons(zsl.dap_network(table, seen=["c", "d"]).bind({"x": [[0.8, 0.1]]}))
    assert (why.state, why.against) == ("a", "b")
    assert [each.phrase for each in why.parts] == ["not q", "p"]
    assert [each.log_odds for each in why.parts] == pytest.approx(np.log([9, 4]))
    assert [each.detected for each in why.parts] == pytest.approx([0.1, 0.8])
    assert [each.part for each in why.strongest(1)] == ["q", "(1 more)"]


def test_stepping_between_descriptions_gives_daps_exact_contributions(world):
    def with_silent_sensor(network):
        return network.add(Sensor("silent", ("x", "z"), Silent(), range(len(network.states("z")))))

    plain, sensed = (zsl.DAP(world.table, variant=each).fit(world.X, world.y) for each in (None, with_silent_sensor))
    for exact, stepped in zip(explain(plain, world.X_new[:2]), explain(sensed, world.X_new[:2]), strict=True):
        assert {each.part: each.log_odds for each in stepped.parts} == pytest.approx(
            {each.part: each.log_odds for each in exact.parts}, abs=1e-6
        )


def test_a_sensor_is_explained_by_the_attributes_in_which_the_classes_differ(world):
    model = zsl.IAP(world.table, variant="exemplars+calibrated+gate", candidates="all").fit(world.X, world.y)
    (why,) = explain(model, world.X_new[:1], *np.unique(world.y_new)[:2])
    first, second = world.table.select([why.state, why.against]).to_frame().T.items()
    assert {each.part for each in why.parts} == set(first[1].index[first[1] != second[1]])
    logs = dict(zip(model.classes_, model.predict_log_proba(world.X_new[:1])[0], strict=True))
    assert sum(each.log_odds for each in why.strongest(2)) == pytest.approx(
        logs[why.state] - logs[why.against], abs=0.01
    )
    assert why.remainder == pytest.approx(0, abs=1e-6)


def test_numbered_classes_are_explained_as_named_ones_are(world):
    numbered = zsl.AttributeTable(world.table.to_frame().rename(lambda name: int(name[-2:])))
    tasks = (world.table, world.y), (numbered, [int(name[-2:]) for name in world.y])
    models = [zsl.IAP(table, variant="continuous", candidates="all").fit(world.X, y) for table, y in tasks]
    (named,), (counted,) = (explain(model, world.X_new[:1]) for model in models)
    assert counted.state == int(named.state[-2:])
    assert [each.log_odds for each in counted.parts] == pytest.approx([each.log_odds for each in named.parts])


def test_a_model_that_cannot_take_new_classes_is_explained_by_its_sensor(world):
    weights = dict.fromkeys(world.y_new, 1)
    (why,) = explain(
        zsl.IAP(world.table, variant="exemplars", class_priors=weights).fit(world.X, world.y), world.X_new[:1]
    )
    assert [each.log_odds for each in why.parts] == pytest.approx([why.log_odds])
