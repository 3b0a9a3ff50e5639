import asyncio
import dataclasses
import enum
import json
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scarc import Blocked, Gate, RuleError


def gate_for(condition, clauses=""):
    return Gate.from_source(f"Constraint r {{ block (t, {condition}) {clauses} }}")


EVERY_VIEW = Gate.from_source(
    """
    Constraint a { block (t, shell(*).program == "rm" or path(shell(x).writes) under "~") }
    Constraint b { block (t, sql(*).tables[*] == "a" and url(x).port > $n) }
    Constraint c { block (t, lower(path(*)) like "a/**" or len(x[0]) > 9 or * matches "é+") }
    """
)
TEXT = st.text(st.characters(codec=None) | st.sampled_from("'\"`$(){}[]<>|&;\\\n #-/*"))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(st.just("x") | TEXT, inner),
    max_leaves=8,
)


@given(JSON, st.dictionaries(st.sampled_from(["n", "cwd", "home"]), JSON))
def test_check_never_raises_and_reads_json_text_like_its_value(value, context):
    EVERY_VIEW.check("t", value, context)
    args = json.loads(json.dumps({"x": value}))
    assert EVERY_VIEW.check("t", args, context) == EVERY_VIEW.check("t", json.dumps(args), context)


def test_the_message_names_the_rule_why_and_what_to_do():
    verdict = gate_for("x > 1", 'reason "Too many." instead "Send one."').check("t", {"x": 2})
    assert (verdict.rule, verdict.reason) == ("r", "Too many.")
    assert verdict.message == "Blocked by scarc, rule r: Too many. Instead: Send one."


@pytest.mark.parametrize(
    ("condition", "args", "said"),
    [
        ("x > 1", {"x": "lots"}, "x is not a number"),
        ("x > 1", '{"x": 1, "x": 2}', "repeat a key"),
        ('$env == "prod"', {}, "did not supply $env"),
        ('sql(x).verb == "DROP"', {"x": "select '"}, "unclosed quote"),
        ('url(x).host == "a"', {"x": "http://["}, "URL could not be read"),
    ],
)
def test_an_undecided_block_says_what_could_not_be_read(condition, args, said):
    assert said in gate_for(condition).check("t", args).message


def test_a_block_outranks_an_ask_and_shadows_are_listed_either_way():
    gate = Gate.from_source(
        """
        Constraint asks { block (t, x > 0) mode ask }
        Constraint watches { block (t) mode shadow }
        Constraint stops { block (t, x > 1) risk L0 }
        """
    )
    verdicts = [gate.check("t", {"x": x}) for x in range(3)]
    assert [(v.blocked, v.ask, v.rule) for v in verdicts] == [
        (False, False, None),
        (True, True, "asks"),
        (True, False, "stops"),
    ]
    assert {v.shadowed for v in verdicts} == {("watches",)}


def test_a_list_in_the_context_means_any_of_its_values():
    gate = gate_for("not (path(x) under $roots)")
    assert not gate.check("t", {"x": "/b/c"}, {"roots": ["/a", "/b"]}).blocked
    assert gate.check("t", {"x": "/c"}, {"roots": ["/a", "/b"]}).blocked


def test_a_star_in_the_working_folder_is_no_wildcard():
    gate = gate_for('path(x) like "keys/*"')
    assert gate.check("t", {"x": "keys/a"}, {"cwd": "/a*"}).blocked
    assert not gate.check("t", {"x": "/ab/keys/a"}, {"cwd": "/a*"}).blocked


def test_integers_of_any_size():
    gate = gate_for('x > 5 and x contains "000"')
    for args in ({"x": 10**5000}, {"x": "1" + "0" * 5000}, '{"x": 1' + "0" * 5000 + "}"):
        assert gate.check("t", args).message == "Blocked by scarc, rule r."


class Colour(enum.Enum):
    RED = "a"


@dataclasses.dataclass
class Target:
    name: str


@pytest.mark.parametrize(
    "value", [Path("a"), b"a", ("b", "a"), {"a"}, Colour.RED, Target("a"), Decimal("1.0")]
)
def test_python_values_are_read_as_their_json(value):
    assert gate_for('x in ["a", 1]').check("t", MappingProxyType({"x": value})).blocked


def nested(depth):
    value = "a"
    for _ in range(depth - 1):
        value = [value]
    return {"x": value}


def test_arguments_at_and_past_the_limits():
    gate = gate_for('x == "b"')
    assert not gate.check("t", nested(100)).blocked
    assert not gate.check("t", {"x": "a" * (63 << 20)}).blocked
    loop = []
    loop.append(loop)
    for args in (nested(101), json.dumps(nested(101)), "[" * 100_000, {"x": loop}):
        assert "limit of 100 levels" in gate.check("t", args).message
    for args in ({"x": "a" * (65 << 20)}, {"x": ["é" * (1 << 20)] * 33}):
        assert "limit of 64 MiB" in gate.check("other", args).message


def shells_within_shells(levels):
    script = "a"
    for level in range(levels):
        script = f"{{ sh; sh; sh; }} <<'E{level}'\n{script}\nE{level}"
    return script


@pytest.mark.parametrize(
    "text",
    [
        "$(" * 5000,
        "(" * 5000,
        "sudo " * 5000,
        "eval " * 5000,
        "|".join(f"a{n}" for n in range(5000)),
        shells_within_shells(30),
    ],
    ids=lambda text: text[:6],
)
def test_a_script_past_a_limit_is_blocked_by_name(text):
    assert "limit of" in gate_for('shell(x).program == "rm"').check("t", {"x": text}).message


def test_too_many_combinations_block_by_name():
    # Each pair leaves a remainder of its own, until `z` settles them all.
    pairs = " or ".join(f'(a{n} == 1 and not (z == "{n}" or z exists))' for n in range(20))
    args = {f"a{n}": [0, 1] for n in range(20)} | {"z": {"deep": [0, 1]}}
    assert "limit of 10,000 combinations" in gate_for(pairs).check("t", args).message


def test_from_source_raises_with_every_diagnostic():
    with pytest.raises(RuleError) as raised:
        Gate.from_source('Constraint a { block (t, x > "1") }\nConstraint b { block (t, x = 1) }')
    assert [(d.line, d.code) for d in raised.value.diagnostics] == [(1, "type"), (2, "syntax")]


def test_guard_binds_positions_defaults_and_extra_keywords():
    gate = Gate.from_source('Constraint r { block (drop, db == "prod" or force == true) }')

    @gate.guard
    def drop(table, db="prod", **options):
        return table

    @gate.guard(tool="drop")
    async def drop_later(table, db="prod"):
        return table

    assert drop("a", "dev") == asyncio.run(drop_later("a", db="dev")) == "a"
    for call in (
        lambda: drop("a"),
        lambda: drop("a", "dev", force="yes"),
        lambda: asyncio.run(drop_later("a")),
    ):
        with pytest.raises(Blocked, match="rule r"):
            call()


def test_guard_records_each_call_once_with_its_result():
    records = []
    gate = Gate.from_source("Constraint r { block (invert, x > 5) }", record=records.append)
    invert = gate.guard(tool="invert")(lambda x: 1 / x)
    invert(1)
    for x, error in ((0, ZeroDivisionError), (6, Blocked)):
        with pytest.raises(error):
            invert(x)
    assert [record["status"] for record in records] == ["ok", "failure", "blocked"]
    assert "division by zero" in records[1]["error"]


DIGESTED = Gate.from_source(
    r"""
    Constraint a { block (Bash, shell(c).program == "git", shell(c).flags[*] in ["-f", "--force"]) instead "Pull.\nFirst." }
    Constraint b { block (db.*, sql(q).verb == "DELETE", sql(q).filtered == false) risk L3 }
    Constraint c { block (Bash) mode shadow }
    """
)


def test_digest():
    assert DIGESTED.digest().splitlines()[1:] == [
        "db.*:",
        '- SQL verb is "DELETE" and the SQL has no WHERE',
        "Bash:",
        '- program is "git" and some flag is "-f" or "--force". Instead: Pull. First.',
    ]
    assert DIGESTED.digest(tools=["db.run", "ls"]).splitlines()[1::2] == ["db.run:"]
    assert DIGESTED.digest(tools=["ls"]) == ""


def test_a_short_digest_keeps_the_riskiest_rules():
    short = DIGESTED.digest(max_tokens=45)
    assert len(short) <= 45 * 3
    assert short.splitlines()[1::2] == ["db.*:", "And 1 more rule."]


def test_threads_may_make_the_first_gates_of_a_process_together():
    program = """
import sys
from concurrent.futures import ThreadPoolExecutor
import scarc.checker.library
sys.setswitchinterval(1e-5)
list(ThreadPoolExecutor(4).map(scarc.Gate.from_source, ['Constraint r { block (t, x matches "a") }'] * 40))
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_gate_that_has_been_used_can_go_to_another_process():
    gate = gate_for('x contains "ab", y == true')
    verdict = gate.check("t", {"x": "abc", "y": "yes"})
    assert verdict.blocked
    assert pickle.loads(pickle.dumps(gate)).check("t", {"x": "abc", "y": "yes"}) == verdict


@pytest.mark.parametrize("odd", [None, 5, ["t"], {"a": 1}, "env"])
def test_any_json_as_the_tool_or_the_context(odd):
    gate = Gate.from_source('Constraint r { block (* | t*, $env == "prod") }')
    assert gate.check(odd, {}, odd).blocked


def test_a_very_long_working_folder():
    verdict = gate_for('path(x) like "keys/*"').check("t", {"x": "keys/a"}, {"cwd": "/a" * 500_000})
    assert verdict.message == "Blocked by scarc, rule r."
