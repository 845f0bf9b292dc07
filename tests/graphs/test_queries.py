import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import graphs
from graphs import Network, Table

coin = Network([Table("coin", [0.9, 0.1])])


def test_the_sprinkler_gives_the_textbooks_numbers(sprinkler):
    assert_allclose(sprinkler.query("rain", {"wet": True}).probs[0, 1], 0.4581 / 0.6471)
    assert_allclose(sprinkler.query("sprinkler", {"wet": True}).probs[0, 1], 0.2781 / 0.6471)
    assert_allclose(sprinkler.log_evidence({"wet": True}), np.log(0.6471))
    assert_allclose(np.exp(sprinkler.scores("rain", {"wet": True}).log_scores), [[0.189, 0.4581]])


def test_a_likelihood_is_not_a_target_marginal():
    assert_allclose(coin.query("coin", likelihood={"coin": [0.2, 0.8]}).probs, [[9 / 13, 4 / 13]])


def test_likelihoods_may_exceed_one_and_two_on_one_node_multiply():
    twice = coin.query("coin", likelihood=[("coin", [2, 4]), ("coin", [10, 20])])
    assert_allclose(twice.probs, [[9 / 13, 4 / 13]])
    assert_allclose(coin.query("coin", likelihood=[("coin", [1e300, 4e300])] * 3).probs, [[9 / 73, 64 / 73]])


@pytest.mark.parametrize("bad", [-0.1, np.nan, np.inf])
def test_a_likelihood_that_is_no_weight_is_refused(bad):
    with pytest.raises(ValueError, match=f"'coin' is {bad} in row 1"):
        coin.query("coin", likelihood={"coin": [[1, 1], [1, bad]]})


def test_a_labelled_likelihood_is_read_by_name():
    for named in ({True: 0.8, False: 0.2}, pd.DataFrame({True: [0.8], False: [0.2]}), pd.Series([0.2, 0.8])):
        assert_allclose(coin.query("coin", likelihood={"coin": named}).probs, [[9 / 13, 4 / 13]])


def test_states_named_1_and_2_are_not_positions():
    net = Network([Table("a", [0.5, 0.5], states=[1, 2]), Table("b", [[0.9, 0.1], [0.3, 0.7]], "a")])
    assert_allclose(net.query("b", {"a": np.array([1, 2])}).probs[:, 1], [0.1, 0.7])
    with pytest.raises(ValueError, match="0 is not a state of 'a'"):
        net.query("b", {"a": 0})


def test_evidence_may_differ_by_row_with_some_rows_unobserved(sprinkler):
    frame = pd.DataFrame({"wet": [True, None, False], "cloudy": pd.array([pd.NA, True, False])})
    rows = [{"wet": True}, {"cloudy": True}, {"wet": False, "cloudy": False}]
    assert_allclose(sprinkler.query("rain", frame).probs, [sprinkler.query("rain", row).probs[0] for row in rows])


def test_an_impossible_row_is_named_with_the_nodes_that_conflict(sprinkler):
    evidence = {"cloudy": True, "wet": True, "sprinkler": False, "rain": [True, False, True]}
    with pytest.raises(graphs.ImpossibleEvidence) as caught:
        sprinkler.query("cloudy", evidence)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.rows, error.nodes) == ((1,), ("wet", "sprinkler", "rain"))
    others = sprinkler.query("cloudy", evidence, impossible="nan")
    assert_array_equal(others.probs, [[0, 1], [np.nan, np.nan], [0, 1]])
    assert others.best.tolist() == [True, None, True]
    assert sprinkler.log_evidence(evidence)[1] == -np.inf
    assert sprinkler.most_probable(None, evidence, impossible="nan")["rain"].tolist() == [True, None, True]


def test_the_most_probable_states_of_some_nodes_sum_the_others_out():
    net = Network([Table("a", [0.4, 0.6]), Table("b", [[1, 0], [0.5, 0.5]], "a")])
    assert net.most_probable().to_frame().iloc[0].tolist() == [False, False]
    assert net.most_probable("a")["a"].tolist() == [True]


def test_results_turn_into_labelled_tables(sprinkler):
    joint = sprinkler.query(["rain", "sprinkler"], {"wet": [True, False]})
    assert joint.states[1] == (False, True)
    assert joint.to_frame().columns.names == ["rain", "sprinkler"]
    assert_allclose(joint.to_frame().loc[0, (False, True)], 0.189 / 0.6471)
    assert_allclose(sprinkler.marginals().to_frame().loc[0, ("wet", "True")], 0.6471)
    assert sprinkler.table("wet").loc[(True, False), True] == 0.9
    assert sprinkler.sample(5, seed=0).to_frame().shape == (5, 4)
    risky = Network([Table("<b>", [1.0], states=["<i>"])])
    for shown in (risky.query("<b>"), risky.marginals(), risky["<b>"], risky.sample()):
        assert "&lt;i&gt;" in shown._repr_html_()


def test_d_separation_sees_explaining_away_and_a_signatures_observed_child(sprinkler, hub_network):
    assert sprinkler.d_separated("rain", "sprinkler", given="cloudy")
    assert not sprinkler.d_separated("rain", "sprinkler", given=["cloudy", "wet"])
    dap = hub_network(np.random.default_rng(0), "stock")
    assert not dap.d_separated("a0", "a1")
    assert dap.remove("z").d_separated("a0", "a1")


def test_no_query_changes_the_network_and_threads_agree(hub_network):
    network = hub_network(np.random.default_rng(0), "noise", rows=50)
    before = pickle.dumps(network)

    def ask(i):
        result = network.query(["z", f"a{i % 4}"], likelihood={"a5": [1, 1 + i % 3]})
        probs = result.probs.copy()
        result.probs[:] = 0
        return probs

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(ask, range(48)))
    assert all(np.array_equal(answer, ask(i)) for i, answer in enumerate(answers))
    assert pickle.dumps(network) == before
    assert_array_equal(pickle.loads(before).query("z").probs, network.query("z").probs)


def test_long_queries_from_several_threads_leave_blas_as_they_found_it(hub_network):
    network = hub_network(np.random.default_rng(0), "stock", rows=20_000)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(network.query, ["z"] * 12))
        assert threadpool_info() == before


def test_changing_a_result_leaves_the_next_one_alone():
    for ask in (lambda: coin.query("coin").probs, lambda: coin.marginals()["coin"].probs):
        ask()[:] = 0
        assert_allclose(ask(), [[0.9, 0.1]])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda net: net.query("rain", "wet"), "something for each node"),
        (lambda net: net.query("rain", {"wet": {True, False}}), "several states, use likelihood"),
        (lambda net: net.sample(2.5), "whole number"),
        (lambda net: net.sample(engine="loopy"), "Only the exact engine"),
        (lambda net: net.add(Table("new", parents="wet")).fit({"wet": [True]}), "'new' cannot be learned"),
        (lambda net: net.query("rian"), "Did you mean 'rain'"),
        (lambda net: net.query("rain", {"wet": "yes"}), "'yes' is not a state of 'wet'. Choose from False, True"),
        (lambda net: net.query("rain", {"wet": [0.2, 0.8]}), "0.2 is not a state"),
        (lambda net: net.query("rain", {"wet": [True] * 2, "cloudy": [True] * 3}), "'cloudy' has 3 rows"),
        (lambda net: net.query("rain", likelihood={"wet": [1, 2, 3]}), r"needs \(2,\) or \(rows, 2\)"),
        (lambda net: net.query("rain", engine="exakt"), "Did you mean 'exact'"),
        (lambda net: net.query(["rain", "rain"]), "only once"),
        (lambda net: net.bind({"rain": [1]}), "not an input"),
        (lambda net: net.add(graphs.Input("x"), graphs.Sensor("s", ["x", "wet"], None)).query("wet"), "bind"),
    ],
)
def test_a_bad_query_names_its_cause(sprinkler, ask, message):
    with pytest.raises(ValueError, match=message):
        ask(sprinkler)


@pytest.mark.parametrize(
    ("cpds", "message"),
    [
        (lambda: [Table("a", np.eye(2), "b"), Table("b", np.eye(2), "a")], "'a' → 'b' → 'a' form a cycle"),
        (lambda: [Table("a", np.eye(2), "b")], "'b' is not a node"),
        (lambda: [Table("a", [1.0]), Table("a", [1.0])], "Two nodes are named 'a'"),
        (lambda: [Table("a", [0.5, 0.6])], "sum to 1"),
        (lambda: [Table("a", [0.5, 0.5]), Table("b", np.eye(3), "a")], r"needs \(2, 3\)"),
    ],
)
def test_a_bad_network_names_its_cause(cpds, message):
    with pytest.raises(ValueError, match=message):
        Network(cpds())


def test_findings_given_as_an_iterator_count_everywhere(sprinkler):
    for ask in (sprinkler.ask_next, sprinkler.explain):
        once, listed = (ask("rain", evidence=each).to_frame() for each in (iter([("wet", True)]), {"wet": True}))
        assert once.equals(listed)
    assert sprinkler.compare_engines("rain", iter([("wet", True)]), engines="exact")["largest distance"].max() == 0


def test_a_cpd_on_its_own_shows_its_parents_states_by_name():
    network = Network([Table("a", [0.5, 0.5], states=[1, 2]), Table("b", [[0.9, 0.1], [0.3, 0.7]], "a")])
    assert network["b"].to_frame().index.get_level_values("a").tolist() == [1, 2]
    assert network["b"].to_pgmpy().get_value(a=2, b=True) == 0.7
