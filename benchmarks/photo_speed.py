"""The speed of photo features, against the usual bag of words from OpenCV and scikit-learn."""

import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sklearn.cluster import MiniBatchKMeans
from timing import DATA, best_time, show

import zsl
from zsl.images import image_files


def usual_descriptors(path):
    """OpenCV's SIFT on the same grid of patches, at the same two scales."""
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    found = []
    for side in (128, 64):
        grid = [cv2.KeyPoint(x, y, 8 / 3, 0) for y in range(8, side - 7, 4) for x in range(8, side - 7, 4)]
        found.append(cv2.SIFT.create().compute(cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA), grid)[1])
    return np.concatenate(found)


def against_the_usual(photos, large):
    ours, kmeans = zsl.PaperFeatures("sift", cache=False), MiniBatchKMeans(2000, random_state=0)

    def usual_fit():
        kmeans.fit(np.concatenate([usual_descriptors(path)[::5] for path in photos]))

    def usual_transform(paths):
        return [np.bincount(kmeans.predict(usual_descriptors(path)), minlength=2000) for path in paths]

    steps = {
        f"vocabulary from {len(photos)} photos": (lambda: ours.fit(photos), usual_fit),
        f"{len(photos)} small photos": (lambda: ours.transform(photos), lambda: usual_transform(photos)),
        f"{len(large)} 12-megapixel JPEGs": (lambda: ours.transform(large), lambda: usual_transform(large)),
    }
    times = {step: [best_time(work, 2) for work in pair] for step, pair in steps.items()}
    show("SIFT words", [{"step": step, "zsl s": a, "usual s": b, "ratio": b / a} for step, (a, b) in times.items()])


def all_six(photos):
    extractor = zsl.PaperFeatures()
    rows = [
        {
            "cache": cache,
            "fit s": best_time(lambda: extractor.fit(photos), 1),
            "ms a photo": 1000 * best_time(lambda: extractor.transform(photos), 1) / len(photos),
        }
        for cache in ("empty", "filled")
    ]
    show("All six types", rows)


if __name__ == "__main__":
    photos = image_files(DATA / "caltech101")[::30][:200]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ZSL_CACHE"] = scratch
        large = [Path(scratch) / f"{at}.jpg" for at in range(16)]
        for small, path in zip(photos, large, strict=False):
            Image.open(small).convert("RGB").resize((4000, 3000)).save(path, quality=92)
        against_the_usual(photos, large)
        all_six(photos)
