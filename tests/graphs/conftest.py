import numpy as np
import pytest

from graphs import Network, Table


@pytest.fixture
def sprinkler():
    return Network(
        [
            Table("cloudy", [0.5, 0.5]),
            Table("sprinkler", [[0.5, 0.5], [0.9, 0.1]], parents="cloudy"),
            Table("rain", [[0.8, 0.2], [0.2, 0.8]], parents="cloudy"),
            Table("wet", [[[1, 0], [0.1, 0.9]], [[0.1, 0.9], [0.01, 0.99]]], parents=["sprinkler", "rain"]),
        ]
    )


def _table(rng, node, parents, sizes, zeros, sharp=1):
    probs = rng.dirichlet(np.ones(sizes[node]), [sizes[p] for p in parents]) ** sharp
    probs[(rng.random(probs.shape) < zeros) & (probs < probs.max(-1, keepdims=True))] = 0
    return Table(node, probs / probs.sum(-1, keepdims=True), parents, [f"s{i}" for i in range(sizes[node])])


@pytest.fixture
def random_network():
    """Any small DAG. `sharp` raises the tables to a power, which pushes products out of float64's range."""

    def make(rng, nodes=8, zeros=0.0, sharp=1, most_parents=3):
        sizes = {f"n{i}": int(rng.integers(2, 4)) for i in range(nodes)}
        cpds = []
        for i, node in enumerate(sizes):
            parents = rng.permutation(list(sizes)[:i])[: rng.integers(0, most_parents + 1)].tolist()
            cpds.append(_table(rng, node, parents, sizes, zeros, sharp))
        return Network([cpds[i] for i in rng.permutation(nodes)])

    return make


@pytest.fixture
def random_findings():
    """Hard evidence with some rows unobserved, and likelihoods of both shapes."""

    def make(rng, network, rows=4, hard=2, soft=3):
        evidence, likelihood = {}, {}
        for node in rng.permutation(network.discrete)[:hard].tolist():
            options = [*network.states(node), *[None] * rng.integers(2)]
            evidence[node] = [options[i] for i in rng.integers(len(options), size=rows)]
        for node in rng.permutation(network.discrete)[:soft].tolist():
            shape = (rows,) * rng.integers(2) + network.shape([node])
            likelihood[node] = 3 * rng.random(shape)
        return {"evidence": evidence, "likelihood": likelihood}

    return make


@pytest.fixture
def hub_network():
    """A class node over a dozen attributes, with one of the edits that the compiler treats differently."""
    from graphs import Classifier, Input, Precomputed, Sensor, Signature

    class Readings:
        def log_likelihoods(self, x):
            return np.log(x[:, :12] + 0.1)

    def make(rng, kind, rows=3, count=12, classes=5):
        names = [f"a{m}" for m in range(count)]
        model = Precomputed(tuple(range(2 * count)))
        links = (rng.random((count, classes)) < 0.5).astype(float)
        if kind == "unknown":
            links[rng.random(links.shape) < 0.1] = np.nan
        if kind == "strengths":
            links = rng.random(links.shape)
        prior = Table("z", rng.dirichlet(np.ones(classes)), states=[f"c{k}" for k in range(classes)])
        rates = rng.uniform(0.2, 0.8, 2 * count)
        detectors = [Classifier(name, model, columns=m, base_rate=rates[m]) for m, name in enumerate(names)]
        net = Network([Input("x"), *detectors, Signature(prior, dict(zip(names, links, strict=True)))])
        if kind == "softened":
            net = net.soften(0.1)
        if kind == "noise":
            net = net.edit(
                add=[net[name].renamed({name: f"d{name}"}) for name in names[:5]],
                replace=[Table(name, rng.dirichlet([1, 1], 2), f"d{name}") for name in names[:5]],
            )
        if kind in ("tree", "soft tree", "unknown tree"):
            for m in range(1, count):
                parents, pair = ("x", names[rng.integers(m)]), [m, m + count]
                net = net.replace(Classifier(names[m], model, parents, columns=pair, base_rate=rates[pair]))
            net = net.soften(0.1) if kind == "soft tree" else net
            if kind == "unknown tree":
                net = net.replace(net["z"].with_links({"a1": np.where(np.arange(classes), links[1], np.nan)}))
        if kind == "hierarchy":
            above = Table("z", rng.dirichlet(np.ones(classes), 3), "group", prior.states)
            net = net.edit(add=[Table("group", [0.2, 0.3, 0.5])], replace=[net["z"].with_prior(above)])
        if kind == "coupled":
            cause = Classifier("y", model, columns=0, base_rate=rates[0])
            net = net.edit(add=[cause], replace=[Table(name, rng.dirichlet([1, 1], 2), "y") for name in names])
        if kind == "sensors":
            readings = Readings()
            on_class = [Sensor(f"t{i}", ("x", "z"), readings, np.arange(classes) + i) for i in range(4)]
            on_attributes = [Sensor(f"s{m}", ("x", name), readings, [m, 11 - m]) for m, name in enumerate(names[:6])]
            net = net.add(*on_class, *on_attributes)
        return net.bind({"x": rng.random((rows, 2 * count)) if rows else rates[None]})

    return make


@pytest.fixture(
    params=[
        "stock",
        "unknown",
        "strengths",
        "softened",
        "noise",
        "tree",
        "soft tree",
        "unknown tree",
        "hierarchy",
        "coupled",
        "sensors",
    ]
)
def kind(request):
    return request.param
