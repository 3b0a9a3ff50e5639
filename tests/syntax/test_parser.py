import pytest

from benchmarks.rule_text import library_text
from scarc.checker.library import library_from_text
from scarc.rules import model
from scarc.rules.model import And, Not, Or, Subject
from scarc.syntax.parser import changed_span, parse


def only_rule(text):
    (declared,) = library_from_text(text).sound().declared
    return declared


def condition(text):
    return only_rule(f"Constraint r {{ block (t, {text}) }}").rule.condition


def exists(key):
    return model.Test(Subject((key,)), "exists")


def test_not_binds_tightest_and_or_loosest():
    found = condition("not a exists and b exists or c exists")
    assert found == Or((And((Not(exists("a")), exists("b"))), exists("c")))


@pytest.mark.parametrize(
    "key",
    "reason path sql in block exists when risk null let import Tool Constraint orb android nothing r".split(),
)
def test_only_five_words_are_reserved(key):
    assert condition(f"\n{key} exists and\n{key} exists") == And((exists(key), exists(key)))


@pytest.mark.parametrize("key", ["and", "or", "not", "true", "false"])
def test_a_reserved_word_needs_backticks(key):
    assert condition(f"`{key}` exists") == exists(key)
    assert library_from_text(f"Constraint r {{ block (t, {key} exists) }}").errors


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'r"\d+\"', "\\d+\\"),
        (r'"a\n\u00e9\""', 'a\né"'),
        ('"http://a" // comment\n', "http://a"),
        ("5.0", 5),
        ("-2.5e-1", -0.25),
        ("9007199254740993", 2**53 + 1),
    ],
)
def test_values(written, value):
    assert condition(f"x == {written}").operand == value


def test_tool_names():
    rule = only_rule('Constraint r { block (a.b-c/d:e | mcp__* | "x*" | r// comment\n) }').rule
    assert (rule.tools, rule.tool_patterns) == (("a.b-c/d:e", "x*", "r"), ("mcp__*",))


def test_examples_may_span_lines_and_hold_comments():
    text = """Constraint r { block (t, a == "}//")
        expect block {
            "a": "}//" // a comment, and a }
        }
        expect allow u {} with {"role": "x"} }"""
    assert only_rule(text).examples == (
        (True, "t", {"a": "}//"}, None, ()),
        (False, "u", {}, {"role": "x"}, ()),
    )


def test_a_field_called_tool_begins_no_declaration():
    assert library_from_text("Tool t {\nTool : { a: string }\n}").sound().tools["t"].fields["Tool"]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_comment_ends_at_any_line_ending(ending):
    assert only_rule(f"\ufeff// note{ending}Constraint r {{ block (t) }}").rule.name == "r"


def test_comments_directly_above_are_documentation():
    chunk = parse("// apart\n\n// one\n//   two\nConstraint r { block (t) }").chunks[-1]
    assert chunk.documentation(chunk.declarations[0]) == "one\ntwo"


def test_an_edit_parses_one_chunk_again():
    before = parse(library_text(50))
    after = parse(before.text.replace("rule_20 ", "renamed "), before)
    assert len(set(after.chunks) - set(before.chunks)) == 1


@pytest.mark.parametrize(
    ("old", "new", "span"),
    [
        ("abc", "aXYc", (1, 3)),
        ("aa", "aaa", (2, 3)),
        ("abc", "c", (0, 0)),
        ("a" * 70_000 + "b", "a" * 70_000 + "cb", (70_000, 70_001)),
    ],
    ids=range(4),
)
def test_changed_span(old, new, span):
    assert changed_span(old, new) == span
