"""What each generation inherits from its parent."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from scarc import RuleError, TrustError
from scarc.cli.group import scarc as program
from scarc.library.sources import rules_in
from scarc.prover.implication import Answer, Prover
from scarc.signing.verify import verify
from scarc.trust.generation import Draft
from scarc.trust.keyring import read_keyring
from tests.trust.world import World, blocked, rule

WIDE = 'x in ["a", "b"]'


def held(world):
    return {one.rule.name: one.held for one in world.open().entries.values()}


def test_generations_form_a_chain_that_credits_the_first_signer(world):
    first = world.sign(rule("a"))
    second = world.sign(rule("renamed", 'x == "a"'), rule("b"), key=world.admin).bundle
    assert "starts a new lineage" in first.notes[0]
    assert (second.lineage, second.parent) == (first.bundle.lineage, first.bundle.digest)
    credits = [(one.rule.name, one.since, one.signer) for one in world.open().entries.values()]
    assert credits == [("renamed", 1, world.operator.key), ("b", 2, world.admin.key)]


@pytest.mark.parametrize("risk", ["L0", "L3"])
@pytest.mark.parametrize(
    "change",
    [{"condition": "x > 9"}, {"mode": "ask"}, {"mode": "shadow"}, {"mode": "off"}, {"tool": "u"}],
)
def test_unblocking_is_refused_with_an_example(world, risk, change):
    world.sign(rule("a", "x > 5", risk))
    before = world.bundle.read_bytes()
    for key in (world.operator, world.admin):
        with pytest.raises(TrustError, match=r'(?s)would unblock.*t \{"x": '):
            world.sign(rule("a", **{"condition": "x > 5", "risk": risk} | change), key=key)
    assert world.bundle.read_bytes() == before


def test_shadow_rules_come_and_go(world):
    world.sign(rule("a", mode="shadow", risk="L3"))
    assert world.gate().check("t", {"x": "a"}).shadowed == ("a",)
    assert world.sign(rule("b")).bundle.revocations == ()
    assert world.names() == ["b"]


def test_an_operator_keeps_covered_high_risk_rules_and_an_admin_revokes_them(world):
    world.sign(rule("a"), rule("b", risk="L1"))
    gate = world.gate()
    assert "Kept the parent's a" in world.sign(rule("both", WIDE)).notes[0]
    assert held(world) == {"both": "", "a": "covered"}
    assert gate.reload()
    world.sign(key=world.admin)
    assert held(world) == {"both": ""}
    assert gate.reload()
    assert blocked(gate, "a")


@pytest.mark.parametrize("lower", [rule("a", risk="L1"), rule("both", WIDE, "L1")])
def test_a_risk_falls_only_with_an_admins_consent(world, lower):
    world.sign(rule("a"))
    gate = world.gate()
    for key in (world.operator, world.admin):
        world.sign(lower, key=key)
        assert ("a", "L2") in [(one.name, one.risk) for one in world.open().rules]
    world.sign(agree=True)
    assert gate.reload()
    assert [one.risk for one in gate.rules] == ["L1"]


def test_where_the_prover_cannot_tell_the_rule_is_kept_and_not_asked_about_again(
    world, monkeypatch
):
    world.sign(rule("a", risk="L0"))
    asked = []
    monkeypatch.setattr(
        Prover, "implication", lambda *_, **__: asked.append(1) or Answer("unknown")
    )
    assert "cannot tell" in world.sign(rule("b")).notes[0]
    world.sign(rule("b"), rule("c"), key=world.admin)
    assert held(world) == {"b": "", "c": "", "a": "unproved"}
    assert len(asked) == 1


def test_two_rules_with_one_id_are_signed_as_the_firmer(world):
    same = 'x == "a"'
    world.sign(rule("s", same, "L3", "shadow"), rule("q", same, "L2", "ask"), rule("a", same, "L0"))
    assert [(one.name, one.risk, one.mode) for one in world.open().rules] == [("a", "L2", "block")]


def test_a_failing_example_or_an_untrusted_key_signs_nothing(world):
    with pytest.raises(RuleError):
        world.sign('Constraint a { block (t, x == 1) expect block {"x": 2} }')
    with pytest.raises(TrustError, match="not in the trust file"):
        world.sign(rule("a"), key=World(world.folder / "stranger").admin)
    assert not world.bundle.exists()


def test_a_damaged_parent_is_not_taken_for_none(world):
    world.bundle.write_text("{}")
    with pytest.raises(TrustError, match="not a sound bundle"):
        world.sign(rule("a"))


def test_a_merge_is_a_union_that_both_sides_gates_accept_and_later_signing_carries(world):
    other = World(world.folder / "other", keys_of=world)
    other.sign(rule("gone"), rule("b"), rule("a", risk="L3"))
    world.sign(rule("a", mode="ask"))
    ours, theirs = world.gate(), other.gate()
    other.revoke("gone")
    assert world.sign(merge=other.bundle).bundle.generation == 3
    world.sign()
    assert [(one.name, one.risk, one.mode) for one in world.open().rules] == [
        ("a", "L3", "block"),
        ("b", "L2", "block"),
    ]
    for _ in range(2):
        other.bundle.write_bytes(world.bundle.read_bytes())
        assert ours.reload()
        assert theirs.reload()
        world.revoke(world.names()[-1])
    assert not blocked(theirs, "b")


def test_merging_an_old_copy_revives_nothing(world):
    world.sign(rule("a"), rule("b"))
    old = world.copy("old")
    world.revoke("a")
    world.sign(merge=old)
    assert world.names() == ["b"]


def test_another_parent_does_not_overwrite_newer_rules(world):
    world.sign(rule("a"))
    old = world.copy("old")
    world.sign(rule("a"), rule("b"))
    with pytest.raises(TrustError, match="would lose b"):
        world.sign(rule("a"), parent=old)
    assert world.sign(rule("a"), rule("c"), parent=old, bundle="fork").bundle.generation == 2


def test_unsigned_rules_are_quarantined(world):
    world.sign(rule("a"), rule("edited"), rule("s", mode="shadow"))
    world.source.write_text(
        rule("a") + rule("edited", "x == 1") + rule("s") + rule("new") + rule("o", mode="off")
    )
    assert verify(world.bundle, read_keyring()).quarantined == ["edited", "s", "new"]
    assert not blocked(world.gate(), "new")
    assert len(rules_in([world.copy("unnamed"), world.source])) == 3 + 5


def test_a_long_history_is_smaller_than_the_rules(world):
    rules = world.sign(*(rule(f"r{number}") for number in range(300))).bundle.entries.values()
    bundle, keyring, entries = None, read_keyring(), []
    for entry in rules:
        entries.append(entry)
        bundle, data = Draft(bundle, world.operator, keyring).seal(entries, "sign")
    assert len(data) < 1.2 * world.bundle.stat().st_size


def test_a_linked_folder_is_signed_once(world):
    (world.folder / "team").mkdir()
    (world.folder / "team" / "b.scar").write_text(rule("b"))
    (world.folder / "team" / "back").symlink_to(world.source.parent)
    (world.source.parent / "team").symlink_to("../team")
    world.sign(rule("a"))
    assert world.names() == ["a", "b"]


@pytest.mark.parametrize("fault", ["a broken link", "Permission denied"])
@pytest.mark.parametrize("command", ["check", "sign --key admin", "verify"])
def test_a_folder_that_cannot_be_read_is_an_error(world, monkeypatch, command, fault):
    world.sign(rule("a"))
    folder, listing = world.source.parent / "team", Path.iterdir

    def denied(path):  # root may read any folder
        if path.name == "team":
            raise PermissionError(13, fault, str(path))
        return listing(path)

    folder.symlink_to("gone") if "link" in fault else folder.mkdir()
    monkeypatch.setattr(Path, "iterdir", denied)
    result = CliRunner().invoke(program, command.split())
    assert result.exit_code == 2
    assert "scars/team" in result.output and fault in result.output


def test_an_example_shows_a_narrowing_that_the_prover_cannot(world, monkeypatch):
    world.sign("Constraint a { block (t, x > 5) }")
    monkeypatch.setattr(Prover, "implication", lambda *_, **__: Answer("unknown"))
    with pytest.raises(TrustError, match=r'source does not:\s+t \{"x": 7\}'):
        world.sign('Constraint a { block (t, x > 9) expect allow {"x": 1} expect allow {"x": 7} }')


def test_a_call_that_is_now_asked_about_is_not_shown_as_allowed(world):
    world.sign(rule("a"))
    with pytest.raises(TrustError, match="blocks this call, and the source only asks about it"):
        world.sign(rule("a", mode="ask"))
