import json
from pathlib import Path

from scarc import Gate
from scarc.trust.locations import config_folder, trust_path

FORCE_PUSH = {"command": "git push --force"}


def contents(*folders):
    return {
        path: path.read_bytes()
        for folder in folders
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def own_rules(project, text):
    (project / "scars").mkdir(exist_ok=True)
    (project / "scars" / "own.scar").write_text(text)


def test_from_nothing_to_a_protected_agent(project, scarc):
    said = scarc("init", "claude", "--record", "calls.jsonl").stdout
    for part in (
        "scars/standard.scar",
        "scars.bundle",
        ".claude/settings.json",
        "hook uninstall claude",
    ):
        assert part in said
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": FORCE_PUSH}
    assert "git_force_push" in scarc("hook", "claude", stdin=json.dumps(event)).stdout

    own_rules(project, "Constraint unsigned { block (Read) }")
    before = contents(project, config_folder())
    assert "Wrote" not in scarc("init", "claude").stdout
    assert contents(project, config_folder()) == before


def test_rules_and_a_key_that_exist_are_used(project, scarc):
    scarc("keygen")
    keys = contents(config_folder())
    own_rules(project, 'import "std/hosts"\nConstraint mine { block (@read_tools) }')
    scarc("init")
    gate = Gate.load("scars.bundle")
    assert gate.check("Read", {}).rule == "mine"
    assert gate.check("Bash", FORCE_PUSH).blocked
    assert contents(config_folder()) == keys


def test_a_standard_rule_that_was_left_out_stays_out(project, scarc):
    own_rules(project, 'import "std/git" except git_force_push')
    scarc("init")
    assert not Gate.load("scars.bundle").check("Bash", FORCE_PUSH).blocked


def test_broken_rules_or_settings_stop_it_before_it_writes(project, scarc):
    own_rules(project, "Constraint {")
    scarc("init", "codex", code=1)
    own_rules(project, "")
    (project / ".codex").mkdir()
    (project / ".codex" / "hooks.json").write_text("{")
    scarc("init", "codex", code=2)
    assert {path.name for path in contents(project, config_folder())} == {"own.scar", "hooks.json"}


def test_no_hook_is_installed_over_a_bundle_that_it_would_refuse(project, scarc):
    scarc("init")
    Path(trust_path()).unlink()
    scarc("keygen", "-o", project / "other.key")
    assert "trust" in scarc("init", "cursor", code=1).stderr
    assert not (project / ".cursor").exists()
