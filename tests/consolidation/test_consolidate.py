import json
import random
from pathlib import Path

import pytest

from benchmarks.prover.consolidation import overlapping_library
from scarc import files
from scarc.checker.library import library_from_text, load_library
from scarc.consolidation import reduction
from scarc.consolidation.consolidate import consolidate, sibling_merge
from scarc.errors import InputError, RuleError
from scarc.library.diff import compare
from scarc.library.edits import edited
from scarc.rules.call import Call
from scarc.rules.evaluator import blocks
from scarc.rules.model import MODES, NEVER
from scarc.rules.notation import predicate_text, tools_text
from scarc.syntax.printer import print_rule
from tests.random_rules import mutated, random_call, random_rule

FILE = Path("scars/a.scar")


@pytest.fixture(autouse=True)
def folder(project):
    FILE.parent.mkdir()


def consolidated(text, evidence=None):
    FILE.write_text(text)
    consolidate(evidence=evidence)
    assert not consolidate(evidence=evidence).texts, "a second run changed something"
    return FILE.read_text()


def numbered(*bodies):
    return "".join(f"Constraint r{n} {{ {body} }}\n" for n, body in enumerate(bodies))


def shapes(text):
    rules = library_from_text(text).sound().rules
    return [f"{tools_text(rule)}, {predicate_text(rule.condition)}" for rule in rules]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["t, x > 1", "t, x > 2, y == 1"], ["t, x > 1"]),
        (['t, d == "a"', 't, d in ["b", "c"]', 't, d == "e"'], ['t, d in ["a", "b", "c", "e"]']),
        (["t, x > 0, x <= 5", "t, x > 5, x < 9"], ["t, x > 0 and x < 9"]),
        (["t, x > 0, x < 5", "t, x > 5, x < 9"], ["t, (x > 0 and x < 5) or (x > 5 and x < 9)"]),
        (["t, x < 6", "t, x > 5"], ["t, x < 6 or x > 5"]),
        (["t, g == 1, a == 1", "t, g == 1, b == 2"], ["t, g == 1 and (a == 1 or b == 2)"]),
        (["t, x > 1", "u, x > 1"], ["t | u, x > 1"]),
        (["t, a == 1", "t, b == 2"], ["t, a == 1", "t, b == 2"]),
        (
            [f"t, a == {a}, b == {b}" for a in (1, 2) for b in (3, 4)],
            ["t, a in [1, 2] and b in [3, 4]"],
        ),
    ],
)
def test_rules_become_fewer(before, after):
    assert shapes(consolidated(numbered(*(f"block ({one})" for one in before)))) == after


def test_comments_lets_reasons_and_examples_survive():
    text = consolidated(
        """let @sh = shell(command)
let @old = ["su", "doas"]

// About a.
Constraint a {
    block (Bash, user != "root", @sh.program == "sudo")  // inside a
    risk L1
    reason "No root."
    expect block {"command": "sudo ls"}
}

// About b.
Constraint b {
    block (Bash, user != "root", @sh.program in @old)
    risk L3
    reason "No other way to root."
    instead "Ask."
    expect allow {"command": "ls"}
}

Constraint c {
    block (Bash, user != "root", @sh.program == "su", @sh.flags[*] == "-l")
    reason "No login shell."
    expect block {"command": "su -l"}
}  // after c
"""
    )
    ((rule, examples, *_),) = library_from_text(text).sound().declared
    assert (rule.risk, rule.reason, rule.instead) == (
        "L3",
        "No root. No other way to root.",
        "Ask.",
    )
    assert len(examples) == 3
    assert '@sh.program == "sudo" or @sh.program in @old' in text
    for kept in ("About a.", "inside a", "About b.", "after c", "No login shell."):
        assert kept in text


@pytest.mark.parametrize(
    "bodies",
    [
        ["block (t, x > 1) mode ask", "block (t, x > 2)"],
        ["block (t, x > 1) risk L1", "block (t, x > 2, y == 1, z == 1) risk L3"],
        ["block (t, x > 1)", "block (t, x > 2) mode off"],
        ["block (t, x > 1)", 'block (t, x > 5) expect allow {"x": 3}'],
        ['block (t, x == "a") expect allow {"x": "b"}', 'block (t, x == "b")'],
        [r'block (t, x matches r"a\Cb") reason "One."', 'block (t, x contains "a") reason "Two."'],
    ],
)
def test_nothing_is_weakened_lost_or_guessed(bodies):
    assert consolidated(numbered(*bodies)) == numbered(*bodies)


@pytest.mark.parametrize(
    ("names", "name"),
    [
        ("no_sudo no_rm", "no_sudo_or_rm"),
        ("no_port_22 no_port_80", "no_port_22_or_80"),
        ("no_sudo_or_rm no_dd", "no_sudo_or_rm_or_dd"),
        ("no_sudo no_rm no_dd no_su", "no_sudo_and_others"),
        ("no_sudo_and_others no_dd", "no_sudo_and_others"),
        ("no_force_short no_force", "no_force"),
        ("SCAR_2026_01 SCAR_2026_02", "SCAR_2026_01"),
        ("in_use elsewhere", "in_use"),
    ],
)
def test_a_merged_rule_is_named_for_all_its_members(scarc, names, name):
    rules = (f'Constraint {one} {{ block (t, x == "{one}") }}\n' for one in names.split())
    FILE.write_text("".join(rules) + "Constraint in_use_or_elsewhere { block (u) }\n")
    assert f"merged into `{name}`" in scarc("consolidate").stdout
    assert load_library().sound().rules[0].name == name


def test_reasons_that_are_no_sentences_do_not_run_together():
    text = numbered(*(f'block (t, x == "{one}") reason "no {one}"' for one in "ab"))
    assert 'reason "no a; no b"' in consolidated(text)


def test_a_long_chain_of_ranges_becomes_one():
    text = numbered(*(f"block (t, x >= {n * 10}, x < {n * 10 + 15})" for n in range(150)))
    assert shapes(consolidated(text)) == ["t, x >= 0 and x < 1505"]


def test_files_that_were_not_named_are_left_alone():
    shared = numbered("block (t, x > 1)", "block (t, x > 2)")
    Path("shared.scar").write_text(shared)
    text = consolidated('import "../shared"\n// Mine.\nConstraint mine { block (t, x > 3) }\n')
    assert text == 'import "../shared"\n// Mine.\n'
    assert Path("shared.scar").read_text() == shared


def test_several_files_go_into_one(scarc):
    FILE.write_text(
        'import "std/git"\nimport "c" except skip\nlet @v = 1\nConstraint a { block (t, x == @v, y == @w) }'
    )
    Path("scars/b.scar").write_text(
        'import "std/git"\nlet @v = 2\nConstraint b { block (u, z == @v) }'
    )
    Path("scars/c.scar").write_text(
        "let @w = 3\nConstraint skip { block (v) }\nConstraint c { block (u, z == 2, y == @w) }"
    )
    before = {file: file.read_text() for file in FILE.parent.iterdir()}
    report = json.loads(scarc("consolidate", "-o", "out/all.scar", "--json").stdout)
    assert (report["before"], report["after"]) == (3, 2)
    new = load_library([Path("out")]).sound().rules
    assert compare(load_library().rules, new).relation == "equivalent"
    assert before == {file: file.read_text() for file in before}


def test_check_says_what_would_happen_and_writes_nothing(scarc):
    FILE.write_text(text := numbered("block (t, x > 1)", "block (t, x > 2)"))
    assert scarc("consolidate", "--check", code=1).stdout == "r1: dropped: covered by `r0`\n"
    assert FILE.read_text() == text


def test_a_library_with_an_error_is_refused():
    FILE.write_text(numbered("block (t, x > 1)", "block (t, x > 2)", "block ("))
    with pytest.raises(RuleError):
        consolidate()


def test_a_wrong_merge_is_caught_by_the_final_proof(monkeypatch):
    monkeypatch.setattr(
        reduction, "least_upper_bound", lambda rules, _: rules[0]._replace(condition=NEVER)
    )
    text = numbered('block (t, x == "a")', 'block (t, x == "b")')
    assert consolidated(text) == text


def test_a_failed_write_puts_earlier_files_back(monkeypatch):
    FILE.write_text(text := 'Constraint a { block (t, x == "a") }\n')
    Path("scars/b.scar").write_text('Constraint b { block (t, x == "b") }\n')
    write = files.write_atomically

    def failing(path, *content):
        if path.name == "b.scar":
            raise InputError("disk full")
        write(path, *content)

    monkeypatch.setattr(files, "write_atomically", failing)
    with pytest.raises(InputError):
        consolidate()
    assert FILE.read_text() == text


def test_line_endings_and_a_byte_order_mark_are_kept():
    text = numbered("block (t, x > 1)", "block (t, x > 2)")
    FILE.write_text(text, encoding="utf-8-sig", newline="\r\n")
    consolidate()
    assert FILE.read_bytes() == b"\xef\xbb\xbfConstraint r0 { block (t, x > 1) }\r\n"


def test_the_editor_merges_one_family():
    text = numbered(
        'block (t, x == "a")', "block (u, y == 1)", 'block (t, x == "b")', "block (u, y == 2)"
    )
    library = library_from_text(text)
    (edits,) = sibling_merge(library, library.declared[2]).values()
    assert shapes(edited(text, edits)) == ['t, x in ["a", "b"]', "u, y == 1", "u, y == 2"]


def test_lists_grow_without_limit_and_other_alternatives_do_not():
    listed, apart = (
        shapes(consolidated(numbered(*(f'block (t, x {op} "v{n}.")' for n in range(64)))))
        for op in ("==", "contains")
    )
    assert (len(listed), len(apart)) == (1, 4)


def test_a_library_with_much_overlap_keeps_every_comment():
    text = consolidated(overlapping_library(150))
    assert len(shapes(text)) < 75
    assert all(f"// Seen in run {number}.\n" in text for number in range(150))


@pytest.mark.parametrize("seed", range(3, 8))
def test_random_libraries_block_the_same_calls_as_strongly(seed):
    rng = random.Random(seed)
    rules = [random_rule(rng) for _ in range(2)]
    rules += [mutated(rng, rng.choice(rules)) for _ in range(5)]
    text = "".join(print_rule(rule._replace(name=f"r{n}")) for n, rule in enumerate(rules))
    old, new = (library_from_text(one).sound().rules for one in (text, consolidated(text)))
    for call in (random_call(rng, old) for _ in range(100)):
        before, after = (
            [r for r in side if r.mode != "off" and blocks(r, call)] for side in (old, new)
        )
        assert bool(before) == bool(after)
        for rule in before:
            assert any(
                r.risk >= rule.risk and MODES.index(r.mode) >= MODES.index(rule.mode) for r in after
            )


def successes(tool, key, values):
    return [Call(tool, {key: value}, "ok") for value in values]


DROPS = numbered(*(f'block (db, query == "DROP TABLE t{n}")' for n in range(6)))
SELECTS = successes("db", "query", [f"select * from t{n}" for n in range(20)])


def test_many_narrow_rules_become_one_that_reaches_further():
    assert shapes(consolidated(DROPS, SELECTS)) == ['db, sql(query).verb == "DROP"']


def test_a_wider_rule_blocks_no_success():
    evidence = SELECTS + successes("db", "query", ["DROP TABLE scratch"])
    rules = library_from_text(consolidated(DROPS, evidence)).rules
    assert not any(blocks(rule, call.request) for rule in rules for call in evidence)
    assert not compare(library_from_text(DROPS).rules, rules).newly_allowed


def test_with_no_success_on_a_tool_nothing_widens():
    rules = library_from_text(consolidated(DROPS, successes("other", "x", "ab"))).rules
    assert compare(library_from_text(DROPS).rules, rules).relation == "equivalent"


def test_generalize_takes_several_traces(scarc):
    FILE.write_text(
        numbered(*(f'block (sh, command == "sudo apt install p{n}")' for n in range(4)))
    )
    for name in ("ls", "make"):
        Path(f"{name}.jsonl").write_text(
            json.dumps({"tool": "sh", "args": {"command": name}, "status": "ok"})
        )
    shown = scarc("consolidate", "--generalize", "ls.jsonl", "make.jsonl").stdout
    assert "r3: replaced by the wider `r0`" in shown
    assert blocks(
        load_library().rules[0], Call("sh", {"command": "sudo apt install other"}).request
    )


@pytest.mark.parametrize(
    "typo", ["x > 5 and x < 3", 'x == "a" and x == "b"', "x != 1 or not x != 1"]
)
@pytest.mark.parametrize("evidence", [None, []])
def test_a_rule_that_never_or_always_blocks_is_named_and_left(typo, evidence):
    text = numbered(f"block (t, {typo})", "block (t, x > 9)")
    assert consolidated(text, evidence) == text
    assert "scarc check" in consolidate().outcomes[0].note


def test_the_output_may_be_an_input_or_the_same_result_again():
    FILE.write_text(numbered("block (t, x > 1)", "block (t, x > 2)"))
    for output in (Path("fewer.scar"), Path("fewer.scar"), FILE):
        consolidate([FILE], output)
        assert shapes(output.read_text()) == ["t, x > 1"]


def test_a_warning_covers_a_shadow_rule_and_no_enforced_one():
    bodies = "x > 1) mode warn", "x > 2) mode shadow", "x > 3) mode ask", "x > 4) mode warn"
    text = consolidated(numbered(*(f"block (t, {body}" for body in bodies)))
    assert [rule.mode for rule in library_from_text(text).rules] == ["warn", "ask"]


def test_rules_with_a_past_are_dropped_and_merged_but_never_generalized():
    count = "len(earlier(t)[.time > now() - {}]) >= 3"
    first = [f'block (u, x == "file-{n}", not (earlier(get) exists))' for n in range(3)]
    text = numbered(*(f"block (t, {count.format(span)})" for span in ("1h", "24h")), *first)
    consolidated(text, [Call("u", {"x": "other"}, "ok")])
    assert [predicate_text(rule.condition) for rule in load_library().rules] == [
        "len(earlier(t)[.time > now() - 1d]) >= 3",
        'x in ["file-0", "file-1", "file-2"] and not (earlier(get) exists)',
    ]


def test_an_output_inside_the_library_names_the_files_that_it_repeats(scarc, project):
    (project / "scars").mkdir(exist_ok=True)
    (project / "scars" / "a.scar").write_text("Constraint a { block (t, x > 1) }")
    assert "Delete" not in scarc("consolidate", "-o", "all.scar").stderr
    assert "Delete scars/a.scar, or" in scarc("consolidate", "-o", "scars/all.scar").stderr
