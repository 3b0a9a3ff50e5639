import json
import subprocess
from pathlib import Path

import pytest

from scarc.errors import InputError
from scarc.integrations.hooks import settings
from scarc.integrations.hooks.hosts import HOSTS
from tests.integrations.hooks.events import before_shell, decision

BUNDLE = Path("scars.bundle")
CLAUDE = HOSTS["claude"]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


def run(command, event):
    return subprocess.run(
        command, shell=True, cwd="/", input=json.dumps(event), capture_output=True, text=True
    )


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_install_is_repeatable_and_uninstall_puts_all_back(project, host):
    theirs = {host.before[0]: [host.entry("", "./lint.sh --like scarc", 5)], "Stop": []}
    original = (
        json.dumps({"version": 1, "hooks": theirs, "note": "é"}, indent="\t", ensure_ascii=False)
        + "\n"
    )
    path = write(host.settings, original)

    settings.install(host, BUNDLE, record=Path("calls.jsonl"))
    once = path.read_text()
    assert set(json.loads(once)["hooks"]) == {*host.events, "Stop"}
    settings.install(host, BUNDLE, record=Path("calls.jsonl"))
    assert path.read_text() == once

    settings.install(host, BUNDLE)
    assert len(settings.installed_commands(host)[path]) == len(host.events)
    assert settings.uninstall(host) == [path]
    assert path.read_text() == original


@pytest.mark.parametrize("name", HOSTS)
def test_the_installed_command_works_from_any_folder(signed, scarc, name):
    bundle = (signed / "scars.bundle").rename(signed / "it's $HOME é.bundle")
    scarc("hook", "install", name, "--bundle", bundle.name)
    ((command, *_),) = settings.installed_commands(HOSTS[name]).values()
    done = run(command, before_shell(name, "touch forbidden"))
    assert "deny_it" in decision(name, json.loads(done.stdout))[1]


def test_a_program_that_is_gone_blocks(project, monkeypatch):
    monkeypatch.setattr(settings, "program", lambda: [str(project / "deleted" / "scarc")])
    path = settings.install(CLAUDE, BUNDLE)
    command, *_ = settings.installed_commands(CLAUDE)[path]
    assert run(command, {}).returncode == 2


def test_a_hook_beside_ours_in_one_group_is_kept(project):
    theirs = {"type": "command", "command": "./audit"}
    group = {
        "matcher": "Bash",
        "hooks": [{"type": "command", "command": "scarc hook claude"}, theirs],
    }
    path = write(CLAUDE.settings, "\ufeff" + json.dumps({"hooks": {"PreToolUse": [group]}}))
    settings.uninstall(CLAUDE)
    assert json.loads(path.read_text()) == {
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [theirs]}]}
    }


def test_in_a_repository_claude_s_shared_settings_stay_free_of_this_machine_s_paths(project):
    shared = settings.install(CLAUDE, BUNDLE)
    (project / ".git").mkdir()
    assert settings.install(CLAUDE, BUNDLE) == Path(".claude/settings.local.json")
    assert json.loads(shared.read_text()) == {}


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1,',
        "// mine\n{}",
        "[]",
        '{"hooks": []}',
        '{"hooks": {"PreToolUse": 1}}',
        '{"a": 1, "a": 2}',
    ],
)
def test_settings_that_cannot_be_kept_whole_are_not_touched(project, text):
    path = write(CLAUDE.settings, text)
    with pytest.raises(InputError, match="left as"):
        settings.install(CLAUDE, BUNDLE)
    assert path.read_text() == text


def test_uninstall_with_no_hook_writes_nothing(project, scarc):
    assert "no hook" in scarc("hook", "uninstall", "gemini").stderr
    assert not list(project.iterdir())
