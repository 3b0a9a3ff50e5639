"""OpenAI's chat messages, which most other providers and tracers use as well."""

from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, cancellation, outcome_of, refusal

NAME = "OpenAI chat"
MESSAGES = "chat messages"  # what a conversation with no calls is; any API could have made it
KEYS = ("role",)
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


def read(message: Record, log: Log) -> bool:
    role, ledger = message["role"], log.ledger
    if role not in _ROLES:
        return False
    if role == "assistant":
        if not ask_all(message, ledger):
            return _plain_message(log)
    elif role in ("tool", "function"):
        call_id = text_at(message, "tool_call_id")
        if not ledger.awaits(call_id):
            call_id = ""  # some servers give calls no id, and results follow in order
        if ledger.awaits(call_id):
            ledger.answer(call_id, _outcome(message), message.get("content", NO_RESULT))
    else:
        return _plain_message(log)
    log.formats.add(NAME)
    return True


def ask_all(message: Json, ledger: Ledger) -> bool:
    """Enters an assistant's calls, in the present form and the older `function_call`."""
    calls = objects_at(message, "tool_calls")
    if isinstance(first(message, "function_call"), dict):
        calls.append(message["function_call"])
    ledger.new_turn()
    for call in calls:
        function = first(call, "function", "custom") or call
        if isinstance(function, str):  # as Inspect writes it
            function = call | {"name": function}
        args = first(function, "arguments", "args")
        if args is None and (text := first(function, "input")) is not None:
            args = {"input": text} if isinstance(text, str) else text
        ledger.ask(text_at(call, "id"), first(function, "name"), args)
    return bool(calls)


def _outcome(message: Record) -> Ending:
    if message.get("error"):
        return error_outcome(message["error"])
    failed = message.get("is_error") is True or message.get("status") == "error"
    return outcome_of(message.get("content"), failed or None)


def error_outcome(error: Json) -> Ending:
    """From the `error` that Inspect and some others add to a tool's message."""
    outcome = outcome_of(first(error, "message") or error, failed=True)
    if first(error, "type") == "cancelled":
        return cancellation(outcome)
    return refusal(outcome) if first(error, "type") == "approval" else outcome


def _plain_message(log: Log) -> bool:
    log.formats.add(MESSAGES)
    return True
