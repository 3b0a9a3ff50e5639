import pytest

from scarc.checker.library import library_from_text
from scarc.reports.excerpts import excerpt


@pytest.mark.parametrize(
    "test",
    [
        'c contains "--force"',
        'c matches "push +--(force|mirror)"',
        'c like "*push --force*"',
        'shell(c).program == "git", shell(c).flags[*] in ["-f", "--force"]',
    ],
)
@pytest.mark.parametrize(("before", "after"), [(0, 500), (500, 500), (500, 0), (3, 9)])
def test_the_part_that_matched_is_kept(test, before, after):
    (rule,) = library_from_text(f"Constraint r {{ block (t, {test}) }}").rules
    text = "git log; " * before + "git push --force" + "; git log" * after
    shown = excerpt(text, 80, rule)
    assert "push --force" in shown and len(shown) <= 80
