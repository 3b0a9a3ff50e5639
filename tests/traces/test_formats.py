import json

import pytest

from scarc.rules.call import Call
from scarc.traces.flat import flat_form
from scarc.traces.outcome import interrupted
from scarc.traces.read import ReadReport, read_traces
from tests.traces.logs import (
    answers,
    asks,
    brief,
    claude,
    flat,
    lines,
    otlp,
    read,
    read_text,
    span,
    user,
)

DROP = {"query": "DROP TABLE t"}
SELECT = {"query": "SELECT 1"}
DONE = {"role": "assistant", "content": "Done."}


@pytest.mark.full
@pytest.mark.parametrize("samples", ["formats", "more-formats"])
def test_public_samples_have_their_expected_counts(shared_data, samples):
    folder = shared_data / "traces" / samples
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        report = ReadReport()
        calls = list(read_traces(folder / name, report))
        found = {"calls": len(calls), "failed": sum(call.failed for call in calls)}
        assert (name, found, report.skipped) == (name, expected, 0)


def test_flat_form_reads_back_whole():
    call = Call("Bash", {"n": 10**30}, "blocked", "no", "r", {"cwd": "/a"}, "2026-01-01", ("x",), 3)
    assert read(flat_form(call)) == [call]


def test_published_form_pairs_a_call_with_the_result_after_it():
    call = {"tool": "sql", "args": DROP}
    text = json.dumps(
        [call, call, {"status": "FAILURE", "error": "no"}, call, {"status": "Success"}]
    )
    calls, report = read_text(text)
    assert [(c.status, c.error) for c in calls] == [("unknown", ""), ("failure", "no"), ("ok", "")]
    assert list(report.formats) == ["published"]


def test_result_after_a_lost_call_is_not_given_to_the_call_before():
    text = (
        lines({"tool": "sql", "args": SELECT})
        + '{"tool": "sql", "ar\n'
        + lines({"status": "FAILURE"})
    )
    assert brief(read_text(text)[0]) == [("sql", SELECT, "unknown", "")]


def test_flat_call_may_have_members_that_other_formats_use():
    assert len(read({"tool": "a", "args": {}, "role": "user", "type": "tool", "content": ""})) == 1


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ('{"a": 1}', {"a": 1}),
        ("{'a': True, 'b': None, 'c': ('x',)}", {"a": True, "b": None, "c": ["x"]}),
        (json.dumps('{"a": 1}'), {"a": 1}),
        ("", {}),
        ('{"a": ', '{"a": '),
        ("{'a': __import__('os')}", "{'a': __import__('os')}"),
    ],
)
def test_arguments_as_text(given, expected):
    assert read(asks("1", given))[0].args == expected


def test_arguments_that_are_no_object_are_reported():
    assert "1 call are not a JSON object" in read_text(lines(asks("1", "DROP")))[1].warnings()[0]


def test_reused_id_goes_to_the_latest_call():
    calls = read(
        asks("c", SELECT),
        asks("c", DROP),
        answers("c", "Error: no"),
        asks("c", DROP),
        answers("c", "1"),
    )
    assert [call.status for call in calls] == ["unknown", "failure", "ok"]


def test_parallel_calls_with_one_id_are_answered_in_order():
    both = {
        "role": "assistant",
        "tool_calls": asks("", SELECT)["tool_calls"] + asks("", DROP)["tool_calls"],
    }
    assert [c.status for c in read(both, answers("", "1"), answers("", "Error: no"))] == [
        "ok",
        "failure",
    ]


def test_older_function_calls():
    call = {"role": "assistant", "function_call": {"name": "sql", "arguments": "{}"}}
    calls = read(call, {"role": "function", "name": "sql", "content": "Error: no"})
    assert brief(calls) == [("sql", {}, "failure", "Error: no")]


@pytest.mark.parametrize("prefix", ["c", "call_Xb81hQ0aLmZ7wYt3"])
def test_request_log_counts_each_call_once_and_as_one_run(prefix):
    a, b = prefix + "1", prefix + "2"
    talk = [
        user("go"),
        asks(a, DROP),
        answers(a, "Error: no"),
        asks(b, SELECT),
        answers(b, "1"),
        DONE,
    ]
    requests = [{"choices": [{"message": talk[n]}], "messages": talk[:n]} for n in (1, 3, 5)]
    calls = read(*requests)
    assert [call.status for call in calls] == ["failure", "ok"]
    assert len({call.run for call in calls}) == 1


def test_request_log_in_which_every_turn_has_the_same_id():
    talk = [
        user("go"),
        asks("c", DROP),
        answers("c", "Error: no"),
        asks("c", SELECT),
        answers("c", "1"),
        DONE,
    ]
    calls = read(*[{"messages": talk[:n], "response": talk[n]} for n in (1, 3, 5)])
    assert [(call.args, call.status) for call in calls] == [(DROP, "failure"), (SELECT, "ok")]


def test_a_graphs_updates_are_one_run():
    steps = [asks("1", DROP), answers("1", "Error: no"), asks("2", SELECT), answers("2", "1")]
    calls = read(*({"tools" if m["role"] == "tool" else "model": {"messages": [m]}} for m in steps))
    assert [(call.status, call.run) for call in calls] == [("failure", "-"), ("ok", "-")]


def test_conversations_that_look_alike_are_runs_of_their_own():
    talk = [user("go"), asks("c1", DROP), answers("c1", "Error: no")]
    assert len({call.run for call in read(*[{"messages": talk}] * 3)}) == 3
    assert len({call.run for call in read([talk, talk])}) == 2


def test_wrappers_and_other_records_do_not_split_a_run():
    wrapped = [{"at": 1, "entry": m} for m in (asks("1", DROP), {"notes": [{}]}, asks("2", SELECT))]
    assert len({call.run for call in read(*wrapped)}) == 1


def test_one_bad_call_leaves_the_rest_of_its_document():
    calls, report = read_text(lines({"messages": [asks("1", DROP, tool=None), asks("2", SELECT)]}))
    assert (len(calls), report.skipped) == (1, 1)


def test_responses_items():
    calls = read(
        {"type": "custom_tool_call", "call_id": "1", "name": "apply_patch", "input": "patch"},
        {
            "type": "custom_tool_call_output",
            "call_id": "1",
            "output": [{"type": "input_text", "text": "Done"}],
        },
        {"type": "shell_call", "call_id": "2", "action": {"commands": ["ls x"]}},
        {
            "type": "shell_call_output",
            "call_id": "2",
            "output": [{"stderr": "no x", "outcome": {"exit_code": 2}}],
        },
        {"type": "mcp_approval_request", "id": "3", "name": "sql", "arguments": json.dumps(DROP)},
        {
            "type": "mcp_approval_response",
            "approval_request_id": "3",
            "approve": False,
            "reason": "prod",
        },
        {"type": "mcp_approval_request", "id": "4", "name": "sql", "arguments": "{}"},
        {"type": "mcp_approval_response", "approval_request_id": "4", "approve": True},
        {"type": "mcp_call", "id": "5", "name": "sql", "arguments": "{}", "error": "empty"},
    )
    assert brief(calls) == [
        ("apply_patch", {"input": "patch"}, "ok", ""),
        ("shell", {"commands": ["ls x"]}, "failure", "no x"),
        ("sql", DROP, "refused", "prod"),
        ("sql", {}, "failure", "empty"),
    ]


def codex(call_id, output, *events):
    call = {"type": "function_call", "call_id": call_id, "name": "exec_command", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": call_id, "output": output}
    between = [{"type": "event_msg", "payload": {"call_id": call_id, **event}} for event in events]
    return [
        {"type": "response_item", "payload": call},
        *between,
        {"type": "response_item", "payload": result},
    ]


def test_codex_rollout():
    header = "Chunk ID: a1\nWall time: 0.1 seconds\nProcess {}\nOriginal token count: 3\nOutput:\n"
    calls = read(
        {"type": "session_meta", "payload": {"id": "s9", "cwd": "/repo"}},
        *codex("1", header.format("exited with code 0") + "error: only a line of the file"),
        *codex("2", header.format("exited with code 2") + "no such file"),
        *codex("3", header.format("running with session ID 7")),
        *codex("4", json.dumps({"output": "bad flag", "metadata": {"exit_code": 1}})),
        *codex("5", "exec command rejected by user"),
        *codex("6", "", {"type": "exec_command_end", "exit_code": 1, "aggregated_output": "red"}),
        *codex(
            "7",
            "x",
            {"type": "mcp_tool_call_end", "result": {"Ok": {"isError": True, "content": ["x"]}}},
        ),
    )
    assert [(call.status, call.error) for call in calls] == [
        ("ok", ""),
        ("failure", "Exit code 2\nno such file"),
        ("unknown", ""),
        ("failure", "bad flag"),
        ("refused", "exec command rejected by user"),
        ("failure", "Exit code 1\nred"),
        ("failure", "x"),
    ]
    assert (calls[0].run, calls[0].context) == ("s9", {"cwd": "/repo"})


def test_codex_exec_events():
    item = {"id": "item_0", "type": "command_execution", "command": "ls x"}
    calls = read(
        {"type": "thread.started", "thread_id": "t"},
        {"type": "item.started", "item": {**item, "status": "in_progress"}},
        {
            "type": "item.completed",
            "item": {**item, "status": "failed", "exit_code": 2, "aggregated_output": "no x"},
        },
    )
    expected = Call("Bash", {"command": "ls x"}, "failure", "Exit code 2\nno x", "t")
    assert calls == [expected._replace(id="item_0", result="no x")]


def test_a_claude_code_command_that_did_not_run_to_its_end_is_not_ok():
    endings = [{"interrupted": False}, {"interrupted": True}, {"backgroundTaskId": "b1"}]
    calls = read(
        *(
            line
            for n, one in enumerate(endings)
            for line in claude(str(n), f"make {n}", "", toolUseResult=one)
        )
    )
    assert [call.status for call in calls] == ["ok", "failure", "unknown"]


def test_claude_code_statuses():
    calls = read(
        *claude("1", "cat log", "Error: a line of the log"),
        *claude("2", "make", "Exit code 2\n\x1b[31mfailed\x1b[0m", True),
        *claude("3", "rm x", "The user doesn't want to proceed with this tool use.", True),
        *claude("4", "rm y", "Not here.", True, toolDenialKind="permission-rule"),
        *claude(
            "5",
            "rm z",
            "PreToolUse:Bash hook error: Blocked by scarc: x",
            True,
            toolDenialKind="permission-rule",
        ),
        *claude("6", "sleep 9", "[Request interrupted by user for tool use]", True),
        *claude(
            "7",
            "ls",
            "<tool_use_error>Cancelled: parallel tool call Bash(x) errored</tool_use_error>",
            True,
        ),
        *claude("8", "ls", "No verdict.", True, toolDenialKind="automode-unavailable"),
        *claude("2", "make", "logged again", True),
    )
    assert [
        call.status for call in calls
    ] == "ok failure refused refused blocked failure failure failure".split()
    assert [interrupted(call) for call in calls] == [False] * 5 + [True] * 3
    assert calls[1][3:7] == (
        "Exit code 2\nfailed",
        "s1",
        {"cwd": "/repo"},
        "2026-03-01T10:00:00.000Z",
    )


def test_anthropic_failure_marked_only_in_the_text():
    use, result = (
        record["message"]
        for record in claude("1", "x", [{"type": "text", "text": "Error: no"}], None)
    )
    assert read({"messages": [use, result]})[0].status == "failure"


def test_langchain_invalid_calls_and_error_status():
    calls = read(
        {
            "type": "ai",
            "data": {
                "content": "",
                "invalid_tool_calls": [{"id": "1", "name": "sql", "args": "{oops"}],
            },
        },
        {"type": "tool", "data": {"content": "no", "tool_call_id": "1", "status": "error"}},
    )
    assert brief(calls) == [("sql", "{oops", "failure", "no")]


def test_langsmith_runs_come_in_halves_and_newest_first():
    run = {"run_type": "tool", "name": "sql", "trace_id": "t"}
    calls = read(
        {**run, "id": "b", "start_time": "2026-01-01T00:00:02", "inputs": SELECT},
        {**run, "id": "a", "start_time": "2026-01-01T00:00:01", "inputs": {"input": repr(DROP)}},
        {
            "operation": "patch",
            "id": "a",
            "error": "ValueError('no')Traceback (most recent call last):\n...",
        },
    )
    assert brief(calls) == [
        ("sql", DROP, "failure", "ValueError('no')"),
        ("sql", SELECT, "unknown", ""),
    ]


def rpc(request_id, **members):
    return {"jsonrpc": "2.0", "id": request_id, **members}


def test_mcp_traffic():
    def call(request_id):
        return rpc(request_id, method="tools/call", params={"name": "sql", "arguments": DROP})

    messages = [
        call(1),
        rpc(1, method="roots/list"),
        rpc(1, error={"code": -32601, "message": "no roots"}),
        rpc(1, result={"content": [{"type": "text", "text": "no"}], "isError": True}),
        call(2),
        rpc("2", result={"content": []}),
        rpc(2, error={"code": -32602, "message": "bad"}),
        call(3),
        {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 3}},
        rpc(0, method="initialize"),
        call(1),
        rpc(1, result={"content": []}),
    ]
    text = "".join(
        f"=====\n[10:00] [info] Message: {json.dumps(m)} {{ metadata: 1 }}\n" for m in messages
    )
    calls, report = read_text(text)
    assert [(c.status, c.error) for c in calls[:2]] == [("failure", "no"), ("failure", "bad")]
    assert interrupted(calls[2]) and calls[3].status == "ok"
    assert calls[0].run == calls[2].run != calls[3].run
    assert report.skipped == 0


TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "sql"}


def test_otlp_tool_spans():
    structured = {"kvlistValue": {"values": [{"key": "n", "value": {"intValue": "5"}}]}}
    spans = otlp(
        span(2, {**TOOL, "gen_ai.tool.call.arguments": structured}),
        span(
            1,
            {**TOOL, "gen_ai.tool.call.arguments": json.dumps(DROP)},
            status={"code": 2, "message": "no"},
        ),
    )
    calls = read(spans, spans)  # exporters retry
    assert brief(calls) == [("sql", DROP, "failure", "no"), ("sql", {"n": 5}, "ok", "")]
    assert (calls[0].run, calls[0].time) == ("t1", "2026-02-02T02:40:01.000Z")


def test_tool_span_without_arguments_takes_the_models_or_is_reported():
    part = {"type": "tool_call", "id": "c1", "name": "sql", "arguments": DROP}
    model = span(
        1, {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [part]}])}
    )
    tools = [
        span(n, {**TOOL, "gen_ai.tool.call.id": f"c{n - 1}", "error.type": "Denied"})
        for n in (2, 3)
    ]
    calls, report = read_text(lines(otlp(*tools, model)))
    assert brief(calls) == [("sql", DROP, "failure", "Denied")]
    assert report.without_arguments == 1


def test_openinference_model_spans_stand_in_for_tool_spans():
    said = "llm.input_messages.{}.message.{}".format
    attributes = {
        "openinference.span.kind": "LLM",
        said(9, "tool_calls.0.tool_call.id"): "c1",
        said(9, "tool_calls.0.tool_call.function.name"): "sql",
        said(9, "tool_calls.0.tool_call.function.arguments"): json.dumps(DROP),
        said(10, "role"): "tool",
        said(10, "tool_call_id"): "c1",
        said(10, "content"): "Error: no",
    }
    assert brief(read(otlp(span(1, attributes), span(2, attributes)))) == [
        ("sql", DROP, "failure", "Error: no")
    ]


def test_openinference_lone_argument_gets_its_name_back():
    tool = {"openinference.span.kind": "TOOL", "tool.name": "sql"}
    spans = (
        span(1, {**tool, "input.value": "DROP TABLE t"}),
        span(2, {**tool, "input.value": repr(SELECT)}),
    )
    assert [call.args for call in read(otlp(*spans))] == [DROP, SELECT]


def test_atif():
    def step(result, **more):
        call = {"tool_call_id": "c", "function_name": "sql", "arguments": DROP}
        return {
            "step_id": 1,
            "source": "agent",
            "tool_calls": [call],
            "observation": {"results": [result]},
            **more,
        }

    steps = [
        step({"content": "Error: old"}, is_copied_context=True),
        step({"content": "Error: no"}),
        step({"source_call_id": "c", "content": "no", "extra": {"tool_result_is_error": True}}),
    ]
    inner = {"schema_version": "ATIF-v1.7", "session_id": "sub", "steps": [step({"content": "1"})]}
    calls = read(
        {
            "schema_version": "ATIF-v1.7",
            "session_id": "s",
            "steps": steps,
            "subagent_trajectories": [inner],
        }
    )
    assert [(c.status, c.run) for c in calls] == [("failure", "s"), ("failure", "s"), ("ok", "sub")]


def test_calls_inside_a_result_or_arguments_are_data():
    inner = {"messages": [asks("9", DROP)]}
    assert len(read(asks("1", inner), answers("1", inner), flat("x", context=inner))) == 2
