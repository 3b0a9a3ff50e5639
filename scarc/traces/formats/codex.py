"""Codex's rollout files, which wrap Responses items, and the events of `codex exec --json`."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, text_at, time_of
from scarc.traces.formats.openai_responses import read_item
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, outcome_of, refusal

NAME = "Codex"
KEYS = ("payload", "item", "thread_id")


def read(record: Record, log: Log) -> bool:
    kind, payload, ledger = record.get("type"), record.get("payload"), log.ledger
    if kind == "session_meta":
        ledger.session = text_at(payload, "id")
        ledger.set_cwd(first(payload, "cwd"))
    elif kind == "turn_context":
        ledger.set_cwd(first(payload, "cwd"))
    elif kind == "response_item":
        ledger.time = time_of(record.get("timestamp"))
        read_item(payload, ledger)
    elif kind == "event_msg":
        _read_event(payload, ledger)
    elif kind == "thread.started":
        ledger.session = text_at(record, "thread_id")
    elif kind in ("item.started", "item.completed"):
        _read_exec_item(record.get("item"), ledger)
    elif kind not in ("compacted", "item.updated"):  # both repeat earlier items
        return False
    log.formats.add(NAME)
    return True


def _read_event(event: Json, ledger: Ledger) -> None:
    """These come before a call's output item, and say what that leaves out: whether it failed."""
    kind, call_id = text_at(event, "type"), text_at(event, "call_id")
    if kind == "mcp_tool_call_end" and first(event.get("result"), "Ok", "Err") is not None:
        failed = "Err" in event["result"]
        result = first(event["result"], "Ok", "Err")
        ledger.answer(call_id, outcome_of(result, failed or None), result)
    elif kind == "exec_command_end":
        ran_to_its_end = type(event.get("exit_code")) is int and event["exit_code"] >= 0
        if ran_to_its_end or event.get("status") == "declined":
            ledger.answer(
                call_id, _exec_outcome(event), first(event, "aggregated_output", "stdout")
            )


def _read_exec_item(item: Json, ledger: Ledger) -> None:
    kind, item_id = text_at(item, "type", "item_type"), text_at(item, "id")
    if kind == "command_execution":
        tool, args = "Bash", {"command": item.get("command")}  # as Codex's hooks name it
    elif kind == "mcp_tool_call":
        tool, args = f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments")
    else:
        return
    if not ledger.awaits(item_id):
        ledger.ask(item_id, tool, args, "counted")
    if item.get("status") != "in_progress":
        ledger.answer(item_id, _exec_outcome(item), first(item, "aggregated_output", "result"))


def _exec_outcome(item: Record) -> Ending:
    output = text_at(item, "aggregated_output") or text_at(item, "stderr")
    if item.get("status") == "declined":
        return refusal(outcome_of(output or "The command was declined.", failed=True))
    if type(code := item.get("exit_code")) is int:
        return outcome_of(f"Exit code {code}\n{output}", failed=code != 0)
    result = first(item.get("error"), "message") or item.get("result") or output
    return outcome_of(first(result, "content") or result, item.get("status") == "failed" or None)
