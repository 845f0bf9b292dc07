"""Every engine behind the one protocol."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphs
from graphs import Network, Table

TOLERANCE = {"mean-field": 0.15, "importance": 0.04}


@dataclass(frozen=True)
class NoisyOr(graphs.CPD):
    node: str
    parents: tuple
    strengths: tuple
    states = (False, True)

    def factors(self, network):
        off = 0.9
        for strength in self.strengths:
            off = np.multiply.outer(off, [1, 1 - strength])
        yield graphs.Factor((*self.parents, self.node), np.log(np.stack([off, 1 - off], -1)))


@dataclass(frozen=True)
class Logistic(graphs.CPD):
    node: str
    parents = ("x",)
    states = (False, True)

    def factors(self, network):
        yield graphs.Factor([self.node], -np.logaddexp(0, np.outer(network.value("x"), [1, -1])))


@pytest.mark.parametrize("engine", graphs.ENGINES)
def test_a_users_own_cpds_soft_evidence_and_do_work_with_every_engine(engine):
    x = np.array([-1.0, 2.0])
    cpds = [graphs.Input("x"), Logistic("a"), Table("b", [0.7, 0.3]), NoisyOr("c", ("a", "b"), (0.6, 0.3))]
    network = Network([*cpds, Table("apart", [0.5, 0.5])]).bind({"x": x}).do({"b": True})
    off = 0.9 * 0.7 * np.array([1, 0.4])
    weights = np.column_stack([np.ones(2), np.exp(x)]) * (off + 4 * (1 - off))
    answer = network.query("a", likelihood={"c": [1, 4], "apart": [1, 2]}, engine=engine)
    assert_allclose(answer.probs, weights / weights.sum(1, keepdims=True), atol=TOLERANCE.get(engine, 1e-9))


@pytest.mark.parametrize("engine", sorted(set(graphs.ENGINES) - {"mean-field"}))
def test_every_engine_names_an_impossible_row(sprinkler, engine):
    evidence = {"wet": True, "sprinkler": False, "rain": [True, False]}
    with pytest.raises(graphs.ImpossibleEvidence, match="row 1"):
        sprinkler.query("cloudy", evidence, engine=engine)
    assert sprinkler.marginals("cloudy", evidence, engine=engine, impossible="nan")["cloudy"].impossible.tolist() == [
        False,
        True,
    ]


def test_a_cpd_that_wrongly_claims_to_sum_to_one_is_caught():
    class Loose(NoisyOr):
        def factors(self, network):
            yield graphs.Factor([self.node], [0.0, 0.0])

    with pytest.raises(ValueError, match="normalised = False"):
        Network([Loose("a", (), ())]).query("a")


def test_a_users_own_engine_needs_one_method(sprinkler):
    class Flat:
        def joint(self, problem, targets):
            return graphs.Answer(graphs.Potential(np.zeros((problem.sizes[targets[0]], problem.rows))))

    assert_allclose(sprinkler.marginals(engine=Flat())["wet"].probs, 0.5)


@pytest.mark.parametrize("kind", ["stock", "unknown", "strengths", "noise", "hierarchy", "sensors"])
def test_loopy_is_exact_on_a_tree(hub_network, kind):
    network = hub_network(np.random.default_rng(0), kind, rows=9)
    likelihood = {"a2": np.random.default_rng(1).random((9, 2)) ** 200}
    exact, loopy = (network.marginals(likelihood=likelihood, engine=engine) for engine in ("exact", "loopy"))
    for node in exact:
        assert_allclose(loopy[node].log_probs, exact[node].log_probs, atol=1e-8)
    assert_allclose(network.query(["a1", "z"], engine="loopy").probs, network.query(["a1", "z"]).probs, atol=1e-9)


@pytest.mark.parametrize("kind", ["coupled", "soft tree"])
def test_loopy_is_close_but_not_exact_on_loops(hub_network, kind):
    network = hub_network(np.random.default_rng(0), kind, rows=20).soften(0.3)
    loopy = network.query("z", engine=graphs.Loopy(iterations=500, tolerance=1e-5))
    assert loopy.diagnostics["converged"].all()
    assert 1e-6 < np.abs(loopy.probs - network.query("z").probs).mean() < 0.1


@pytest.mark.parametrize("engine", [graphs.Loopy(iterations=1), graphs.MeanField(iterations=1), graphs.Importance(5)])
def test_an_engine_that_has_not_converged_says_so(hub_network, engine):
    network = hub_network(np.random.default_rng(0), "soft tree")
    with pytest.warns(graphs.NotConverged, match="3 of 3 rows"):
        assert not network.query("z", engine=engine).diagnostics["converged"].any()


def test_mean_field_refuses_hard_links_and_reaches_its_fixed_point_on_soft_ones(hub_network):
    network = hub_network(np.random.default_rng(0), "stock", count=4)
    with pytest.raises(graphs.Refusal, match=r"'z'.*soften"):
        network.query("z", engine="mean-field")
    network = network.soften(0.2)
    q = network.marginals(engine="mean-field")
    logs = np.log(network["z"].prior.probs) + sum(q[a].probs @ np.log(link).T for a, link in network["z"].links.items())
    assert_allclose(q["z"].probs, np.exp(logs) / np.exp(logs).sum(1, keepdims=True), atol=1e-5)


def test_the_sampler_draws_the_class_first_and_is_seeded(hub_network):
    network = hub_network(np.random.default_rng(0), "stock", count=85).temper(0.1)
    answer = network.query("z", engine="importance")
    assert_allclose(answer.probs, network.query("z").probs, atol=0.05)
    assert answer.diagnostics["effective_samples"].min() > 300
    assert_array_equal(answer.probs, network.query("z", engine=graphs.Importance(seed=0)).probs)
    assert not np.array_equal(answer.probs, network.query("z", engine=graphs.Importance(seed=1)).probs)


@pytest.mark.parametrize("seed", range(4))
def test_the_sampler_converges_on_a_random_dag(random_network, random_findings, seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    findings, sampler = random_findings(rng, network), graphs.Importance(20_000)
    assert_allclose(
        network.query(["n1", "n0"], **findings, engine=sampler).probs,
        network.query(["n1", "n0"], **findings).probs,
        atol=0.03,
    )
    assert_allclose(network.log_evidence(**findings, engine=sampler), network.log_evidence(**findings), atol=0.05)


def test_a_sampler_that_misses_a_possible_row_does_not_call_it_impossible():
    rare = Network([Table("a", [1 - 1e-12, 1e-12]), Table("b", np.eye(2), "a")])
    with pytest.raises(graphs.Refusal, match="though there is one"):
        rare.query("a", {"b": True}, engine="importance")


def test_engines_compare_in_one_table_where_a_refusal_is_a_row(hub_network):
    network = hub_network(np.random.default_rng(0), "stock", rows=300, count=30)
    labels = network.query("z").best
    engines = ["exact", "enumeration", "loopy", "mean-field", "pgmpy-ve"]
    table = network.compare_engines("z", engines=engines, labels=labels, seconds=0.05)
    assert table.index.tolist() == engines
    assert table["note"].str.startswith("Refused").tolist() == [False, True, False, True, False]
    answered = table[table["rows"] > 0]
    assert (answered["largest distance"] < 1e-9).all()
    assert (answered[["agreement", "accuracy"]] == 1).all(axis=None)
    assert network.compare_engines("z", engines=["exact"], seconds=1e3).loc["exact", "rows"] == 300
    assert network.compare_engines("z", engines=["exact"], seconds=0).loc["exact", "rows"] == 1
