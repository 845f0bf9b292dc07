import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import graphs
from graphs import Classifier, Computed, Input, Mixture, Network, Sensor, Signature, Table


class Counting:
    calls = 0

    def predict_proba(self, x):
        self.calls += 1
        return x

    def log_likelihoods(self, x):
        return np.log(x)


P = np.array([[0.6, 0.7], [0.1, 0.8]])
RATES = np.array([0.9, 0.5])
LINKS = np.array([[1, 1], [0, 1], [1, 0]])


@pytest.fixture
def dap():
    model = Counting()
    attributes = [Classifier(name, model, columns=m, base_rate=RATES[m]) for m, name in enumerate("ab")]
    z = Signature(Table("z", [1 / 3] * 3, states=["11", "01", "10"]), {"a": LINKS[:, 0], "b": LINKS[:, 1]})
    return Network([Input("x"), *attributes, z]).bind({"x": P})


def posterior(P, rates, links=LINKS):
    weights = (P[:, None] / rates * links + (1 - P[:, None]) / (1 - rates) * (1 - links)).prod(2)
    return weights / weights.sum(1, keepdims=True)


def with_noise(network):
    return network.edit(
        add=[network[name].renamed({name: f"{name}?"}) for name in "ab"],
        replace=[Table(name, [[0.8, 0.2], [0.2, 0.8]], f"{name}?") for name in "ab"],
    )


def test_edits_and_engines_on_a_bound_network_cost_one_pass_of_the_model(dap):
    edited = with_noise(dap.temper(0.5)).rename({"x": "image"}).soften().restrict("z", ["11", "01"])
    for engine in ("exact", "enumeration", "loopy"):
        edited.query("z", engine=engine)
    assert dap["a"].model.calls == 1
    assert_allclose(dap.query("z").probs, posterior(P, RATES))
    assert_allclose(dap.bind({"x": 1 - P}).query("z").probs, posterior(1 - P, RATES))


def test_dropping_an_attribute_or_its_arrow_drops_its_factor(dap):
    for edited in (dap.remove("b"), dap.remove_edges(("b", "z"))):
        assert_allclose(edited.query("z").probs, posterior(P[:, :1], RATES[:1], LINKS[:, :1]))


def test_the_attribute_prior_passes_through_noise(dap):
    assert_allclose(with_noise(dap).query("z").probs, posterior(0.2 + 0.6 * P, 0.2 + 0.6 * RATES))


def test_do_is_not_observation_and_leaves_the_attribute_prior_alone(sprinkler, dap):
    assert_allclose(sprinkler.do({"sprinkler": True}).query("cloudy").probs, [[0.5, 0.5]])
    assert_allclose(sprinkler.query("cloudy", {"sprinkler": True}).probs, [[5 / 6, 1 / 6]])
    forced = P.copy()
    forced[:, 0] = 1
    assert_allclose(with_noise(dap.do({"a": True})).query("z").probs, posterior(0.2 + 0.6 * forced, 0.2 + 0.6 * RATES))


def test_tempering_weights_classifiers_sensors_and_mixtures(dap):
    assert_allclose(dap.temper(0.5).temper(0.5).query("z").probs, softmax(np.log(posterior(P, RATES)) / 4, 1))
    sensed = Network([Input("x"), Table("c", [0.5, 0.5]), Sensor("s", ["x", "c"], Counting())]).bind({"x": P})
    assert_allclose(sensed.temper(2).query("c").probs, softmax(2 * np.log(P), 1))
    y = Computed(Classifier("y", Counting(), columns=[0, 1], base_rate=[0.5, 0.5]))
    mixed = Network([Input("x"), y, Mixture("a", [0.2, 0.6])]).bind({"x": [[0.25, 0.75]]})
    assert_allclose(mixed.temper(2).query("a").probs, softmax(np.log([[0.5**2 / 0.6, 0.5**2 / 0.4]]), 1))
    with pytest.raises(ValueError, match="'z' is none"):
        dap.temper(0.5, "z")


def test_the_floor_bounds_a_classifiers_output():
    network = Network([Input("x"), Classifier("a", Counting(), columns=0, floor=0.01)])
    assert_allclose(network.bind({"x": np.array([[0.0], [1.0]])}).query("a").probs, [[0.99, 0.01], [0.01, 0.99]])


def test_restricting_is_conditioning(hub_network, kind):
    network = hub_network(np.random.default_rng(0), kind)
    shortlist = network.restrict("z", ["c3", "c1"])
    expected = network.marginals(likelihood={"z": [0, 1, 0, 1, 0]})
    assert_allclose(shortlist.query("z").probs, expected["z"].probs[:, [3, 1]])
    assert_allclose(shortlist.query("a1").probs, expected["a1"].probs)


def test_children_follow_reordered_states_by_name(sprinkler):
    flipped = sprinkler.replace(Table("cloudy", [0.5, 0.5], states=[True, False]))
    assert_allclose(flipped.query("rain", {"cloudy": True}).probs, [[0.2, 0.8]])


def test_extending_adds_candidates_by_description(dap):
    larger = dap.extend("z", {"00": {"a": False, "b": 0}, "soft": {"a": 0.3}})
    assert larger.states("z")[3:] == ("00", "soft")
    assert_allclose(larger.query("z").probs, posterior(P, RATES, np.array([*LINKS, [0, 0], [0.3, RATES[1]]])))
    with pytest.raises(ValueError, match="'c' is not a node"):
        dap.extend("z", {"new": {"c": True}})
    with pytest.raises(ValueError, match="distinct"):
        dap.extend("z", {"11": {}})


def test_a_new_class_takes_its_place_in_a_hierarchy(dap):
    prior = Table("z", [[0.5, 0.5, 0], [0, 0, 1]], "family", dap.states("z"))
    tree = dap.edit(add=[Table("family", [0.5, 0.5], states="pq")], replace=[dap["z"].with_prior(prior)])
    assert_allclose(tree.extend("z", {"new": {"family": "q"}})["z"].prior.probs, [[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]])


def test_a_cpd_left_without_parameters_says_what_to_supply(sprinkler, dap):
    edited = sprinkler.add_edges(("cloudy", "wet"))
    assert edited.unfitted == ("wet",)
    assert_allclose(edited.query("rain").probs, [[0.5, 0.5]])
    with pytest.raises(graphs.MissingParameters, match=r"fit\(data\).*\(sprinkler, rain, cloudy, wet\)"):
        edited.query("wet")
    with pytest.raises(graphs.MissingParameters, match=r"links.*'c'"):
        dap.add(Table("c", [0.5, 0.5])).add_edges(("c", "z")).query("z")


def test_the_difference_lists_nodes_arrows_and_parameters(dap):
    change = dap.diff(dap.remove("b").temper(0.5).add(Table("c", np.eye(2), "a")))
    assert (change.added, change.removed, change.added_edges) == (("c",), ("b",), (("a", "c"),))
    assert set(change.removed_edges) == {("x", "b"), ("b", "z")}
    assert change.changed["a"] == "weight"
    assert "- nodes: 'b'" in str(change)
    assert not dap.diff(dap.rename({"a": "q"}).rename({"q": "a"}))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: net.add(Table("rain", [0.5, 0.5])), "already has 'rain'"),
        (lambda net: net.add_edges(("wet", "cloudy")), "cycle"),
        (lambda net: net.add_edges("wet", "cloudy"), "as a pair"),
        (lambda net: net.remove_edges(("cloudy", "wet")), "no arrow"),
        (lambda net: net.rename({"rain": "wet"}), "Two nodes"),
        (lambda net: net.do({"rain": "maybe"}), "not a state"),
        (lambda net: net.replace(Table("rain", [0.2, 0.3, 0.5])), "table of 'wet' has shape"),
        (lambda net: net.extend("rain", {}), "Only a signature"),
    ],
)
def test_a_bad_edit_names_its_cause(sprinkler, edit, message):
    with pytest.raises(ValueError, match=message):
        edit(sprinkler)


def test_binding_an_array_again_reads_its_new_contents(dap):
    x = P.copy()
    bound = dap.bind({"x": x})
    x[:] = 1 - x
    assert_allclose(bound.temper(1).query("z").probs, posterior(P, RATES))
    assert_allclose(bound.bind({"x": x}).query("z").probs, posterior(1 - P, RATES))


def test_a_pickled_bound_network_keeps_its_models_outputs(dap):
    restored = pickle.loads(pickle.dumps(dap))
    restored.temper(0.5).query("z")
    assert restored["a"].model.calls == 1


def test_edits_after_do_reach_what_defines_the_attribute_prior(dap):
    forced = with_noise(dap).do({"a": True})
    expected = forced.query("z").probs
    assert_allclose(forced.rename({"a?": "seen a", "x": "image"}).query("z").probs, expected)
    caused = dap.edit(add=Table("h", [0.3, 0.7], states="uv"), replace=Table("a", [[0.9, 0.1], [0.4, 0.6]], "h"))
    caused = caused.replace(caused["z"].with_links({"a": [0.9, 0.2, 0.6]})).do({"a": True})
    assert_allclose(caused.restrict("h", ["v", "u"]).query("z").probs, caused.query("z").probs)
    with pytest.raises(ValueError, match="leaves 'h' alone"):
        caused.fit(nodes="h")


def test_one_attributes_link_can_be_softened_alone(dap, sprinkler):
    assert_allclose(dap.soften(0.1, "a").query("z").probs, posterior(P, RATES, LINKS * [0.8, 1] + [0.1, 0]))
    with pytest.raises(ValueError, match="'rain' has no 0/1 link"):
        sprinkler.soften(0.1, "rain")


def test_labelled_parameters_are_read_by_name(dap):
    assert not dap.diff(dap.replace(dap["z"].with_links({"a": dap.table("z")["a"].sort_index()})))
    assert_allclose(Table("b", pd.Series({"yes": 0.9, "no": 0.1}), states=["no", "yes"]).probs, [0.1, 0.9])
    assert dap.extend("z", pd.DataFrame({"a": [0], "b": [0]}, ["00"]))["z"].links["b"][-1].tolist() == [1, 0]
    with pytest.raises(ValueError, match="rows' names"):
        Table("b", pd.DataFrame(np.eye(2), index=["hi", "lo"]), "a")


def test_a_state_that_moves_among_new_ones_is_not_matched_by_position():
    network = Network([Table("a", [0.5, 0.5], states=["lo", "hi"]), Table("b", np.eye(2), "a")])
    with pytest.raises(ValueError, match="move 'hi'"):
        network.replace(Table("a", [0.5, 0.5], states=["hi", "top"]))
