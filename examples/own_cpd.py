"""Write a CPD. It needs a node, parents, states and factors, and then works with every query and engine."""

from dataclasses import dataclass

import numpy as np

import graphs
from graphs import Table


@dataclass(frozen=True)
class NoisyOr(graphs.CPD):
    """Each cause that is present brings the effect about with its own probability; so does a leak."""

    node: str
    parents: tuple[str, ...]
    strengths: tuple[float, ...]
    leak: float = 0.01
    states = (False, True)

    def factors(self, network):
        absent = 1 - self.leak
        for strength in self.strengths:
            absent = np.multiply.outer(absent, [1, 1 - strength])
        yield graphs.Factor((*self.parents, self.node), np.log(np.stack([absent, 1 - absent], -1)))


net = graphs.Network(
    [
        Table("flu", [0.9, 0.1]),
        Table("cold", [0.7, 0.3]),
        NoisyOr("fever", ("flu", "cold"), (0.9, 0.2)),
        NoisyOr("sneezing", ("flu", "cold"), (0.3, 0.8)),
    ]
)
patients = {"fever": [True, True, False], "sneezing": [False, True, True]}
print(net.query("flu", evidence=patients).to_frame().round(3), end="\n\n")
print(net.compare_engines("flu", evidence=patients).drop(columns="note").round(4).to_string())
