from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import graphs
from graphs import Classifier, Input, Network, Signature, Table


def objectives(*arguments, **options):
    return np.array([step.objective for step in islice(graphs.em(*arguments, **options), 25)])


def test_tables_are_smoothed_weighted_counts():
    network = Network([Table("a"), Table("b", parents="a", states="xyz")])
    data = {"a": [True, True, True, False], "b": list("xxyz")}
    assert_allclose(network.fit(data)["b"].probs, [[1 / 4, 1 / 4, 2 / 4], [3 / 6, 2 / 6, 1 / 6]])
    assert_allclose(network.fit(data, smoothing=0, weights=[1, 1, 1, 3])["a"].probs, [0.5, 0.5])


def test_fit_learns_only_what_the_edit_left_open(sprinkler):
    data = sprinkler.sample(4000, seed=0).to_frame()
    fitted = sprinkler.remove_edges(("cloudy", "rain")).fit(data)
    assert [node for node in fitted if fitted[node] is not sprinkler[node]] == ["rain"]
    assert_allclose(fitted["rain"].probs, [0.5, 0.5], atol=0.03)
    refitted = sprinkler.fit(data, frozen="wet")
    assert [node for node in refitted if refitted[node] is sprinkler[node]] == ["wet"]


def test_a_classifier_with_a_discrete_parent_is_one_model_for_each_of_its_states():
    rng = np.random.default_rng(0)
    x, a = rng.normal(size=(300, 2)), rng.random(300) < 0.5
    b = (x[:, 0] + rng.normal(size=300) > 0) == a
    c = np.where(a, "p", rng.choice(["q", "r"], 300))
    learner = LogisticRegression()
    cpds = [
        Input("x"),
        Table("a"),
        Classifier("b", learner, ["x", "a"]),
        Classifier("c", learner, ["x", "a"], states="pqr"),
    ]
    network = Network(cpds).fit({"x": x, "a": a, "b": b, "c": c}, smoothing=0).bind({"x": x})
    for state in (False, True):
        expected = LogisticRegression().fit(x[a == state], b[a == state]).predict_proba(x)
        assert_allclose(network.query("b", {"a": state}).probs, expected)
    assert_allclose(network.query("c", {"a": True}).probs[:, 0], 1)
    assert_allclose(
        network.query("c", {"a": False}).probs[:, 1:], LogisticRegression().fit(x[~a], c[~a]).predict_proba(x)
    )
    with pytest.raises(ValueError, match="the data needs 'a'"):
        Network(cpds).fit({"x": x, "b": b, "c": c})


def test_em_recovers_a_hidden_cause():
    effects = [Table(f"e{i}", [[0.9, 0.1], [0.2, 0.8]], "cause") for i in range(5)]
    data = Network([Table("cause", [0.7, 0.3]), *effects]).sample(3000, seed=0).to_frame().drop(columns="cause")
    fitted = Network([Table("cause"), effects[0], *(Table(e.node, parents="cause") for e in effects[1:])]).fit(data)
    assert fitted["e0"] is effects[0]
    assert_allclose(fitted["cause"].probs, [0.7, 0.3], atol=0.03)
    assert_allclose(fitted["e3"].probs, effects[3].probs, atol=0.04)


@pytest.mark.parametrize("smoothing", [0, 1])
@pytest.mark.parametrize("seed", range(4))
def test_ems_objective_never_falls(random_network, seed, smoothing):
    rng = np.random.default_rng(seed)
    network = random_network(rng, nodes=6)
    data = network.sample(80, seed=seed).to_frame().drop(columns=["n0", "n3"])
    data = data.mask(rng.random(data.shape) < 0.2)
    found = objectives(network, data, nodes=["n0", "n1", "n3", "n5"], smoothing=smoothing, weights=rng.random(80))
    assert np.diff(found).min() > -1e-9
    assert found[-1] > found[0]


@pytest.mark.parametrize("kind", ["softened", "unknown", "noise", "soft tree", "hierarchy"])
def test_em_under_a_signature_raises_log_z_and_leaves_the_attribute_priors_alone(hub_network, kind):
    network = hub_network(np.random.default_rng(0), kind, rows=40).soften(0.2)
    network = network.replace(Signature(network["z"].prior, network["z"].links, fixed_links=False))
    found = objectives(network, nodes="z", smoothing=0, inertia=2)
    assert np.diff(found).min() > -1e-9
    start = next(graphs.em(network, nodes="z", smoothing=0))
    assert_allclose(start.objective, np.logaddexp.reduce(network.scores("z").log_scores, 1).sum())
    fitted = network.fit(frozen=[], iterations=3, tolerance=0)
    assert set(network.diff(fitted).changed) <= {"z", "group"}
    assert "links" in network.diff(fitted).changed["z"]


def test_em_refuses_to_move_what_defines_the_attribute_priors(hub_network):
    with pytest.raises(ValueError, match=r"leaves 'a0' alone"):
        hub_network(np.random.default_rng(0), "noise").fit(nodes="a0")


def test_em_learns_from_likelihoods_alone_and_says_when_it_is_cut_short():
    network, likelihood = Network([Table("a", [0.5, 0.5])]), {"a": [[1, 0], [1, 0], [0, 1], [1, 1]]}
    assert_allclose(network.fit(nodes="a", likelihood=likelihood, smoothing=0)["a"].probs, [2 / 3, 1 / 3], atol=1e-3)
    with pytest.warns(graphs.NotConverged):
        network.fit(nodes="a", likelihood=likelihood, iterations=1)
