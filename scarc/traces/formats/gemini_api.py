"""The contents of Gemini's API, in either spelling of their keys, and Google ADK's sessions."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at
from scarc.traces.ledger import Ledger, stand_in_id
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of

NAME = "Gemini API"
KEYS = ("parts", "events")
_CALL = ("functionCall", "function_call")
_RESPONSE = ("functionResponse", "function_response")
# ADK asks a person through calls of its own, and meanwhile gives the tool's call this error.
_ADK_REQUEST = "adk_request_"
_AWAITS_CONFIRMATION = "This tool call requires confirmation"


def read(record: Record, log: Log) -> bool:
    ledger = log.ledger
    parts = [part for part in objects_at(record, "parts") if first(part, *_CALL, *_RESPONSE)]
    if first(record, "app_name", "appName") and isinstance(record.get("events"), list):
        outer, ledger.session = ledger.session, text_at(record, "id")
        log.find(record["events"])
        ledger.session = outer
    elif not parts and record.get("role") != "model":
        return False
    ledger.new_turn()
    for part in parts:
        if not (call := first(part, *_CALL)):
            _answer(first(part, *_RESPONSE), ledger)
        elif not (name := text_at(call, "name")).startswith(_ADK_REQUEST):
            ledger.ask(text_at(call, "id") or stand_in_id(name), name, first(call, "args"))
    log.formats.add(NAME)
    return True


def result_in(reply: Json) -> Json:
    """A response must be an object, so any other value is put in one."""
    response = first(reply, "response")
    is_wrapped = isinstance(response, dict) and list(response) in (["result"], ["output"])
    return first(response, "result", "output") if is_wrapped else response


def _answer(reply: Json, ledger: Ledger) -> None:
    call_id, result = text_at(reply, "id"), result_in(reply)
    if not ledger.awaits(call_id):
        call_id = stand_in_id(text_at(reply, "name"))
    if not text_at(result, "error").startswith(_AWAITS_CONFIRMATION):
        ledger.answer(call_id, outcome_of(result), result)
