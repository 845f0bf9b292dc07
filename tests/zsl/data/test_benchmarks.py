import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import loadmat, savemat

from zsl import Note
from zsl.data import load_dataset

FEATURES = np.arange(16.0).reshape(8, 2)


def xlsa(folder, **changes):
    """Eight images of three classes. As in some real copies, val_loc holds a test row."""
    strengths = np.array([[90.0, 10, 50], [80, 5, 0]])
    variables = {
        "allclasses_names": np.array([["zebra"], ["killer+whale"], ["tiger"]], dtype=object),
        "original_att": strengths,
        "att": strengths / np.linalg.norm(strengths, axis=0),
        "trainval_loc": np.uint16([[2], [1], [4], [5]]),
        "val_loc": np.uint16([[4], [5], [6]]),
        "test_seen_loc": np.uint16([[3], [6]]),
        "test_unseen_loc": np.uint16([[7], [8]]),
    } | changes
    savemat(folder / "att_splits.mat", {name: value for name, value in variables.items() if value is not None})
    savemat(folder / "res101.mat", {"features": FEATURES.T, "labels": np.uint8([[1, 1, 1, 3, 3, 3, 2, 2]]).T})
    return folder


def test_xlsa17_gives_its_official_split_with_no_test_row_in_validation(tmp_path):
    data = load_dataset(xlsa(tmp_path))
    assert_array_equal(data.X, FEATURES)
    assert data.y.tolist() == ["zebra"] * 3 + ["tiger"] * 3 + ["killer+whale"] * 2
    assert data.unseen == ("killer+whale",)
    splits = data.train, data.validation, data.test_seen, data.test_unseen
    assert [rows.tolist() for rows in splits] == [[0, 1, 3, 4], [3, 4], [2, 5], [6, 7]]
    assert_array_equal(data.table.values, [[1, 1], [0, 0], [1, 0]])


def test_xlsa17_may_lack_a_validation_split(tmp_path):
    assert load_dataset(xlsa(tmp_path, val_loc=None)).validation is None


def test_other_unseen_classes_set_the_official_split_aside(tmp_path):
    assert load_dataset(xlsa(tmp_path), unseen="killer whale").train is not None
    with pytest.warns(Note, match="official split"):
        assert load_dataset(tmp_path, unseen="tiger").train is None


def test_splits_of_another_benchmark_are_refused(tmp_path):
    with pytest.raises(ValueError, match="test_seen_loc does not fit the 8 rows"):
        load_dataset(xlsa(tmp_path, test_seen_loc=np.uint16([[9]])))


def test_the_folder_above_the_benchmarks_lists_them(tmp_path):
    (tmp_path / "CUB").mkdir()
    xlsa(tmp_path / "CUB")
    with pytest.raises(ValueError, match=r"give one of .*CUB"):
        load_dataset(tmp_path)


def test_the_awa2_release_numbers_its_labels_from_one(tmp_path):
    root = tmp_path / "Animals_with_Attributes2"
    features = root / "Features" / "ResNet101"
    features.mkdir(parents=True)
    (root / "classes.txt").write_text("     1\tzebra\n     2\tkiller+whale\n")
    (root / "predicates.txt").write_text("     1\tstripes\n     2\tswims\n")
    (root / "predicate-matrix-binary.txt").write_text("1 0\n0 1\n")
    (root / "testclasses.txt").write_text("killer+whale\n")
    np.savetxt(features / "AwA2-features.txt", FEATURES[:3], "%.8f")
    (features / "AwA2-labels.txt").write_text("2\n1\n1\n")
    data = load_dataset(tmp_path)
    assert_array_equal(data.X, FEATURES[:3])
    assert (data.y.tolist(), data.unseen) == (["killer+whale", "zebra", "zebra"], ("killer+whale",))


def test_the_real_awa1_split_has_its_published_sizes(public_data, tmp_path):
    shutil.copyfile(public_data / "formats/xlsa17/AWA1/att_splits.mat", tmp_path / "att_splits.mat")
    names = [name[0] for name in loadmat(tmp_path / "att_splits.mat")["allclasses_names"].ravel()]
    with np.load(public_data / "awa" / "features.npz") as awa:
        labels = [names.index(name) + 1 for name in awa["labels"]]
    savemat(tmp_path / "res101.mat", {"features": np.zeros((2, len(labels))), "labels": np.c_[labels]})
    data = load_dataset(tmp_path)
    assert [len(rows) for rows in (data.train, data.test_seen, data.test_unseen)] == [19_832, 4_958, 5_685]
    assert set(data.unseen) == set((public_data / "awa/extra/proposed-split-testclasses.txt").read_text().split())
    assert set(data.validation) < set(data.train)
