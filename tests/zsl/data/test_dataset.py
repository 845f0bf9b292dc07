import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import sparse

from zsl import Note
from zsl.data import load_dataset, read_unlabelled

X = np.arange(12).reshape(4, 3) / 4
LABELS = ["zebra", "killer+whale", "ZEBRA", "killer_whale"]
Y = ["zebra", "Killer Whale", "zebra", "Killer Whale"]
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(animal=LABELS)


def beside(save):
    def write(folder):
        save(folder)
        (folder / "labels.txt").write_text("\n".join(LABELS))

    return write


WRITERS = {
    "npz": lambda folder: np.savez(folder / "any.npz", X=X, y=LABELS),
    "npz blocks": lambda folder: np.savez_compressed(
        folder / "features.npz", one=X[:, 0], labels=np.array(LABELS, "S"), two=X[:, 1:].astype(np.float16)
    ),
    "npz by columns": lambda folder: np.savez(folder / "f.npz", X=np.asfortranarray(X, ">f8"), labels=LABELS),
    "npz of images": lambda folder: np.savez(folder / "f.npz", X=X.reshape(4, 3, 1), labels=LABELS),
    "sparse": beside(lambda folder: sparse.save_npz(folder / "f.npz", sparse.coo_array(X))),
    "npy": beside(lambda folder: np.save(folder / "f.npy", X.astype(np.float16))),
    "csv": lambda folder: FRAME.to_csv(folder / "rows.csv", index=False),
    "xlsx": lambda folder: FRAME.to_excel(folder / "rows.xlsx", index=False),
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_kind_of_file_gives_the_same_rows(folder, form):
    WRITERS[form](folder)
    data = load_dataset(folder)
    assert data.X.dtype == np.float32
    assert_array_equal(data.X, X)
    assert data.y.tolist() == Y
    assert data.unseen == ("tiger",)
    assert sum(data.blocks.values()) == 3


@pytest.mark.parametrize(
    ("rows", "label"), [(FRAME, "Animal"), (sparse.csc_matrix(X), LABELS), (X.astype(np.float16), pd.Series(LABELS))]
)
def test_rows_in_memory_load_like_files(folder, rows, label):
    data = load_dataset(rows, attributes=folder, label=label)
    assert_array_equal(data.X, X)
    assert data.y.tolist() == Y


def test_a_float32_npy_file_is_not_copied(folder):
    np.save(folder / "f.npy", X.astype(np.float32))
    np.save(folder / "names.npy", LABELS)
    assert isinstance(load_dataset(folder / "f.npy", label=folder / "names.npy").X, np.memmap)


def test_ids_and_second_labels_are_not_features(folder):
    FRAME.assign(subject_id=[1, 1, 2, 2], target=[0, 1, 0, 1], remark="fine").to_csv(folder / "rows.csv")
    with pytest.warns(Note, match="'subject_id', 'target', 'remark'"):
        data = load_dataset(folder)
    assert (data.columns, data.y.tolist()) == (("a", "b", "c"), Y)


@pytest.mark.parametrize("unseen", ["tiger, killer+whale", ["Tiger", "killer whale"], "names.txt"])
def test_unseen_classes_are_named_in_any_spelling(folder, unseen, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "names.txt").write_text("tiger\nkiller_whale\n")
    assert load_dataset(FRAME, attributes=folder, unseen=unseen).unseen == ("Killer Whale", "tiger")


def test_test_rows_are_lined_up_by_name_and_never_trained_on(folder):
    FRAME.to_csv(folder / "train.csv", index=False)
    (folder / "test.csv").write_text("animal,C,a,b\ntiger,3,1,2\nzebra,6,4,5\nkiller whale,9,7,8\n")
    data = load_dataset(folder, test=folder / "test.csv", unseen="tiger,killer whale")
    assert (data.train.tolist(), data.test_seen.tolist(), data.test_unseen.tolist()) == ([0, 2], [5], [4, 6])
    assert_array_equal(data.X[4:], [[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    assert load_dataset(folder, test=folder / "test.csv").unseen == ("tiger",)
    with pytest.raises(ValueError, match="is the training data"):
        load_dataset(folder / "train.csv", test=folder / "train.csv")


def test_a_test_file_does_not_borrow_the_training_labels(folder):
    beside(lambda folder: [np.save(folder / name, X) for name in ("features.npy", "later.npy")])(folder)
    with pytest.raises(ValueError, match=r"later\.npy: no labels"):
        load_dataset(folder, label=folder / "labels.txt", test=folder / "later.npy")


def test_photos_are_paths_and_an_empty_folder_is_an_unseen_class(folder):
    for name in ("zebra", "killer_whale", "tigre"):
        (folder / name).mkdir()
    for name in ("zebra/a.png", "killer_whale/b.jpg"):
        Image.new("RGB", (8, 8), "red").save(folder / name)
    with pytest.warns(Note, match="did you mean 'tiger'"):
        data = load_dataset(folder, features="phog")
    assert data.X.tolist() == [str(folder / "killer_whale/b.jpg"), str(folder / "zebra/a.png")]
    assert (data.y.tolist(), data.unseen) == (["Killer Whale", "zebra"], ("tiger",))
    assert data.extractor.fit_transform(data.X).shape == (2, 252)
    assert read_unlabelled(folder, photos=True).names == data.X.tolist()
    with pytest.raises(ValueError, match="trained on features"):
        read_unlabelled(folder, photos=False)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X}, "no labels"),
        ({"X": X, "y": LABELS[:3]}, "4 rows but 3 labels; the features look transposed"),
        ({"X": X, "Z": X[:2], "y": LABELS}, "'Z' has 2 rows"),
        ({"X": np.where(X == 1, np.nan, X), "y": LABELS}, "array 'X', row 2, column 2 is missing"),
        ({"X": X * 1e60, "y": LABELS}, "too large for float32"),
        ({"X": X, "y": np.array(LABELS, object)}, "pickled"),
        ({"X": X, "y": ["zebra", "tigr"] * 2}, "did you mean 'tiger'"),
    ],
)
def test_a_bad_npz_file_is_refused_with_its_name_and_the_cause(folder, arrays, message):
    np.savez(folder / "f.npz", **arrays)
    with pytest.raises(ValueError, match=f"f.npz: .*{message}"):
        load_dataset(folder / "f.npz")


@pytest.mark.parametrize("form", ["npz", "npy"])
def test_a_truncated_file_is_refused(folder, form):
    WRITERS[form](folder)
    path = next(folder.glob(f"*.{form}"))
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(ValueError, match="not a whole NumPy file"):
        load_dataset(folder)


def test_rows_that_cannot_fit_in_memory_are_refused_before_they_are_read(folder):
    with pytest.raises(ValueError, match="GB of memory"):
        load_dataset(sparse.csr_array((4, 10**12)), attributes=folder, label=LABELS)


def test_new_rows_are_lined_up_by_column_name(tmp_path):
    (tmp_path / "new.csv").write_text("id,extra,B,a\n007,x,2,1\n008,y,4,3\n")
    rows = read_unlabelled(tmp_path / "new.csv", columns=("a", "b"))
    assert (rows.X.tolist(), rows.names) == ([[1, 2], [3, 4]], ["007", "008"])
    with pytest.raises(ValueError, match=r"'extras' is missing \(did you mean 'extra'"):
        read_unlabelled(tmp_path / "new.csv", columns=("a", "extras"))


def test_new_blocks_are_lined_up_by_name_and_checked_for_width(tmp_path):
    np.savez(tmp_path / "new.npz", two=X[:, 1:], labels=LABELS, one=X[:, :1])
    assert_array_equal(read_unlabelled(tmp_path / "new.npz", blocks={"one": 1, "two": 2}).X, X)
    with pytest.raises(ValueError, match="block 'one' has 1 columns, but 2"):
        read_unlabelled(tmp_path / "new.npz", blocks={"one": 2, "two": 1})
    with pytest.raises(ValueError, match="3 columns, but the training data has 5"):
        read_unlabelled(X, blocks={"features": 5})


def test_new_rows_in_an_npy_file_stay_on_disk(tmp_path):
    np.save(tmp_path / "new.npy", X.astype(np.float16))
    assert isinstance(read_unlabelled(tmp_path / "new.npy", blocks={"features": 3}).X, np.memmap)
