import copy
import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import zsl.table.table
from zsl import AttributeTable, Note

NAN = np.nan
CLASSES, COLUMNS, CELLS = ["zebra", "killer whale", "tiger"], ["stripes", "swims"], [[1, 0], [0, 1], [1, 1]]
ANIMALS = AttributeTable(pd.DataFrame(CELLS, CLASSES, COLUMNS))
RATED = AttributeTable({"a": {"big": 90, "fast": 10}, "b": {"big": 20, "fast": 40}})  # the mean is 40


def column(*cells):
    return AttributeTable({f"class {at}": {"a": cell} for at, cell in enumerate(cells)})


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame({"animal": CLASSES, "stripes": [1, 0, 1], "swims": [0, 1, 1]}),
        pd.DataFrame({"animal": CLASSES, "stripes": [1, 0, 1], "swims": [0, 1, 1]}, index=[7, 2, 9]),
        pd.DataFrame(CELLS, CLASSES, COLUMNS).astype(bool),
        pd.DataFrame(CELLS, CLASSES, COLUMNS).astype("Int64"),
        pd.DataFrame([["Yes", " no"], ["FALSE", "true"], ["y", "1.0"]], CLASSES, COLUMNS),
        pd.DataFrame([["T", "F"], ["F", "T"], ["T", "T"]], CLASSES, COLUMNS),
        pd.DataFrame([["+", "-"], ["-", "+"], ["+", "+"]], CLASSES, COLUMNS),
        pd.DataFrame(CELLS, CLASSES, COLUMNS) * 2 - 1,
        {name: dict(zip(COLUMNS, row, strict=True)) for name, row in zip(CLASSES, CELLS, strict=True)},
        {"zebra": ["stripes"], "killer whale": ["swims"], "tiger": ["Stripes", "swims"]},
        {"animal": CLASSES, "stripes": [True, False, True], "swims": ["no", "yes", "yes"]},
        ANIMALS,
    ],
)
def test_every_form_gives_the_same_table(source):
    table = AttributeTable(source)
    assert (table.classes, table.attributes) == (tuple(CLASSES), tuple(COLUMNS))
    assert_array_equal(table.values, CELLS)
    assert_array_equal(table.strengths, CELLS)


def test_an_empty_cell_is_unknown():
    assert_array_equal(column(1, None, "", "?", "n/a", NAN, "no").values[:, 0], [1, *[NAN] * 5, 0])


def test_a_dash_is_unknown_and_the_user_is_told():
    with pytest.warns(Note, match="dash"):
        assert_array_equal(column("yes", "-", "no").values[:, 0], [1, NAN, 0])


def test_strengths_binarise_at_the_overall_mean():
    strengths = np.random.default_rng(0).uniform(0, 100, (9, 6))
    strengths[:, 2] = 0
    table = AttributeTable(pd.DataFrame(strengths, index=list("abcdefghi")))
    assert_array_equal(table.values, strengths > strengths.mean())
    assert_allclose(table.strengths, strengths / strengths.max())


def test_a_column_of_ones_and_zeros_stays_yes_and_no_beside_strengths():
    table = AttributeTable({"a": {"size": 80, "swims": 1}, "b": {"size": 20, "swims": 0}})
    assert_array_equal(table.values, [[1, 1], [0, 0]])
    assert table.scale.threshold == 50


def test_categories_become_exclusive_attributes():
    table = column("ocean", "Plains", "OCEAN", None)
    assert table.groups == {"a": ("a: ocean", "a: Plains")}
    assert_array_equal(table.values, [[1, 0], [0, 1], [1, 0], [NAN, NAN]])
    assert AttributeTable(table.to_frame()).groups == table.groups


def test_a_cell_may_list_several_categories():
    table = column("black, white", "brown", ["white"])
    assert_array_equal(table.values, [[1, 1, 0], [0, 0, 1], [0, 1, 0]])
    assert table.groups == {}


@pytest.mark.parametrize("letters", ["yna", "mf", "aA"])
def test_letters_are_categories(letters):
    assert_array_equal(column(*letters).values, np.eye(len(letters)))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["yes", "no", "yse"], "row 'class 2', column 'a': 'yse'"),
        ([1, 0, 11, 1], "11 is the only number"),
        ([1, 0, -1], "no or unknown"),
        ([0.5, np.inf], "not a finite number"),
        (["1,234", "7"], "decimal mark or a thousands separator"),
    ],
)
def test_a_doubtful_cell_is_refused_by_name(cells, message):
    with pytest.raises(ValueError, match=message):
        column(*cells)


def test_labels_join_by_name_in_any_spelling():
    labels = ["Killer Whale", "killer+whale", "killer_whale ", b"TIGER", "killer-whale", "ｚｅｂｒａ"]
    assert ANIMALS.index(labels).tolist() == [1, 1, 1, 2, 1, 0]
    assert ANIMALS.index(pd.Series(["tiger", "zebra"], dtype="category")).tolist() == [2, 0]


def test_signs_and_the_case_of_a_letter_tell_names_apart():
    names = ["C", "c", "C++", "A+", "A-", "-1", "1", "1.1", "1.10"]
    table = AttributeTable(pd.DataFrame(np.eye(9), index=names))
    assert table.index(names).tolist() == list(range(9))


def test_integer_labels_are_names_and_never_positions():
    table = AttributeTable(pd.DataFrame({"digit": [4.0, 0.0, 2.0], "loop": [0, 1, 0]}))
    assert table.classes == (4, 0, 2)
    assert table.index([4, 4.0, "4", "2.0", np.int8(0)]).tolist() == [0, 0, 0, 2, 1]
    with pytest.raises(ValueError, match="names, never positions"):
        ANIMALS.index([0, 1])


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["zerba"], "did you mean 'zebra'"), (COLUMNS, "transposed"), (["tiger", None], "row 2 has no label")],
)
def test_an_unknown_label_gets_its_likely_cause(labels, message):
    with pytest.raises(ValueError, match=message):
        ANIMALS.index(labels)


def test_a_duplicate_is_pointed_out_in_both_spellings():
    with pytest.raises(ValueError, match="'Killer_Whale' is listed twice, also as 'killer whale'"):
        AttributeTable({"killer whale": {"a": 1}, "Killer_Whale": {"a": 0}})


def test_a_table_survives_pickling_and_cannot_be_changed():
    table = pickle.loads(pickle.dumps(RATED))
    assert table == RATED != ANIMALS
    assert copy.deepcopy(table) is table
    with pytest.raises(ValueError, match="read-only"):
        table.values[0, 0] = 0
    with pytest.raises(AttributeError):
        table.classes = ()


def test_a_table_does_not_follow_its_frame():
    frame = pd.DataFrame(np.eye(2), ["a", "b"])
    table = AttributeTable(frame)
    frame.iloc[0, 0] = 0
    assert table.values[0, 0] == table.numbers[0, 0] == 1


def test_selecting_keeps_the_threshold_and_takes_the_order():
    table = RATED.select(["B", "a"])
    assert table.classes == ("b", "a")
    assert_array_equal(table.values, [[0, 0], [1, 0]])


@pytest.mark.parametrize("form", [dict, AttributeTable])
def test_new_strengths_binarise_at_the_first_tables_threshold(form):
    table = RATED.extend(form({"c": {"Fast": 45, "big": 50}, "d": {"big": "yes", "fast": 1}}))
    assert_array_equal(table.values[2:], [[1, 1], [1, 0]])
    assert_allclose(table.strengths[2], [50 / 90, 45 / 90])


def test_a_table_of_strengths_takes_a_class_described_by_ones_and_zeros():
    assert_array_equal(RATED.extend({"c": {"big": 0, "fast": 1}}).values[2], [0, 1])


def test_a_new_class_leaves_unmentioned_cells_unknown_unless_it_lists_what_it_has():
    assert_array_equal(ANIMALS.extend({"seal": {"swims": 1}}).values[3], [NAN, 1])
    assert_array_equal(ANIMALS.extend({"seal": ["swims"]}).values[3], [0, 1])


def test_a_new_class_with_one_category_has_none_of_the_others():
    table = column("ocean", "plains")
    assert_array_equal(table.extend({"new": {"a": "Plains"}}).values[2], [0, 1])
    with pytest.warns(Note, match="a: desert"):
        assert_array_equal(table.extend({"new": {"a": "desert"}}).values[2], [0, 0])


def test_a_known_class_is_redescribed_only_on_request():
    assert ANIMALS.extend(ANIMALS) == ANIMALS
    with pytest.raises(ValueError, match="already has the class 'tiger', with another 'swims'"):
        ANIMALS.extend({"Tiger": ["stripes"]})
    assert_array_equal(ANIMALS.extend({"Tiger": ["stripes"]}, replace=True).values[2], [1, 0])


def test_a_misspelt_attribute_of_a_new_class_is_refused():
    with pytest.raises(ValueError, match="did you mean 'stripes'"):
        ANIMALS.extend({"okapi": {"strips": 1, "swims": 0}})


def test_twins_are_the_classes_with_one_description():
    table = column(1, 0, 1, None, 0)
    assert table.twins() == [("class 0", "class 2"), ("class 1", "class 4")]
    assert table.twins(["class 0", "class 1", "class 3"]) == []


def test_names_stay_text_in_a_notebook():
    assert "<b>" not in AttributeTable({"<b>": {"<b>": 1}})._repr_html_()


def test_the_docstring_example_holds():
    assert doctest.testmod(zsl.table.table) == (0, 4)


def test_true_is_an_answer_and_1_a_strength_in_one_table():
    table = AttributeTable({"a": {"swims": True, "size": 1}, "b": {"swims": False, "size": 5}})
    assert_array_equal(table.values, [[1, 0], [0, 1]])
