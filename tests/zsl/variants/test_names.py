import pytest

from zsl import variants
from zsl.variants import named_variant


def test_names_compose_and_take_values():
    soft, tempered = named_variant("soft + tempered=1e-2")
    assert soft is variants.soft
    assert (tempered.func, tempered.keywords) == (variants.tempered, {"weight": 0.01})


def test_a_function_is_taken_from_a_file_whose_path_has_a_plus(tmp_path):
    (tmp_path / "c++").mkdir()
    (path := tmp_path / "c++" / "idea.py").write_text("def edit(network):\n    return 'edited'\n")
    _, edit, gate = named_variant(f"soft+{path}:edit+gate")
    assert (edit(None), gate) == ("edited", variants.gate)
    with pytest.raises(ValueError, match="Did you mean 'edit'"):
        named_variant(f"{path}:edt")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("groups=g.txt", "1 colour::red\n2 colour::blue\n3 size::big\n", {"colour": ["red", "blue"], "size": ["big"]}),
        ("groups=g.csv", "\ufeffattribute;group\nred;colour\n\nblue ; colour\nbig;\n", {"colour": ["red", "blue"]}),
        ("dag=d.csv", "from,to\nred,blue\n", [("red", "blue")]),
        ("dag=d.csv", "Child,Parent\nblue,red\n", [("red", "blue")]),
        (
            "hierarchy=h.csv",
            "class,genus,order\ncat,felis,hunter\n",
            {"genus": {"cat": "felis"}, "order": {"cat": "hunter"}},
        ),
    ],
)
def test_structures_are_read_from_files(name, text, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name.partition("=")[2]).write_text(text, encoding="utf-8")
    assert list(named_variant(name)[0].keywords.values()) == [expected]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nosy", "Did you mean 'noisy'"),
        ("tempered", "as in tempered=0.1"),
        ("floor=low", "as in floor=0.1"),
        ("soft=1", "takes no value"),
        ("idea.py", "Name the function too"),
        ("absent.py:edit", "no file absent.py"),
        ("dag=absent.csv", "absent.csv"),
    ],
)
def test_a_mistake_in_a_name_says_how_to_mend_it(name, message):
    with pytest.raises(ValueError, match=message):
        named_variant(name)
