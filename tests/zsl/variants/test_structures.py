"""Each variant against its own closed form, and all of them against the promise about p(a)."""

from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax, softmax
from scipy.stats import multivariate_normal
from sklearn.metrics import mutual_info_score

import zsl
from zsl import variants
from zsl.evaluation.metrics import accuracy
from zsl.svm import choose_blocks, kernel_on
from zsl.variants.dependence import chow_liu

pytestmark = pytest.mark.filterwarnings("ignore::zsl.Note")

EVERY = [
    *(f"DAP {name}" for name in ("soft", "noisy", "tree", "groups", "exclusive", "hierarchy", "fused", "continuous")),
    *(f"IAP {name}" for name in ("tree", "exclusive", "coupled", "fused", "exemplars", "eszsl=1", "calibrated")),
    "DAP exclusive+soft+tree+noisy+hierarchy",
    "IAP coupled+soft+hierarchy=3",
    "DAP fused+noisy",
]


@pytest.fixture
def fit(world):
    def fitted(variant, layout=zsl.DAP, table=world.table, **options):
        model = layout(table, variant=variant, **options).fit(world.X, world.y)
        return model, model.network_.bind({"x": world.X_new})

    return fitted


@pytest.mark.parametrize("case", EVERY)
def test_a_variant_keeps_the_prior_at_rest_recognises_classes_and_follows_the_candidates(case, fit, world, rich):
    layout, name = case.split()
    model, network = fit(name, getattr(zsl, layout), rich, class_priors=[1, 2, 3, 4], floor=1e-15)
    at_rest = network.temper(0).query("z").probs
    assert_allclose(at_rest, np.tile([0.1, 0.2, 0.3, 0.4], (len(at_rest), 1)), atol=1e-9)
    evidence = network.query("z").log_probs - np.log(at_rest)
    assert accuracy(evidence, np.searchsorted(model.classes_, world.y_new)) > 0.4

    fewer = model.with_candidates(model.classes_[:3])
    assert_allclose(fewer.predict_log_proba(world.X_new), log_softmax(network.query("z").log_probs[:, :3], 1), 0, 1e-8)


def test_soft_links_follow_the_strengths_and_skip_an_unknown_one():
    cells = {"s": {"a": 100, "b": 0}, "t": {"a": 0, "b": 100}, "u": {"a": 75, "b": 25}, "v": {"a": 50, "b": None}}
    table = zsl.AttributeTable(cells)
    network = variants.soft(zsl.dap_network(table, ["s", "t"]), zsl.Task.of(table, ["s", "t"]))
    u, v = (0.75 * 0.9 + 0.25 * 0.1) * 2 * (0.25 * 0.2 + 0.75 * 0.8) * 2, 1
    assert_allclose(network.bind({"x": [[0.9, 0.2]]}).query("z").probs, [[u / (u + v), v / (u + v)]])


def test_noise_nodes_discount_a_detector_that_fails_on_held_out_classes(world):
    rng = np.random.default_rng(0)
    frame = world.table.to_frame().assign(unseeable=rng.permutation(18) % 2)
    network = zsl.DAP(zsl.AttributeTable(frame), variant="noisy").fit(world.X, world.y).network_
    trust = {name: np.trace(network[name].probs) - 1 for name in frame}
    assert network["a0"].parents == ("a0 (detected)",)
    assert trust.pop("unseeable") < np.median(list(trust.values())) - 0.2


def test_the_chow_liu_tree_has_the_most_mutual_information(world):
    task = zsl.Task.of(world.table, np.unique(world.y))
    links, names = task.links(task.seen), task.table.attributes
    graph = nx.Graph((a, b, {"weight": mutual_info_score(links[a], links[b])}) for a, b in combinations(names, 2))
    arrows = chow_liu(task, names)
    assert nx.is_arborescence(nx.DiGraph(arrows))
    assert sum(graph.edges[a]["weight"] for a in arrows) == pytest.approx(
        nx.maximum_spanning_tree(graph).size("weight")
    )


def test_arrows_come_from_a_pgmpy_dag_or_stay_within_groups(fit):
    from pgmpy.base import DAG

    _, network = fit(partial(variants.dependent, dag=DAG([("a0", "a1"), ("a3", "a1")])))
    assert network["a1"].parents == ("x", "a0", "a3")
    _, network = fit(partial(variants.grouped, groups={"one": ["a0", "A1", "a3"], "two": ["a4", "a5"]}))
    inner = network.graph.subgraph(f"a{m}" for m in range(10))
    assert sorted(map(sorted, nx.weakly_connected_components(inner)), key=len)[-2:] == [
        ["a4", "a5"],
        ["a0", "a1", "a3"],
    ]
    with pytest.raises(ValueError, match="'a11' is not an attribute"):
        fit(partial(variants.dependent, dag=[("a0", "a11")]))


def test_a_dependent_attribute_of_iap_is_conditioned_within_the_mixture(fit, world):
    model, network = fit(partial(variants.dependent, dag=[("a0", "a1")]), zsl.IAP, floor=0)
    links = model.task_.links(model.task_.seen)
    a0, a1 = (0.99 * links[name] + 0.005 for name in ("a0", "a1"))
    Q = network.query("y").probs
    assert_allclose(network.remove("z").query("a1", {"a0": True}).probs[:, 1], Q @ (a0 * a1) / (Q @ a0))


def test_exclusive_attributes_become_one_node_with_several_states(fit, world, rich):
    model, network = fit("exclusive", table=rich)
    assert set(network.states("coat")) == {"coat: fur", "coat: scales", "coat: feathers", "none"}
    assert "coat: fur" not in network
    assert_allclose(model.predict_attributes(world.X_new)[:, -3:].sum(1), 1, atol=2e-3)
    with pytest.raises(ValueError, match="not exclusive"):
        fit(partial(variants.exclusive, groups={"all": world.table.attributes}))


@pytest.mark.parametrize("order", [lambda edit: [edit, "gate"], lambda edit: ["gate", edit]])
def test_a_hierarchy_sums_the_posteriors_of_its_members_also_beside_a_gate(order, fit, world):
    names = sorted(world.table.classes)
    levels = {
        "genus": {name: k // 3 for k, name in enumerate(names)},
        "order": {n: k // 9 for k, n in enumerate(names)},
    }
    _, plain = fit("gate", candidates="all")
    _, network = fit(order(partial(variants.hierarchy, levels=levels)), candidates="all")
    probs = plain.query("z").probs
    assert_allclose(network.query("z").probs, probs, atol=1e-12)
    assert_allclose(network.query("genus").probs, probs.reshape(-1, 6, 3).sum(2), atol=1e-12)
    assert_allclose(network.query("order").probs, probs.reshape(-1, 2, 9).sum(2), atol=1e-12)


def test_a_hierarchy_must_nest_and_cover_the_candidates(fit, world):
    names = np.unique(world.y_new)
    crossed = {"genus": dict(zip(names, "aabb", strict=True)), "order": dict(zip(names, "cdcd", strict=True))}
    with pytest.raises(ValueError, match="more than one order"):
        fit(partial(variants.hierarchy, levels=crossed))
    with pytest.raises(ValueError, match="gives no genus for"):
        fit(partial(variants.hierarchy, levels={"genus": {names[0]: "a"}}))


def test_coupled_iap_sums_over_one_shared_seen_class(fit):
    model, network = fit("coupled=0.2", zsl.IAP, floor=0)
    Q = network.remove("z").query("y").probs
    Y, S = (model.task_.table.select(names).values for names in (model.seen_, model.classes_))
    agreement = np.where(Y[:, None] == S, 0.8, 0.2).prod(2)  # (y, z)
    assert_allclose(network.query("z").log_probs, log_softmax(np.log(Q @ agreement / agreement.mean(0)), 1), atol=1e-9)
    with pytest.raises(ValueError, match=r"iap\+coupled"):
        fit("coupled")


@pytest.mark.parametrize("layout", [zsl.DAP, zsl.IAP])
def test_fusion_is_the_geometric_mean_of_dap_and_iap(layout, fit):
    direct, indirect = (fit(None, each)[1].query("z").log_probs for each in (zsl.DAP, zsl.IAP))
    assert_allclose(fit("fused", layout)[1].query("z").log_probs, log_softmax((direct + indirect) / 2, 1), atol=1e-8)


def test_the_continuous_sensor_is_a_gaussian_with_correlated_errors(fit, world):
    _, network = fit("continuous")
    sensor = network["strengths"]
    covariance = np.linalg.pinv(sensor.precision, hermitian=True)
    values, axes = np.linalg.eigh(covariance)
    axes = axes[:, values > 1e-9]
    readings = sensor.model[0].readings(world.X_new) @ axes
    logs = [multivariate_normal(mean @ axes, axes.T @ covariance @ axes).logpdf(readings) for mean in sensor.means]
    assert axes.shape[1] == len(world.table.attributes)
    assert_allclose(network.query("z").probs, softmax(np.transpose(logs), 1), atol=1e-8)


def test_eszsl_is_two_ridge_regressions(fit, world):
    model, network = fit("eszsl=0.5")
    S, Z = (world.table.select(names).values for names in (model.seen_, model.classes_))
    S, Z = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (S - S.mean(0), Z - S.mean(0)))
    targets = (world.y[:, None] == model.seen_) @ S @ np.linalg.inv(S.T @ S + 0.5 * np.eye(10))
    kernel, ones = kernel_on(choose_blocks(world.X), world.X), np.ones((len(targets), 1))
    system = np.block([[kernel.gram() + np.eye(len(ones)) / model.stock_["a0"].model.C_, ones], [ones.T, 0]])
    scores = kernel.against(world.X_new) @ np.linalg.solve(system, np.r_[targets, 0 * Z[:1]])[:-1] @ Z.T
    ours, theirs = (log_softmax(each, 1) for each in (network.query("z").log_probs, 2 * 14**0.5 * scores))
    ours, theirs = (each - each.mean(0) - each.mean(1, keepdims=True) + each.mean() for each in (ours, theirs))
    assert_allclose(ours, theirs, atol=1e-3)


def test_an_attribute_named_like_a_new_node_is_no_obstacle(world):
    table = zsl.AttributeTable(world.table.to_frame().rename(columns={"a0": "gate", "a1": "family"}))
    network = zsl.DAP(table, variant="hierarchy+gate", candidates="all").fit(world.X, world.y).network_
    assert network["z"].prior.parents == ("family′", "gate′")
