"""Learn a new class from one image, by borrowing from familiar classes.

Usage: python examples/one_image.py [PICTURE.png]
"""

import sys

import matplotlib.pyplot as plt

import zsl
from zsl.fragments import emblems
from zsl.fragments.pictures import draw_detection, draw_donors

classes, background = emblems(background=160)
example, *knights = classes.pop("knight")
bank = zsl.FragmentBank().fit(classes, background[:120])  # or .fit("photos", background="clutter")

knight = bank.learn(example, name="knight")
print(knight)
print(f"It finds {knight.detect(knights).mean():.0%} of the other knights,", end=" ")
print(f"and fires on {knight.detect(background[120:]).mean():.0%} of new clutter.")

known = zsl.Recognizer([knight, *bank.classes_.values()])
print("Three knights and three images of clutter:", known.predict(knights[:3] + background[-3:]))

# The class is a network, so it explains itself.
print(knight.bind(knights[0]).explain("class", "knight").strongest(count=4).round(2).to_string())

if len(sys.argv) > 1:
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), width_ratios=(7, 3), layout="constrained")
    draw_donors(knight, left)
    draw_detection(knight, knights[0], right)
    figure.savefig(sys.argv[1], dpi=120)
