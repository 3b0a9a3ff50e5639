"""OpenCode's tool parts: in `opencode export`, `opencode run --format json` or its events."""

from scarc.rules.call import NO_RESULT
from scarc.traces.decoding import first, objects_at, text_at, time_of
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, exit_code, exit_outcome, outcome_of
from scarc.traces.unfinished import CANCELLED

NAME = "OpenCode"
KEYS = ("callID", "info")


def read(record: Record, log: Log) -> bool:
    info = record.get("info")
    if first(info, "sessionID") and "parts" in record:
        log.ledger.set_cwd(first(first(info, "path"), "cwd"))
        for part in objects_at(record, "parts"):
            if part.get("type") == "tool":
                log.find(part)
    elif record.get("type") == "tool" and isinstance(record.get("state"), dict):
        _read_part(record, record["state"], log)
    else:
        return False
    log.formats.add(NAME)
    return True


def _read_part(part: Record, state: Record, log: Log) -> None:
    ledger, call_id = log.ledger, text_at(part, "callID")
    if state.get("status") == "pending":
        return  # its arguments are still to come
    ledger.session = text_at(part, "sessionID") or ledger.session
    ledger.time = time_of(first(state.get("time"), "start"))
    if not ledger.awaits(call_id):
        ledger.ask(call_id, part.get("tool"), state.get("input"), "unique")
    ledger.answer(call_id, _outcome(part, state), state.get("output", NO_RESULT))


def _outcome(part: Record, state: Record) -> Ending:
    output, metadata = text_at(state, "output"), state.get("metadata")
    if state.get("status") == "error":
        return outcome_of(state.get("error"), failed=True)
    if state.get("status") != "completed":
        return "unknown", ""
    if not isinstance(metadata, dict) or "exit" not in metadata:
        return outcome_of(output, part.get("tool") == "invalid")  # its stand-in for a bad call
    if (code := exit_code(metadata["exit"])) is not None:
        return exit_outcome(code, output)
    if "User aborted the command" in output[-200:]:
        return "failure", CANCELLED
    return outcome_of(output, failed=True)  # it timed out, or a signal ended it
