"""Both papers in one graph: a description and a fragment detector, learned from one image, under the same z."""

import numpy as np

import zsl
from zsl.demo import IMAGE_SHAPE, letters

data = letters(per_class=20, noise=0.3)
images = (255 * data.X).astype(np.uint8).reshape(-1, *IMAGE_SHAPE)
new = np.isin(data.y, data.unseen)

# Lampert et al.: the unseen letters from their descriptions.
described = zsl.DAP(data.table).fit(data.X[~new], data.y[~new])
candidates = described.classes_.tolist()

# Bart and Ullman: the same letters from one image each, borrowing from a few seen ones.
familiar = described.seen_[::9]
background = images[~new & ~np.isin(data.y, familiar)][::6]
bank = zsl.FragmentBank(candidates=100).fit({name: images[data.y == name] for name in familiar}, background)
examples = [np.flatnonzero(data.y == name)[0] for name in candidates]
recognizer = zsl.Recognizer(bank.learn(images[row], name) for row, name in zip(examples, candidates, strict=True))
fragments = recognizer.network.restrict("class", candidates).rename({"class": "z", "x": "image"})

# One graph: the fragments hang from the z that the attributes point to.
both = described.network_.add(*(cpd for cpd in fragments.cpds if cpd.node != "z"))

test = np.setdiff1d(np.flatnonzero(new), examples)
bound = both.bind({"x": data.X[test], "image": bank.frame_.read(images[test])})
sources = {
    "a description": bound.remove(*(node for node in fragments if node != "z")),
    "one image": bound.replace(bound["z"].prior),
    "both": bound,
}
for name, network in sources.items():
    print(f"From {name}: {np.mean(network.query('z').best == data.y[test]):.1%} of {len(test)} unseen letters")
