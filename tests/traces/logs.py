"""Small logs in each format's shape."""

import json

from scarc.traces.read import ReadReport, read_bytes


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(*records):
    return read_text(lines(*records))[0]


def read_text(text):
    report = ReadReport()
    return list(read_bytes(text.encode() if isinstance(text, str) else text, report)), report


def brief(calls):
    return [(call.tool, call.args, call.status, call.error) for call in calls]


def flat(command, status="ok", **more):
    return {"tool": "Bash", "args": {"command": command}, "status": status, **more}


def user(words):
    return {"role": "user", "content": words}


def asks(call_id, args, tool="sql"):
    function = {"name": tool, "arguments": args if isinstance(args, str) else json.dumps(args)}
    return {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]}


def answers(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def claude(call_id, command, content, is_error=False, **header):
    use = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
    result = {
        "type": "tool_result",
        "tool_use_id": call_id,
        "content": content,
        "is_error": is_error,
    }
    common = {"sessionId": "s1", "cwd": "/repo", "timestamp": "2026-03-01T10:00:00.000Z"}
    return [
        {"type": "assistant", "message": {"role": "assistant", "content": [use]}, **common},
        {"type": "user", "message": {"role": "user", "content": [result]}, **common, **header},
    ]


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def span(number, attributes, **more):
    pairs = [
        {"key": key, "value": value if isinstance(value, dict) else {"stringValue": value}}
        for key, value in attributes.items()
    ]
    start = str((1_770_000_000 + number) * 10**9)
    return {
        "traceId": "t1",
        "spanId": f"s{number}",
        "startTimeUnixNano": start,
        "attributes": pairs,
        **more,
    }
