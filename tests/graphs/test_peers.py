"""Exchange with pgmpy, and agreement with it and with pyAgrum."""

import gzip
from importlib.resources import files

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pgmpy.factors.discrete import TabularCPD

import graphs
from graphs import Network, Table

pytestmark = pytest.mark.filterwarnings("ignore:`pgmpy.estimators:FutureWarning")

NAMES = [
    "killer+whale",
    "eats fish",
    "has_bill::cone",
    "Eats fish",
    'a, "b" (c); {d} // e',
    "variable table",
    "_x20_",
    "斑马",
]


def awkward():
    states = [NAMES, (False, True), (2, 1), ("1", "True"), *[("no", "yes")] * 4]
    rng = np.random.default_rng(0)
    root = Table(NAMES[1], rng.dirichlet(np.ones(8)), states=NAMES)
    others = [name for name in NAMES if name != root.node]
    return Network(
        [root, *(Table(n, rng.dirichlet([1, 1], 8), root.node, s) for n, s in zip(others, states[1:], strict=True))]
    )


@pytest.mark.parametrize("engine", ["pgmpy-ve", "pgmpy-bp"])
@pytest.mark.parametrize("seed", range(6))
def test_pgmpys_engines_agree_on_a_random_dag(random_network, random_findings, seed, engine):
    rng = np.random.default_rng(seed)
    network = random_network(rng, zeros=0.1 * (seed % 2), most_parents=2 + seed % 2)
    findings, nodes = random_findings(rng, network, rows=2), ["n3", "n1"][: 1 + seed % 2]
    ours, theirs = (network.query(nodes, **findings, engine=each, impossible="nan") for each in ("exact", engine))
    assert_allclose(theirs.probs, ours.probs, atol=1e-9)


def test_any_edited_network_exports_with_its_evidence_and_order(hub_network, kind):
    from pgmpy.inference import VariableElimination

    network = hub_network(np.random.default_rng(0), kind).restrict("z", ["c4", "c0", "c2"])
    model, evidence, order = network.to_pgmpy(row=1, likelihood={"a2": [3, 1]})
    assert model.check_model()
    answer = VariableElimination(model).query(["z"], evidence, elimination_order=order, show_progress=False)
    assert answer.state_names["z"] == ["c4", "c0", "c2"]
    assert_allclose(answer.values, network.query("z", likelihood={"a2": [3, 1]}).probs[1], atol=1e-9)
    assert set(network.structure().edges) == set(network.graph.edges)
    with pytest.raises(ValueError, match="row=0"):
        network.to_pgmpy()


def test_pgmpy_returns_daps_posterior_at_85_attributes_and_refuses_what_would_underflow(hub_network):
    network = hub_network(np.random.default_rng(0), "stock", rows=2, count=85)
    assert_allclose(network.query("z", engine="pgmpy-ve").probs, network.query("z").probs, atol=1e-9)
    with pytest.raises(graphs.Refusal, match="underflow"):
        network.temper(40).query("z", engine="pgmpy-ve")


def test_a_tabular_cpd_goes_wherever_a_table_does_with_states_matched_by_name(sprinkler):
    names = {"rain": [False, True], "cloudy": [True, False]}
    rain = TabularCPD("rain", 2, [[0.3, 0.9], [0.7, 0.1]], ["cloudy"], [2], state_names=names)
    assert_allclose(sprinkler.replace(rain).query("rain", {"cloudy": True}).probs, [[0.3, 0.7]])
    assert not sprinkler.diff(
        Network([sprinkler[n] if n != "wet" else sprinkler.to_pgmpy().get_cpds(n) for n in sprinkler])
    )


def test_names_and_states_survive_pgmpy_and_bif(tmp_path):
    network = awkward()
    network.write_bif(tmp_path / "net.bif")
    for copy in (Network.from_pgmpy(network.to_pgmpy()), Network.read_bif(tmp_path / "net.bif")):
        assert not network.diff(copy)
        assert all(repr(copy.states(node)) == repr(network.states(node)) for node in network)


def test_a_bif_file_reads_alike_however_it_was_saved(sprinkler, tmp_path):
    path = tmp_path / "net.bif"
    sprinkler.write_bif(path)
    text = path.read_text()
    path.write_bytes(text.strip().replace("\n", " \r\n").encode("utf-8-sig"))
    assert not sprinkler.diff(Network.read_bif(path))
    for broken in (text[: len(text) // 2], text[:-30], "a,b\n1,2\n", ""):
        path.write_text(broken)
        with pytest.raises(ValueError, match=r"net\.bif is not a complete BIF file"):
            Network.read_bif(path)


@pytest.mark.parametrize("name", ["asia", "child", "insurance", "alarm", "hepar2"])
def test_the_bnlearn_networks_give_pyagrums_answers(name, tmp_path):
    pyagrum = pytest.importorskip("pyagrum")
    packed = files("pgmpy") / f"utils/example_models/{name}.bif.gz"
    if not packed.is_file():
        pytest.skip("this pgmpy does not ship the bnlearn networks")
    (tmp_path / "net.bif").write_bytes(gzip.decompress(packed.read_bytes()))
    network, peer, rng = Network.read_bif(tmp_path / "net.bif"), pyagrum.BayesNet(), np.random.default_rng(0)
    for node in network:
        peer.add(node, len(network.states(node)))
    for cpd in network.cpds:
        peer.addArcs([(parent, cpd.node) for parent in reversed(cpd.parents)])
        peer.cpt(cpd.node).fillWith(cpd.probs.ravel().tolist())
    for _ in range(20):
        target, *nodes = rng.permutation(list(network))[:6].tolist()
        likelihood = {node: rng.random(len(network.states(node))).tolist() for node in nodes}
        expected = pyagrum.getPosterior(peer, target=target, evs=likelihood).toarray()
        assert_allclose(network.query(target, likelihood=likelihood).probs[0], expected, atol=1e-9)
    loopy = pyagrum.LoopyBeliefPropagation(peer)
    loopy.setEpsilon(1e-14)
    loopy.setMinEpsilonRate(0)
    loopy.setEvidence(likelihood)
    loopy.makeInference()
    ours = network.query(target, likelihood=likelihood, engine="loopy")
    assert_allclose(ours.probs[0], loopy.posterior(target).toarray(), atol=1e-5)
