import json

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from zsl.backbone import Backbone
from zsl.fragments import FragmentBank, Tokens, emblems
from zsl.fragments.baselines import Nearest
from zsl.fragments.frame import Frame, Mapped

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

IMAGES = list(np.random.default_rng(0).integers(0, 256, (3, 56, 56, 3), np.uint8))


def saved(config, folder):
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.25] * 3}))
    with torch.inference_mode():
        return model(torch.tensor((np.array(IMAGES) / 255 - 0.5) / 0.25).float().permute(0, 3, 1, 2))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, patch_size=14)
    return str(folder), saved(config, folder).last_hidden_state.numpy()


def test_a_transformer_gives_its_class_token_and_a_grid_of_patch_tokens(tiny):
    folder, hidden = tiny
    (encoding,) = Backbone(folder).batches(IMAGES, 56)
    np.testing.assert_allclose(encoding.embeddings, hidden[:, 0], atol=1e-5)
    np.testing.assert_allclose(encoding.tokens, hidden[:, 1:].reshape(3, 4, 4, 16), atol=1e-5)


def test_a_convolutional_network_gives_its_pooled_output(tmp_path):
    output = saved(transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1]), tmp_path)
    np.testing.assert_allclose(Backbone(str(tmp_path)).embed(IMAGES, 56), output.pooler_output[..., 0, 0], atol=1e-5)


def test_token_maps_average_neighbouring_tokens(tiny):
    folder, hidden = tiny
    pooled = hidden[:, 1:].reshape(3, 2, 2, 2, 2, 16).mean((2, 4))
    expected = pooled / np.linalg.norm(pooled, axis=3, keepdims=True)
    np.testing.assert_allclose(Tokens(folder, 56, cells=2)(np.array(IMAGES)), expected, atol=1e-5)


def test_a_class_learned_on_tokens_scores_its_own_example_above_clutter(tiny):
    classes, background = emblems(per_class=3, background=20)
    example = classes.pop("knight")[0]
    novel = FragmentBank(Tokens(tiny[0]), candidates=25).fit(classes, background[:12]).learn(example)
    assert novel.score([example, *background[12:]]).argmax() == 0


def test_nearest_on_tokens_is_the_cosine_of_the_central_means():
    values = np.random.default_rng(0).normal(size=(4, 6, 6, 5))
    images, means = Mapped(Frame(Tokens("unused")), values), values[:, 1:5, 1:5].mean((1, 2))
    np.testing.assert_allclose(Nearest(images[:1]).score(images), cosine_similarity(means)[0])


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ValueError, match=f"cannot load the backbone.*{tmp_path.name}"):
        Backbone(str(tmp_path)).embed(IMAGES)
