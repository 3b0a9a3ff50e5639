import json

from scarc import Gate
from tests.traces.logs import flat, lines

RULES = """
Constraint no_rm { block (Bash, command contains "rm") }
Constraint trial { block (Bash, command contains "curl") mode shadow }
Constraint idle { block (other) }
Constraint retired { block (other) mode off }
"""


def test_a_gates_own_records(scarc, project):
    (project / "scars").mkdir()
    (project / "scars" / "a.scar").write_text(RULES)
    scarc("keygen")
    scarc("sign")
    (project / "scars" / "b.scar").write_text("Constraint unsigned { block (x) }")
    gate = Gate.load("scars.bundle", record="calls.jsonl")
    for command in ("rm a", "rm b", "ls"):
        gate.check("Bash", {"command": command})
    gate.begin("Bash", {"command": "curl x"}).finish("failure", "no")
    result = json.loads(scarc("stats", "calls.jsonl", "--json").stdout)
    assert (result["calls"], result["blocked"], result["never_fired"]) == (4, 2, ["idle"])
    assert [(r["name"], r["fired"], r["blocked"], r["failed"]) for r in result["rules"]] == [
        ("no_rm", 2, 2, 0),
        ("trial", 1, 0, 1),
    ]
    (project / "scars.bundle").write_text("damaged")
    done = scarc("stats", "calls.jsonl")
    assert "Not using scars.bundle" in done.stderr and "  unsigned" in done.stdout


def test_last_is_the_latest_moment_whatever_the_order_or_zone(scarc):
    times = ["2026-01-02T03:00:00Z", "2026-01-02T09:00:00+09:00", "soon"]
    done = scarc(
        "stats", "-", stdin=lines(*(flat("x", "blocked", rules=["a\x1b"], time=t) for t in times))
    )
    assert done.stdout.splitlines()[-1].split() == [
        "a\\x1b",
        "-",
        "3",
        "3",
        "0",
        "0",
        "2026-01-02",
        "03:00:00",
    ]
    assert "--rules" in done.stderr
