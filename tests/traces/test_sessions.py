"""Logs that lie in several files, and files whose calls cannot be read."""

import json

import pytest

from scarc.errors import InputError
from scarc.traces.read import ReadReport, read_part, read_traces, trace_parts
from scarc.traces.zstandard import zstd
from tests.traces.logs import asks, claude, flat, lines, read, read_text, user


def session(name, *calls):
    return lines(
        *(
            record | {"sessionId": name, "timestamp": f"2026-03-01T10:00:0{second}.000Z"}
            for command, second in calls
            for record in claude(f"toolu_0123456789{command}", command, "")
        )
    )


def commands(calls):
    return "".join(call.args["command"] for call in calls)


def test_a_resumed_sessions_calls_count_once(tmp_path):
    (tmp_path / "1.jsonl").write_text(session("one", ("a", 1)))
    (tmp_path / "2.jsonl").write_text(session("two", ("a", 1), ("b", 2)))
    report = ReadReport()
    assert (commands(read_traces(tmp_path, report)), report.calls) == ("ab", 2)
    parts = trace_parts(tmp_path)
    assert commands(call for part in parts for call in read_part(part, ReadReport())) == "ab"


def test_a_subagents_calls_take_their_place_in_the_run(tmp_path):
    (tmp_path / "s" / "subagents").mkdir(parents=True)
    (tmp_path / "s" / "subagents" / "agent-1.jsonl").write_text(session("s", ("b", 2)))
    (tmp_path / "s.jsonl").write_text(session("s", ("a", 1), ("c", 3)))
    assert commands(read_traces(tmp_path)) == "abc"
    assert commands(read_traces(tmp_path / "s")) == "b"


def test_a_file_for_each_event(tmp_path):
    common = {"id": "e", "source": "agent", "tool_call_id": "1", "tool_name": "terminal"}
    (tmp_path / "event-9-a.json").write_text(json.dumps(common | {"kind": "ActionEvent"}))
    (tmp_path / "event-10-b.json").write_text(json.dumps(common | {"kind": "AgentErrorEvent"}))
    assert [(call.status, call.run) for call in read_traces(tmp_path)] == [
        ("failure", str(tmp_path))
    ]


def test_a_records_files_are_read_oldest_first(tmp_path):
    for name, command in (("r", "c"), ("r.10", "b"), ("r.1", "a")):
        (tmp_path / name).write_text(lines(flat(command)))
    assert commands(read_traces(sorted(tmp_path.iterdir()))) == "abc"
    assert commands(read_traces(tmp_path / "r", report := ReadReport())) == "c"
    assert "r.1, which was not named" in report.warnings()[0]


def test_zstd_in_several_frames_and_cut_off():
    log = lines(*(flat(str(number)) for number in range(9000))).encode()
    packed = zstd.compress(log[:300_000]) + zstd.compress(log[300_000:])
    assert len(read_text(packed)[0]) == 9000
    calls, report = read_text(packed[:-20])
    assert len(calls) > 4000 and "zstd data that is cut off" in report.first_skipped


@pytest.mark.parametrize("known", [[asks("1", {})], claude("1", "ls", "a")[:1]])
@pytest.mark.parametrize(
    "record",
    [
        {"role": "assistant", "content": [{"type": "toolCall", "name": "a", "arguments": {}}]},
        {"role": "assistant", "toolUses": [{"name": "a"}]},
        {"role": "assistant", "content": '<tool_call>{"name": "a"}</tool_call>'},
        {"step": {"tool_call": {"tool_name": "a", "tool_input": {}}}},
        {"name": "a", "arguments": {}},
        {"type": "response_item", "payload": {"type": "browser_call", "call_id": "2"}},
    ],
    ids=range(6),
)
def test_a_call_in_an_unknown_shape_beside_known_ones_is_reported(known, record):
    calls, report = read_text(lines(*known, record, record))
    assert len(calls) == 1
    assert report.warnings() == [
        "Skipped what looks like 2 tool calls in a shape that scarc does not read, "
        "the first at standard input:2."
    ]


def test_an_unknown_call_in_the_same_message_as_a_known_one_is_reported():
    asked, answered = claude("1", "ls", "a")
    asked["message"]["content"].append({"type": "remote_tool_use", "name": "a", "input": {}})
    assert read_text(lines(asked, answered))[1].unknown_calls == 1


def test_notes_about_a_call_that_was_read_are_not_reported():
    asked, answered = claude("1", "ls", '{"type": "tool_call", "name": "a"}')
    note = {"type": "control_request", "request": {"tool_name": "a", "input": {}, "id": "1"}}
    search = {"type": "response_item", "payload": {"type": "web_search_call", "action": {}}}
    assert read_text(lines(asked, note, answered, search))[1].warnings() == []


@pytest.mark.parametrize(
    "record",
    [
        {"role": "assistant", "content": [{"type": "toolCall", "name": "a", "arguments": {}}]},
        {"role": "assistant", "toolUses": [{"name": "a"}]},
        {"event": "step", "tool_name": "a", "tool_input": {}},
        {"body": json.dumps({"kind": "function-call", "name": "a"})},
        {"from": "gpt", "value": '<tool_call>{"name": "a"}</tool_call>'},
        {"role": "assistant", "tool_calls": [{"id": "1", "called": "a"}]},
    ],
    ids=range(6),
)
def test_calls_in_an_unknown_shape_are_an_error_even_in_a_folder(tmp_path, record):
    (tmp_path / "known.jsonl").write_text(lines(flat("ls")))
    (tmp_path / "new.jsonl").write_text(lines(user("go"), record))
    with pytest.raises(InputError, match=r"new\.jsonl:2 seems to hold tool calls"):
        list(read_traces(tmp_path))


def test_a_conversation_without_calls_is_no_error():
    tools = [{"type": "function", "function": {"name": "a", "parameters": {}}}]
    talk = [user('{"tool": "a", "args": {}}'), {"role": "assistant", "tool_calls": []}]
    usage = {"server_tool_use": {"web_search_requests": 0}, "tool_calls": 0}
    hooks = {"PreToolUse": [{"matcher": "*", "hooks": []}]}
    assert read({"tools": tools, "messages": talk, "usage": usage, "hooks": hooks}) == []


def test_a_file_without_calls_is_not_called_empty():
    with pytest.raises(InputError, match="holds no tool calls"):
        read({"spanId": "1", "attributes": {"http.method": "GET"}})
