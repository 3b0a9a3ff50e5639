import pytest

from scarc.checker.library import library_from_text
from scarc.library.edits import edited, mode_change, removal


def changed(text, change, number=0):
    return edited(text, [change(library_from_text(text).declared[number])])


def test_removal_takes_the_documentation_and_leaves_other_comments():
    text = "// Heading.\n\n// About a.\nConstraint a { block (t) }\n\nConstraint b { block (u) }\n"
    assert changed(text, removal) == "// Heading.\n\nConstraint b { block (u) }\n"


@pytest.mark.parametrize(
    ("plain", "off"),
    [
        ("Constraint a { block (t) }", "Constraint a { block (t) mode off }"),
        (
            "Constraint a {\n    block (t)  // why\n}",
            "Constraint a {\n    block (t)  // why\n    mode off\n}",
        ),
    ],
)
def test_a_mode_is_set_and_taken_away_again(plain, off):
    assert changed(plain, lambda one: mode_change(one, "off")) == off
    assert changed(off, lambda one: mode_change(one, "block")) == plain
