"""The Vercel AI SDK's model messages, UI messages, steps and stream parts, from version 4 on."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at
from scarc.traces.ledger import Ids, Ledger, is_distinctive
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of, refusal

NAME = "Vercel AI SDK"
KEYS = ("role", "toolCallId")
_CALLS = ("tool-call", "tool-input-available", "tool-input-error")
_RESULTS = ("tool-result", "tool-output-available", "output-available", "result")
_ERRORS = ("tool-error", "tool-input-error", "tool-output-error", "output-error")
_DENIALS = ("tool-output-denied", "output-denied")
_UNFINISHED = ("input-streaming", "partial-call")
_OUTPUT_TYPES = ("text", "json", "content", "error-text", "error-json")


def read(record: Record, log: Log) -> bool:
    is_message = "role" in record
    parts = [p for p in (_parts(record) if is_message else [record]) if _is_tool_part(p)]
    if not parts:
        return False
    log.ledger.new_turn()
    for part in parts:
        # A step lists its calls several times over.
        is_unique = not is_message or is_distinctive(text_at(part, "toolCallId"))
        _read_part(part, log.ledger, "unique" if is_unique else "reused")
    log.formats.add(NAME)
    return True


def _parts(message: Record) -> list[Json]:
    parts = (
        objects_at(message, "parts")
        or objects_at(message, "toolInvocations")
        or objects_at(message, "content")
        or objects_at(message.get("content"), "parts")
    )
    return [part.get("toolInvocation", part) for part in parts]


def _is_tool_part(part: Json) -> bool:
    if first(part, "toolCallId") is None:
        return False
    kind = text_at(part, "type")
    return kind.startswith(("tool-", "dynamic-tool")) or (not kind and "state" in part)


def _read_part(part: Record, ledger: Ledger, ids: Ids) -> None:
    call_id, stage = text_at(part, "toolCallId"), text_at(part, "state", "type")
    if stage in _CALLS or ("state" in part and stage not in _UNFINISHED):
        tool = text_at(part, "toolName") or text_at(part, "type").removeprefix("tool-")
        ledger.ask(call_id, tool, first(part, "input", "args", "rawInput"), ids)
    output, approval = first(part, "output", "result"), part.get("approval")
    form = first(output, "type")
    if stage in _DENIALS or form == "execution-denied" or first(approval, "approved") is False:
        reason = text_at(approval, "reason") or text_at(output, "reason") or "Approval was refused."
        was_asked = not first(approval, "isAutomatic")
        ledger.answer(call_id, refusal(outcome_of(reason, failed=True)), was_asked=was_asked)
    elif stage in _ERRORS:
        error = first(part, "errorText", "error")
        ledger.answer(call_id, outcome_of(first(error, "message") or error, failed=True), error)
    elif stage in _RESULTS and not part.get("preliminary"):
        is_wrapped = stage == "tool-result" and form in _OUTPUT_TYPES and "value" in output
        failed = part.get("isError") is True or (is_wrapped and form.startswith("error"))
        result = output["value"] if is_wrapped else output
        ledger.answer(call_id, outcome_of(result, failed or None), result)
