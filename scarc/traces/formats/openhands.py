"""OpenHands' events: those of its SDK, and the actions and observations of earlier versions."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at, time_of
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import (
    Ending,
    exit_code,
    exit_outcome,
    outcome_of,
    refusal,
    text_of_result,
)

NAME = "OpenHands"
KEYS = ("source",)
_TOOL_ACTIONS = "run run_ipython read write edit browse browse_interactive call_tool_mcp".split()
_STILL_RUNNING = -1


def read(event: Record, log: Log) -> bool:
    if event["source"] not in ("agent", "user", "environment", "hook") or "id" not in event:
        return False
    if text_at(event, "kind").endswith(("Event", "Observation", "Condensation")):
        read_event = _read_sdk_event
    elif text_at(event, "action", "observation") and ("args" in event or "extras" in event):
        read_event = _read_earlier_event
    else:
        return False
    log.ledger.time = time_of(event.get("timestamp"))
    read_event(event, log.ledger)
    log.formats.add(NAME)
    return True


def _read_sdk_event(event: Record, ledger: Ledger) -> None:
    kind, call_id = event["kind"], text_at(event, "tool_call_id")
    if kind == "ActionEvent":
        call = event.get("tool_call")
        args = first(first(call, "function") or call, "arguments") or event.get("action")
        ledger.new_turn()
        ledger.ask(call_id, event.get("tool_name"), args, "counted")
    elif kind == "ObservationEvent":
        observation = event.get("observation")
        text = text_of_result(first(observation, "content", "output"))
        failed = first(observation, "is_error") is True or first(observation, "timeout") is True
        _observe(call_id, text, observation, failed, ledger)
    elif kind == "AgentErrorEvent":
        ledger.answer(call_id, outcome_of(event.get("error"), failed=True), event.get("error"))
    elif kind == "UserRejectObservation":
        outcome = refusal(outcome_of(event.get("rejection_reason"), failed=True))
        ledger.answer(call_id, outcome, was_asked=event.get("rejection_source") in (None, "user"))


def _read_earlier_event(event: Record, ledger: Ledger) -> None:
    """Events are numbered, and an observation's `cause` is the number of its action."""
    metadata = event.get("tool_call_metadata")
    kind, text = event.get("observation"), text_at(event, "content")
    if event["source"] == "agent" and "action" in event:
        if metadata or event["action"] in _TOOL_ACTIONS:
            tool = first(metadata, "function_name") or event["action"]
            ledger.new_turn()
            ledger.ask(text_at(event, "id"), tool, _sent(metadata) or event.get("args"), "counted")
    elif kind == "user_rejected":
        outcome = refusal(outcome_of(text, failed=True))
        ledger.answer(text_at(event, "cause"), outcome, was_asked=True)
    elif kind:
        failed = kind == "error" or text.startswith("ERROR:")
        _observe(text_at(event, "cause"), text, event.get("extras"), failed, ledger)


def _sent(metadata: Json) -> Json:
    """The arguments as the model sent them. The action's own have defaults and thoughts added."""
    for choice in objects_at(first(metadata, "model_response"), "choices"):
        for call in objects_at(choice.get("message"), "tool_calls"):
            if call.get("id") == metadata.get("tool_call_id"):
                return first(call.get("function"), "arguments")
    return None


def _observe(call_id: str, text: str, details: Json, failed: bool, ledger: Ledger) -> None:
    metadata = first(details, "metadata")
    codes = [exit_code(first(holder, "exit_code")) for holder in (details, metadata)]
    code = next((code for code in codes if code is not None), None)
    outcome: Ending
    if code is None or (failed and code == _STILL_RUNNING):
        outcome = outcome_of(text, failed)
    elif code == _STILL_RUNNING:
        timed_out = "timed out" in text_at(metadata, "suffix")
        outcome = outcome_of(metadata["suffix"], failed=True) if timed_out else ("unknown", "")
    else:
        outcome = exit_outcome(code, text)
    ledger.answer(call_id, outcome, text)
    ledger.set_cwd(first(metadata, "working_dir"))
