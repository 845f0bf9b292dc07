"""Photos to rows of features: the paper's six types, or a pretrained network's embedding."""

from .transformers import BackboneFeatures, PaperFeatures, photo_extractor

__all__ = ["BackboneFeatures", "PaperFeatures", "photo_extractor"]
