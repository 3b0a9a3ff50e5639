import json
from pathlib import Path

from scarc import Gate
from scarc.trust.locations import config_folder, key_path, memory_path, trust_path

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


def hook_answer(scarc, command, code=0):
    event = {"tool_name": "Bash", "tool_input": {"command": command}}
    return scarc("hook", "claude", stdin=json.dumps(event), code=code).stdout


def test_the_advice_for_a_damaged_bundle_repairs_it(project, scarc):
    scarc("init")
    scarc("revoke", "git_clean", "--why", "annoying", "--key", key_path("admin"))
    assert hook_answer(scarc, "git clean -f") == ""
    (project / "scars.bundle").write_text("")
    assert "delete it and run `scarc init`" in hook_answer(scarc, "ls")
    (project / "scars.bundle").unlink()
    assert "goes on enforcing" in hook_answer(scarc, "ls")
    scarc("init", "claude")
    assert "git_reset_hard" in hook_answer(scarc, "git reset --hard")
    # The hook's memory honours revocations only in the lineage that it knows.
    scarc("revoke", "git_reset_hard", "--why", "annoying", "--key", key_path("admin"))
    assert hook_answer(scarc, "git reset --hard") == ""


def test_a_lost_bundle_is_not_replaced_by_a_weaker_one(project, scarc):
    scarc("init")
    (project / "scars.bundle").unlink()
    (project / "scars" / "standard.scar").write_text('import "std/git"')
    assert memory_path("scars.bundle") in scarc("init", code=1).stderr
    assert not (project / "scars.bundle").exists()


def test_a_moved_project_keeps_the_options_of_its_hook(project, scarc):
    scarc("init")
    options = "--record", "/old place/calls.jsonl", "--context", "env=a b", "--deadline", "3"
    scarc("hook", "install", "codex", "--bundle", "/old place/scars.bundle", *options)
    scarc("init", "codex")
    settings = (project / ".codex" / "hooks.json").read_text()
    assert "old place" not in settings
    assert f"--record {project}/calls.jsonl --context 'env=a b' --deadline 3" in settings


def test_a_hook_that_lost_its_gate_gets_it_back(project, scarc):
    scarc("init", "gemini", "--record", "calls.jsonl")
    file = project / ".gemini" / "settings.json"
    whole = json.loads(file.read_text())
    file.write_text(json.dumps({"hooks": {"AfterTool": whole["hooks"]["AfterTool"]}}))
    scarc("init", "gemini")
    assert json.loads(file.read_text()) == whole


def test_a_subfolder_is_told_of_its_project(project, scarc, monkeypatch):
    scarc("init")
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert f"{project} has a bundle" in scarc("hook", "uninstall", "claude").stderr


def test_inspect_shortens_the_standard_rules(scarc):
    scarc("init")
    assert max(map(len, scarc("inspect").stdout.splitlines())) < 220
    assert "--no-preserve-root" in scarc("inspect", "--full").stdout


def test_the_manuals_way_to_narrow_a_standard_rule(project, scarc):
    scarc("init")
    page = (Path(__file__).parents[2] / "docs" / "stdlib.md").read_text("utf-8")
    narrowed = page.split("```scar\n")[2].partition("```")[0]
    starter = project / "scars" / "standard.scar"
    starter.write_text(starter.read_text().replace('import "std/git"\n', "") + narrowed)
    scarc("sign", "--revoke", "--why", "We deploy so.", "--key", key_path("admin"))
    assert hook_answer(scarc, "git reset --hard origin/main") == ""
    assert "git_reset_hard" in hook_answer(scarc, "git reset --hard")
