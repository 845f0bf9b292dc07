import numpy as np
import pytest
from numpy.testing import assert_allclose

from graphs import Network, Table


def log_odds(network, **findings):
    logs = network.query("z", **findings).log_probs
    return logs[:, 1] - logs[:, 3]


@pytest.mark.parametrize("kind", ["stock", "unknown", "strengths", "noise", "hierarchy", "sensors"])
def test_contributions_sum_to_the_log_odds_where_the_graph_factors(hub_network, kind):
    network = hub_network(np.random.default_rng(0), kind)
    likelihood = {"a2": [1, 3], "z": [1, 2, 3, 4, 5]}
    why = network.explain("z", "c1", "c3", likelihood=likelihood)
    assert_allclose(why.log_odds, log_odds(network, likelihood=likelihood))
    assert_allclose(why.prior + why.contributions.sum(1), why.log_odds)
    assert_allclose(why.to_frame()["z"], np.log(2 / 4))


@pytest.mark.parametrize("kind", ["stock", "noise", "soft tree", "coupled"])
def test_a_contribution_is_what_an_unknown_link_would_lose(hub_network, kind):
    network = hub_network(np.random.default_rng(0), kind)
    why = network.explain("z", "c1", "c3")
    for name in ("a0", "a5"):
        without = network.replace(network["z"].with_links({name: np.full(5, np.nan)}))
        assert_allclose(why.to_frame()[name], log_odds(network) - log_odds(without), atol=1e-9)
    assert (np.abs(why.remainder).max() > 1e-3) == (kind in ("soft tree", "coupled"))
    assert_allclose(why.prior, log_odds(network.replace(network["z"].prior)), atol=1e-9)


def test_by_default_the_best_state_is_explained_against_the_next():
    weights = {"weak": 0.6, "strong": 0.9}
    children = [Table(name, [[p, 1 - p], [1 - p, p]], "class") for name, p in weights.items()]
    why = Network([Table("class", [0.6, 0.4]), *children]).explain(
        "class", evidence={"weak": False, "strong": [True, False]}
    )
    assert (why.state.tolist(), why.against.tolist()) == ([True, False], [False, True])
    assert_allclose(why.prior, np.log([4 / 6, 6 / 4]))
    assert why.strongest(0).to_dict() == pytest.approx({"strong": np.log(9), "weak": np.log(4 / 6)})


@pytest.mark.parametrize("error", [0, 0.2])
def test_questions_are_ranked_by_mutual_information(hub_network, kind, error):
    network = hub_network(np.random.default_rng(0), kind)
    questions = network.ask_next("z", ["a1", "a4", "a7"], error=error)
    for node in questions.nodes:
        joint = network.query(["z", node]).probs.reshape(3, 5, 2) @ [[1 - error, error], [error, 1 - error]]
        apart = joint.sum(1, keepdims=True) * joint.sum(2, keepdims=True)
        bits = (joint * np.log2(np.where(joint > 0, joint, 1) / np.where(joint > 0, apart, 1))).sum((1, 2))
        assert_allclose(questions.to_frame()[node], bits, atol=1e-9)
    assert questions.ranking(1).index[0] == questions.best[1]


def test_an_answered_question_is_worth_nothing(sprinkler):
    ranking = sprinkler.ask_next("rain", evidence={"cloudy": True}).ranking()
    assert ranking.index[0] == "wet"
    assert_allclose(ranking[["cloudy", "sprinkler"]], 0, atol=1e-12)
