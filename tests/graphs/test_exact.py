"""The exact engine against enumeration, on seeded random networks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import graphs
from graphs import Network, Table
from graphs.engines.exact import engine, ordering, plan


def agree(network, nodes, findings):
    ours, slow = (network.query(nodes, **findings, engine=e, impossible="nan") for e in ("exact", "enumeration"))
    assert_allclose(ours.log_probs, slow.log_probs, atol=1e-9, rtol=1e-12)


def marginals_agree(network, findings):
    found = network.marginals(**findings, impossible="nan")
    for node in network.discrete:
        slow = network.query(node, **findings, engine="enumeration", impossible="nan")
        assert_allclose(found[node].log_probs, slow.log_probs, atol=1e-9, rtol=1e-12)


def most_probable_agrees(network, findings):
    best = network.most_probable(**findings, impossible="nan")
    joint = network.query(network.discrete, **findings, engine="enumeration", impossible="nan")
    assert_allclose(best.log_probs, joint.log_probs.max(1), atol=1e-9)


@pytest.mark.parametrize(("zeros", "sharp"), [(0, 1), (0.4, 1), (0.2, 120)])
@pytest.mark.parametrize("seed", range(12))
def test_every_query_equals_enumeration_on_a_random_dag(random_network, random_findings, seed, zeros, sharp):
    rng = np.random.default_rng(seed)
    network = random_network(rng, zeros=zeros, sharp=sharp)
    findings = random_findings(rng, network)
    agree(network, rng.permutation(network.discrete)[: 1 + seed % 3].tolist(), findings)
    marginals_agree(network, findings)
    most_probable_agrees(network, findings)
    assert_allclose(network.log_evidence(**findings), network.log_evidence(**findings, engine="enumeration"), atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_other_orders_cuts_and_chunks_give_the_same_answer(random_network, random_findings, monkeypatch, seed):
    monkeypatch.setattr(ordering, "TRIAL_COST", 0)
    monkeypatch.setattr(engine, "DEAR", 0)
    monkeypatch.setattr(plan, "CHUNK_ROWS", (3, 3))
    rng = np.random.default_rng(seed)
    network = random_network(rng, nodes=10, zeros=0.1, most_parents=5)
    findings = random_findings(rng, network, rows=7, hard=6)
    agree(network, "n0", findings)
    marginals_agree(network, findings)
    most_probable_agrees(network, findings)


@pytest.mark.parametrize("seed", range(2))
def test_stacked_siblings_equal_enumeration(hub_network, random_findings, kind, seed):
    rng = np.random.default_rng(seed)
    network = hub_network(rng, kind)
    findings = random_findings(rng, network, rows=3, hard=seed, soft=5 * seed)
    for nodes in ("z", "a3", ["a2", "z"]):
        agree(network, nodes, findings)
    marginals_agree(network, findings)
    most_probable_agrees(network, findings)


def test_samples_follow_the_posterior(hub_network, kind):
    network = hub_network(np.random.default_rng(0), kind, rows=2).temper(0.3)
    draws = network.sample(4000, likelihood={"a1": [1, 3]}, seed=0)
    for pair in (["z", "a1"], ["a4", "a7"]):
        joint = network.query(pair, likelihood={"a1": [1, 3]})
        cells = np.ravel_multi_index([draws.positions[node] for node in pair], network.shape(pair))
        shares = [np.bincount(row, minlength=len(joint.states)) / 4000 for row in cells]
        assert_allclose(shares, joint.probs, atol=0.035)
    assert np.isfinite(draws.log_probs).all()


def test_classifiers_at_their_base_rates_leave_the_class_at_its_prior(hub_network, kind):
    network = hub_network(np.random.default_rng(1), kind, rows=0)
    network = network.remove(*(node for node in network if isinstance(network[node], graphs.Sensor)))
    prior = network.replace(network["z"].prior).query("z")
    assert_allclose(network.query("z").probs, prior.probs, atol=1e-12)


def test_cutting_at_the_evidence_answers_what_would_be_too_large():
    rng, side = np.random.default_rng(0), 30
    parents = {(i, j): [p for p in ((i - 1, j), (i, j - 1)) if min(p) >= 0] for i, j in np.ndindex(side, side)}
    grid = Network(Table(str(at), rng.dirichlet([1, 1], [2] * len(up)), map(str, up)) for at, up in parents.items())
    states = rng.integers(2, size=(side, side))
    expected = sum(np.log(grid[str(at)].probs[tuple(states[p] for p in (*up, at))]) for at, up in parents.items())
    assert_allclose(grid.log_evidence({str(at): bool(states[at]) for at in parents}), [expected])
    with pytest.raises(graphs.TooLarge, match=r"joins '\(\d+, \d+\)'.*'loopy'"):
        grid.query(str((side - 1, side - 1)))


def test_a_hopeless_query_is_refused_before_its_order_is_worked_out():
    rng = np.random.default_rng(0)
    tangle = Network(
        Table(str(i), rng.dirichlet([1, 1], [2] * min(i, 4)), map(str, rng.permutation(i)[:4])) for i in range(400)
    )
    with pytest.raises(graphs.TooLarge, match=r"would join '\d+'.*'loopy'"):
        tangle.query("0", likelihood={node: [1, 2] for node in tangle})
    with pytest.raises(graphs.TooLarge, match="marginals"):
        tangle.query(list(tangle))


def test_312_unlikely_observations_do_not_underflow():
    children = [Table(f"f{j}", [[0.95, 0.05], [0.949, 0.051]], "class") for j in range(312)]
    network = Network([Table("class", [0.5, 0.5]), *children])
    evidence = {child.node: True for child in children}
    log_probs = network.query("class", evidence).log_probs[0]
    assert_allclose(log_probs[1] - log_probs[0], 312 * np.log(0.051 / 0.05))
    assert_allclose(network.log_evidence(evidence), np.logaddexp(312 * np.log(0.05), 312 * np.log(0.051)) - np.log(2))


def test_a_long_chain_keeps_a_state_that_float64_cannot_hold():
    chain = Network([Table("0", [0.5, 0.5]), *(Table(str(t), np.eye(2), str(t - 1)) for t in range(1, 600))])
    likelihood = {str(t): [1, 1e-5] if t < 300 else [1e-5, 1] for t in range(599)}
    for result in (chain.query("599", likelihood=likelihood), chain.marginals(likelihood=likelihood)["300"]):
        assert_allclose(result.probs[0], np.array([1, 1e-5]) / (1 + 1e-5))


def test_a_plan_states_its_order_cost_and_memory(hub_network):
    stated = hub_network(np.random.default_rng(0), "noise").plan("z")
    assert set(stated.order) == {f"a{m}" for m in range(12)} | {f"da{m}" for m in range(5)}
    assert all(word in str(stated) for word in ("order:", "7 like 'a5'", "cost:", "memory:"))


def test_memory_stays_under_the_plans_estimate(hub_network):
    import tracemalloc

    network = hub_network(np.random.default_rng(0), "strengths", rows=20_000, classes=40)
    budget = 24 * 2**20
    tracemalloc.start()
    network.scores("z", engine=graphs.Exact(memory=budget))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= network.plan("z").peak_bytes(20_000, budget) <= budget
    with pytest.raises(graphs.TooLarge, match="fewer rows"):
        network.query("z", engine=graphs.Exact(memory=2**20))
