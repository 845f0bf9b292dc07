import joblib
import numpy as np
import pytest
from PIL import Image, ImageOps
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import graphs
import zsl
from zsl.fragments import Borrowing, FragmentBank, Grey, Recognizer


def area(learned, members, others):
    return roc_auc_score([1] * len(members) + [0] * len(others), learned.score([*members, *others]))


def test_one_image_teaches_a_class_apart_from_clutter_and_from_familiar_classes(knight, scene):
    assert area(knight, scene.knights, scene.clutter) > 0.98
    assert area(knight, scene.knights, [images[-1] for images in scene.classes.values()]) > 0.9


def test_a_plain_familiar_class_is_recognised_in_new_images(scene):
    bank = FragmentBank(Grey(32, (8, 16), 3), candidates=100, plain=True)
    bank.fit({"rook": scene.classes["rook"][:8]}, scene.background)
    assert area(bank["rook"], scene.classes["rook"][8:], scene.clutter) > 0.95


def test_each_new_fragment_has_its_donors_table_and_size(bank, knight):
    assert len(knight.donors) == 25
    for j, donor in enumerate(knight.donors):
        owner = bank[donor.name]
        np.testing.assert_array_equal(knight.network[f"f{j}"].probs, owner.network[f"f{donor.fragment}"].probs)
        shift = knight.detector.fragments.boxes[j] - owner.detector.fragments.boxes[donor.fragment]
        assert abs(shift[:2]).max() <= 2
        assert not shift[2:].any()


def test_the_slides_method_takes_the_best_matches_and_scores_the_sum_of_their_weights(bank, scene):
    novel = bank.learn(scene.example, method="cross-2005")
    everywhere = np.hstack([bank[name].detector.search(scene.example)[0].scores[0] for name in bank])
    similarities = np.array([donor.similarity for donor in novel.donors])
    np.testing.assert_allclose(similarities, np.sort(everywhere)[::-1][:25], atol=1e-5)

    images = scene.knights + scene.clutter[:5]
    fired = (novel.detector.search(images)[0].scores > 1.1 * similarities).astype(int)
    weights = np.array([np.diff(np.log(novel.network[f"f{j}"].probs), axis=0)[0] for j in range(25)])
    assert 0 < fired.mean() < 1
    np.testing.assert_allclose(novel.score(images), weights[np.arange(25), fired].sum(1), atol=1e-8)
    counted = bank.learn(scene.example, method="unit-weights").score(images)
    np.testing.assert_allclose(counted, fired.sum(1) - 12.5, atol=1e-8)


def test_soft_detections_are_virtual_evidence_summed_over_the_two_poses(knight, scene):
    detector, tables = knight.detector, np.array([knight.network[f"f{j}"].probs[:, 1] for j in range(25)])
    poses = []
    for found in detector.search(scene.knights):
        ratio = np.exp(detector.slopes * (found.scores - detector.thresholds))[..., None]
        likelihoods = tables * ratio + 1 - tables
        poses.append((likelihoods[..., 1] / likelihoods[..., 0]).prod(1))
    fragments_only = knight.edited(lambda network: network.remove("object"))
    np.testing.assert_allclose(fragments_only.score(scene.knights), np.log(0.8 * poses[0] + 0.2 * poses[1]), atol=1e-6)


def test_the_hidden_node_says_which_way_the_object_faces(knight, scene):
    images = [*scene.knights[:3], *map(ImageOps.mirror, scene.knights[:3])]
    assert knight.bind(images).query("mirrored").best.tolist() == [False] * 3 + [True] * 3


def test_another_engine_gives_the_same_posterior(bank, scene):
    bound = bank.learn(scene.example, method=Borrowing(fragments=5)).network.bind({"x": scene.knights})
    np.testing.assert_allclose(bound.query("class", engine="enumeration").probs, bound.query("class").probs, atol=1e-9)


def test_scores_follow_an_edit_and_ignore_the_prior(knight, scene):
    scores = knight.score(scene.knights)
    rare = graphs.Table("class", [0.99, 0.01], states=("background", "knight"))
    np.testing.assert_allclose(knight.edited(lambda net: net.replace(rare)).score(scene.knights), scores, atol=1e-7)
    deaf = knight.edited(lambda net: net.temper(0))
    assert not deaf.score(scene.knights).any()
    assert deaf.threshold() == 0


def test_the_threshold_gives_about_the_chosen_false_alarm_rate_on_new_images(knight, scene):
    for rate in (0.1, 0.5):
        assert knight.detect(knight.non_class, rate).mean() <= rate
        assert knight.detect(scene.clutter, rate).mean() == pytest.approx(rate, abs=0.2)
    with pytest.warns(zsl.Note, match="too few"):
        knight.threshold(0.001)
    with pytest.raises(ValueError, match="between 0 and 1"):
        knight.threshold(5)


def test_several_examples_each_give_fragments(bank, scene):
    novel = bank.learn([scene.example, *scene.knights[:2]], "knight")
    assert np.bincount(novel.sources).tolist() == [25, 25, 25]
    assert area(novel, scene.knights[2:], scene.clutter) > 0.98


def test_duplicate_places_are_suppressed(bank, knight, scene):
    greedy = bank.learn(scene.example, method=Borrowing(overlap=1))
    distinct = [len(np.unique(each.detector.fragments.boxes, axis=0)) for each in (greedy, knight)]
    assert distinct[0] < distinct[1] == 25


def test_an_example_unlike_every_familiar_class_is_pointed_out(bank, knight):
    for image in (np.tile(np.arange(96) // 2 % 2, (96, 1)), np.random.default_rng(0).random((64, 90))):
        with pytest.warns(zsl.Note, match="weak"):
            assert bank.learn(image).weak
    assert not knight.weak


def test_a_class_taken_out_of_the_bank_leaves_no_trace(bank, scene):
    familiar = {name: images[:8] for name, images in scene.classes.items() if name != "pawn"}
    never_seen = clone(bank).fit(familiar, scene.background)
    first, second = (each.learn(scene.example) for each in (bank.without("pawn"), never_seen))
    assert [(d.name, d.fragment) for d in first.donors] == [(d.name, d.fragment) for d in second.donors]
    np.testing.assert_allclose(first.score(scene.knights), second.score(scene.knights), atol=1e-4)


def test_a_recognizer_names_familiar_and_novel_classes_or_none(bank, knight, scene):
    known = Recognizer([knight, *bank.classes_.values()])
    truth = ["knight"] * len(scene.knights) + list(scene.classes)
    images = scene.knights + [images[-1] for images in scene.classes.values()]
    assert np.mean(np.array(known.predict(images)) == truth) > 0.85
    assert known.predict(scene.clutter).count(None) > 85
    assert None not in known.predict(scene.clutter[:5], false_alarms=None)
    np.testing.assert_allclose(known.predict_proba(images).sum(1), 1)


def test_in_the_joint_network_each_class_keeps_its_own_log_odds_and_edits(bank, knight, scene):
    classes = [knight.edited(lambda net: net.remove("object", "d3", "f3").temper(0.5)), bank["rook"], bank["pawn"]]
    alone = np.column_stack([each.score(scene.knights) for each in classes])
    np.testing.assert_allclose(Recognizer(classes).score(scene.knights), alone, atol=1e-7)


def test_other_objects_among_the_non_class_images_make_a_recognizer_reject_objects(bank, scene):
    others = [image for name in ("king", "queen", "club", "spade") for image in scene.classes[name]]
    known = Recognizer([bank["pawn"], bank["umbrella"]], non_class=others)
    assert known.predict(scene.knights).count(None) >= len(scene.knights) - 1
    assert known.predict(scene.classes["umbrella"][8:]) == ["umbrella"] * 4


def test_a_recognizer_refuses_twins_and_classes_of_different_banks(bank, knight, scene):
    with pytest.raises(ValueError, match="two classes are called 'knight'"):
        Recognizer([knight, knight])
    other = FragmentBank(candidates=25).fit({"knights": scene.knights}, scene.clutter[:8])
    with pytest.raises(ValueError, match="different banks"):
        Recognizer([knight, other["knights"]])


def test_arrays_pillow_images_paths_and_folders_score_alike(knight, scene, tmp_path):
    images = scene.knights[:3]
    for at, image in enumerate(images):
        image.save(tmp_path / f"{at}.png")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    expected = knight.score(images)
    for form in (np.array(images), np.array(images) / 255, tmp_path, sorted(tmp_path.glob("*.png")), iter(images)):
        np.testing.assert_allclose(knight.score(form), expected, atol=1e-4)
    for single in (images[0], np.asarray(images[0]), str(tmp_path / "0.png")):
        np.testing.assert_allclose(knight.score(single), expected[:1], atol=1e-4)
    assert knight.score(images[0].resize((900, 500))) == pytest.approx(expected[0], rel=0.1)


def test_a_blank_test_image_gets_a_finite_score_and_is_not_the_class(knight):
    assert not knight.detect([Image.new("L", (50, 50), shade) for shade in (0, 128, 255)]).any()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: Image.new("RGB", (60, 60), "red").save(path), "is blank"),
        (lambda path: Image.effect_noise((5, 80), 60).save(path), "too small"),
        (lambda path: path.write_text("not an image"), "not an image"),
        (lambda path: None, "No such file"),
    ],
)
def test_a_bad_example_is_named(bank, tmp_path, make, message):
    make(tmp_path / "bad.png")
    with pytest.raises(ValueError, match=f"bad.png.*{message}"):
        bank.learn(tmp_path / "bad.png")


def test_mistakes_with_a_bank_name_their_mend(bank, scene):
    with pytest.raises(ValueError, match="call fit"):
        FragmentBank().learn(scene.example)
    with pytest.raises(ValueError, match="did you mean 'rook'"):
        bank.without("rok")
    with pytest.raises(ValueError, match="choose cross"):
        bank.learn(scene.example, method="best")
    with pytest.raises(ValueError, match="the background has 2 image"):
        FragmentBank().fit(scene.classes, scene.background[:2])
    with pytest.raises(ValueError, match="the class 'dog' has 0 image"):
        FragmentBank().fit({"dog": []}, scene.background)


def test_a_cluster_of_worker_processes_trains_the_same_bank(bank, scene):
    distributed = pytest.importorskip("distributed")
    familiar = {name: scene.classes[name][:8] for name in ("king", "rook", "pawn")}
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
            remote = clone(bank).fit(familiar, scene.background)
        assert any("learn_familiar" in str(task["key"]) for task in stream.data)
    local = clone(bank).fit(familiar, scene.background)
    for name in familiar:
        np.testing.assert_array_equal(remote[name].score(scene.knights), local[name].score(scene.knights))
