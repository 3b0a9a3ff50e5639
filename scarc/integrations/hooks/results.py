"""How a call ended, from the event that a host sends after it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from scarc.gate.attempt import Attempt
from scarc.gate.verdict import Verdict
from scarc.integrations.hooks.event import Event
from scarc.integrations.hooks.transcript import last_lines
from scarc.rules.arguments import json_or_text
from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.unfinished import (
    CANCELLED,
    GEMINI_RUNNING,
    GEMINI_STOPPED,
    STILL_RUNNING,
    claude_unfinished,
)

# `outcome` takes long to load, and a call that plainly worked does not need it.
if TYPE_CHECKING:
    from scarc.traces.outcome import Ending

# Gemini CLI puts this line after a command's output, and only if the command failed.
_GEMINI_EXIT = r"(?m)^(?:Exit Code: [1-9]\d*|Signal: \w+)$"
_GEMINI_WRAPPER = r"(?m)^<untrusted_context>\n|\n</untrusted_context>$"
_COPILOT_EXIT = r"<[^<>\n]*with exit code (\d+)>\s*\Z"
_WORKED: Ending = "ok", ""


def finish(resume: Callable[[], Attempt], event: Event, host: str, tool: str) -> Verdict:
    """Finishes the call's attempt with what the event says, and gives its verdict."""
    status, error = outcome_in(event, host, tool)
    if status == "blocked" and host == "cursor":  # it reports this hook's own denial too
        return Verdict()
    attempt = resume()
    if attempt.verdict.blocked and status in ("refused", "blocked"):  # on record already
        attempt.withdraw()
    else:
        attempt.omit_blocking_rule()
        attempt.finish(status, error, result_in(event, host, tool), by=_refuser((status, error)))
    return attempt.verdict


def _refuser(ending: Ending) -> str:
    if ending[0] != "refused":
        return ""
    from scarc.traces.outcome import refuser

    return refuser(ending)


def outcome_in(event: Event, host: str, tool: str) -> Ending:
    if event.name.endswith("Failure"):
        return _failure(event)
    result = _response(event, None)
    if host == "gemini" and isinstance(result, dict):
        return _gemini_outcome(result, tool)
    if (host, tool) == ("codex", "Bash") and isinstance(result, str):
        return _codex_outcome(result, event)
    if host == "copilot":
        return _copilot_outcome(result, tool)
    # Claude Code and Cursor have an event of their own for failures.
    if host == "claude":
        return _WORKED if tool.startswith("mcp__") else claude_unfinished(result) or _WORKED
    if host == "cursor" and tool != "Shell":
        return _WORKED
    from scarc.traces.outcome import outcome_of

    ending, args = outcome_of(result), event.fields.get("tool_input")
    is_detached = host == "cursor" and isinstance(args, dict) and args.get("is_background") is True
    return STILL_RUNNING if is_detached and ending == _WORKED else ending


def result_in(event: Event, host: str, tool: str) -> Json:
    """What the tool gave, without the host's or MCP's wrapping."""
    result = _response(event, NO_RESULT)
    if host == "gemini" and isinstance(result, dict) and "llmContent" in result:
        return _gemini_text(result)
    if not (tool.startswith("mcp__") or event.text("tool_name").startswith("MCP:")):
        return result
    read = json_or_text(result) if host == "cursor" and isinstance(result, str) else result
    if isinstance(read, dict) and isinstance(read.get("content"), list):
        from scarc.traces.results import mcp_result

        return mcp_result(read)
    return _text(result) if isinstance(result, list) else result


def _text(result: Json) -> str:
    if isinstance(result, str):
        return result
    from scarc.traces.outcome import text_of_result

    return text_of_result(result)


def _failure(event: Event) -> Ending:
    from scarc.traces.outcome import outcome_of, refusal

    if event.fields.get("is_interrupt") is True:
        return "failure", CANCELLED
    ending = outcome_of(event.text("error", "error_message"), failed=True)
    return refusal(ending) if event.text("failure_type") == "permission_denied" else ending


def _response(event: Event, default: Json) -> Json:
    if isinstance(result := event.fields.get("tool_result"), dict):  # Copilot CLI
        return result.get("text_result_for_llm", default)
    return event.fields.get("tool_response", event.fields.get("tool_output", default))


def _gemini_text(result: dict[str, Json]) -> str:
    return re.sub(_GEMINI_WRAPPER, "", _text(result.get("llmContent")))


def _gemini_outcome(result: dict[str, Json], tool: str) -> Ending:
    text = _gemini_text(result) if tool == "run_shell_command" else ""
    ending = re.search(_GEMINI_EXIT, text[-300:])
    if not (ending or result.get("error") or text.startswith(GEMINI_STOPPED)):
        return STILL_RUNNING if text.startswith(GEMINI_RUNNING) else _WORKED
    from scarc.traces.outcome import error_text, outcome_of

    if result.get("error"):
        return outcome_of({"error": result["error"]})
    output = result.get("returnDisplay")
    if ending and isinstance(output, str):
        text = f"{ending[0]}\n{output}"
    return "failure", error_text(text)


def _copilot_outcome(result: Json, tool: str) -> Ending:
    """A command that fails is a tool call that worked, with its exit code in the last line."""
    if tool not in ("Bash", "bash", "powershell", "run_in_terminal"):
        return _WORKED
    ending = re.search(_COPILOT_EXIT, text := _text(result))
    if not ending or ending[1] == "0":
        return _WORKED if ending else STILL_RUNNING
    from scarc.traces.outcome import exit_outcome

    return exit_outcome(int(ending[1]), text[: ending.start()])


def _codex_outcome(output: str, event: Event) -> Ending:
    """The event has a command's output alone. Its exit code is in the session's transcript."""
    code = _exit_code(event.text("transcript_path"), event.text("tool_use_id"))
    if code == 0:
        return _WORKED
    if code is None and not output.startswith("Exit code: "):
        return "unknown", ""
    from scarc.traces.outcome import error_text, outcome_of

    return ("failure", error_text(f"Exit code {code}\n{output}")) if code else outcome_of(output)


def _exit_code(transcript: str, call_id: str) -> int | None:
    if not (call_id and os.path.isfile(transcript)):
        return None
    quoted = json.dumps(call_id).encode()
    for line in reversed(last_lines(transcript)):
        if quoted in line:
            with suppress(
                ValueError, LookupError, TypeError
            ):  # another kind of line, or half of one
                item = json.loads(line)["payload"]["item"]
                if item["id"] == call_id:
                    return int(item["exit_code"])
    return None
