import json

import pytest

from scarc import Gate, learn
from scarc.checker.cache import CheckCache
from scarc.checker.library import library_from_text, load_library
from scarc.consolidation.consolidate import consolidate
from scarc.signing import source_entries as receipts

ONE = "alias refund = mcp__shop__refund | mcp_shop_refund\n"
SERVER = "alias * = mcp__shop__* | mcp_shop_*\n"
NAMES = ["refund", "mcp__shop__refund", "mcp_shop_refund"]


def blocked(text, tools):
    gate = Gate.from_source(text)
    return [tool for tool in tools if gate.check(tool, {}).blocked]


@pytest.mark.parametrize("alias", [ONE, SERVER])
@pytest.mark.parametrize("written", [*NAMES, "ref*", "mcp__*__refund", '*, $tool == "refund"'])
def test_a_rule_on_one_name_holds_for_all(alias, written):
    others = ["pay", "mcp__shop__pay", "mcp_bank_refund"]
    assert blocked(f"Constraint r {{ block ({written}) }}\n{alias}", NAMES + others) == NAMES


def test_a_rule_on_a_whole_server_does_not_become_one_on_every_tool():
    text = SERVER + "Constraint r { block (mcp__shop__*) }"
    assert blocked(text, ["Bash", "mcp_shop_pay"]) == ["mcp_shop_pay"]


def test_the_lists_of_the_run_and_examples_follow():
    library = library_from_text(
        SERVER
        + """Tool mcp_shop_refund { n: number }
        let @past = earlier(refund)[.tool == "refund"]
        Constraint cap {
            block (refund, n + sum(@past.args.n) > 5)
            expect block mcp__shop__refund {"n": 3} after [{"tool": "mcp_shop_refund", "args": {"n": 3}}]
            expect allow {"n": 3}
        }
        Constraint slip { block (mcp__shop__refund, m > 1) }"""
    )
    assert [one.message for one in library.diagnostics] == ["the tool declares no argument `m`"]


def test_main_names():
    library = library_from_text(SERVER + "alias refund = give_back")
    tools = [*NAMES, "mcp_shop_give_back", "mcp_shop_pay", "other"]
    assert list(map(library.main_name, tools)) == [*["refund"] * 4, "pay", "other"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("alias a = b*", "type"),
        ("alias *a* = *b*", "type"),
        ("alias a = b alias c = b", "duplicate"),
        ("alias a = b alias b = c", "duplicate"),
        ("alias a = b, c", "syntax"),
    ],
)
def test_an_unclear_alias_is_an_error(text, code):
    assert {one.code for one in library_from_text(text).errors} == {code}


def test_the_word_is_not_reserved():
    text = "Constraint alias { block (alias,\nalias == 1 or\nalias exists) }"
    assert library_from_text(text).diagnostics == []


def test_an_edit_to_an_alias_reaches_unchanged_rules_and_lets(project):
    memory, file = CheckCache(), project / "a.scar"
    rules = "let @l = (earlier(refund) exists)\nConstraint a { block (t, @l) }\nConstraint b { block (refund) }\n"
    for text in (rules, rules + ONE, rules + "alias refund = x", rules):
        library = load_library([file], texts={file: text}, memory=memory)
        assert library.rules == library_from_text(text).rules


def test_signings_receipts_do_not_outlive_an_alias(project, monkeypatch):
    monkeypatch.setattr(receipts, "MANY_RULES", 1)
    (project / "a.scar").write_text("Constraint a { block (refund) }\nConstraint b { block (t) }\n")
    signed = receipts.source_entries([project]).entries
    (project / "b.scar").write_text(ONE)
    entries = receipts.source_entries([project], signed).entries
    assert set(NAMES) in [set(entry.rule.tools) for entry in entries]


def test_a_consolidated_rule_still_follows_the_alias(project):
    rule = 'Constraint {0} {{ block (refund, earlier(refund) exists, to == "{0}") }}\n'
    (project / "a.scar").write_text(ONE + rule.format("a") + rule.format("b"))
    assert consolidate([project]).after == 1
    text = (project / "a.scar").read_text()
    assert text.startswith(ONE) and text.count("mcp_shop_refund") == 1


def test_learning_pools_the_calls_of_all_names(project, scarc):
    refused = {"status": "refused", "error": "Forbidden: refunds in prod are not allowed"}
    calls = [{"tool": name, "args": {"env": "prod"}, **refused} for name in NAMES[1:]]
    calls += [{"tool": name, "args": {"env": "dev"}, "status": "ok"} for name in NAMES[1:]]
    assert [rule.tools for rule in learn(calls, known=ONE).rules] == [("refund",)]

    (project / "scars").mkdir()
    (project / "scars" / "names.scar").write_text(ONE)
    (project / "calls.jsonl").write_text("\n".join(map(json.dumps, calls)))
    for _ in range(2):
        scarc("compile", "calls.jsonl")
        assert [list(rule.tools) for rule in load_library().sound().rules] == [NAMES]
