"""Figure 2's networks against the paper's equations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax

import graphs
import zsl


def random_table(rng, classes, attributes, seen):
    values = (rng.random((classes, attributes)) < 0.5).astype(int)
    values[0], values[1] = 0, 1  # every attribute varies over the seen classes
    table = zsl.AttributeTable(pd.DataFrame(values, [f"c{k}" for k in range(classes)]).add_prefix("a"))
    return table, table.classes[:seen], values[:seen], values[seen:]


def equation_1(P, p, S, prior=1.0):
    return log_softmax(np.log(prior) + np.log(P / p) @ S.T + np.log((1 - P) / (1 - p)) @ (1 - S).T, axis=1)


def test_the_posterior_divides_by_the_attribute_priors():
    table = zsl.AttributeTable(
        {"s0": {"a": 0, "b": 0}, "s1": {"a": 1, "b": 1}, "11": {"a": 1, "b": 1}, "01": {"a": 0, "b": 1}}
    )
    network = zsl.dap_network(table, ["s0", "s1"], attribute_priors=[0.9, 0.5])
    assert_allclose(network.bind({"x": [[0.6, 0.7]]}).query("z").probs, [[1 / 7, 6 / 7]])


@pytest.mark.parametrize("seed", range(8))
def test_dap_is_equation_1(seed):
    rng = np.random.default_rng(seed)
    table, seen, Y, S = random_table(rng, 12, rng.integers(12, 90), seen=7)
    P, prior = rng.random((9, S.shape[1])), rng.random(5)
    answer = zsl.dap_network(table, seen, class_priors=prior).bind({"x": P}).query("z")
    assert answer.states == table.classes[7:]
    assert_allclose(answer.log_probs, equation_1(P, Y.mean(0), S, prior), atol=1e-9)
    half = zsl.dap_network(table, seen, attribute_priors=0.5).bind({"x": P}).query("z")
    assert_allclose(half.log_probs, equation_1(P, 0.5, S), atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_iap_is_equation_3_then_equation_1(seed):
    rng = np.random.default_rng(seed)
    table, seen, Y, S = random_table(rng, 12, rng.integers(12, 90), seen=7)
    Q, order = rng.dirichlet(np.ones(7), 9), rng.permutation(7)
    network = zsl.iap_network(table, [seen[k] for k in order]).bind({"x": Q[:, order]})
    assert_allclose(network.query("z").log_probs, equation_1(Q @ Y, Y.mean(0), S), atol=1e-9)
    assert_allclose(network.query("y").probs, Q[:, order])


def test_iaps_vector_can_be_replaced_but_not_observed():
    rng = np.random.default_rng(0)
    table, seen, Y, S = random_table(rng, 12, 20, seen=7)
    network = zsl.iap_network(table, seen).bind({"x": rng.dirichlet(np.ones(7), 4)})
    for rows in (4, 6):
        Q = rng.dirichlet(np.ones(7), rows)
        assert_allclose(network.bind({"y": Q}).query("z").log_probs, equation_1(Q @ Y, Y.mean(0), S), atol=1e-9)
    with pytest.raises(ValueError, match="coupled IAP"):
        network.query("z", evidence={"y": "c0"})


def test_the_flat_network_knows_nothing_of_unseen_classes():
    table, seen, *_ = random_table(np.random.default_rng(0), 6, 20, seen=2)
    network = zsl.flat_network(table, seen).bind({"x": [[0.3, 0.7]]})
    assert set(network.graph.edges) == {("x", "y")}
    assert_allclose(network.query("y").probs, [[0.3, 0.7]])
    assert_allclose(network.query("z").probs, [[0.25] * 4])


def test_2000_near_certain_attributes_give_finite_log_posteriors():
    rng = np.random.default_rng(0)
    table, seen, Y, S = random_table(rng, 15, 2000, seen=10)
    P = np.where(S[:3] != (rng.random((3, 2000)) < 0.25), 1 - 1e-12, 1e-12)
    answer = zsl.dap_network(table, seen).bind({"x": P}).query("z")
    assert np.isfinite(answer.log_probs).all()
    assert_allclose(answer.log_probs, equation_1(P, Y.mean(0), S), rtol=1e-12, atol=1e-9)


def test_outputs_of_exactly_0_and_1_leave_a_posterior_but_impossible_evidence_raises():
    table, seen, _, S = random_table(np.random.default_rng(0), 8, 30, seen=5)
    P = S.astype(float)
    P[:, :3] = 1 - P[:, :3]
    network = zsl.dap_network(table, seen).bind({"x": P})
    assert list(network.query("z").best) == list(table.classes[5:])
    shared = table.attributes[np.flatnonzero(S.all(0))[0]]
    with pytest.raises(graphs.ImpossibleEvidence, match=f"row 1.*'{shared}'"):
        network.query("z", evidence={shared: [True, False, None]})


def test_an_unknown_link_is_the_attributes_prior():
    rows = {"s0": [0, 0], "s1": [1, 1], "s2": [None, 1], "u0": [1, None], "u1": [0, 1]}
    table = zsl.AttributeTable(pd.DataFrame.from_dict(rows, orient="index", columns=["a", "b"]))
    answer = zsl.dap_network(table, ["s0", "s1", "s2"]).bind({"x": [[0.6, 0.9]]}).query("z")
    weights = np.array([0.6 / 0.5, 0.4 / 0.5 * 0.9 / (2 / 3)])
    assert_allclose(answer.probs[0], weights / weights.sum())


def test_a_constant_attribute_is_left_out_and_twins_tie():
    rows = {"s0": [0, 1], "s1": [1, 1], "u0": [1, 0], "u1": [1, 1]}
    table = zsl.AttributeTable(pd.DataFrame.from_dict(rows, orient="index", columns=["a", "flys"]))
    with pytest.warns(zsl.Note) as notes:
        network = zsl.dap_network(table, ["s0", "s1"])
    assert "'flys'" in str(notes[0].message)
    assert "'u0' = 'u1'" in str(notes[1].message)
    assert_allclose(network.bind({"x": [[0.6, 0.9]]}).query("z").probs, [[0.5, 0.5]])


def test_a_frame_of_probabilities_is_read_by_name():
    rng = np.random.default_rng(0)
    table, seen, Y, S = random_table(rng, 8, 12, seen=5)
    P = pd.DataFrame(rng.random((3, 12)), columns=table.attributes)
    answer = zsl.dap_network(table, seen).bind({"x": P.iloc[:, ::-1]}).query("z")
    assert_allclose(answer.log_probs, equation_1(P.to_numpy(), Y.mean(0), S))


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[0.5] * 11], "12 columns"),
        ([[0.5] * 11 + [np.nan]], "nan in row 0, column 11"),
        ([[2] * 12], "between 0 and 1"),
    ],
)
def test_bad_probabilities_are_refused(x, message):
    table, seen, *_ = random_table(np.random.default_rng(0), 8, 12, seen=5)
    with pytest.raises(ValueError, match=message):
        zsl.dap_network(table, seen).bind({"x": x})


def test_bad_tasks_are_refused():
    table = zsl.AttributeTable({"cat": {"a": 0, "b": 1}, "dog": {"a": 1, "b": 1}})
    with pytest.raises(ValueError, match="no unseen class"):
        zsl.dap_network(table, ["cat", "dog"])
    with pytest.raises(ValueError, match="did you mean 'cat'"):
        zsl.dap_network(table, ["catt"])
    with pytest.raises(ValueError, match="'z' has the name of another node"):
        zsl.dap_network(zsl.AttributeTable({"cat": {"z": 0}, "dog": {"z": 1}}), ["cat"])
