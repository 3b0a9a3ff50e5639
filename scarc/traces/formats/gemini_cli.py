"""Gemini CLI's session files, as lines or as one object, and its `stream-json` output."""

import re

from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at, time_of
from scarc.traces.formats.gemini_api import result_in
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, cancellation, exit_outcome, outcome_of
from scarc.traces.unfinished import GEMINI_RUNNING, GEMINI_STOPPED

NAME = "Gemini CLI"
KEYS = ("projectHash", "type")
_FOLDER = re.compile(
    r"(?:working in the directory: |Workspace Directories:\**\s+- )([^\n]+)", re.IGNORECASE
)
# The lines after a command's output, which are all that tells of its failure.
_TRAILER = re.compile(
    r"(?:\n(?:Error: \(none\)|Exit Code: (?:(-?\d{1,10})|\(none\))|Signal: (?:(\w+)|\(none\))"
    r"|Background PIDs: [^\n]*+|Process Group PGID: [^\n]*+)){1,5}\s*+\Z"
)
_BEFORE_OUTPUT = re.compile(r"(?:Command: [\s\S]*?\nDirectory: [^\n]*+\n)?(?:Output|Stdout): ")


def read(record: Record, log: Log) -> bool:
    kind, ledger = record.get("type"), log.ledger
    if ("projectHash" in record and "sessionId" in record) or (
        kind == "init" and "model" in record
    ):
        ledger.session, ledger.context = text_at(record, "sessionId", "session_id"), None
        for message in objects_at(record, "messages"):
            log.find(message)
    elif kind == "gemini":
        ledger.time = time_of(record.get("timestamp"))
        for call in objects_at(record, "toolCalls"):
            _read_call(call, ledger)
    elif kind == "user" and NAME in log.formats and "content" in record:
        words = text_at(next(iter(objects_at(record, "content")), None), "text")
        if words.startswith("<session_context>") and (folder := _FOLDER.search(words)):
            ledger.set_cwd(folder[1])
    elif kind in ("tool_use", "tool_result") and "tool_id" in record:
        _read_event(record, ledger)
    else:
        return False
    log.formats.add(NAME)
    return True


def _read_call(call: Record, ledger: Ledger) -> None:
    """A message is written again each time that one of its calls advances."""
    call_id, status = text_at(call, "id"), call.get("status")
    if not ledger.awaits(call_id):
        ledger.ask(call_id, call.get("name"), call.get("args"), "unique")
    if status not in ("success", "error", "cancelled"):
        return
    replies = [p["functionResponse"] for p in objects_at(call, "result") if "functionResponse" in p]
    result = result_in(replies[0]) if replies else first(call, "result", "resultDisplay")
    if isinstance(result, str):
        result = result.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    ledger.answer(call_id, _outcome(call, result), NO_RESULT if result is None else result)


def _outcome(call: Record, result: Json) -> Ending:
    error = first(result, "error")
    if call["status"] == "cancelled":
        return cancellation(outcome_of(error or result, failed=True))
    if error or call["status"] == "error":
        return outcome_of(error or result, failed=True)
    if call.get("name") == "run_shell_command" and isinstance(result, str):
        return _shell_outcome(result)
    return outcome_of(result, failed=False)


def _shell_outcome(text: str) -> Ending:
    if text.startswith(GEMINI_STOPPED):
        return outcome_of(text, failed=True)
    if text.startswith(GEMINI_RUNNING):
        return "unknown", ""
    trailer = _TRAILER.search(text, max(0, len(text) - 1000))
    if not trailer or not (trailer[1] or trailer[2]):
        return "ok", ""
    start = _BEFORE_OUTPUT.match(text)
    output = text[start.end() if start else 0 : trailer.start()]
    if trailer[2] not in (None, "0"):
        return outcome_of(f"Signal {trailer[2]}\n{output}", failed=True)
    return exit_outcome(int(trailer[1] or 0), output)


def _read_event(event: Record, ledger: Ledger) -> None:
    call_id = text_at(event, "tool_id")
    if event["type"] == "tool_use":
        ledger.time = time_of(event.get("timestamp"))
        ledger.ask(call_id, event.get("tool_name"), event.get("parameters"), "unique")
    else:
        # The output is what a person is shown, which has no exit code.
        said = first(event.get("error"), "message") or event.get("output")
        outcome = outcome_of(said, event.get("status") == "error" or None)
        ledger.answer(call_id, outcome, event.get("output", NO_RESULT))
