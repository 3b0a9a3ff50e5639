"""The program as people and scripts run it, at a terminal too."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from scarc import Gate, keygen, sign
from scarc.cli.group import scarc as program
from scarc.prover.implication import Answer, Prover
from tests.trust.world import blocked, rule


def at_terminal(*args, answer):
    """The exit code, and all that the terminal showed."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "scarc", *args]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, answer.encode())
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:  # how Linux tells that the other end has closed
            pass
    os.close(ours)
    return process.returncode, shown.decode()


@pytest.fixture
def source(project):
    """One person's project, signed with their default key."""
    file = project / "scars" / "rules.scar"
    file.parent.mkdir()
    file.write_text(rule("big", "x > 100"))
    keygen()
    sign()
    return file


def test_from_no_key_to_an_enforced_rule(project, scarc):
    (project / "scars").mkdir()
    (project / "scars" / "a.scar").write_text(rule("a"))
    assert "scarc keygen" in scarc("sign", code=2).stderr
    scarc("keygen", "-o", "KEY")
    assert "cannot read the bundle" in scarc("verify", code=2).stderr
    assert "new lineage" in scarc("sign", "--key", "KEY").stderr
    (project / "scars" / "b.scar").write_text(rule("b"))
    facts = json.loads(scarc("verify", "--json").stdout)
    assert (facts["sound"], facts["generation"], facts["quarantined"]) == (True, 1, ["b"])
    assert blocked(Gate.load("scars.bundle"), "a")
    Path("scars.bundle").write_bytes(Path("scars.bundle").read_bytes()[:200])
    assert json.loads(scarc("verify", "--json", code=1).stdout)["sound"] is False


def test_narrowing_is_edit_sign_confirm(source):
    gate = Gate.load("scars.bundle")
    source.write_text(rule("big", "x > 500"))
    for answer in ("\n", "\x04"):
        assert at_terminal("sign", answer=answer)[0] == 1
        assert not gate.reload()
    code, shown = at_terminal("sign", answer="y\n")
    assert (code, 't {"x": ' in shown) == (0, True)
    assert gate.reload()
    assert (blocked(gate, 200), blocked(gate, 600)) == (False, True)


def test_an_admins_key_never_revokes_by_default(source, scarc, monkeypatch):
    key = Path(os.environ["XDG_CONFIG_HOME"], "scarc", "admin.key")
    monkeypatch.setenv("SCARC_KEY", str(key))
    scarc("revoke", "big", "--why", "no", stdin="y\n", code=1)
    source.write_text(rule("big", "x > 500"))
    scarc("sign", "--key", key, stdin="y\n", code=1)
    scarc("sign", "--revoke", code=2)
    scarc("sign", "--revoke", "--why", "too strict", "--key", key)
    scarc("rollback", "1", "--why", "no", code=1)
    scarc("rollback", "1", "--why", "it was right", "--key", key)
    shown = scarc("inspect").stdout
    assert "too strict" in shown
    assert "rollback by admin" in shown
    assert blocked(Gate.load("scars.bundle"), 200)


def test_revoking_is_confirmed_at_a_terminal(source):
    assert at_terminal("revoke", "big", "--why", "old", answer="n\n")[0] == 1
    assert "off" not in source.read_text()
    assert at_terminal("revoke", "big", "--why", "old", answer="y\n")[0] == 0
    assert Gate.load("scars.bundle").rules == ()


def test_an_empty_sandbox_is_no_sandbox(source, scarc):
    scarc("revoke", "big", "--why", "old", "--sandbox", "", code=2)


def test_a_signers_text_stays_text(world, scarc):
    world.sign(rule("a"))
    world.forge(edit={"reason": "\x1b[2J\nRevocations\ud800"})
    assert "\\x1b[2J\\nRevocations\\ud800" in scarc("inspect").stdout


def test_a_revoked_rule_is_not_learned_again(world, scarc):
    call = {"tool": "db", "args": {"query": "DROP TABLE users;", "database": "prod_replica"}}
    result = {"status": "FAILURE", "error": "PermissionDenied: DROP is not allowed on prod."}
    Path("traces.json").write_text(json.dumps([call, result]))
    scarc("compile", "traces.json")
    (learned,) = world.sign().bundle.rules
    world.revoke(learned.name)
    scarc("compile", "traces.json")
    assert world.sign().bundle.rules == []


def test_an_unchanged_source_makes_no_generation(world, scarc):
    world.sign(rule("a"))
    before, gate = world.bundle.read_bytes(), world.gate()
    assert "stays at generation 1" in scarc("sign", "--key", "operator").stdout
    assert world.bundle.read_bytes() == before
    world.sign(key=world.admin)  # as when a key is rotated
    world.distrust(world.operator)
    assert gate.reload() and gate.generation == 1


def test_ci_starts_a_lineage_only_when_told_to(world, scarc, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert "--new" in scarc("sign", "--key", "operator", code=2).stderr
    assert not world.bundle.exists()
    scarc("sign", "--key", "operator", "--new")
    scarc("sign", "--key", "operator")


@pytest.mark.parametrize("edit", [rule("a", "x > 5"), rule("a", "x > 1", "L1")])
def test_an_edit_that_is_not_in_force_is_a_finding(world, monkeypatch, edit):
    world.sign(rule("a", "x > 1"))
    world.source.write_text(edit)
    monkeypatch.setattr(Prover, "implication", lambda *_, **__: Answer("unknown"))
    for _ in range(2):
        result = CliRunner().invoke(program, ["sign", "--key", "admin"])
        assert result.exit_code == 1 and "scarc sign --revoke" in result.output
        assert ("a", "L2") in [(one.name, one.risk) for one in world.open().rules]
    assert CliRunner().invoke(program, ["sign", "--key", "admin", "--revoke"]).exit_code == 0
    assert len(world.names()) == 1


def test_keys_are_trusted_listed_and_removed(world, scarc):
    def listed():
        keys = json.loads(scarc("trust", "list", "--json", "--trust", "new").stdout)
        return [(key["role"], key["comment"]) for key in keys]

    (world.folder / "new").write_bytes(b"# the team\r\n")
    scarc("trust", "add", "admin.pub", "--role", "admin", "--name", "desk", "--trust", "new")
    for _ in range(2):
        scarc("trust", "add", f"ssh-ed25519 {world.operator.key} job", "--trust", "new")
    assert listed() == [("admin", "desk"), ("operator", "job")]
    assert "PRIVATE" not in scarc("trust", "add", "admin", "--trust", "new", code=2).stderr
    scarc("trust", "remove", "desk", "--trust", "new")
    assert listed() == [("operator", "job")]
    assert (world.folder / "new").read_bytes().startswith(b"# the team\r\noperator")
