"""Fragment matching against OpenCV, and the cost of training, learning and detecting."""

import cv2
import numpy as np
from threadpoolctl import threadpool_limits
from timing import best_time, show

import zsl
from zsl.fragments import Fragments, Gradients, emblems, match
from zsl.fragments.frame import Frame
from zsl.fragments.matching import random_boxes


def with_opencv(source: np.ndarray, boxes: np.ndarray, maps: np.ndarray, radius: int) -> np.ndarray:
    scores = np.empty((len(maps), len(boxes)))
    for j, (top, left, height, width) in enumerate(boxes.tolist()):
        patch = source[top : top + height, left : left + width].copy()
        rows, columns = (
            slice(max(top - radius, 0), top + height + radius),
            slice(max(left - radius, 0), left + width + radius),
        )
        for n, window in enumerate(maps[:, rows, columns]):
            low, high, *_ = cv2.minMaxLoc(cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED))
            scores[n, j] = max(-low, high)
    return scores


def matching(images: int, shape: tuple[int, int], sizes: tuple[int, ...], radius: int) -> dict[str, object]:
    """On one thread each. The images are smoothed noise: on nearly flat patches OpenCV itself loses digits."""
    rng = np.random.default_rng(0)
    maps = np.array([cv2.blur(each, (3, 3)) for each in rng.normal(size=(images + 1, *shape)).astype(np.float32)])
    source, maps = maps[:1, ..., None], maps[1:, ..., None]
    boxes = random_boxes(shape, sizes, 100, rng)
    fragments = Fragments.cut(source, [0] * len(boxes), boxes)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        error = abs(match(fragments, maps, radius).scores - with_opencv(source[0], boxes, maps, radius)).max()
        ours = best_time(lambda: match(fragments, maps, radius))
        theirs = best_time(lambda: with_opencv(source[0], boxes, maps, radius), 2)
    microseconds = 1e6 / images / len(boxes)
    setting = {"images": images, "size": shape, "fragments": sizes, "radius": radius}
    return setting | {
        "ours µs": ours * microseconds,
        "OpenCV µs": theirs * microseconds,
        "ratio": theirs / ours,
        "error": error,
    }


def life_cycle(maps: Gradients, copies: int) -> dict[str, object]:
    """Milliseconds, from Pillow images of 96 × 96 pixels."""
    classes, background = emblems(per_class=30, background=240)
    example, *_ = classes["knight"]
    classes = {f"{name} {copy}": images for name, images in classes.items() for copy in range(copies)}
    bank, images = zsl.FragmentBank(maps), background * 4
    fit = best_time(lambda: bank.fit(classes, background), 1)
    novel = bank.learn(example)
    known = zsl.Recognizer([novel, *bank.classes_.values()])
    known.threshold()
    seconds = {
        "fit": fit,
        "learn": best_time(lambda: bank.learn(example)),
        "score 1": best_time(lambda: novel.score(example)),
        "score 960": best_time(lambda: novel.score(images), 2),
        "of which maps": best_time(lambda: Frame(maps).read(images), 2),
        "recognise 1": best_time(lambda: known.predict(example), 2),
        "recognise 960": best_time(lambda: known.predict(images), 1),
    }
    return {"maps": type(maps).__name__, "classes": len(classes)} | {key: round(1e3 * s) for key, s in seconds.items()}


if __name__ == "__main__":
    settings = [
        (256, (56, 45), (8, 16, 24), 5),
        (16, (56, 45), (8, 16, 24), 5),
        (1, (56, 45), (8, 16, 24), 5),
        (64, (128, 128), (16, 32, 48), 10),
    ]
    show("One fragment in one image", [matching(*each) for each in settings])
    show("Milliseconds", [life_cycle(Gradients(), 1), life_cycle(Gradients(), 8)])
