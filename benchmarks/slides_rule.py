"""At which image and fragment sizes does the slides' threshold, 1.1 × S, work? On the tuning half of Caltech-101.

Usage: python benchmarks/slides_rule.py [PIXELS]...
"""

import sys

import numpy as np
from caltech import tuning_data
from timing import show

from zsl.fragments import METHODS, Grey, Method, one_shot_experiment


def measure(pixels: int, share: float) -> dict[str, object]:
    similarities: list[float] = []

    def learn(episode):
        novel = METHODS["cross-2005"].learn(episode)
        similarities.extend(donor.similarity for donor in novel.donors)
        return novel

    maps = Grey(pixels, sizes=(round(share * pixels),), radius=max(1, round(pixels / 10)))
    methods = {"cross-2005": Method(learn, plain=True), "stand-alone-2005": METHODS["stand-alone-2005"]}
    result = one_shot_experiment(*tuning_data(), methods, maps=maps, trials=2, reference="stand-alone-2005")
    return {
        "image": pixels,
        "fragment": maps.sizes[0],
        "mean S": np.mean(similarities),
        "1.1 S ≥ 1": np.mean(1.1 * np.array(similarities) >= 1),
        **{each.method: each.margins.mean() for each in result.methods},
    }


if __name__ == "__main__":
    for pixels in map(int, sys.argv[1:] or (16, 32, 48)):
        show(
            f"Margins in images of {pixels} pixels", [measure(pixels, share) for share in (0.17, 0.33, 0.5, 0.75, 0.9)]
        )
