import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from graphs import Network, Table
from graphs.drawing.style import ALWAYS, IN_TRAINING, NEVER, SHADES

NAMES = ["killer+whale", "eats fish", "has_bill::cone", 'a "b" \\', "$x^$ &amp; <y>"]


def drawn(network, **options):
    ax = network.draw(Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    boxes = [each for each in ax.patches if isinstance(each, FancyBboxPatch) and each.zorder == 3]
    arrows = [each for each in ax.patches if isinstance(each, FancyArrowPatch)]
    return {text.get_text(): text.get_position() for text in ax.texts}, boxes, arrows


def test_dap_folds_into_a_plate_between_x_and_z_with_three_shades_and_thick_links(hub_network):
    texts, boxes, arrows = drawn(hub_network(np.random.default_rng(0), "stock", count=85), keep="a40")
    assert set(texts) == {"x", "a0", "a1", "a40", "a84", "z", "⋯", "× 85"}
    assert texts["x"][1] < texts["a0"][1] == texts["a84"][1] < texts["z"][1]
    shades = [SHADES[ALWAYS], *[SHADES[IN_TRAINING]] * 4, SHADES[NEVER]]
    assert [to_hex(box.get_facecolor()) for box in boxes] == shades
    widths = sorted(arrow.get_linewidth() for arrow in arrows)
    assert widths[3] * 2 < widths[4]


def test_no_two_nodes_overlap(hub_network, kind):
    _, boxes, _ = drawn(hub_network(np.random.default_rng(0), kind, count=20), row=0)
    assert not any(one.get_bbox().overlaps(other.get_bbox()) for one, other in combinations(boxes, 2))


def test_a_node_unlike_the_others_stays_out_of_the_plate(hub_network):
    texts, _, _ = drawn(hub_network(np.random.default_rng(0), "hierarchy", count=30).remove_edges(("a7", "z")))
    assert {"group", "a7", "× 29"} <= set(texts)


def test_a_rows_posteriors_are_written_in_the_nodes(sprinkler):
    texts, boxes, _ = drawn(sprinkler, evidence={"wet": [False, True]}, row=1)
    assert {"p = 0.71", "p = 0.43"} <= set(texts)
    assert to_hex(boxes[-1].get_facecolor()) == SHADES[ALWAYS]


def test_names_stay_text_in_pictures_and_notebooks():
    network = Network(Table(name, [0.5, 0.5]) for name in NAMES)
    assert set(drawn(network)[0]) == set(NAMES)
    assert ElementTree.fromstring(network._repr_svg_()).tag.endswith("svg")


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_shows_every_name_as_it_is():
    network = Network([Table(NAMES[0], [0.5, 0.5]), *(Table(name, np.eye(2), NAMES[0]) for name in NAMES[1:])])
    svg = subprocess.run(["dot", "-Tsvg"], input=network.to_dot(), capture_output=True, text=True, check=True).stdout
    assert {each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")} == set(NAMES)


def test_dot_has_every_arrow_and_thickens_the_fixed_ones(hub_network):
    dot = hub_network(np.random.default_rng(0), "stock").to_dot()
    assert (dot.count("->"), dot.count("penwidth")) == (24, 12)
