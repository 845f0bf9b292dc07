"""A pretrained vision network, as a source of patch tokens and whole-image embeddings."""

from __future__ import annotations

import inspect
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from zsl.images import ImageLike, read_image

_BATCH_PIXELS = 16 * 224 * 224


class Encoding(NamedTuple):
    embeddings: np.ndarray  # (images, channels): the class token, or a convolutional network's mean token
    tokens: np.ndarray  # (images, rows, columns, channels)


@dataclass(frozen=True)
class Backbone:
    """A Hugging Face vision model, by hub name (``facebook/dinov2-small``) or folder, loaded when used."""

    name: str

    def batches(self, images: Sequence[ImageLike], size: int = 224) -> Iterator[Encoding]:
        """Encode the images a few at a time, each resized whole to ``size`` × ``size`` pixels."""
        network = _load(str(self.name))
        step = max(1, _BATCH_PIXELS // size**2)
        for start in range(0, len(images), step):
            batch = [read_image(image, size) for image in images[start : start + step]]
            yield network.run(np.array([each.resize((size, size), Image.Resampling.BICUBIC) for each in batch]))

    def embed(self, images: Sequence[ImageLike], size: int = 224) -> np.ndarray:
        """One embedding an image, shaped (images, channels)."""
        return np.concatenate([batch.embeddings for batch in self.batches(images, size)])


@dataclass(frozen=True)
class _Network:
    model: Any
    mean: np.ndarray
    deviation: np.ndarray

    def run(self, pixels: np.ndarray) -> Encoding:
        import torch

        inputs = torch.from_numpy((pixels / np.float32(255) - self.mean) / self.deviation).permute(0, 3, 1, 2)
        fixed_size = "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters
        options = {"interpolate_pos_encoding": True} if fixed_size else {}
        with torch.inference_mode():
            hidden = self.model(pixel_values=inputs.to(self.model.device), **options).last_hidden_state
        hidden = hidden.cpu().numpy()
        if hidden.ndim == 4:
            return Encoding(hidden.mean(axis=(2, 3)), hidden.transpose(0, 2, 3, 1))
        # Class and register tokens stand before the square of patches.
        side = min(int(hidden.shape[1] ** 0.5), pixels.shape[1] // getattr(self.model.config, "patch_size", 1))
        tokens = hidden[:, -side * side :].reshape(len(hidden), side, side, -1)
        has_class_token = hidden.shape[1] > side * side
        return Encoding(hidden[:, 0].copy() if has_class_token else hidden.mean(axis=1), tokens)


@cache
def _load(name: str) -> _Network:
    try:
        import torch
        import transformers
    except ImportError:
        raise ValueError("a backbone needs its extra: in the project's folder, pip install '.[backbone]'") from None

    transformers.utils.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(name, trust_remote_code=False)
        file = transformers.utils.cached_file(name, "preprocessor_config.json")
    except (OSError, ValueError, ImportError) as error:
        raise ValueError(
            f"cannot load the backbone {name!r}: give a vision model's hub name, or a folder with its "
            f"config.json, preprocessor_config.json and weights. {str(error).strip().splitlines()[0]}"
        ) from error
    settings = json.loads(Path(file).read_bytes())
    model = getattr(model, "vision_model", model).float().eval()
    return _Network(
        model.to("cuda" if torch.cuda.is_available() else "cpu"),
        np.asarray(settings.get("image_mean", 0.0), np.float32),
        np.asarray(settings.get("image_std", 1.0), np.float32),
    )
