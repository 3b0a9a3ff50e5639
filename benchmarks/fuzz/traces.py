"""Fuzz target: any bytes are read, or refused with InputError; what is read can be read back."""

import gzip
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from io import BytesIO
from random import Random

from benchmarks.fuzz import words_in
from benchmarks.report import DATA
from scarc.errors import InputError
from scarc.rules.values import Json
from scarc.traces.flat import flat_form, json_line
from scarc.traces.read import ReadReport, read_bytes
from scarc.traces.recorder import record_of
from scarc.traces.records import Records
from scarc.traces.zstandard import zipfile, zstd

_ODD: list[Json] = [
    None,
    True,
    -1,
    1e308,
    10**30,
    "",
    "{",
    "\ud800",
    "²",
    [],
    [None],
    [[]],
    [{}],
    {},
]
_ARGS = {"command": "PGPASSWORD=hunter22 psql", "n": [1]}
_TEXT = json.dumps(_ARGS)
_USE = {"type": "tool_use", "id": "1", "name": "a", "input": _ARGS}
_RESULT = {"type": "tool_result", "tool_use_id": "1", "content": "no", "is_error": True}
_ITEM = {"type": "function_call", "call_id": "1", "name": "a", "arguments": _TEXT}
_OUTPUT = {"type": "function_call_output", "call_id": "1", "output": '{"exit_code": 1}'}
_PARTS = [{"role": "assistant", "parts": [{"type": "tool_call", "name": "a", "arguments": {}}]}]


def target(data: bytes) -> None:
    try:
        calls = list(read_bytes(data, ReadReport()))
    except InputError:
        return
    for form in (flat_form, record_of):
        written = b"".join(json_line(form(call, True)) for call in calls)
        again = list(read_bytes(written, ReadReport())) if calls else []
        assert sorted(call.tool for call in again) == sorted(call.tool for call in calls)


def mutate(data: bytes, random: Random) -> bytes | None:
    """Changes a member of the JSON, since few changes of bytes leave it valid."""
    try:
        log = [json.loads(line) for line in data.splitlines()]
    except (ValueError, RecursionError):
        return None
    if not log or random.random() < 0.15:
        return None
    found = list(places(log))
    holder, key = random.choice(found)
    other, other_key = random.choice(found if random.random() < 0.5 else _known_places())
    word, part = random.choice(words()).decode(), json.loads(json.dumps(other[other_key]))
    new = random.choice([random.choice(_ODD), word, part, json.dumps(holder[key]), [holder[key]]])
    match random.randrange(5):
        case 0:
            del holder[key]
        case 1 if isinstance(holder, list):
            holder.insert(key, part)
        case 1:
            holder[str(other_key)] = part
        case 2 if isinstance(holder, dict):
            holder[word] = new
        case _:
            holder[key] = new
    return _lines(log)


def places(value: Json) -> Iterator[tuple[Json, Json]]:
    """Each member at any depth, as what holds it and its key."""
    for key, part in list(value.items() if isinstance(value, dict) else enumerate(value)):
        yield value, key
        if isinstance(part, dict | list):
            yield from places(part)


@cache
def _known_places() -> list[tuple[Json, Json]]:
    return list(places([*_logs(), *_real_logs()]))


@cache
def words() -> list[bytes]:
    return words_in("scarc/traces/**/*.py", "scarc/secrets/*.py")


def larger_seeds() -> list[bytes]:
    """Pieces of the real samples, and a log packed in each way."""
    log, archive = _lines(_frameworks()[-1]), BytesIO()
    with zipfile.ZipFile(archive, "w") as evaluation:
        evaluation.writestr("header.json", '{"eval": {}}', zipfile.ZIP_DEFLATED)
        evaluation.writestr("samples/1.json", log, zipfile.ZIP_ZSTANDARD)
    packed = [gzip.compress(log) * 2, zstd.compress(log) * 2, archive.getvalue()]
    return [*packed, *map(_lines, _real_logs())]


def _real_logs() -> Iterator[list[Json]]:
    for file in sorted(DATA.glob("traces/*formats/*/*")):
        with suppress(UnicodeDecodeError):
            records = list(Records(iter([file.read_text("utf-8")]), lambda _: None))
            for at in range(0, min(len(records), 60), 3):
                yield _cut(records[at : at + 4])


def _cut(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _cut(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_cut(part) for part in value[:5]]
    return value[:200] if isinstance(value, str) else value


def _lines(log: list[Json]) -> bytes:
    return "\n".join(map(json.dumps, log)).encode()


def seeds() -> list[bytes]:
    """A log in each format."""
    return list(map(_lines, _logs()))


def _logs() -> list[list[Json]]:
    return _messages() + _hosts() + _spans() + _frameworks() + _coding_agents()


def _messages() -> list[list[Json]]:
    call = {"id": "1", "function": {"name": "a", "arguments": repr(_ARGS)}}
    chat = [
        {"role": "user", "content": [{"text": "go"}]},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Error: \x1b[1mno"},
    ]
    invalid = [{"id": "1", "name": "a", "args": "{"}]
    return [
        [{"tool": "a", "args": _ARGS, "status": "failure", "error": "", "rules": ["r"], "time": 1}],
        [{"tool": "a", "args": {}, "status": "refused", "by": "person", "id": "1", "result": [1]}],
        [[{"tool": "a", "args": _ARGS, "context": {"cwd": "/"}}, {"status": "SUCCESS"}]],
        [{"session_id": "s", "created": 1, "messages": chat}],
        [{"role": "assistant", "content": [_USE]}, {"role": "user", "content": [_RESULT]}],
        [{"output": [_ITEM, _OUTPUT, {"type": "mcp_call", "name": "a", "error": "no"}]}],
        [
            {"type": "constructor", "id": ["AIMessage"], "kwargs": {"tool_calls": invalid}},
            {"type": "tool", "content": "no", "tool_call_id": "1", "status": "error"},
        ],
        [
            {"part_kind": "tool-call", "tool_name": "a", "args": _TEXT, "tool_call_id": "1"},
            {"part_kind": "tool-return", "tool_call_id": "1", "outcome": "denied"},
        ],
    ]


def _hosts() -> list[list[Json]]:
    ended = {"type": "mcp_tool_call_end", "call_id": "1", "result": {"Err": "no"}}
    item = {"id": "2", "type": "command_execution", "exit_code": 1, "status": "failed"}
    step = {
        "step_id": 1,
        "source": "agent",
        "tool_calls": [{"tool_call_id": "1", "function_name": "a", "arguments": _ARGS}],
        "observation": {"results": [{"content": "no", "extra": {"is_error": True}}]},
    }
    return [
        [
            {"type": "assistant", "sessionId": "s", "cwd": "/", "message": {"content": [_USE]}},
            {"type": "user", "toolDenialKind": "cancelled", "message": {"content": [_RESULT]}},
        ],
        [
            {"type": "session_meta", "payload": {"id": "s", "cwd": "/"}},
            {"type": "response_item", "timestamp": "2026-01-01", "payload": _ITEM},
            {"type": "event_msg", "payload": ended},
            {"type": "item.completed", "item": item},
        ],
        [
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "a"}},
            {"jsonrpc": "2.0", "id": 1, "result": {"content": [], "isError": True}},
        ],
        [{"schema_version": "ATIF-v1.6", "session_id": "s", "steps": [step]}],
    ]


def _spans() -> list[list[Json]]:
    values = {"values": [{"key": "n", "value": {"arrayValue": {"values": [{"intValue": "1"}]}}}]}
    attributes = [
        {"key": "gen_ai.tool.name", "value": {"stringValue": "a"}},
        {"key": "gen_ai.tool.call.arguments", "value": {"kvlistValue": values}},
    ]
    event = {"name": "exception", "attributes": {"exception.message": "no"}}
    span = {"spanId": "1", "attributes": attributes, "status": {"code": 2}, "events": [event]}
    run = {"id": "1", "run_type": "tool", "name": "a", "inputs": {"input": _TEXT}}
    return [
        [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}],
        [{"span_id": "1", "start_time": 1, "attributes": {"gen_ai.output.messages": _PARTS}}],
        [{"span_id": "1", "attributes": {"gen_ai.completion.0.tool_calls.0.name": "a"}}],
        [{"span_id": "1", "span_kind": "TOOL", "name": "a", "attributes": {"input.value": "x"}}],
        [
            {"run_type": "chain", "child_runs": [run]},
            {"operation": "patch", "id": "1", "error": "no"},
        ],
    ]


def _frameworks() -> list[list[Json]]:
    use = {"toolUse": {"toolUseId": "1", "name": "a", "input": {}}}
    reply = {"toolResult": {"toolUseId": "1", "status": "error", "content": [{"json": {}}]}}
    parts = [{"functionCall": {"name": "a"}}, {"functionResponse": {"name": "a", "response": {}}}]
    shown = {"type": "tool-a", "toolCallId": "1", "state": "approval-requested", "approval": {}}
    said = {"type": "tool-result", "toolCallId": "1", "output": {"type": "json", "value": 1}}
    tool = {"type": "TOOL", "traceId": "t", "name": "a", "input": _TEXT, "level": "ERROR"}
    event = {"event": "tool", "id": "1", "function": "a", "error": {"type": "approval"}}
    return [
        [{"role": "assistant", "content": [use, reply]}],
        [{"appName": "a", "id": "s", "events": [{"content": {"role": "model", "parts": parts}}]}],
        [{"role": "assistant", "parts": [shown, said]}],
        [{"trace": {}, "observations": [tool, tool | {"type": "GENERATION", "output": _PARTS}]}],
        [{"epoch": 1, "target": "", "messages": [{}], "events": [event], "attachments": {}}],
    ]


def _coding_agents() -> list[list[Json]]:
    script = {"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": "tools.a({b:1})"}
    items = [
        {"type": "CommandExecution", "id": "2", "command": ["ls"], "cwd": "file:///a"},
        {"type": "FileChange", "id": "3", "changes": {"a": {"type": "add", "content": "b"}}},
        {"type": "McpToolCall", "id": "4", "status": "failed", "result": {"content": []}},
    ]
    ended = {"type": "custom_tool_call_output", "call_id": "1", "output": "Script failed"}
    result = [{"functionResponse": {"response": {"output": "Output: \nExit Code: 1"}}}]
    call = {"id": "1", "name": "run_shell_command", "status": "success", "result": result}
    state = {"status": "completed", "input": {}, "metadata": {"exit": 1}}
    part = {"type": "tool", "tool": "a", "callID": "1", "state": state}
    body = {"args": {"command": "a"}, "result": {"success": {"content": [{"text": {}}]}}}
    action = {"id": 1, "source": "agent", "action": "run", "args": {}}
    answer = {"choices": [{"message": {"tool_calls": [{"id": "1"}]}}]}
    observation = {"exit_code": -1, "metadata": {"suffix": "timed out"}}
    return [
        [
            {"type": "response_item", "payload": script},
            *(
                {"type": "event_msg", "payload": {"type": "item_completed", "item": i}}
                for i in items
            ),
            {"type": "response_item", "payload": ended},
        ],
        [
            {
                "sessionId": "s",
                "projectHash": "",
                "messages": [{"type": "gemini", "toolCalls": [call]}],
            }
        ],
        [{"info": {"sessionID": "s", "path": {"cwd": "/"}}, "parts": [part]}],
        [
            {"type": "tool.execution_start", "data": {"toolCallId": "1", "toolName": "a"}},
            {"type": "tool.execution_complete", "data": {"toolCallId": "1", "result": {}}},
        ],
        [{"type": "tool_call", "subtype": "completed", "tool_call": {"shellToolCall": body}}],
        [
            action | {"tool_call_metadata": {"tool_call_id": "1", "model_response": answer}},
            {"id": 2, "source": "agent", "observation": "run", "cause": 1, "extras": observation},
            {"id": 3, "source": "agent", "kind": "ActionEvent", "tool_name": "a", "tool_call": {}},
            {"id": 4, "source": "agent", "kind": "ObservationEvent", "observation": {}},
        ],
    ]
