import json
import subprocess
import sys
from pathlib import Path

import pytest

from scarc.signing.sign import sign
from scarc.trust.locations import state_folder, trust_path
from tests.integrations.hooks.events import HOSTS, before_shell, decision, tool_event

HARMLESS = before_shell("claude", "ls")


def assert_blocked(result, cause):
    code, _, complaint = result
    assert code == 2
    assert complaint.startswith("Blocked by scarc")
    assert cause in complaint
    assert "For the user" in complaint


@pytest.mark.parametrize("host", HOSTS)
def test_no_bundle(hook, host):
    result = hook(host, before_shell(host, "ls"))
    assert_blocked(result, "scars.bundle")
    assert decision(host, result[1])[0] == "deny"


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (b"", "not a JSON object"),
        (b'{"tool_name": "Bash", "tool_in', "not a JSON object"),
        (b"[1]", "not a JSON object"),
        (b'{"tool_name": "Bash", "tool_input": {"command": "a", "command": "b"}}', "distinct keys"),
        (b'{"tool_input": ' + b"[" * 200_000, "limit"),
        ({"hook_event_name": "PreToolUse"}, "lacks tool_name"),
        ({"hook_event_name": "PreToolUse", "tool_name": "Bash"}, "tool_input"),
        ({"hook_event_name": "beforeShellExecution"}, "no command"),
    ],
    ids=range(8),
)
def test_a_broken_event(hook, event, cause):
    assert_blocked(hook("claude", event), cause)


def test_a_wrong_option(hook):
    assert_blocked(hook("claude", HARMLESS, "--bundel", "x"), "--bundel")


@pytest.mark.parametrize("module", ["json", "nacl"])
def test_a_module_that_cannot_be_imported(signed, hook, module):
    (signed / "broken").mkdir()
    (signed / "broken" / f"{module}.py").write_text("raise ImportError('half installed')")
    assert_blocked(hook("claude", HARMLESS, PYTHONPATH="broken"), "half installed")


def test_the_deadline():
    command = [Path(sys.executable).with_name("scarc"), "hook", "claude", "--deadline", "0.1"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:  # its input never ends
        assert_blocked((process.wait(60), None, process.stderr.read()), "within 0.1 s")


def test_the_cache_outlives_no_change_to_bundle_or_trust(signed, hook):
    bundle, trust = signed / "scars.bundle", Path(trust_path())
    first, keys = bundle.read_bytes(), trust.read_text()
    assert hook("claude", HARMLESS) == (0, None, "")

    trust.write_text("")
    assert "trust" in hook("claude", HARMLESS)[1]["systemMessage"]
    trust.write_text(keys)

    bundle.write_bytes(first[:-40])
    assert "scars.bundle" in hook("claude", HARMLESS)[1]["systemMessage"]

    bundle.write_bytes(first)
    (signed / "scars" / "more.scar").write_text("Constraint no_reading { block (Read) }")
    sign()
    assert "no_reading" in json.dumps(hook("claude", tool_event("PreToolUse", "Read", {})))

    bundle.write_bytes(first)
    assert "generation 2" in hook("claude", HARMLESS)[1]["systemMessage"]
    assert "no_reading" in json.dumps(hook("claude", tool_event("PreToolUse", "Read", {})))


def test_a_damaged_cache_is_made_again(signed, hook):
    event = before_shell("claude", "touch forbidden")
    expected = hook("claude", event)
    (cache,) = Path(state_folder()).glob("cache/" + "?" * 32 + "/*")
    cache.write_bytes(cache.read_bytes().replace(b"forbidden", b"permitted"))
    assert hook("claude", event) == expected


def test_a_fault_after_a_tool_blocks_nothing(hook):
    event = tool_event("PostToolUse", "Bash", {"command": "ls"}, tool_response={})
    code, answer, complaint = hook("claude", event, "--record", "calls.jsonl")
    assert (code, answer) == (0, None)
    assert "not recorded" in complaint
