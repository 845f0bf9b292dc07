import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from zsl import BackboneFeatures, PaperFeatures
from zsl.features import descriptors, photo_extractor, pyramids, store, transformers
from zsl.features.photo import Photo
from zsl.features.vocabulary import Vocabulary, nearest_words

SMALL = {"size": 32, "words": 20}


def striped(upright, seed):
    """Reddish upright stripes, or bluish level ones."""
    random = np.random.default_rng(seed)
    wave = 0.5 + 0.3 * np.sin(np.arange(40) * random.uniform(0.5, 0.9) + random.uniform(0, 6))
    grey = np.tile(wave, (40, 1))[..., None]
    pixels = grey * [1, 0.5, 0.2] + 0.1 if upright else grey.swapaxes(0, 1) * [0.2, 0.5, 1] + 0.1
    return np.uint8(255 * pixels + random.normal(0, 2, pixels.shape))


PHOTOS, KINDS = [striped(seed % 2, seed) for seed in range(12)], np.arange(12) % 2
NOISE = Photo(np.random.default_rng(0).integers(0, 256, (32, 40, 3), dtype=np.uint8))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ZSL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_six_types_have_the_papers_sizes_and_are_histograms():
    extractor = PaperFeatures().fit(PHOTOS[:1])
    assert extractor.blocks_ == {"colour": 2688, "phog": 252} | dict.fromkeys(["sift", "rgsift", "surf", "lss"], 2000)
    row = extractor.transform(PHOTOS[1:2])[0]
    assert (row.dtype, row.min(), len(extractor.get_feature_names_out())) == (np.float32, 0, len(row))
    assert_allclose(np.add.reduceat(row, [0, 2688, 2940, 4940, 6940, 8940]), [21, 21, 1, 1, 1, 1], rtol=1e-5)


@pytest.mark.parametrize("name", transformers.TYPES)
def test_each_type_alone_tells_two_textures_apart_in_a_pipeline(name):
    model = clone(make_pipeline(PaperFeatures(name, **SMALL), KNeighborsClassifier(1, p=1)))
    assert model.fit(PHOTOS[:6], KINDS[:6]).score(PHOTOS[6:], KINDS[6:]) == 1


def test_the_colour_pyramid_is_numpys_histogram_of_each_cell():
    cells = [
        cell.reshape(-1, 3)
        for parts in (1, 2, 4)
        for band in np.split(NOISE.rgb, parts)
        for cell in np.split(band, parts, axis=1)
    ]
    expected = [np.histogramdd(cell, (4, 8, 4), [(0, 256)] * 3)[0].ravel() / len(cell) for cell in cells]
    assert_allclose(pyramids.colour(NOISE), np.concatenate(expected))


def test_phog_puts_upright_and_level_edges_at_0_and_90_degrees():
    peaks = [pyramids.phog(Photo(striped(upright, 0))).reshape(21, 12).argmax(axis=1) for upright in (1, 0)]
    assert_array_equal(peaks, [[0] * 21, [6] * 21])


def test_surf_of_a_ramp_has_only_its_slope():
    ramp = np.tile(np.arange(48, dtype=np.uint8)[None, :, None] * 5, (48, 1, 3))
    inner = descriptors.surf(Photo(ramp)).reshape(9, 9, 4, 16)[4, 4]
    assert_allclose(inner, np.outer([1, 0, 1, 0], np.ones(16)) / 32**0.5, atol=1e-6)


def test_self_similarity_matches_its_definition():
    grey, bins = NOISE.grey.astype(float), descriptors._polar_bins()
    at = NOISE.centres.tolist().index([16, 20])
    sums = np.array(
        [
            [np.sum((grey[y - 2 : y + 3, x - 2 : x + 3] - grey[14:19, 18:23]) ** 2) for x in range(12, 28)]
            for y in range(8, 24)
        ]
    )
    expected = np.array([np.exp(-sums[bins == which].min() / sums[bins == 0].max()) for which in range(1, 37)])
    assert_allclose(descriptors.self_similarity(NOISE)[at], expected / expected.max(), rtol=1e-4)


def test_rgsift_sees_an_edge_between_colours_of_one_brightness():
    rgb = np.full((16, 16, 3), (200, 50, 100), np.uint8)
    rgb[:, 8:] = (51, 126, 100)
    red, green, grey = descriptors.rgsift(Photo(rgb)).reshape(3, 128)
    assert (red.any(), green.any(), grey.any()) == (True, True, False)


def test_the_nearest_word_is_scipys():
    points, words = np.split(np.random.default_rng(0).normal(size=(350, 8)), [300])
    assert_array_equal(nearest_words(points, words), cdist(points, words).argmin(axis=1))


def test_a_vocabulary_finds_two_clusters():
    random = np.random.default_rng(0)
    points = np.float32(random.normal(size=(400, 70)) + 10 * (np.arange(400) < 100)[:, None])
    assert sorted(Vocabulary.learn(points, 2, random).histogram(points, 2)) == [0.25, 0.75]


def test_a_row_depends_on_the_training_photos_and_its_own_photo_alone():
    extractor = PaperFeatures(**SMALL, cache=False).fit(PHOTOS[:4])
    again = pickle.loads(pickle.dumps(clone(extractor).fit(PHOTOS[:4])))
    assert_array_equal(extractor.transform(PHOTOS[4:])[:1], again.transform(PHOTOS[4:5]))


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (50, 50, 4)])
def test_blank_and_odd_photos_give_finite_features(shape):
    photos = [np.zeros(shape, np.uint8)]
    assert np.isfinite(PaperFeatures(**SMALL).fit_transform(photos)).all()


def test_a_second_run_reads_the_cache_and_no_photo(monkeypatch):
    first = PaperFeatures(**SMALL).fit_transform(PHOTOS[:3])
    monkeypatch.setattr(Photo, "read", None)
    assert_array_equal(PaperFeatures(**SMALL).fit_transform(PHOTOS[:3]), first)


def test_the_cache_never_serves_another_vocabulary_or_an_edited_photo(tmp_path):
    path = tmp_path / "photo.bmp"
    for training, photo in [(PHOTOS[:2], PHOTOS[5]), (PHOTOS[2:4], PHOTOS[5]), (PHOTOS[2:4], PHOTOS[6])]:
        Image.fromarray(photo).save(path)
        cached, fresh = (
            PaperFeatures("surf", **SMALL, cache=on).fit(training).transform([path]) for on in (True, False)
        )
        assert_array_equal(cached, fresh)


def test_a_damaged_or_unwritable_cache_changes_nothing(cache, monkeypatch):
    expected = PaperFeatures("surf", **SMALL).fit_transform(PHOTOS[:2])
    for file in cache.glob("features/*/*"):
        file.write_bytes(file.read_bytes()[:-3])
    assert_array_equal(PaperFeatures("surf", **SMALL).fit_transform(PHOTOS[:2]), expected)
    monkeypatch.setenv("ZSL_CACHE", str(file))
    assert_array_equal(PaperFeatures("surf", **SMALL).fit_transform(PHOTOS[:2]), expected)


def test_the_cache_drops_old_recipes_past_its_size(cache, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 1)
    for size in (32, 40, 48, 56):
        PaperFeatures("phog", size=size).fit_transform(PHOTOS[:1])
    assert len(list(cache.glob("features/*"))) == 2


def test_a_broken_photo_is_named(tmp_path):
    (tmp_path / "bad.jpg").write_text("not a photo")
    with pytest.raises(ValueError, match=r"bad\.jpg"):
        PaperFeatures("phog").fit_transform([PHOTOS[0], tmp_path / "bad.jpg"])


def test_feature_types_are_chosen_by_name():
    assert photo_extractor("Color, SIFT").types == ("colour", "sift")
    with pytest.raises(ValueError, match="did you mean 'phog'"):
        photo_extractor("hog")


def test_backbone_features_are_the_embedding_and_notice_other_weights(monkeypatch):
    weights = np.random.default_rng(0).normal(size=(3, 5))

    def embed(self, images, size):
        return np.float32([np.mean(image, axis=(0, 1)) @ weights for image in images])

    monkeypatch.setattr(transformers.Backbone, "embed", embed)
    extractor = BackboneFeatures("any").fit(PHOTOS)
    assert extractor.blocks_ == {"backbone": 5}
    assert_array_equal(extractor.transform(PHOTOS), embed(None, PHOTOS, 224))
    weights *= -1
    with pytest.raises(ValueError, match="has changed since fitting"):
        extractor.transform(PHOTOS)
    assert_array_equal(extractor.fit_transform(PHOTOS), embed(None, PHOTOS, 224))
