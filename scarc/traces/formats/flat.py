"""scarc's own flat form, and the published form, in which a result follows its call."""

from scarc.rules.call import NO_RESULT, STATUS_SPELLED, Call, Status
from scarc.rules.values import Json
from scarc.traces.decoding import BadRecord, arguments_of, first, text_at, time_of
from scarc.traces.log import Log, Record
from scarc.traces.outcome import (
    PERSON,
    Ending,
    error_text,
    outcome_of,
    refusal,
    refuser,
    text_of_result,
)
from scarc.traces.unfinished import CANCELLED

FLAT = "flat"
PUBLISHED = "published"
KEYS = ("tool", "status")
NEXT_RESULT = "the next result"

_OK: tuple[Status, str, str] = ("ok", "", "")


def finished_call(record: Json, run: str) -> Call | None:
    """The call, if this is a flat record that no result will follow."""
    if type(record) is dict and "tool" in record and "args" in record and record.get("status"):
        return call_of(record, run)
    return None


def read(record: Record, log: Log) -> bool:
    ledger = log.ledger
    if "tool" in record and ("args" in record or "arguments" in record):
        call = call_of(record, ledger.session or ledger.source)
        ledger.give_up(NEXT_RESULT)
        if call.status == "unknown" and not record.get("status"):
            ledger.expect(NEXT_RESULT, call)
        else:
            ledger.add(call)
        if PUBLISHED not in log.formats:
            log.formats.add(FLAT)
        return True
    if "status" in record and ledger.awaits(NEXT_RESULT):
        ledger.answer(
            NEXT_RESULT,
            _outcome(record),
            record.get("result", NO_RESULT),
            record.get("by") == PERSON,
        )
        log.formats.discard(FLAT)
        log.formats.add(PUBLISHED)
        return True
    return False


def call_of(record: Record, default_run: str = "") -> Call:
    try:
        tool, sent = record["tool"], record["args" if "args" in record else "arguments"]
    except KeyError:
        raise BadRecord('a call needs "tool" and "args"') from None
    if type(tool) is not str or not tool:
        raise BadRecord('"tool" is not a name')
    get = record.get
    args = arguments_of(sent)
    if get("status") == "ok":
        status, error, by = _OK
    else:
        status, error = outcome = _outcome(record)
        by = PERSON if status == "refused" and get("by") == PERSON else refuser(outcome)
    run, context, time, rules = get("run", ""), get("context"), get("time", ""), get("rules")
    generation = get("generation")
    return Call(
        tool,
        args,
        status,
        error,
        (run if type(run) is str else text_at(record, "run")) or default_run,
        arguments_of(context) if context and type(context) is dict else None,
        time if type(time) is str and "-" in time else time_of(time),
        tuple(map(str, rules)) if type(rules) is list else (),
        generation if type(generation) is int else None,
        text_at(record, "id") or None if "id" in record else None,
        get("result", NO_RESULT),
        by,
        text_at(record, "digest") if "digest" in record else "",
        get("undecided") is True,
    )


def _outcome(record: Record) -> Ending:
    given = record.get("status")
    word = "" if given is None else str(given).strip().rstrip(".").lower()
    if not word and not record.get("error") and "result" in record:
        return outcome_of(record["result"])
    status = STATUS_SPELLED.get(word) if word else "failure" if record.get("error") else "unknown"
    if status is None:
        raise BadRecord("the status is none of ok, failure, refused, blocked and unknown")
    if status == "ok":
        return "ok", ""
    error = first(record, "error", "message", "output", "result")
    if word.startswith(("cancel", "interrupt")):
        return "failure", CANCELLED
    if status == "failure":
        outcome = outcome_of(error, failed=True)
        return refusal(outcome) if record.get("by") == PERSON else outcome
    return status, error_text(text_of_result(record.get("error") if status == "unknown" else error))
