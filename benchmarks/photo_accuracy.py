"""What each photo feature is worth: supervised on Caltech-101, and zero-shot on CIFAR's animals.

python benchmarks/photo_accuracy.py caltech|cifar [BACKBONE [SIZE]]
"""

import sys

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from timing import DATA, show

import zsl
from zsl.images import class_folders
from zsl.svm import CalibratedSVM

PER_CLASS = 15  # for training, as is usual on Caltech-101, and as many again for testing


def caltech(extractor):
    folders = class_folders(DATA / "caltech101")
    del folders["BACKGROUND_Google"]
    random = np.random.default_rng(0)
    drawn = np.array([random.permutation(photos)[: 2 * PER_CLASS] for photos in folders.values()])
    train, test = drawn[:, :PER_CLASS].ravel(), drawn[:, PER_CLASS:].ravel()
    y = np.repeat(list(folders), PER_CLASS)
    X_train, X_test = extractor.fit_transform(train), extractor.transform(test)

    blocks = extractor.blocks_
    columns = dict(zip(blocks, np.split(np.arange(X_train.shape[1]), np.cumsum([*blocks.values()])), strict=False))
    rows = []
    for names in [[name] for name in blocks] + [list(blocks)] * (len(blocks) > 1):
        used = np.concatenate([columns[name] for name in names])
        svm = CalibratedSVM(blocks=[blocks[name] for name in names]).fit(X_train[:, used], y)
        accuracy = balanced_accuracy_score(y, svm.predict(X_test[:, used]))
        rows.append({"features": "+".join(names), "columns": len(used), "accuracy %": 100 * accuracy})
    show(f"Caltech-101, {len(folders)} classes, {PER_CLASS} training and {PER_CLASS} test photos each", rows)


def cifar(extractor):
    unseen = ["chimpanzee", "leopard", "raccoon", "seal"]
    data = zsl.load_dataset(DATA / "cifar-animals", attributes=DATA / "awa", unseen=unseen)
    table, held_out = data.table.select(np.unique(data.y)), np.isin(data.y, unseen)
    X_train, X_test = extractor.fit_transform(data.X[~held_out]), extractor.transform(data.X[held_out])

    rows = []
    for method in (zsl.DAP, zsl.IAP):
        model = method(table, classifier=CalibratedSVM(blocks=[*extractor.blocks_.values()])).fit(
            X_train, data.y[~held_out]
        )
        accuracy = balanced_accuracy_score(data.y[held_out], model.predict(X_test))
        rows.append({"method": method.__name__, "accuracy %": 100 * accuracy})
    show(f"CIFAR's animals with AwA's table, 14 seen and 4 unseen classes, {extractor}", rows)


if __name__ == "__main__":
    task, *backbone = sys.argv[1:]
    size = int(backbone[1]) if backbone[1:] else 224
    with zsl.show_progress():
        {"caltech": caltech, "cifar": cifar}[task](
            zsl.BackboneFeatures(backbone[0], size=size) if backbone else zsl.PaperFeatures()
        )
