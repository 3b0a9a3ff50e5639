"""Types in filters, amounts and the lists of the run, and what a newcomer is told there."""

import pytest

from scarc.checker.cache import CheckCache
from scarc.checker.library import library_from_text, load_library
from scarc.syntax.formatter import WIDTH, format_document
from scarc.syntax.parser import parse
from tests.conftest import ROOT

TOOLS = """
Tool get { id: string } -> { status: "open" | "done", cards: { *: { left: number } } }
Tool pay { id: string, a: number, b: number, kind: "x" | "y", items: [{ n: number }] }
"""


def said(condition, tool="pay", tools=TOOLS):
    found = library_from_text(f"{tools}Constraint r {{ block ({tool}, {condition}) }}").diagnostics
    return " / ".join(f"{one.severity} {one.code}: {one.message}; {one.help}" for one in found)


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("earlier(get).args.n > 1", "write `[-1]` for the latest"),
        ("a+b > 1", "a space on each side"),
        ("(a + b) * 2 > 1", "`arg(a + b) * 2`"),
        ("a > (b + 1) * 2", "`arg(a + b) * 2`"),
        ("2 * a > 1", "write `a * 2`"),
        ("a == b", "`arg(b)`"),
        ("a > b + 1", "on the right, an argument reads `arg(b)`"),
        ('earlier(get)[.time > "2030-01-01"] exists', "write `time(.time)`"),
        ("count(earlier(get)) > 1", "did you mean `len`?"),
        ("earlier(get)[.time > now() - 24 h] exists", "with no space: `24h`"),
        ("earlier(get)[.time > now() - 1w] exists", "a week is `7d`"),
        ("earlier(get)[.time > now - 1h] exists", "`now()`"),
        ("earlier(get, pay) exists", "`earlier(a | b)`"),
        ("earlier(get)[.id == arg(id)] exists", "did you mean `args.id`?"),
        ('earlier(get)[-1].status == "open"', "did you mean `result.status`?"),
        ('seen(get)[status == "open"] exists', "did you mean `.status`?"),
        ("earlier(get)[.args.id == arg(ids)] exists", "error unknown-argument"),
        ('earlier(get)[-1].result.status == "opne"', "error unknown-choice"),
        ('earlier(get)[.tool == "pay"] exists', "error unknown-choice"),
        ("seen(get)[.lft > 1] exists", "did you mean `left`?"),
        ("items[.m > 1] exists", "error unknown-argument"),
        ("a + kind > 5", "`kind` is never a number"),
        ("a > arg(kind)", "`kind` is never a number"),
        ("seen(get)[-1].status == arg(kind)", "is never equal to"),
        ('earlier(get)[sql(.args.id).verb == "drop"] exists', "wrong-case"),
        ("id == shell(id)", "is no text"),
    ],
)
def test_a_mistake_is_told_with_what_to_do(condition, words):
    assert words in said(condition)


@pytest.mark.parametrize(
    "condition",
    [
        'time(earlier(get)[-1].time) > "2030-01-01"',
        "arg(a + b) * 2 > sum(items[.n > arg(a)].n)",
        "earlier(get)[-1].result.cards.main.left > 1",
        "seen(get | list_*)[.anything == 1] exists",
    ],
)
def test_what_is_right_gets_no_word(condition):
    assert said(condition) == ""


def test_a_coding_agents_tool_is_only_assumed():
    assert said("cmd exists", "Bash", "").startswith("warning unknown-argument")
    assert said('timeout == "long"', "Bash", "").startswith("warning type")
    assert said("cmd exists", "Bash", "Tool Bash { cmd: string }") == ""
    assert said("uri exists", "read_file", "") == ""
    assert "did you mean `command`?" in said("comand exists", "Bash | mine", "")


def test_a_list_of_many_hosts_names_is_no_slip():
    head = 'Tool Read { file: string }\nlet @readers = ["Read", "read", "open_file"]\n'
    assert said("earlier(@readers) exists", "@readers", head) == ""


def test_a_let_is_checked_again_when_a_result_changes(project):
    memory, file = CheckCache(), project / "a.scar"
    for field, codes in (("total", []), ("sum", ["unknown-field"]), ("total", [])):
        text = f"Tool get {{}} -> {{ {field}: number }}\nlet @t = seen(get)[-1].total\n"
        library = load_library([file], texts={file: text}, memory=memory)
        assert [one.code for one in library.diagnostics] == codes


def test_a_long_amount_is_broken_at_its_signs():
    terms = " + ".join(f"sum(earlier(pay).args.amount_{n}) * 2" for n in range(7))
    text = f"let @a = {terms}\nConstraint r {{ block (t, {terms} > 5 * {terms}) }}"
    formatted = format_document(parse(text))
    assert max(map(len, formatted.splitlines())) <= WIDTH
    assert library_from_text(formatted).sound().rules == library_from_text(text).rules
    assert format_document(parse(formatted)) == formatted


def test_the_airline_policy_is_clean_and_formatted():
    text = (ROOT / "examples" / "airline.scar").read_text()
    assert library_from_text(text).diagnostics == []
    assert format_document(parse(text)) == text
