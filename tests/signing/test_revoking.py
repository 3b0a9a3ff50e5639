import json
import os
import select
import time

import pytest

from scarc import InputError, RuleError, TrustError
from scarc.checker.library import load_library
from scarc.signing.inspect import inspect
from scarc.signing.sandbox import Sandbox
from scarc.trust.history import entries_at
from scarc.trust.keyring import read_keyring
from tests.trust.world import blocked, rule


def test_an_operator_revokes_after_100_trials_on_calls_that_only_this_rule_blocks(world, scarc):
    world.sign(rule("low", "x > 0", "L1"), rule("high", "x > 1000"))
    calls = [{"tool": "t", "args": {"x": x, "real": True}} for x in (7, 7, 8, 5000, -1)]
    (world.folder / "calls.jsonl").write_text("\n".join(map(json.dumps, calls)))
    sandbox = "--sandbox", "cat >> tried", "--traces", "calls.jsonl", "--jobs", "1"
    scarc("revoke", "low", "--why", "fixed", "--key", "operator", *sandbox)
    tried = [json.loads(line) for line in (world.folder / "tried").read_text().splitlines()]
    assert [call["args"] for call in tried[:2]] == [{"x": 7, "real": True}, {"x": 8, "real": True}]
    assert not any(world.gate().check("t", call["args"]).blocked for call in tried)
    distinct = len(set(map(json.dumps, tried)))
    assert (len(tried), distinct > 50) == (100, True)
    (revocation,) = json.loads(scarc("inspect", "--json").stdout)["revocations"]
    assert revocation["trials"] == {"safe": 100, "distinct": distinct, "recorded": 2}
    world.sign()
    assert world.names() == ["high"]


def test_one_unsafe_trial_keeps_the_rule(world):
    world.sign(rule("low", risk="L0"))
    before = world.bundle.read_bytes(), world.source.read_text()
    last_fails = "echo >> count; test $(wc -l < count) -lt 100 || { echo harm; exit 3; }"
    with pytest.raises(TrustError, match="exited with 3: harm"):
        world.revoke("low", world.operator, Sandbox(last_fails, jobs=1))
    assert (world.bundle.read_bytes(), world.source.read_text()) == before


def test_a_trial_past_its_time_is_unsafe_and_is_ended_with_its_children(world):
    world.sign(rule("low", risk="L0"))
    os.mkfifo("alive")
    reader = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(TrustError, match="time limit"):
        world.revoke("low", world.operator, Sandbox("sleep 600 > alive & wait", timeout=0.3))
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        try:
            assert os.read(reader, 1) == b""  # only once no writer is left
            return
        except BlockingIOError:
            select.select([reader], [], [], 0.1)
    pytest.fail("a trial's child is still running")


def test_trials_run_side_by_side_and_without_the_key(world, monkeypatch):
    monkeypatch.setenv("SCARC_KEY", "secret")
    world.sign(rule("low", risk="L0"))
    meet = 'echo >> in; until test $(wc -l < in) -ge 4; do sleep 0.01; done; test -z "$SCARC_KEY"'
    world.revoke("low", world.operator, Sandbox(meet))
    assert world.names() == []


def test_trials_never_serve_for_a_high_risk_rule(world):
    world.sign(rule("a"), rule("low", risk="L1"))
    with pytest.raises(TrustError, match="admin's signature"):
        world.revoke("a", world.operator, Sandbox("touch ran"))
    with pytest.raises(TrustError, match="100 safe trials"):
        world.revoke("low", world.operator)
    with pytest.raises(TrustError, match="only an admin"):
        world.rollback(1, world.operator)
    assert not os.path.exists("ran")


def test_covered_and_shadow_rules_need_no_trials(world):
    world.sign(rule("low", risk="L0"), rule("all", "x exists"), rule("s", mode="shadow"))
    world.revoke("low", world.operator, Sandbox("false"))
    world.revoke("s", world.operator)
    assert world.names() == ["all"]


def test_the_source_keeps_its_comments_and_only_that_rule_is_switched_off(world):
    text = "// Why.\nConstraint a {\n    block (t, x == 1) // é\n    risk L2\n}\n" + rule("b")
    world.sign(text)
    world.revoke("a")
    assert world.source.read_text() == text.replace("L2\n}", "L2\n    mode off\n}")


def test_a_windows_file_stays_one(world):
    saved = "\ufeffConstraint a {\r\n    block (t, x == 1)\r\n}\r\n".encode()
    world.source.write_bytes(saved)
    world.sign()
    world.revoke("a")
    assert world.source.read_bytes() == saved.replace(b"}", b"    mode off\r\n}")


def test_an_imported_rule_is_left_out_of_its_import(world):
    shared = world.folder / "shared.scar"
    shared.write_text(rule("a") + rule("b") + rule("c"))
    world.sign('import "../shared.scar" // ours too\n')
    world.revoke("a")
    world.revoke("b")
    assert world.source.read_text() == 'import "../shared.scar" except a, b // ours too\n'
    assert "off" not in shared.read_text()
    assert [one.mode for one in load_library().rules] == ["off", "off", "block"]
    world.sign()
    assert world.names() == ["c"]


def test_a_rule_that_was_deleted_is_noted_so_that_it_is_not_learned_again(world):
    world.sign(rule("a"))
    (signed,) = world.open().rules
    world.source.write_text("")
    world.revoke("a")
    (noted,) = load_library().sound().rules
    assert (noted.condition, noted.mode) == (signed.condition, "off")


@pytest.mark.parametrize("edited", [rule("a", "x > 9"), rule("a", "x > 5", mode="ask")])
def test_an_edit_that_waits_for_the_revocation_is_left_on(world, edited):
    world.sign(rule("a", "x > 5"))
    world.source.write_text(edited)
    world.revoke("a")
    world.sign()
    assert blocked(world.gate(), 10)


def test_a_source_that_hides_the_rule_in_an_error_stops_the_revocation(world):
    world.sign(rule("a"))
    world.source.write_text(rule("a").replace("}", ""))
    with pytest.raises(RuleError):
        world.revoke("a")
    assert world.names() == ["a"]


def test_a_name_covers_a_rules_forerunners_but_not_a_namesake(world):
    world.sign(rule("a", "x > 5"), rule("b"))
    world.sign(rule("a", "x > 4"), rule("b"))
    two_versions = world.open()
    world.revoke("a")
    assert world.names() == ["b"]
    world.forge(two_versions, edit={"name": "a"})
    with pytest.raises(InputError, match="names several rules"):
        world.revoke("a")
    world.revoke(next(iter(world.open().entries))[:12])
    assert len(world.names()) == 2
    with pytest.raises(InputError, match="has no rule aa; did you mean a"):
        world.revoke("aa")


def test_rollback_issues_each_earlier_generation_and_signing_keeps_it(world):
    def standing(bundle):
        return {key: (one.rule.name, one.rule.risk, one.rule.mode) for key, one in bundle.items()}

    generations = [
        world.sign(rule("a"), rule("n", "x > 5"), rule("m", mode="ask")),
        world.sign(rule("a"), rule("n", "x > 9"), rule("m"), rule("b", risk="L1"), agree=True),
        world.revoke("a"),
        world.sign(world.source.read_text(), rule("s", mode="shadow")),
    ]
    gate = world.gate()
    for number in (1, 4, 2, 3, 1):
        expected = standing(generations[number - 1].bundle.entries)
        assert standing(entries_at(world.open(), number)) == expected
        assert standing(world.rollback(number).bundle.entries) == expected
        assert standing(world.sign().bundle.entries) == expected
        assert gate.reload()
    for number in (0, 14, 99):
        with pytest.raises(InputError, match="no earlier generation"):
            world.rollback(number)


def test_the_history_tells_who_did_what(world):
    world.sign(rule("a"), rule("b"))
    world.revoke("a")
    world.sign(rule("a"), rule("b", risk="L3"))
    history = inspect(world.open(), read_keyring())["history"]
    keys = "action", "note", "added", "changed", "removed"
    assert [(one["signer"]["role"], *(one[key] for key in keys)) for one in history] == [
        ("operator", "sign", "", ["b", "a"], [], []),
        ("admin", "revoke", "a reason", [], [], ["a"]),
        ("operator", "sign", "", ["a"], ["b"], []),
    ]


def test_trials_play_a_recorded_run_in_order_and_carry_its_past(world, scarc):
    world.sign(rule("third", "len(earlier(t)[.args.x == arg(x)]) >= 2", "L1"))
    runs = ["one", "two", "one", "two", "one"]
    calls = [{"tool": "t", "args": {"x": 7}, "status": "ok", "run": run} for run in runs]
    (world.folder / "calls.jsonl").write_text("\n".join(map(json.dumps, calls)))
    sandbox = "--sandbox", "cat >> tried", "--traces", "calls.jsonl", "--jobs", "1"
    scarc("revoke", "third", "--why", "fixed", "--key", "operator", *sandbox)
    tried = [json.loads(line) for line in (world.folder / "tried").read_text().splitlines()]
    assert tried[0]["after"] == [{"tool": "t", "args": {"x": 7}}] * 2
    assert all(len(call["after"]) >= 2 for call in tried)
    (revocation,) = json.loads(scarc("inspect", "--json").stdout)["revocations"]
    assert revocation["trials"]["recorded"] == 1
    assert revocation["trials"]["distinct"] > 50
