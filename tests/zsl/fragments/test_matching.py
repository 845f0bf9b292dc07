import numpy as np
import pytest

from zsl.fragments import Fragments, Gradients, Grey, match
from zsl.fragments.matching import random_boxes
from zsl.fragments.whitening import Whitening


def correlations(patch, image, box, radius):
    top, left, height, width = box
    return {
        (y, x): np.corrcoef(patch.ravel(), image[y : y + height, x : x + width].ravel())[0, 1]
        for y in range(max(top - radius, 0), min(top + radius, image.shape[0] - height) + 1)
        for x in range(max(left - radius, 0), min(left + radius, image.shape[1] - width) + 1)
    }


@pytest.mark.parametrize("absolute", [True, False])
@pytest.mark.parametrize(("images", "channels"), [(1, 1), (9, 1), (2, 5), (67, 3)])
def test_the_best_match_and_its_place_are_those_of_pearsons_correlation(images, channels, absolute):
    rng = np.random.default_rng(0)
    source, maps = (rng.random((count, 9, 11, channels), np.float32) for count in (1, images))
    boxes = random_boxes((9, 11), (3, 4, 9), 5, rng)
    found = match(Fragments.cut(source, [0] * 5, boxes), maps, 2, absolute)
    for n in {0, images // 2, images - 1}:
        for j, (top, left, height, width) in enumerate(boxes):
            table = correlations(source[0, top : top + height, left : left + width], maps[n], boxes[j], 2)
            table = {place: abs(value) if absolute else value for place, value in table.items()}
            assert found.scores[n, j] == pytest.approx(max(table.values()), abs=1e-5)
            assert tuple(found.places[n, j]) == max(table, key=table.get)


def test_matching_agrees_with_opencv_on_pictures(scene):
    cv2 = pytest.importorskip("cv2")
    maps = Grey()(np.array([image.resize((48, 48)) for image in scene.knights]))
    boxes = random_boxes((48, 48), (8, 16, 24), 20, np.random.default_rng(0))
    scores = match(Fragments.cut(maps, [0] * 20, boxes), maps, 5).scores
    for j, (top, left, height, width) in enumerate(boxes):
        patch = maps[0, top : top + height, left : left + width]
        windows = maps[:, max(top - 5, 0) : top + height + 5, max(left - 5, 0) : left + width + 5]
        # Centring changes no correlation, and spares OpenCV's single precision on smooth patches.
        peaks = [
            abs(cv2.matchTemplate(w - w.mean(), patch - patch.mean(), cv2.TM_CCOEFF_NORMED)).max() for w in windows
        ]
        np.testing.assert_allclose(scores[:, j], peaks, atol=1e-4)


def test_flat_patches_correlate_with_nothing():
    maps = np.stack([np.full((8, 8, 1), 0.7), np.random.default_rng(0).random((8, 8, 1))]).astype(np.float32)
    scores = match(Fragments.cut(maps, [0, 1], [[2, 2, 4, 4]] * 2), maps, 2).scores
    np.testing.assert_allclose(scores, [[0, 0], [0, 1]], atol=1e-6)


def test_fragments_are_refused_by_maps_that_cannot_hold_them():
    maps = np.ones((1, 8, 8, 2))
    with pytest.raises(ValueError, match="within the map"):
        Fragments.cut(maps, [0], [[6, 0, 4, 4]])
    for other in (maps[:, :5], maps[..., :1]):
        with pytest.raises(ValueError, match="cannot be searched"):
            match(Fragments.cut(maps, [0], [[4, 0, 4, 4]]), other, 1)


@pytest.mark.parametrize("maps", [Grey(64), Gradients()])
def test_a_mirrored_map_is_the_map_of_the_mirrored_image(maps, scene):
    images = np.array([scene.example.resize((64, 64))])
    np.testing.assert_allclose(maps.mirrored(maps(images)), maps(images[:, :, ::-1]), atol=2e-3)


def test_stripes_fill_the_orientation_channel_across_them():
    upright = np.broadcast_to((np.arange(64) // 4 % 2 * 255).astype(np.uint8)[:, None], (64, 64, 3))
    maps = Gradients()(np.stack([upright, upright.swapaxes(0, 1)]))
    assert maps[..., :8].mean((1, 2)).argmax(1).tolist() == [0, 4]


def test_whitening_centres_each_place_and_weakens_correlations():
    rng = np.random.default_rng(0)
    maps = (rng.normal(size=(200, 5, 6, 1)) + 0.5 * rng.normal(size=(200, 5, 6, 3)) + rng.random((5, 6, 3))).astype("f")
    white = Whitening.fit(maps)(maps)
    before, after = (np.corrcoef(each[:, 2, 2].T)[0, 1] for each in (maps, white))
    assert abs(white.mean(0)).max() < 1e-5
    assert 0 < after < before - 0.1
