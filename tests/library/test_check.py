import json

import pytest

from scarc.checker.library import library_from_text
from scarc.library.check import prover_diagnostics
from scarc.library.edits import Edit, edited


def findings(*bodies, head=""):
    text = head + "".join(f"Constraint r{n} {{ {body} }}\n" for n, body in enumerate(bodies))
    return [(one.code, one.message) for one in prover_diagnostics(library_from_text(text))]


def test_a_covered_rule_names_all_that_cover_it():
    found = findings("block (t, x < 6, x > -9)", "block (t, x > 5)", "block (t, x > 0, x < 10)")
    assert found == [("covered", "`r2` is covered by `r0` and `r1`")]


def test_of_equal_rules_one_stays_and_it_is_the_riskiest():
    found = findings(
        "block (t, x > 1) risk L1", "block (t, x > 1) risk L3", "block (t, x > 1) risk L3"
    )
    assert [message for _, message in found] == [
        "`r0` is covered by `r1`",
        "`r2` is covered by `r1`",
    ]


@pytest.mark.parametrize("mode", ["ask", "shadow", "off"])
def test_a_weaker_mode_covers_nothing(mode):
    assert findings(f"block (t, x > 1) mode {mode}", "block (t, x > 2)") == []


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ('block (t, x == "a", x == "b")', "never-blocks", "only calls that it cannot read"),
        ("block (t, x > 5, x < 3)", "never-blocks", "only calls that it cannot read"),
        ('block (t, sql(q).verb == "drop")', "never-blocks", "only calls that it cannot read"),
        ('block (t, shell(c).program == "/bin/rm")', "never-blocks", "only calls"),
        ('block (t, $tool == "u")', "never-blocks", "can never block"),
        ('block (t, x != "a" or x != "b")', "always-blocks", "every call"),
    ],
)
def test_dead_and_total_rules_are_named(body, code, words):
    ((found, message),) = findings(body)
    assert found == code
    assert words in message


def test_a_rule_with_no_condition_is_meant():
    assert findings("block (t)") == []


def test_standard_rules_cover_and_are_never_reported():
    own = 'block (Bash, @sh.program == "shred", @target == "/a", not @rehearsal) mode ask'
    found = findings(own, "block (Write)", head='import "std/files"\n')
    assert found == [("covered", "`r0` is covered by `files_shred`")]


def test_the_fix_removes_the_rule():
    text = "Constraint a { block (t, x > 1) }\n// Narrow.\nConstraint b { block (t, x > 2) }\n"
    (found,) = prover_diagnostics(library_from_text(text))
    assert edited(text, [Edit(*found.fix[1:])]) == "Constraint a { block (t, x > 1) }\n"


def test_findings_are_warnings(scarc, project):
    (project / "a.scar").write_text("Constraint a { block (t) }\nConstraint b { block (t, x > 2) }")
    (found,) = json.loads(scarc("check", "a.scar", "--json").stdout)
    assert (found["code"], found["severity"], found["line"]) == ("covered", "warning", 2)
