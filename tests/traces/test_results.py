"""What rules that see the run need of every reader: ids, results, runs and order."""

import json

import pytest

from scarc.rules.call import NO_RESULT, Call
from scarc.traces import ledger
from scarc.traces.flat import flat_form
from scarc.traces.recorder import Recorder
from tests.traces.logs import answers, asks, claude, flat, lines, otlp, read, span

BLOCKS = [{"type": "text", "text": "one row"}]
RPC = {"jsonrpc": "2.0", "id": "c"}
MCP_CALL = RPC | {"method": "tools/call", "params": {"name": "sql"}}
TOOL = {"gen_ai.tool.name": "sql", "gen_ai.tool.call.id": "c", "gen_ai.tool.call.arguments": "{}"}
LOGS = {
    "flat": [flat("x", id="c", result="one row")],
    "published": [{"tool": "a", "args": {}, "id": "c"}, {"status": "SUCCESS", "result": "one row"}],
    "chat": [asks("c", {}), answers("c", BLOCKS)],
    "claude": claude("c", "x", BLOCKS),
    "anthropic": [record["message"] for record in claude("c", "x", BLOCKS)],
    "mcp": [MCP_CALL, RPC | {"result": {"content": BLOCKS}}],
    "otel": [otlp(span(1, TOOL | {"gen_ai.tool.call.result": "one row"}))],
    "langchain": [asks("c", {}), {"type": "tool", "tool_call_id": "c", "content": "one row"}],
    "langsmith": [
        {"run_type": "tool", "id": "c", "name": "a", "inputs": {}, "outputs": {"output": "one row"}}
    ],
    "responses": [
        {"type": "function_call", "call_id": "c", "name": "a", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "one row"},
    ],
    "pydantic": [
        {"part_kind": "tool-call", "tool_name": "a", "args": {}, "tool_call_id": "c"},
        {"part_kind": "tool-return", "tool_call_id": "c", "content": "one row"},
    ],
}


@pytest.mark.parametrize("name", LOGS)
def test_every_format_gives_the_id_the_result_and_a_run(name):
    (call,) = read(*LOGS[name])
    assert (call.id, call.result, bool(call.run)) == ("c", "one row", True)


def test_an_mcp_result_is_its_structured_content():
    reply = {"content": BLOCKS, "structuredContent": {"rows": 1}}
    assert read(MCP_CALL, RPC | {"result": reply})[0].result == {"rows": 1}
    assert read(asks("c", {}), answers("c", reply))[0].result == {"rows": 1}


def test_no_result_is_not_null():
    calls = read(flat("a"), flat("b", result=None), otlp(span(1, TOOL)))
    assert [call.result for call in calls] == [NO_RESULT, None, NO_RESULT]


def test_calls_recorded_as_they_ended_come_as_they_began():
    logged = [("b", "r", 3), ("x", "other", 1), ("a", "r", 2), ("c", "r", 4)]
    calls = read(*(flat(name, run=run, time=second) for name, run, second in logged))
    assert [call.args["command"] for call in calls] == ["a", "x", "b", "c"]


def test_a_call_without_a_result_does_not_hold_all_later_results(monkeypatch):
    monkeypatch.setattr(ledger, "MAX_WAITING_CHARACTERS", 100)
    calls = read(asks("1", {}), asks("2", {}), answers("2", "x" * 200), answers("1", "late"))
    assert [call.status for call in calls] == ["unknown", "ok"]


def test_results_are_printed_only_on_request(scarc):
    log = lines(flat("env", result={"password": "swordfish", "n": 1}))
    assert "result" not in json.loads(scarc("traces", "-", stdin=log).stdout)
    assert "swordfish" in scarc("traces", "--results", "-", stdin=log).stdout
    printed = scarc("traces", "--results", "--scrub", "-", stdin=log).stdout
    assert json.loads(printed)["result"] == {"password": "REDACTED", "n": 1}


def test_results_are_recorded_only_on_request_and_only_whole():
    records, call = [], Call("a", {}, "ok", result={"password": "swordfish", "n": (1,)})
    Recorder(records.append).write(call)
    for result in (call.result, None, NO_RESULT, "word " * 10**6):
        Recorder(records.append, results=True).write(call._replace(result=result))
    kept = [record.get("result", "none") for record in records]
    assert kept == ["none", {"password": "REDACTED", "n": [1]}, None, "none", "none"]


@pytest.mark.parametrize(
    ("words", "mark", "by"),
    [
        ("The user doesn't want to proceed with this tool use.", None, "person"),
        ("Use the other folder.", "user-rejected", "person"),
        (
            'exec_command failed: CreateProcess { "Rejected(\\"rejected by user\\")" }',
            None,
            "person",
        ),
        ("This command requires approval", "user-rejected", ""),
        ("Allow this call? scarc asks because of rule ask_it.", "user-rejected", ""),
        ("Permission to use Bash has been denied.", None, ""),
        ("Not here.", "permission-rule", ""),
        ("[Request interrupted by user for tool use]", None, ""),
    ],
)
def test_who_refused(words, mark, by):
    (call,) = read(*claude("1", "rm x", words, True, toolDenialKind=mark))
    assert call.by == by == read(flat_form(call))[0].by
