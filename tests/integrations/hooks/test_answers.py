import json
import subprocess
import sys

import pytest

from tests.integrations.hooks.events import HOSTS, before_shell, decision, tool_event

pytestmark = pytest.mark.usefixtures("signed")


@pytest.mark.parametrize("host", HOSTS)
def test_a_hook_denies_asks_or_stays_silent(hook, host):
    code, answer, _ = hook(host, before_shell(host, "cd a && touch forbidden"))
    verdict, message = decision(host, answer)
    assert (code, verdict) == (0, "deny")
    assert all(part in message for part in ("deny_it", "Not that.", "This."))

    _, answer, _ = hook(host, before_shell(host, "touch doubtful"))
    assert decision(host, answer)[0] == ("ask" if host == "claude" else "deny")

    silence = {} if host == "cursor" else None
    assert hook(host, before_shell(host, "touch watched")) == (0, silence, "")


def patch(path):
    return f"*** Begin Patch\n*** Add File: ok.py\n+x\n*** Update File: {path}\n*** End Patch"


@pytest.mark.parametrize(
    ("host", "event", "rule"),
    [
        ("cursor", tool_event("beforeMCPExecution", "query", '{"sql": "drop table t"}', command="npx db"), "no_drop"),
        ("cursor", tool_event("beforeMCPExecution", "query", '{"sql": "select'), "deny_it"),
        ("cursor", tool_event("preToolUse", "MCP:query", {"sql": "drop table t"}), "no_drop"),
        ("cursor", tool_event("preToolUse", "Shell", {"command": "touch doubtful"}), "ask_it"),
        ("cursor", {"hook_event_name": "beforeReadFile", "file_path": "/app/vendor/a"}, "no_vendor"),
        ("cursor", before_shell("cursor", "ls backups"), "no_backups"),
        ("gemini", tool_event("BeforeTool", "run_shell_command", {"command": "ls ../backups", "dir_path": "src"}), "no_backups"),
        ("codex", tool_event("PreToolUse", "apply_patch", {"command": patch("src/../vendor/a.py")}), "no_vendor"),
        ("codex", before_shell("codex", "touch learned"), "from_log"),
        ("codex", before_shell("codex", "cd a; older"), "from_old_log"),
        ("claude", {"tool_name": "Bash", "tool_input": {"command": "touch forbidden"}}, "deny_it"),
        ("claude", b"\xef\xbb\xbf" + json.dumps(before_shell("claude", "touch forbidden é"), indent=1, ensure_ascii=False).encode(), "deny_it"),
    ],
)  # fmt: skip
def test_each_form_of_a_call_reaches_its_rule(hook, host, event, rule):
    verdict, message = decision(host, hook(host, event)[1])
    assert verdict == "deny"
    assert f"rule {rule}" in message


def test_context_is_given_on_the_command_line(hook):
    event = tool_event("PreToolUse", "deploy", {})
    assert hook("claude", event, "--context", "env=dev")[1] is None
    assert decision("claude", hook("claude", event, "--context=env=prod")[1])[0] == "deny"


def test_an_event_about_no_tool_is_left_alone(hook):
    assert hook("claude", {"hook_event_name": "Stop"}, "--bundle", "missing") == (0, None, "")


def test_a_cached_hook_loads_nothing_heavy(hook):
    event = before_shell("claude", "touch forbidden")
    hook("claude", event)
    command = [sys.executable, "-X", "importtime", "-m", "scarc", "hook", "claude"]
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
    assert "deny_it" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "scarc.gate.matcher" in loaded
    assert not loaded & {"click", "lark", "z3", "rich", "nacl", "cryptography", "dataclasses"}
