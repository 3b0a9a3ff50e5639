import random
import subprocess
import sys
from collections import Counter

import pytest

from benchmarks.prover.soundness import trial
from scarc.checker.library import library_from_text
from scarc.prover import implication as module
from scarc.prover.implication import implication
from scarc.rules.model import Rule
from tests.plain_model import blocks
from tests.random_rules import random_call, random_predicate


def rules(*blocks):
    text = "".join(f"Constraint r{n} {{ block ({block}) }}\n" for n, block in enumerate(blocks))
    return library_from_text(text).sound().rules


def answer_to(*conditions):
    rule, *others = rules(*(f"t, {condition}" for condition in conditions))
    answer = implication(rule, others)
    if answer.refuted:
        assert blocks(rule, answer.call)
        assert not any(blocks(other, answer.call) for other in others)
    return answer


# The first of each is covered by the second, and the second is not covered by the first.
NARROWER_AND_WIDER = [
    ("x > 5", "x >= 5"),
    ("x == 7", "x > 5"),
    ('x == "5"', "x == 5"),
    ('x == "yes"', "x == true"),
    ("x <= 5", "not (x > 5)"),
    ("x > 9007199254740993", "x > 9007199254740992"),
    ("len(x) > 2.5", "len(x) >= 2"),
    ('x matches "^[0-9]+$" and x > 3', "x > 3"),
    ('q contains "DROP TABLE"', r'q matches r"(?i)drop\s+table"'),
    (r'q matches r"\bdrop\b"', r'q matches r"\bdrop"'),
    ('q contains "DROP"', 'lower(q) contains "drop"'),
    ('lower(q) contains "sudo"', 'q matches "(?i)sudo"'),
    ('lower(sql(q).verb) == "drop"', "sql(q).verb exists"),
    ('p like "/etc/*"', 'p like "/etc/**"'),
    ('path(p) under "/etc/ssh"', 'path(p) under "/tmp/../etc"'),
    ('path(p) like "~/.ssh/id_*"', 'path(p) under "~/.ssh"'),
    ('path(p) under "~/.ssh"', 'path(p) like "**/.ssh/**"'),
    ('path(p) == ".env"', 'path(p) like "**/.env"'),
    ('path(p) under "../a/b"', 'path(p) under "../a"'),
    ('path(p) under "~/Keys"', 'lower(path(p)) like "**/keys/**"'),
    ('p == "/a/../.env"', 'path(p) == "/.env"'),
    ('q == "drop table a"', 'sql(q).verb == "DROP" and sql(q).tables[*] == "a"'),
    ('u == "http://A.test:80/x"', 'url(u).host == "a.test"'),
    ('url(u).host == "a.corp.test"', 'url(u).host like "*.corp.test"'),
    ('sql(q).object == "TABLE"', 'sql(q).verb in ["DROP", "CREATE", "ALTER"]'),
    ('sql(q).verb == "DROP" and sql(q).object == "TABLE"', 'sql(q)[*].verb == "DROP"'),
    ('shell(c).program == "rm"', 'shell(c | cmd).program == "rm"'),
    ('shell(c).program == "rm"', 'c exists and shell(c).program != "ls"'),
    ('shell(c).operands[*] == "push"', 'shell(c).args[*] matches "^push"'),
    ('shell(c).args[0] == "push"', 'shell(c).operands[*] == "push"'),
    ('shell(c).flags[*] == "-f"', 'shell(c).flags in ["-f", "-r"]'),
    ('t == "a" and t contains "a"', 't[*] contains "a"'),
    ('t[*] == "a" and t[*] == "b"', 't[*] != "a"'),
    ('body.text contains "AKIA1"', '* matches "AKIA[0-9]"'),
    ("x > $cap", "x >= $cap"),
    ('p like "**/*.env"', r'p matches r"\.env"'),
    ('p like "a/b/*.py"', 'p like "a/**"'),
    ('path(p) like "/srv/a/*"', 'path(p) under "/srv/a"'),
    (r'url(u).host matches r"\.a\.test$"', 'url(u).host like "*a.test"'),
    ('shell(c).flags[*] == "-rf"', 'shell(c).flags[*] == "-r" and shell(c).flags[*] == "-f"'),
    ('shell(c).args[0] == "push"', 'shell(c).operands[0] == "push"'),
    ('shell(shell(c).args[-1]).program == "rm"', "shell(c).args[-1] exists"),
    ('$env == "prod"', '$env != "dev"'),
    ('x == "a" and $role exists', 'x == "a"'),
]

# Neither covers the other, though one seems to.
UNRELATED = [
    ('path(p) under "~/.ssh"', 'path(p) under "/home/user/.ssh"'),
    ('path(p) under "build"', 'path(p) under "/project/build"'),
    ('path(p) under "/etc"', 'p contains "etc"'),
    ('shell(c).program == "sudo"', 'c contains "sudo"'),
    ('c == "sudo ls"', 'shell(c).program == "sudo"'),
    ('sql(q).verb == "DROP"', 'q contains "DROP"'),
    ('shell(c).flags[*] == "--force"', 'shell(c).args[*] == "--force"'),
    ('t[*] != "a"', 'not (t[*] == "a")'),
    ("x == 1", "x == true"),
    ('p like "a*/x"', 'p like "a/**"'),
    ('p like "a/*/x"', 'p like "a/?/**"'),
    ('shell(c).flags[*] == "--rf"', 'shell(c).flags[*] == "-r"'),
    ("x == $v", "x exists"),
    ("t[*] == $v", "t[*] exists"),
    ("x in []", '$env == "a"'),
    ('x == "abc"', "len(x) == 3"),
]


@pytest.mark.parametrize(("narrower", "wider"), NARROWER_AND_WIDER)
def test_a_narrower_rule_is_covered_and_a_wider_is_not(narrower, wider):
    assert answer_to(narrower, wider).proved
    assert answer_to(wider, narrower).refuted


@pytest.mark.parametrize(("one", "other"), UNRELATED)
def test_rules_that_only_look_alike_are_told_apart(one, other):
    assert answer_to(one, other).refuted
    assert answer_to(other, one).refuted


def test_a_proof_names_only_the_rules_that_it_needs():
    answer = answer_to("x > 0", "x > 0 and x < 2", "y == 1", "x > 0 and x <= 5", "x > 5")
    assert [rule.name for rule in answer.by] == ["r3", "r4"]


def test_tool_patterns_and_the_tool_variable_are_one_name():
    narrow, wide, by_name = rules("db.drop | db.*.drop", "db.*", '*, $tool like "db.*"')
    assert implication(narrow, [wide]).proved
    assert implication(by_name, [wide]).proved
    assert "/" in implication(wide, [by_name]).call.tool


def test_a_long_list_is_covered_by_a_rule_for_each_value():
    values = [f'"v{number}"' for number in range(300)]
    whole, *each = rules(f"t, x in [{', '.join(values)}]", *(f"t, x == {one}" for one in values))
    assert len(implication(whole, each).by) == 300
    assert implication(whole, each[:-1]).call.args == {"x": "v299"}


@pytest.mark.parametrize(("low", "high"), [(">=", "<"), (">", "<=")])
def test_a_range_is_covered_by_a_long_chain_unless_it_has_a_gap(low, high):
    def link(start, end=None, ends=(low, high)):
        return f"x {ends[0]} {start} and x {ends[1]} {end or start + 1}"

    whole, chain = link(0, 200), [link(start) for start in range(200)]
    assert len(answer_to(whole, *chain).by) == 200
    chain[150] = link(150, ends=(">", "<"))
    assert answer_to(whole, *chain).call.args == {"x": 150 if low == ">=" else 151}


def test_a_counterexample_is_a_real_command():
    answer = answer_to(
        'shell(c).program == "git" and shell(c).args[*] == "push" and shell(c).flags[*] == "-f"'
    )
    assert answer.call.args == {"c": "git push -f"}


def test_unmodelled_syntax_is_unknown_but_equal_to_itself():
    assert answer_to(r'x matches r"a\Cb"', 'x contains "a"').status == "unknown"
    assert answer_to(r'x matches r"a\Cb" and y > 2', r'x matches r"a\Cb" and y > 1').proved


def test_running_out_of_time_is_unknown(monkeypatch):
    monkeypatch.setattr(module, "SECONDS", -1)
    assert answer_to("x > 5", "x > 4").status == "unknown"


def test_the_plain_model_contradicts_no_answer_on_random_rules():
    total = sum(map(trial, range(150)), Counter())
    assert not total["wrong"]
    assert min(total["proved"], total["refuted"]) > 40
    assert total["blocked"] > 300
    can_block = total["proved"] - total["never blocks"]
    assert total["untried"] <= 0.05 * can_block
    assert total["untried"] + total["witness only"] <= 0.2 * can_block


def test_no_pair_that_only_a_few_calls_tell_apart_is_proved():
    rng = random.Random(0)
    pool = [Rule("r", ("t",), random_predicate(rng, rng.choice([0, 0, 1]))) for _ in range(120)]
    calls = [random_call(rng, rng.sample(pool, 2))._replace(tool="t") for _ in range(200)]
    blocked = {rule: {n for n, call in enumerate(calls) if blocks(rule, call)} for rule in pool}
    near = [(a, b) for a in pool for b in pool if 0 < len(blocked[a] - blocked[b]) <= 3]
    assert not [(a, b) for a, b in rng.sample(near, 400) if implication(a, [b]).proved]


def test_easy_questions_do_not_load_z3():
    script = """
import sys
from scarc.checker.library import library_from_text
from scarc.library.check import all_diagnostics
found = all_diagnostics(library_from_text('''
import "std/git"
Constraint a { block (pay, amount > 5) }
Constraint b { block (pay, amount > 7, note matches "^x+y") }
'''))
assert [one.code for one in found] == ["covered"] and "z3" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
