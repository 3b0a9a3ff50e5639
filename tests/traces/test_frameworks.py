"""The messages and traces of Bedrock, Gemini, the Vercel AI SDK, Langfuse and Inspect."""

import io
import json

import pytest

from scarc.traces.zstandard import zipfile
from tests.traces.logs import asks, brief, read, read_text, user

ORDER = {"order": "A1"}
REFUSED = [("refund", ORDER, "failure", "no")]


def test_bedrock():
    use = {"toolUse": {"toolUseId": "1", "name": "refund", "input": ORDER}}
    reply = {"toolResult": {"toolUseId": "1", "status": "error", "content": [{"text": "no"}]}}
    messages = [{"role": "assistant", "content": [use]}, user([reply])]
    assert brief(read({"messages": messages})) == REFUSED


def test_gemini_requests_without_ids_count_each_call_once():
    asked = {"role": "model", "parts": [{"functionCall": {"name": "refund", "args": ORDER}}]}
    reply = {"function_response": {"name": "refund", "response": {"error": "no"}}}
    talk = [{"role": "user", "parts": [{"text": "go"}]}, asked, {"role": "user", "parts": [reply]}]
    calls = read({"candidates": [{"content": asked}], "contents": talk[:1]}, {"contents": talk})
    assert (brief(calls), calls[0].id) == (REFUSED, None)


def test_adk_confirmation_that_a_person_rejects():
    def reply(error):
        return {"functionResponse": {"id": "1", "response": {"error": error}}}

    parts = [
        {"functionCall": {"id": "1", "name": "refund", "args": ORDER}},
        {"functionCall": {"id": "2", "name": "adk_request_confirmation"}},
        reply("This tool call requires confirmation, please approve or reject."),
        reply("This tool call is rejected."),
    ]
    events = [{"content": {"parts": [part]}} for part in parts]
    (call,) = read({"id": "s", "appName": "shop", "events": events})
    assert (call.status, call.by, call.run) == ("refused", "person", "s")


ID = {"toolCallId": "1", "toolName": "refund"}
CALL = ID | {"type": "tool-call", "input": ORDER}
ERROR = ID | {"type": "tool-error", "error": "no"}
INVOCATION = ID | {"state": "result", "args": ORDER, "result": {"error": "no"}}


@pytest.mark.parametrize(
    "parts",
    [
        [CALL, ID | {"type": "tool-result", "output": {"type": "error-text", "value": "no"}}],
        [CALL, ID | {"type": "tool-result", "result": "no", "isError": True}],
        [ID | {"type": "dynamic-tool", "state": "output-error", "input": ORDER, "errorText": "no"}],
        [{"type": "tool-invocation", "toolInvocation": INVOCATION}],
    ],
    ids=range(4),
)
def test_vercel_messages(parts):
    assert brief(read({"role": "assistant", "parts": parts})) == REFUSED


def test_vercel_step_and_denial():
    assert brief(read({"steps": [{"content": [CALL, ERROR], "toolCalls": [CALL]}]})) == REFUSED
    denied = ID | {"type": "tool-refund", "state": "output-denied", "input": ORDER}
    for approval, by in (({}, "person"), ({"isAutomatic": True}, "")):
        (call,) = read({"role": "assistant", "parts": [denied | {"approval": approval}]})
        assert (call.status, call.by) == ("refused", by)


def test_langfuse_export_with_json_as_text():
    common = {"trace_id": "t", "start_time": "2026-01-01 10:00:00"}
    said = common | {
        "id": "g",
        "type": "GENERATION",
        "output": json.dumps(asks("1", ORDER, "refund")),
    }
    tool = common | {"id": "o", "type": "TOOL", "name": "running tool: refund", "level": "ERROR"}
    tool |= {"input": json.dumps({"args": [], "kwargs": ORDER}), "status_message": "no"}
    assert brief(read({"data": [said, tool]})) == REFUSED
    assert brief(read(said)) == [("refund", ORDER, "unknown", "")]


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspect_eval_log(method):
    call = {"id": "1", "function": "refund", "arguments": ORDER}
    error = {"error": {"type": "unknown", "message": "no"}}
    messages = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "", **error},
    ]
    event = call | error | {"event": "tool", "arguments": {"order": "attachment://h"}}
    with zipfile.ZipFile(log := io.BytesIO(), "w", method) as archive:
        archive.writestr("header.json", json.dumps({"eval": {"task": "t"}}))
        for number, events in enumerate([[], [event]]):
            sample = {"id": number, "epoch": 1, "target": "", "messages": messages}
            sample |= {"events": events, "attachments": {"h": "A1"}}
            archive.writestr(f"samples/{number}.json", json.dumps(sample))
    calls, report = read_text(log.getvalue())
    assert brief(calls) == REFUSED * 2 and calls[0].run != calls[1].run
    assert list(report.formats) == ["Inspect"]
