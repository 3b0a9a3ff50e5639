"""The parts of Pydantic AI's messages, as `all_messages_json` writes them."""

from scarc.traces.decoding import text_at
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, outcome_of, refusal
from scarc.traces.unfinished import CANCELLED

NAME = "Pydantic AI"
KEYS = ("part_kind",)


def read(part: Record, log: Log) -> bool:
    kind, call_id, ledger = part["part_kind"], text_at(part, "tool_call_id"), log.ledger
    if kind == "tool-call":
        ledger.new_turn()
        ledger.ask(call_id, part.get("tool_name"), part.get("args"))
    elif kind in ("tool-return", "retry-prompt") and ledger.awaits(call_id):
        ledger.answer(call_id, _outcome(part), part.get("content"), was_asked=True)
    log.formats.add(NAME)
    return True


def _outcome(part: Record) -> Ending:
    word = part.get("outcome")
    if word in ("interrupted", "skipped"):
        return "failure", CANCELLED
    failed = part["part_kind"] == "retry-prompt" or word in ("failed", "retried", "denied")
    outcome = outcome_of(part.get("content"), failed or None)
    return refusal(outcome) if word == "denied" else outcome
