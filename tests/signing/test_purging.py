import json
import os
from pathlib import Path

import pytest

from scarc import TrustError
from scarc.signing.inheritance import revoked
from scarc.signing.purge import purge
from scarc.trust.history import history_of
from scarc.trust.revocation import Statement, issue
from tests.trust.world import blocked, payload_of, rule

LEAK = "Zoë Q.Marble"


def places_with_leak(world):
    files = [*Path(os.environ["XDG_STATE_HOME"]).rglob("*"), *world.source.parent.iterdir()]
    texts = {str(file): file.read_bytes().decode("latin-1") for file in files if file.is_file()}
    for file in [world.bundle, *(file for file in files if file.suffix == ".bundle")]:
        texts[f"payload of {file}"] = json.dumps(payload_of(file.read_bytes()))
    texts["history"] = repr(history_of(world.open()))
    return [place for place, text in texts.items() if "marble" in text.lower()]


def test_the_text_leaves_all_that_is_stored_and_every_gate_follows(world, scarc):
    stays = f'Constraint zoë {{ block (t, x == "a") risk L3 reason "Ask {LEAK}." }}\n'
    stays = stays.replace("zoë", "not_zo__q_marble")
    tests = rule("tests", r'x matches "Zoë Q\\.Marble"')
    gates = []
    for low in (f'n == "{LEAK}"', "n exists"):
        world.sign(stays, tests, rule("low", low, "L1"))
        gates.append(world.gate())
    event = {"hook_event_name": "PreToolUse", "tool_name": "t", "tool_input": {"x": "a"}}
    assert "Marble" in scarc("hook", "claude", stdin=json.dumps(event)).stdout
    arguments = "purge", "-", "--why", f"{LEAK} asked", "--key", "admin"
    assert "condition of tests" in scarc(*arguments, stdin=LEAK, code=1).stderr
    scarc("revoke", "tests", "--why", f"it names {LEAK}", "--key", "admin")
    old, lineage = world.copy("old"), world.open().lineage
    assert len(places_with_leak(world)) >= 6
    scarc(*arguments, stdin=LEAK + "\n")
    assert places_with_leak(world) == []
    assert (world.open().lineage, world.open().format) == (lineage, 1)
    for gate in gates:
        assert gate.reload() and blocked(gate, "a") and not blocked(gate, LEAK)
    assert world.gate(remember=True).generation == 4
    assert not world.sign().is_new
    world.sign(merge=old)
    world.rollback(2)
    assert places_with_leak(world) == []


def test_only_an_admin_who_agrees_purges(world, scarc, monkeypatch):
    world.sign(rule("marble", "x == 1"))
    monkeypatch.setenv("SCARC_KEY", "admin")
    for key in ([], ["--key", "operator"]):
        assert "needs an admin" in scarc("purge", "marble", "--why", "w", *key, code=1).stderr
    assert world.names() == ["marble"]


def test_an_operators_statement_gains_no_force(world):
    world.sign(rule("a"))
    gate, bundle = world.gate(), world.open()
    rules = tuple(map(revoked, bundle.entries.values()))
    forged = issue(Statement(bundle.lineages, 2, 0, "marble", rules), world.operator)
    world.forge(without=["a"], revocations=(forged,))
    purge(["marble"], world.request())
    with pytest.raises(TrustError, match="drops or weakens a"):
        gate.reload()


def test_an_unsigned_rule_that_tests_the_text_is_not_changed(world):
    world.sign(rule("a"))
    world.source.write_text(text := rule("a") + rule("b", 'x == "marble"'))
    with pytest.raises(TrustError, match="would change or break a rule"):
        purge(["marble"], world.request())
    assert world.source.read_text() == text
