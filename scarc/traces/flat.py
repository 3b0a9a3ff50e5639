"""Writes a call in the flat form."""

import json

from scarc.rules.call import NO_RESULT, Call
from scarc.rules.values import Json

MAX_ERROR_CHARACTERS = 4000
_CUT = "\n[…]\n"
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str).encode


def flat_form(call: Call, results: bool = False) -> dict[str, Json]:
    """What the call does not have is left out. So is its result, which is private, by default."""
    record = {"tool": call.tool, "args": call.args, "status": call.status}
    if call.error:
        record["error"] = call.error
    if call.by:
        record["by"] = call.by
    if results and call.result is not NO_RESULT:
        record["result"] = call.result
    if call.run:
        record["run"] = call.run
    if call.id:
        record["id"] = call.id
    if call.context:
        record["context"] = call.context
    if call.time:
        record["time"] = call.time
    if call.rules:
        record["rules"] = list(call.rules)
    if call.generation is not None:
        record["generation"] = call.generation
    if call.digest:
        record["digest"] = call.digest
    if call.undecided:
        record["undecided"] = True
    return record


def json_line(record: Json) -> bytes:
    """One line of UTF-8. Text that a terminal would act on, or UTF-8 cannot hold, is escaped."""
    text = _encode(record)
    if "\x7f" in text if text.isascii() else not text.isprintable():
        text = json.dumps(record, default=str)
    return f"{text}\n".encode()


def shortened(text: str, limit: int = MAX_ERROR_CHARACTERS) -> str:
    """Keeps both ends, where errors give their cause, and cuts between words where it can.

    Half of a token would no longer be recognised as a secret.
    """
    if len(text) <= limit:
        return text
    half = (limit - len(_CUT)) // 2
    head, tail = text[:half], text[-half:]
    head = head[: max(head.rfind(" "), head.rfind("\n")) + 1] or head
    _, newline, lines = tail.partition("\n")
    return head + _CUT + (lines if newline and lines else tail.partition(" ")[2] or tail)
