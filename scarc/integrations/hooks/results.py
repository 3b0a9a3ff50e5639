"""How a call ended, from the event that a host sends after it."""

import re

from scarc.integrations.hooks.event import Event
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.outcome import CANCELLED, Outcome, error_text, outcome_of, text_of_result

# Gemini CLI puts this line after a command's output, and only if the command failed.
_GEMINI_EXIT = r"(?m)^(?:Exit Code: [1-9]\d*|Signal: \w+)$"


def outcome_in(event: Event, host: str, call: Call) -> Outcome:
    fields = event.fields
    if event.name.endswith("Failure"):
        error = event.text("error", "error_message")
        if fields.get("is_interrupt") is True:
            return "failure", CANCELLED
        if event.text("failure_type") == "permission_denied":
            return "refused", error_text(error)
        return outcome_of(error, failed=True)
    result = fields.get("tool_response", fields.get("tool_output"))
    if host == "gemini" and isinstance(result, dict):
        return _gemini_outcome(result, call.tool)
    if host == "claude" or (host == "cursor" and call.tool != "Shell"):
        return "ok", ""  # these have an event of their own for failures
    return outcome_of(result)


def _gemini_outcome(result: dict[str, Json], tool: str) -> Outcome:
    text = text_of_result(result.get("llmContent"))
    if result.get("error"):
        return outcome_of({"error": result["error"]})
    if tool == "run_shell_command" and re.search(_GEMINI_EXIT, text[-300:]):
        return outcome_of(text, failed=True)
    return "ok", ""
