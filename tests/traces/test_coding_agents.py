"""The logs of coding agents, in the variants that their versions and modes write."""

import pytest

from scarc.traces.formats.codex_scripts import lone_call
from scarc.traces.outcome import interrupted
from tests.traces.logs import brief, read

LS = {"command": "ls x"}
PATCH = "*** Begin Patch\n*** Add File: /a\n+b\n*** End Patch\n"


def script(source, state, output, *events):
    call = {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": source}
    text = f"Script {state}\nWall time 0.1 seconds\nOutput:\n{output}"
    ended = {"type": "custom_tool_call_output", "call_id": "c", "output": text}
    return [
        {"type": "response_item", "payload": call},
        *({"type": "event_msg", "payload": event} for event in events),
        {"type": "response_item", "payload": ended},
    ]


def command(name, code, started=1):
    item = {
        "type": "CommandExecution",
        "id": f"exec-{name}",
        "command": ["/bin/zsh", "-lc", name],
        "cwd": "file:///my%20repo",
        "aggregated_output": "Error: said",
        "exit_code": code,
    }
    return {"type": "item_completed", "item": item, "started_at_ms": started}


def test_codex_items_stand_for_their_script_in_the_order_begun():
    calls = read(*script("…", "completed", "", command("b", 0, 2), command("a", 2, 1)))
    assert brief(calls) == [
        ("exec_command", {"cmd": "a"}, "failure", "Exit code 2\nError: said"),
        ("exec_command", {"cmd": "b"}, "ok", ""),
    ]
    assert calls[0].context == {"cwd": "/my repo"}


def test_codex_item_after_its_script_has_yielded():
    late = {"type": "event_msg", "payload": command("a", 1)}
    calls = read(*script('tools.exec_command({cmd: "a"})', "running with cell ID 1", ""), late)
    assert [(call.args, call.status) for call in calls] == [({"cmd": "a"}, "failure")]


def test_codex_patch_is_rebuilt_from_its_changes():
    changes = {"/a": {"type": "add", "content": "b\n"}}
    event = {"type": "patch_apply_end", "call_id": "exec-1", "success": True, "changes": changes}
    assert brief(read(*script("…", "completed", "", event))) == [
        ("apply_patch", {"input": PATCH}, "ok", "")
    ]


@pytest.mark.parametrize(
    ("state", "output", "tool", "status"),
    [
        ("completed", "no such file", "exec_command", "unknown"),
        ("completed", '{"exit_code": 1, "output": "no"}', "exec_command", "failure"),
        ("failed", 'Script error:\nexec_command failed: Rejected("x")', "exec_command", "refused"),
        ("failed", "Script error:\nReferenceError: r is not defined", "exec", "failure"),
    ],
)
def test_codex_script_without_items(state, output, tool, status):
    calls = read(*script('text(await tools.exec_command({cmd: "a"}))', state, output))
    assert [(call.tool, call.status) for call in calls] == [(tool, status)]


def test_codex_item_of_a_direct_call_is_that_call():
    arguments = '{"cmd": "a", "workdir": "src"}'
    call = {"type": "function_call", "call_id": "exec-a", "name": "x", "arguments": arguments}
    (found,) = read(
        {"type": "session_meta", "payload": {"id": "child", "forked_from_id": "parent"}},
        {"type": "session_meta", "payload": {"id": "parent", "cwd": "/repo"}},
        {"type": "response_item", "payload": call},
        {"type": "event_msg", "payload": command("a", 1)},
    )
    assert (found.status, found.run, found.context) == ("failure", "child", {"cwd": "/repo/src"})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "tools.a({b: 'x: y', c: [1, true,], \"d\": `z`,})",
            {"b": "x: y", "c": [1, True], "d": "z"},
        ),
        ('const p = "x\\n"; text(await tools.a(p));', {"input": "x\n"}),
        ('tools.a("x" + y)', None),
        ("tools.a({b})", None),
        ("tools.a({b: `${c}`})", None),
        ("tools.a({}); tools.a({})", None),
    ],
)
def test_only_arguments_that_are_written_out_are_taken_from_a_script(source, expected):
    assert lone_call(source) == (expected and ("a", expected))


@pytest.mark.parametrize(
    ("status", "response", "expected"),
    [
        ("success", {"output": "Output: Exit Code: 1\nmore\nProcess Group PGID: 7"}, ("ok", "")),
        ("success", {"output": "Output: no\nExit Code: 2\nProcess Group PGID: 7"}, ("failure", "")),
        (
            "success",
            {"output": "Command: a\nDirectory: .\nOutput: no\nExit Code: 1\nSignal: (none)"},
            ("failure", ""),
        ),
        ("success", {"output": "Output: \nError: (none)\nExit Code: 0\nSignal: 0"}, ("ok", "")),
        (
            "cancelled",
            {"error": "[Operation Cancelled] Reason: User denied execution."},
            ("refused", "person"),
        ),
        ("cancelled", {"error": "[Operation Cancelled] Reason: User cancelled."}, ("failure", "")),
    ],
)
def test_gemini_cli_session(status, response, expected):
    asked = {"id": "1", "name": "run_shell_command", "args": LS, "status": "scheduled"}
    ended = asked | {"status": status, "result": [{"functionResponse": {"response": response}}]}
    message = {"type": "gemini", "toolCalls": [ended]}
    (call,) = read(
        {"sessionId": "s", "projectHash": "h"},
        {"type": "gemini", "toolCalls": [asked]},
        message,
        {"$set": {"messages": [message]}},
    )
    assert (call.status, call.by, call.run) == (*expected, "s")
    assert interrupted(call) == (status == "cancelled" and not call.by)


def test_gemini_cli_stream():
    calls = read(
        {"type": "init", "session_id": "s", "model": "m"},
        {"type": "tool_use", "tool_name": "sh", "tool_id": "1", "parameters": LS},
        {"type": "tool_result", "tool_id": "1", "status": "error", "error": {"message": "no"}},
    )
    assert (brief(calls), calls[0].run) == ([("sh", LS, "failure", "no")], "s")


def test_opencode_events():
    def event(call_id, **state):
        part = {"type": "tool", "tool": "bash", "callID": call_id, "sessionID": "s"}
        return {"type": "tool_use", "part": part | {"state": {"input": LS, **state}}}

    calls = read(
        event("1", status="pending", input={}),
        event("1", status="running"),
        event("1", status="completed", output="no", metadata={"exit": 2}),
        event("2", status="completed", output="timeout", metadata={"exit": None}),
        event("3", status="error", error="The user rejected permission to use this tool call."),
        event("4", status="completed", output="Error: a line", metadata={"exit": 0}),
    )
    assert [call.status for call in calls] == ["failure", "failure", "refused", "ok"]
    assert (calls[2].by, calls[0].args, calls[0].run) == ("person", LS, "s")


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ({"success": True, "result": {"content": "no\n<exited with exit code 2>"}}, "failure"),
        ({"success": True, "result": {"content": "Error: a line"}}, "ok"),
        ({"success": False, "error": {"code": "denied", "message": "By a rule"}}, "refused"),
    ],
)
def test_copilot_cli(ending, status):
    request = {"toolCallId": "1", "name": "bash", "arguments": LS}
    (call,) = read(
        {"type": "session.start", "data": {"sessionId": "s", "context": {"cwd": "/a"}}},
        {"type": "assistant.message", "data": {"toolRequests": [request]}},
        {"type": "tool.execution_start", "data": request | {"toolName": "bash"}},
        {"type": "tool.execution_complete", "data": {"toolCallId": "1", **ending}},
    )
    assert (call.status, call.by, call.run, call.context) == (status, "", "s", {"cwd": "/a"})


def test_cursor():
    def events(key, args, result):
        common = {"type": "tool_call", "call_id": key, "session_id": "s"}
        yield common | {"subtype": "started", "tool_call": {key: {"args": args}}}
        yield common | {"subtype": "completed", "tool_call": {key: {"result": result}}}

    reply = {"success": {"isError": True, "content": [{"text": {"text": "no"}}]}}
    calls = read(
        *events("shellToolCall", LS | {"parsingResult": {}}, {"rejected": {"reason": "No."}}),
        *events("mcpToolCall", {"toolName": "refund", "args": {"n": 1}}, reply),
        *events("readToolCall", {"path": "a"}, {"error": {"errorMessage": "gone"}}),
    )
    assert brief(calls) == [
        ("Shell", LS, "refused", "No."),
        ("refund", {"n": 1}, "failure", "no"),
        ("Read", {"path": "a"}, "failure", "gone"),
    ]


@pytest.mark.parametrize(("source", "by"), [("user", "person"), ("hook", "")])
def test_openhands_rejection(source, by):
    common = {"id": "e", "source": "agent", "tool_call_id": "1", "tool_name": "terminal"}
    (call,) = read(
        common | {"kind": "ActionEvent", "tool_call": {"arguments": '{"command": "ls x"}'}},
        common | {"kind": "UserRejectObservation", "rejection_source": source},
    )
    assert (call.args, call.status, call.by) == (LS, "refused", by)


def test_openhands_before_its_sdk():
    extras = {"metadata": {"exit_code": 2}}
    history = [
        {"id": 0, "source": "user", "action": "message", "args": {"content": "go"}},
        {"id": 1, "source": "agent", "action": "run", "args": LS},
        {"id": 2, "source": "agent", "observation": "run", "cause": 1, "extras": extras},
    ]
    assert brief(read({"history": history})) == [("run", LS, "failure", "Exit code 2")]
