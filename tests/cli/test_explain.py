import re

import pytest

from scarc.checker.library import library_from_text
from scarc.checker.pages import diagnostic_pages
from scarc.library.check import all_diagnostics


def test_explain(scarc):
    assert "backspace" in scarc("explain", "backspace-in-pattern").stdout
    assert "did you mean `syntax`" in scarc("explain", "sintax", code=2).stderr


@pytest.mark.parametrize(
    "code", [code for code, page in diagnostic_pages().items() if "```" in page]
)
def test_a_pages_first_example_has_the_mistake_and_its_second_none(code):
    wrong, right = re.findall(r"```scar\n(.*?)```", diagnostic_pages()[code], re.DOTALL)
    assert code in [found.code for found in all_diagnostics(library_from_text(wrong))]
    assert all_diagnostics(library_from_text(right)) == []
