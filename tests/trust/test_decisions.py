"""What a gate with a memory does with an operator's forgeries, and with honest histories."""

import copy
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from scarc import Gate, TrustError
from scarc.signing.inheritance import revoked
from scarc.signing.sandbox import Sandbox
from scarc.trust.admission import admit
from scarc.trust.generation import Draft
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import memory_path
from scarc.trust.stored import digest_of, remembered_digest
from tests.trust.world import World, blocked, rule


@pytest.fixture
def gate(world):
    world.sign(rule("a", risk="L3"), rule("b"), rule("low", risk="L1"))
    return world.gate()


def assert_refused(gate, why):
    before = gate.generation, gate.rules
    with pytest.raises(TrustError, match=why):
        gate.reload()
    assert (gate.generation, gate.rules) == before


@pytest.mark.parametrize(
    "forgery",
    [
        {"without": ["a"]},
        {"edit": {"risk": "L2"}},
        {"edit": {"risk": "L0"}},
        {"edit": {"mode": "ask"}},
        {"edit": {"mode": "shadow"}},
        {"without": ["a"], "lineage": "0" * 32},
    ],
)
def test_an_operator_cannot_drop_or_weaken_a_high_risk_rule(world, gate, forgery):
    world.forge(**forgery)
    assert_refused(gate, r"drops or weakens a \(L3\)")


def test_a_low_risk_rule_is_the_operators_to_drop(world, gate):
    world.forge(without=["low"])
    assert gate.reload()
    assert not blocked(gate, "low")


def test_an_operators_own_revocation_does_not_count(world, gate):
    parent = world.open()
    draft = Draft(parent, world.operator, read_keyring())
    draft.revoke(map(revoked, parent.entries.values()), "mine")
    world.bundle.write_bytes(draft.seal([], "revoke")[1])
    assert_refused(gate, "no revocation that counts")
    world.sign("", key=world.admin)  # nor does an admin's later signature adopt it
    assert_refused(gate, "no revocation that counts")


def test_an_admins_signature_cannot_be_moved_to_another_statement(world, gate):
    (real,) = world.revoke("b").bundle.revocations
    (target,) = [key for key, one in world.open().entries.items() if one.rule.name == "a"]
    text = real.text.replace(real.statement.rules[0].id, target).replace("L2", "L3")
    world.forge(without=["a"], revocations=(real, real._replace(text=text)))
    assert_refused(gate, "signature is missing or false")


def test_a_revocation_is_not_replayed_onto_a_rule_that_came_back(world, gate):
    world.revoke("a")
    world.sign(rule("a", risk="L3"), rule("b"), rule("low", risk="L1"))
    assert gate.reload()
    world.forge(without=["a"])
    assert_refused(gate, "later than generation 3")


def test_another_lineages_revocation_is_not_replayed(world, gate):
    other = World(world.folder / "other", keys_of=world)
    for number in range(3):
        other.sign(
            rule("a", risk="L3"),
            rule("b"),
            rule("low", risk="L1"),
            rule(f"n{number}", mode="shadow"),
        )
    before, after = other.open(), other.revoke("a").bundle
    world.forge(without=["a"], generation=9, revocations=after.revocations)
    assert_refused(gate, "for this lineage")
    # Nor after the gate is first led into that lineage, with all its rules.
    world.forge(before, generation=3, merged=(world.open().lineage,))
    assert gate.reload()
    world.forge(after, merged=world.open().merged)
    assert_refused(gate, "for this lineage")


def test_a_rule_shown_to_an_admin_as_low_risk_stays(world, gate):
    world.forge(edit={"risk": "L0"})
    world.revoke("a")
    world.forge(world.open(), edit={"risk": "L3"})
    assert_refused(gate, r"weakens a \(L3\) with")


def test_trials_run_with_an_admins_key_are_not_an_admins_word(world):
    world.sign(rule("a", risk="L1"))
    world.revoke("a", sandbox=Sandbox("true"))
    assert not world.open().revocations[0].is_by([world.admin.key])


@pytest.mark.parametrize(
    "replacement", [rule("wide", 'x in ["a", "z"]', "L3"), rule("a", risk="L3", mode="ask")]
)
def test_what_replaced_a_revoked_rule_cannot_be_dropped_unseen(world, gate, replacement):
    honest = world.sign(replacement, rule("b"), rule("low", risk="L1"), agree=True).bundle
    world.forge(without=["wide", "a"])
    assert_refused(gate, r"drops or weakens a")
    world.forge(honest)
    assert gate.reload()


def test_older_and_absurd_generations_are_refused(world, gate):
    first = world.open()
    world.sign(world.source.read_text(), rule("c"))
    gate.reload()
    world.forge(first, generation=1)
    assert_refused(gate, "older than 2")
    world.forge(first, generation=2**53 - 1)
    assert_refused(gate, "skips more than")


def test_a_gate_may_skip_a_long_chain_of_narrowings(world):
    world.sign(rule("n", "x > 0"))
    gate = world.gate()
    for bound in range(1, 30):
        world.sign(rule("n", f"x > {bound}"), agree=True)
    assert gate.reload()
    assert (blocked(gate, 29), blocked(gate, 30)) == (False, True)


def test_revocations_outlive_a_rotated_admin(world, gate):
    world.revoke("a")
    world.sign(key=world.new_key("admin", "second"))
    world.distrust(world.admin)
    world.distrust(world.operator)
    assert gate.reload()
    assert not blocked(gate, "a")
    assert blocked(gate, "b")


def test_an_admin_removed_too_soon_can_be_adopted(world, gate, scarc):
    world.revoke("a")
    world.sign()
    world.new_key("admin", "second")
    world.distrust(world.admin)
    assert not blocked(world.gate(), "a")
    assert_refused(gate, "trusted admin")
    assert "--adopt" in scarc("verify").stderr
    scarc("sign", "--key", "operator", "--adopt", "admin.pub", code=2)
    scarc("sign", "--key", "second", "--adopt", "admin.pub")
    assert gate.reload()


def test_a_baseline_gives_a_fresh_process_a_memory(world, gate):
    baseline = world.copy("baseline")
    world.forge(without=["a"])
    assert not blocked(world.gate(), "a")
    with pytest.raises(TrustError, match="drops or weakens a"):
        world.gate(baseline=baseline)
    with pytest.raises(TrustError, match="cannot read the baseline"):
        world.gate(baseline="missing")


def test_a_baseline_may_be_signed_by_a_rotated_key_but_not_by_a_stranger(world, gate):
    baseline = world.copy("baseline")
    world.sign(key=world.admin)
    world.distrust(world.operator)
    assert world.gate(baseline=baseline).generation == 1
    stranger = World(world.folder / "stranger")
    stranger.sign("")
    with pytest.raises(TrustError, match="not in the trust file"):
        world.gate(baseline=stranger.bundle)


def test_memory_on_disk_follows_the_path_and_not_a_link(world, gate):
    world.gate(remember=True)
    assert remembered_digest(world.bundle) == digest_of(world.bundle.read_bytes())
    world.forge(without=["a"])
    world.bundle.symlink_to(world.bundle.rename("elsewhere"))
    with pytest.raises(TrustError, match="drops or weakens a"):
        Gate.load("scars.bundle", remember=True)


@pytest.mark.parametrize("length", [0, 64, 100])
def test_a_damaged_memory_is_not_an_empty_one(world, gate, length):
    world.gate(remember=True)
    memory = Path(memory_path(world.bundle))
    memory.write_bytes(memory.read_bytes()[:length])
    with pytest.raises(TrustError, match=r"memory .* is damaged"):
        world.gate(remember=True)


def test_a_hook_that_is_overtaken_takes_the_newer_bundle(world, gate):
    stale = world.bundle.read_bytes()
    world.sign(world.source.read_text(), rule("c"))
    world.gate(remember=True)
    assert admit(world.bundle, stale, read_keyring(), remember=True)[0].generation == 2


def test_signing_a_new_lineage_says_that_hooks_will_refuse_it(world, gate, scarc):
    world.gate(remember=True)
    world.bundle.unlink()
    world.source.write_text(rule("b"))
    assert memory_path(world.bundle) in scarc("sign", "--key", "admin").stderr


def test_reload_keeps_the_last_good_generation(world, gate, monkeypatch):
    good = world.open()
    assert not gate.reload()
    world.bundle.write_bytes(world.bundle.read_bytes()[:-9])
    assert_refused(gate, "not a sound bundle")
    world.bundle.unlink()
    assert_refused(gate, "cannot read")
    world.forge(good)
    monkeypatch.chdir("/")
    assert gate.reload()
    world.distrust(world.operator)
    assert_refused(gate, "not in the trust file")
    assert blocked(copy.deepcopy(gate), "a")
    with pytest.raises(TrustError, match="not loaded from a bundle"):
        Gate.from_source("").reload()


def test_no_check_misses_a_rule_while_others_reload(world, gate):
    done, outcomes = threading.Event(), []

    def keep_checking():
        generations = []
        while not done.wait(0.0005):
            gate.reload()
            generations.append(gate.generation if blocked(gate, "a") else 0)
        outcomes.append(generations == sorted(generations) and 0 not in generations)

    threads = [threading.Thread(target=keep_checking) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        for number in range(20):
            world.sign(world.source.read_text(), rule(f"r{number}"))
    finally:
        done.set()
        for thread in threads:
            thread.join()
    gate.reload()
    assert (outcomes, gate.generation) == ([True] * 3, 21)


def test_loading_imports_nothing_heavy(world, gate):
    program = (
        "import sys, scarc.trust.stored; early = set(sys.modules); "
        "scarc.Gate.load('scars.bundle'); "
        "print(early & {'nacl', 'dataclasses', 'json'}, "
        "set(sys.modules) & {'z3', 'lark', 'click', 'rich', 'pygls', 'cryptography'})"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"set()"] * 2
