"""How a call ended, from the event that a host sends after it."""

import json
import os
import re
from contextlib import suppress

from scarc.integrations.hooks.event import Event
from scarc.integrations.returned import mcp_result
from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.outcome import CANCELLED, Ending, error_text, outcome_of, text_of_result

# Gemini CLI puts this line after a command's output, and only if the command failed.
_GEMINI_EXIT = r"(?m)^(?:Exit Code: [1-9]\d*|Signal: \w+)$"
_TRANSCRIPT_TAIL = 4 << 20


def outcome_in(event: Event, host: str, tool: str) -> Ending:
    if event.name.endswith("Failure"):
        error = event.text("error", "error_message")
        if event.fields.get("is_interrupt") is True:
            return "failure", CANCELLED
        if event.text("failure_type") == "permission_denied":
            return "refused", error_text(error)
        return outcome_of(error, failed=True)
    result = _response(event, None)
    if host == "gemini" and isinstance(result, dict):
        return _gemini_outcome(result, tool)
    if (host, tool) == ("codex", "Bash") and isinstance(result, str):
        return _codex_outcome(result, event)
    if host == "claude" or (host == "cursor" and tool != "Shell"):
        return "ok", ""  # these have an event of their own for failures
    return outcome_of(result)


def result_in(event: Event, host: str, tool: str) -> Json:
    """What the tool gave, without the host's or MCP's wrapping."""
    result = _response(event, NO_RESULT)
    if host == "gemini" and isinstance(result, dict) and "llmContent" in result:
        return text_of_result(result["llmContent"])
    if tool.startswith("mcp__") and isinstance(result, list):
        return text_of_result(result)
    if tool.startswith("mcp__") and isinstance(result, dict):
        return mcp_result(result) if isinstance(result.get("content"), list) else result
    return result


def _response(event: Event, default: Json) -> Json:
    return event.fields.get("tool_response", event.fields.get("tool_output", default))


def _gemini_outcome(result: dict[str, Json], tool: str) -> Ending:
    text = text_of_result(result.get("llmContent"))
    if result.get("error"):
        return outcome_of({"error": result["error"]})
    if tool == "run_shell_command" and (ending := re.search(_GEMINI_EXIT, text[-300:])):
        output = result.get("returnDisplay")
        return "failure", error_text(f"{ending[0]}\n{output}" if isinstance(output, str) else text)
    return "ok", ""


def _codex_outcome(output: str, event: Event) -> Ending:
    """The event has a command's output alone. Its exit code is in the session's transcript."""
    code = _exit_code(event.text("transcript_path"), event.text("tool_use_id"))
    if code is None:
        return outcome_of(output) if output.startswith("Exit code: ") else ("unknown", "")
    return ("failure", error_text(f"Exit code {code}\n{output}")) if code else ("ok", "")


def _exit_code(transcript: str, call_id: str) -> int | None:
    if not (call_id and os.path.isfile(transcript)):
        return None
    with open(transcript, "rb") as stream:
        stream.seek(max(0, os.fstat(stream.fileno()).st_size - _TRANSCRIPT_TAIL))
        lines = stream.read().splitlines()
    quoted = json.dumps(call_id).encode()
    for line in reversed(lines):
        if quoted in line:
            with suppress(
                ValueError, LookupError, TypeError
            ):  # another kind of line, or half of one
                item = json.loads(line)["payload"]["item"]
                if item["id"] == call_id:
                    return int(item["exit_code"])
    return None
