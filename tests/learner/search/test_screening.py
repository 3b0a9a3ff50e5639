import pytest

from scarc import Gate
from scarc.learner.search.screening import screen

SOURCE = """
Constraint a { block (t, shell(text).program in ["sudo", "xargs", "Rscript"]) }
Constraint b { block (t, shell(text).subcommand == "push") }
Constraint c { block (q, sql(text).tables[*] in ["tenk1", "pay"]) }
Constraint d { block (q, sql(text).functions[*] == "now") }
"""
GATE = Gate.from_source(SOURCE)
SCREENS = {tool: screen([r for r in GATE.rules if tool in r.tools]) for tool in "tq"}


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        ("t", "'su'do ls"),
        ("t", "s\\udo ls"),
        ("t", "a=su; ${a}do ls"),
        ("t", "su{d,x}o ls"),
        ("t", "Rscript a.R"),
        ("t", ["sudo", "ls"]),
        ("q", "SELECT * FROM PAY"),
        ("q", "SELECT 'open"),
        ("q", "SELECT 1 /* open"),
    ],
)
def test_a_word_in_disguise_is_left_to_the_gate(tool, text):
    assert GATE.check(tool, {"text": text}).blocked
    assert SCREENS[tool]({"text": text})


def test_a_plain_text_without_the_words_needs_no_parsing():
    assert not SCREENS["t"]({"text": "find . -name '*.py' -exec wc {} \\;"})


def test_a_rule_that_needs_no_word_screens_nothing_out():
    rules = Gate.from_source('Constraint a { block (t, shell(text).flags[*] == "-f") }').rules
    assert screen([*GATE.rules, *rules])({"text": "ls"})


@pytest.mark.full
@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize(("tool", "name"), [("t", "shell"), ("q", "sql")])
def test_nothing_that_is_blocked_in_a_corpus_is_screened_out(tool, name):
    from benchmarks.report import corpus

    skipped = [text for text in corpus(name) if not SCREENS[tool]({"text": text})]
    assert len(skipped) > 10_000
    assert [text for text in skipped if GATE.check(tool, {"text": text}).blocked] == []
