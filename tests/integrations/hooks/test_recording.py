import json

import pytest

from scarc.integrations.hooks.event import Event
from scarc.integrations.hooks.results import outcome_in
from tests.integrations.hooks.events import before_shell, decision, tool_event


def records(project):
    return [json.loads(line) for line in (project / "calls.jsonl").read_text().splitlines()]


def test_each_call_is_recorded_once_with_its_result(signed, hook, scarc):
    watched = {"command": "touch watched"}
    failing = {"command": "psql postgres://app:hunter2hunter2@db/shop"}
    for event in (
        before_shell("claude", "touch forbidden"),
        tool_event("PreToolUse", "Bash", watched),
        tool_event("PostToolUse", "Bash", watched, tool_response={"stdout": "Error: just text"}),
        tool_event("PostToolUseFailure", "Bash", failing, error="Exit code 2\nno such database"),
    ):
        hook("claude", event, "--record", "calls.jsonl")
    found = records(signed)
    assert [(one["status"], one.get("rules")) for one in found] == [
        ("blocked", ["deny_it"]),
        ("ok", ["watch_it"]),
        ("failure", None),
    ]
    assert {(one["run"], one["generation"], one["context"]["cwd"]) for one in found} == {
        ("s1", 1, "/app")
    }
    assert "hunter2" not in json.dumps(found)
    assert (signed / "calls.jsonl").stat().st_mode & 0o777 == 0o600
    assert "watch_it" in scarc("stats", "calls.jsonl").stdout


def test_cursor_s_report_of_our_own_denial_is_no_second_record(signed, hook):
    args, denied = {"command": "touch forbidden"}, {"failure_type": "permission_denied"}
    hook("cursor", before_shell("cursor", args["command"]), "--record", "calls.jsonl")
    hook(
        "cursor",
        tool_event("postToolUseFailure", "Shell", args, **denied),
        "--record",
        "calls.jsonl",
    )
    assert [one["status"] for one in records(signed)] == ["blocked"]


def test_a_full_disk_changes_no_verdict(signed, hook):
    code, answer, _ = hook(
        "claude", before_shell("claude", "touch forbidden"), "--record", "/dev/full"
    )
    assert (code, decision("claude", answer)[0]) == (0, "deny")


GEMINI_FAILURE = {
    "llmContent": "<untrusted_context>\nOutput: no\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>",
    "returnDisplay": "no",
}


def outcome(host, name, tool, **fields):
    return outcome_in(Event(json.dumps(tool_event(name, tool, {}, **fields)).encode()), host, tool)


@pytest.mark.parametrize(
    ("host", "name", "tool", "fields", "expected"),
    [
        ("claude", "PostToolUseFailure", "Bash", {"error": "x", "is_interrupt": True}, ("failure", "Cancelled before it finished")),
        ("gemini", "AfterTool", "run_shell_command", {"tool_response": GEMINI_FAILURE}, ("failure", "Exit Code: 2\nno")),
        ("claude", "PostToolUse", "Bash", {"tool_response": {"stdout": "", "interrupted": True}}, ("failure", "Cancelled before it finished")),
        ("claude", "PostToolUse", "Bash", {"tool_response": {"interrupted": False, "backgroundTaskId": "b1"}}, ("unknown", "")),
        ("claude", "PostToolUse", "Bash", {"tool_response": {"interrupted": False, "timedOutAfterMs": 120000}}, ("unknown", "")),
        ("claude", "PostToolUse", "Agent", {"tool_response": {"status": "async_launched"}}, ("unknown", "")),
        ("claude", "PostToolUse", "Grep", {"tool_response": {"timedOut": True}}, ("failure", "Cancelled before it finished")),
        ("claude", "PostToolUse", "mcp__jobs__get", {"tool_response": {"interrupted": True}}, ("ok", "")),
        ("gemini", "AfterTool", "run_shell_command", {"tool_response": {"llmContent": "<untrusted_context>\nCommand was automatically cancelled.\n</untrusted_context>"}}, ("failure", "Command was automatically cancelled.")),
        ("gemini", "AfterTool", "run_shell_command", {"tool_response": {"llmContent": "Command was cancelled by user before it could start."}}, ("failure", "Command was cancelled by user before it could start.")),
        ("gemini", "AfterTool", "run_shell_command", {"tool_response": {"llmContent": "Command is running in background. PID: 7."}}, ("unknown", "")),
        ("gemini", "AfterTool", "run_shell_command", {"tool_response": {"llmContent": "Output: Command moved to background"}}, ("ok", "")),
        ("cursor", "postToolUseFailure", "Shell", {"error_message": "Timed out", "failure_type": "timeout"}, ("failure", "Timed out")),
        ("gemini", "AfterTool", "read_file", {"tool_response": GEMINI_FAILURE}, ("ok", "")),
        ("gemini", "AfterTool", "read_file", {"tool_response": {"error": {"message": "gone"}}}, ("failure", "gone")),
        ("cursor", "postToolUse", "Shell", {"tool_output": '{"exitCode": 1, "stderr": "no"}'}, ("failure", "no")),
        ("cursor", "postToolUse", "Read", {"tool_output": '{"error": "a field"}'}, ("ok", "")),
        ("cursor", "postToolUseFailure", "Shell", {"error_message": "no", "failure_type": "permission_denied"}, ("refused", "no")),
        ("codex", "PostToolUse", "Bash", {"tool_response": "Error: just text"}, ("unknown", "")),
        ("codex", "PostToolUse", "mcp__db__query", {"tool_response": {"isError": True, "content": [{"type": "text", "text": "no"}]}}, ("failure", "no")),
    ],
)  # fmt: skip
def test_each_host_s_results(host, name, tool, fields, expected):
    assert outcome(host, name, tool, **fields) == expected


@pytest.mark.parametrize(
    ("code", "expected"), [(0, ("ok", "")), (2, ("failure", "Exit code 2\nno"))]
)
def test_codex_s_exit_code_comes_from_its_transcript(tmp_path, code, expected):
    items = [{"id": "t1", "exit_code": code}, {"id": "t2", "exit_code": 1, "output": "t1"}]
    lines = [json.dumps({"type": "event_msg", "payload": {"item": item}}) for item in items]
    (transcript := tmp_path / "rollout.jsonl").write_text(
        "\n".join([*lines, '{"call_id": "t1", "cu'])
    )
    fields = {"tool_response": "no", "transcript_path": str(transcript)}
    assert outcome("codex", "PostToolUse", "Bash", **fields) == expected


def test_a_call_that_ran_is_recorded_though_the_gate_is_too_slow(signed, hook):
    (signed / "slow").mkdir()
    (signed / "slow" / "nacl.py").write_text("import time; time.sleep(60)")
    event = tool_event("PostToolUseFailure", "Bash", {"command": "make"}, error="Exit code 2")
    options = "--record", "calls.jsonl", "--deadline", "2"
    code, _, complaint = hook("claude", event, *options, PYTHONPATH="slow")
    assert code == 0 and "rules were not recorded" in complaint
    assert [(one["args"], one["status"]) for one in records(signed)] == [
        ({"command": "make"}, "failure")
    ]
