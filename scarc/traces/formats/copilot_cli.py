"""The events of GitHub Copilot CLI: its `events.jsonl`, and what its SDK gives."""

import re

from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at, time_of
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, exit_code, exit_outcome, outcome_of, refusal

NAME = "Copilot CLI"
KEYS = ("data",)
_SOURCES = ("session.", "user.", "assistant.", "tool.", "permission.", "hook.", "subagent.")
_EXIT_LINE = re.compile(r"<[^<>\n]{1,80} with exit code (-?\d{1,10})>\s*+\Z")
_STILL_RUNNING = re.compile(r"<command [^<>\n]{0,80}(?:is still running|started in )[^<>]*+>\s*+\Z")


def read(event: Record, log: Log) -> bool:
    kind, data, ledger = text_at(event, "type"), event["data"], log.ledger
    if not (kind.startswith(_SOURCES) and isinstance(data, dict)):
        return False
    ledger.time = time_of(event.get("timestamp"))
    if kind == "session.start":
        ledger.session, ledger.context = text_at(data, "sessionId"), None
    if kind.startswith("session."):
        ledger.set_cwd(first(data.get("context"), "cwd") or data.get("cwd"))
    elif kind == "assistant.message":
        for request in objects_at(data, "toolRequests"):
            _ask(request, ledger)
    elif kind == "tool.execution_start":
        _ask(data, ledger)
    elif kind == "tool.execution_complete":
        was_asked = first(data.get("error"), "code") == "rejected"
        ledger.answer(text_at(data, "toolCallId"), _outcome(data), _result(data), was_asked)
    log.formats.add(NAME)
    return True


def _ask(call: Record, ledger: Ledger) -> None:
    call_id = text_at(call, "toolCallId")
    if not ledger.awaits(call_id):
        ledger.ask(call_id, first(call, "toolName", "name"), call.get("arguments"), "unique")


def _result(data: Record) -> Json:
    """A shell's structured content is only the shell's id."""
    is_shell = first(first(data.get("result"), "structuredContent"), "shellId") is not None
    keys = ("content",) if is_shell else ("structuredContent", "content")
    result = first(data.get("result"), *keys)
    return NO_RESULT if result is None else result


def _outcome(data: Record) -> Ending:
    text, error = text_at(data.get("result"), "content"), data.get("error")
    if data.get("success") is False:
        outcome = outcome_of(text or first(error, "message") or error, failed=True)
        return refusal(outcome) if first(error, "code") in ("denied", "rejected") else outcome
    tail = max(0, len(text) - 500)
    line = _EXIT_LINE.search(text, tail)
    code = exit_code(first(data.get("shellExecution"), "exitCode"))
    if code is None and line:
        code = int(line[1])
    if code is not None:
        return exit_outcome(code, text[: line.start()] if line else text)
    return ("unknown", "") if _STILL_RUNNING.search(text, tail) else outcome_of(text, failed=False)
