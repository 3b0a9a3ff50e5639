import json
from pathlib import Path

import pytest

import scarc as package
from scarc.checker.library import library_from_text
from scarc.library.diff import compare, compare_files
from scarc.prover.implication import Prover

CASES = json.loads((Path(__file__).parent.parent / "cases" / "diff.json").read_text())


def compared(old, new):
    return compare(*(library_from_text(text).sound().rules for text in (old, new)))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_relation_and_its_examples(case):
    found = compared(case["old"], case["new"]).as_json()
    assert found["relation"] == case["relation"]
    old, new = (package.Gate.from_source(case[side]) for side in ("old", "new"))
    for key, blocker, other in (("newly_blocked", new, old), ("newly_allowed", old, new)):
        for call in json.loads(json.dumps(found[key])):
            given = call["tool"], call["args"], call["context"]
            assert blocker.check(*given).blocked
            assert not other.check(*given).blocked


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("", "mode ask", "narrower"),
        ("mode ask", "", "wider"),
        ("mode ask", "mode shadow", "narrower"),
        ("mode shadow", "mode off", "equivalent"),
        ("risk L3", 'risk L0 reason "Other."', "equivalent"),
    ],
)
def test_modes_count_and_nothing_else_does(old, new, relation):
    texts = (f"Constraint a {{ block (t, x > 1) {clauses} }}" for clauses in (old, new))
    assert compared(*texts).relation == relation


def test_a_new_shadow_rule_is_named_though_it_blocks_nothing():
    found = compared("", "Constraint trial { block (t, x > 1) mode shadow }").as_json()
    assert (found["relation"], found["new_in_shadow"]) == ("equivalent", ["trial"])


def test_rules_that_differ_only_in_order_need_no_proof(monkeypatch):
    monkeypatch.delattr(Prover, "implication")
    old, new = "t | u, x in [1, 2], y == 1", "u | t, y == 1, x in [2, 1]"
    texts = (f"Constraint a {{ block ({one}) }}" for one in (old, new))
    assert compared(*texts).relation == "equivalent"


@pytest.mark.parametrize(
    ("old", "new", "args"),
    [
        ('x[0] == "a"', 'x[*] == "a"', {"x": ["x", "a"]}),
        ('sql(q).object == "TABLE"', 'sql(q).verb == "DROP"', {"q": "DROP INDEX x"}),
    ],
)
def test_an_example_holds_nothing_needless(old, new, args):
    texts = (f"Constraint a {{ block (t, {one}) }}" for one in (old, new))
    assert compared(*texts).newly_blocked[0].call.args == args


def test_unknown_is_no_success(scarc, project):
    (project / "old.scar").write_text(r'Constraint a { block (t, x matches r"a\Cb") }')
    (project / "new.scar").write_text('Constraint a { block (t, x contains "a") }')
    shown = scarc("diff", "old.scar", "new.scar", code=1).stdout
    assert "a: could not tell whether all that it blocked is still blocked" in shown


def test_a_reviewer_sees_what_changed_against_a_bundle(scarc, project):
    rules = project / "scars" / "a.scar"
    rules.parent.mkdir()
    rules.write_text("Constraint cap { block (pay, amount > 100) }")
    package.sign(key=package.keygen())
    rules.write_text('Constraint cap { block (pay, amount > 50) expect block {"amount": 75} }')
    shown = scarc("diff", "scars.bundle", "scars").stdout
    assert 'cap (L2): now blocks, for example,\n    pay {"amount": 75}' in shown
    assert "no longer blocks" in scarc("diff", "scars", "scars.bundle", code=1).stdout


def test_a_warning_blocks_nothing_and_is_listed():
    asks, warns = (
        library_from_text(f"Constraint a {{ block (t, x > 1) mode {mode} }}").rules
        for mode in ("ask", "warn")
    )
    softened, dropped = compare(asks, warns).as_json(), compare(warns, []).as_json()
    assert (softened["relation"], softened["new_in_warn"]) == ("narrower", ["a"])
    assert (dropped["relation"], dropped["gone_from_warn"]) == ("equivalent", ["a"])


def test_the_examples_of_either_version_show_a_difference(project):
    wide, narrow = project / "wide.scar", project / "narrow.scar"
    wide.write_text("Constraint cap { block (pay, amount > 50) }")
    narrow.write_text('Constraint cap { block (pay, amount > 100) expect allow {"amount": 77} }')
    assert compare_files(wide, narrow).newly_allowed[0].call.args == {"amount": 77}
    assert compare_files(narrow, wide).newly_blocked[0].call.args == {"amount": 77}
