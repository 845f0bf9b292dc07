import json
import pickle
import sys
import zipfile
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import graphs
from graphs import CPD, Classifier, Factor, Input, Network, Precomputed, Signature, Table
from graphs.storage import NETWORKS, archive

X = np.random.default_rng(0).random((40, 2))


@dataclass(frozen=True, eq=False)
class Coin(CPD):
    node: str
    bias: float
    parents = ()
    states = (False, True)

    def factors(self, network):
        return [Factor([self.node], np.log([1 - self.bias, self.bias]))]


def halved(x):
    return x / 2


@pytest.fixture
def again(file):
    return lambda value, **options: graphs.save(value, file) or graphs.load(file, **options)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "model.zsl"


@pytest.fixture
def network():
    model = Precomputed(("eats fish", "=斑马"))
    attributes = [Classifier(name, model, columns=m, base_rate=0.4) for m, name in enumerate(model.names)]
    z = Signature(Table("z", [0.2, 0.3, 0.5], states=(2, 1, 7)), {"eats fish": [1, 0, np.nan], "=斑马": [0, 1, 1]})
    return Network([Input("x"), *attributes, z])


def classifying(model):
    return Network([Input("x"), Classifier("a", model.fit(X, X[:, 0] > 0.5))])


def answer(network, node):
    return network.bind({"x": X}).query(node).log_probs


def rewrite(file, change):
    with zipfile.ZipFile(file) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members["model.json"])
    change(manifest)
    with zipfile.ZipFile(file, "w") as new:
        for name, data in (members | {"model.json": json.dumps(manifest)}).items():
            new.writestr(name, data)


def first(manifest, kind):
    return next(each for each in manifest["objects"] if each["type"] == kind)


@pytest.mark.parametrize(
    "edit",
    [
        lambda net: net,
        lambda net: net.temper(0.3).soften(0.1),
        lambda net: net.do({"eats fish": True}),
        lambda net: net.restrict("z", [7, 2]).extend("z", {9: {"eats fish": True}}),
        lambda net: net.add(Table("echo", [[0.9, 0.1], [0.5, 0.5], [0, 1]], "z")).restrict("echo", [True]),
    ],
)
def test_an_edited_network_answers_bit_for_bit(network, again, edit):
    edited = edit(network)
    loaded = again(edited)
    assert loaded.states("z") == edited.states("z")
    assert np.array_equal(answer(loaded, "z"), answer(edited, "z"))


def test_shared_parts_stay_shared_and_tables_stay_read_only(network, again):
    plain, tempered = again([network, network.temper(0.5)])
    assert plain["eats fish"].model is plain["=斑马"].model is tempered["=斑马"].model
    assert plain["z"] is tempered["z"]
    assert not plain["z"].prior.probs.flags.writeable


def test_bound_rows_are_not_written(network, again):
    assert again(network.bind({"x": X})).rows is None


def test_plain_values_keep_their_types(again):
    values = {1: (True, 1, 1.0, -np.inf), "1": [None, "\udc80", 10**30], (1, 2): {np.float32(0.1), np.str_("a")}}
    loaded = again(values)
    assert loaded == values
    assert list(map(type, loaded[1])) == [bool, int, float, float]
    assert set(map(type, loaded[1, 2])) == {np.float32, np.str_}


@pytest.mark.parametrize(
    "array",
    [X, X.T, X[::3, ::-1], X[:0], np.array(2), X.astype(">f4"), np.array(["", "é"]), np.array([[1, "a"]], object)],
)
def test_arrays_keep_their_values_and_layout(again, array):
    loaded = again(array)
    assert np.array_equal(loaded, array)
    assert loaded.dtype == array.dtype.newbyteorder("=")
    assert loaded.flags.f_contiguous == array.flags.f_contiguous


def test_a_frame_keeps_its_labels(again):
    frame = pd.DataFrame({"a": [1, 0], "b": ["x", "y"]}, index=["cat", "dog"])
    pd.testing.assert_frame_equal(again(frame), frame)


def test_saving_twice_gives_the_same_bytes(network, file):
    graphs.save(network, file)
    before = file.read_bytes()
    graphs.save(graphs.load(file), file)
    assert file.read_bytes() == before


def test_a_file_names_no_module_and_every_engine_can_be_saved(network, again, file):
    assert again([network, graphs.ENGINES])[1] == graphs.ENGINES
    assert b"graphs." not in zipfile.ZipFile(file).read("model.json")


def test_a_users_cpd_loads_only_when_it_is_trusted(again):
    coin = Network([Coin("c", 0.3)])
    with pytest.raises(ValueError, match=r"model\.zsl: .*Coin.*trusted="):
        again(coin)
    assert again(coin, trusted=Coin).query("c").probs[0, 1] == pytest.approx(0.3)


@pytest.mark.parametrize("model", [LogisticRegression(), RandomForestClassifier(3, random_state=0)])
def test_usual_estimators_need_no_trust(again, model):
    network = classifying(model)
    assert np.array_equal(answer(again(network), "a"), answer(network, "a"))


def test_an_unlisted_part_of_an_estimator_is_named_and_can_be_trusted(again):
    network = classifying(KNeighborsClassifier())
    with pytest.raises(ValueError, match="KDTree") as refusal:
        again(network)
    names = json.loads(str(refusal.value).split("trusted=")[1].split(")")[0].replace("'", '"'))
    assert np.array_equal(answer(again(network, trusted=names), "a"), answer(network, "a"))


def test_a_tree_that_points_outside_itself_is_refused(again):
    network = classifying(RandomForestClassifier(2, random_state=0))
    network["a"].model.estimators_[1].tree_.children_right[0] = 999
    with pytest.raises(ValueError, match=r"damaged.*tree"):
        again(network)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (Input("x").changed(rule=lambda x: x), r"lambda.*Input\.rule"),
        (make_pipeline(FunctionTransformer(lambda x: x)), "lambda"),
        ((loop := []).append(loop) or loop, "contains itself"),
    ],
)
def test_what_cannot_be_saved_is_named_and_leaves_the_old_file_whole(network, file, value, message):
    graphs.save(network, file)
    before = file.read_bytes()
    with pytest.raises(ValueError, match=message):
        graphs.save(value, file)
    assert file.read_bytes() == before
    assert list(file.parent.iterdir()) == [file]


def test_a_named_function_is_supplied_by_the_caller(again):
    assert again({"f": halved}, trusted=[halved]) == {"f": halved}


def test_a_name_in_the_file_imports_nothing(file):
    graphs.save(Coin("c", 0.5), file)
    rewrite(file, lambda manifest: first(manifest, "trusted").update(name="tabnanny.NannyNag"))
    with pytest.raises(ValueError, match="tabnanny"):
        graphs.load(file)
    assert "tabnanny" not in sys.modules


def test_a_file_cut_short_anywhere_is_called_so(network, file):
    graphs.save(network, file)
    whole = file.read_bytes()
    for length in range(40, len(whole), 37):
        file.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"model\.zsl: .*cut short"):
            graphs.load(file)


def test_a_changed_byte_never_gives_another_answer(network, file):
    graphs.save(network, file)
    whole, expected = file.read_bytes(), answer(network, "z")
    for at in range(0, len(whole), 7):
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :])
        try:
            loaded = graphs.load(file)
        except ValueError:
            continue
        assert np.array_equal(answer(loaded, "z"), expected)


@pytest.mark.parametrize(
    "write",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_text("class,stripes\nzebra,1\n"),
        lambda file: file.write_bytes(pickle.dumps({"a": 1})),
        lambda file: np.savez(file.with_suffix(".npz"), a=X) or file.with_suffix(".npz").rename(file),
    ],
)
def test_a_foreign_file_is_called_so(file, write):
    write(file)
    with pytest.raises(ValueError, match=r"model\.zsl: this is not a zsl-graphs model file"):
        graphs.load(file)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(version=archive.VERSION + 1), "newer release.*upgrade"),
        (lambda manifest: first(manifest, "Input").update(type="Future"), "'Future'.*upgrade"),
        (lambda manifest: manifest.update(root={"@": 10**6}), "damaged"),
        (lambda manifest: first(manifest, "array").update(shape=[10**6, 10**6]), "damaged"),
        (lambda manifest: first(manifest, "array").update(dtype="|O"), "damaged"),
    ],
)
def test_a_newer_or_malformed_file_gets_a_clear_error(network, file, change, message):
    graphs.save(network, file)
    rewrite(file, change)
    with pytest.raises(ValueError, match=message):
        graphs.load(file)


def test_a_file_past_the_limit_is_refused_by_its_declared_size(network, file):
    graphs.save(network, file)
    with zipfile.ZipFile(file, "a") as grown:
        grown.writestr("more", b"")
        grown.getinfo("more").file_size = archive.MAX_BYTES
    with pytest.raises(ValueError, match="past the limit of 32 GB"):
        graphs.load(file)


def test_every_cpd_has_a_name_in_files():
    exported = [getattr(graphs, name) for name in graphs.__all__]
    cpds = [each for each in exported if isinstance(each, type) and issubclass(each, CPD) and each is not CPD]
    assert len(cpds) >= 8
    assert [each for each in cpds if NETWORKS.name_of(each) is None] == []
