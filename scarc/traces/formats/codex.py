"""Codex's rollout files, which wrap Responses items, and the events of `codex exec --json`.

In code mode the model calls `exec` with a script, and each call that the script makes is an item.
"""

import re

from scarc.rules.values import Json
from scarc.traces.decoding import first, text_at, time_of
from scarc.traces.formats.codex_items import COMMAND, KINDS, PATCH, call_in, ending_of, folder_of
from scarc.traces.formats.codex_scripts import lone_call
from scarc.traces.formats.openai_responses import read_item
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, exit_code, outcome_of, text_of_result
from scarc.traces.unfinished import CANCELLED

NAME = "Codex"
KEYS = ("payload", "item", "thread_id")
_FROM_A_SCRIPT = "exec-"  # how the ids of such calls begin
_SCRIPT_HEADER = re.compile(r"Script (\w+)[^\n]*+\nWall time[^\n]*+\nOutput:\s*+")
_SCRIPT_ERROR = "Script error:\n"
_OWN_FAULTS = ("SyntaxError", "ReferenceError", "TypeError", "RangeError")


def read(record: Record, log: Log) -> bool:
    kind, payload, ledger = record.get("type"), record.get("payload"), log.ledger
    if kind == "session_meta":
        # A fork holds its parent's header after its own.
        if not log.forked_from or log.forked_from != text_at(payload, "id"):
            ledger.session = text_at(payload, "id")
        log.forked_from = text_at(payload, "forked_from_id")
        ledger.set_cwd(first(payload, "cwd"))
    elif kind == "turn_context":
        ledger.set_cwd(first(payload, "cwd"))
    elif kind == "response_item":
        ledger.time = time_of(record.get("timestamp"))
        _read_response_item(payload, log)
    elif kind == "event_msg":
        ledger.time = time_of(first(payload, "started_at_ms") or record.get("timestamp"))
        is_item = first(payload, "type") == "item_completed"
        _read_report(first(payload, "item") if is_item else payload, log)
    elif kind == "thread.started":
        ledger.session = text_at(record, "thread_id")
    elif kind in ("item.started", "item.completed"):
        _read_exec_item(record.get("item"), ledger)
    elif kind not in ("compacted", "item.updated"):  # both repeat earlier items
        return False
    log.formats.add(NAME)
    return True


def _read_response_item(item: Json, log: Log) -> None:
    kind, call_id = text_at(item, "type"), text_at(item, "call_id")
    if kind == "custom_tool_call" and item.get("name") == "exec":
        source = log.scripts[call_id] = text_at(item, "input")
        log.ledger.new_turn()
        tool, args = lone_call(source) or ("exec", {"input": source})
        log.ledger.ask(call_id, tool, args, "counted")
    elif kind == "custom_tool_call_output" and call_id in log.scripts:
        _end_script(call_id, text_of_result(item.get("output")), log)
    elif not read_item(item, log.ledger):
        log.pass_over(item)


def _end_script(call_id: str, text: str, log: Log) -> None:
    """The script stands as a call only if no item has taken its place."""
    ledger, header = log.ledger, _SCRIPT_HEADER.match(text)
    state, output = (header[1], text[header.end() :]) if header else ("", text)
    if state == "running":
        return
    source = log.scripts.pop(call_id)
    outcome: Ending
    if state == "failed":
        outcome = outcome_of(output.rpartition(_SCRIPT_ERROR)[2], failed=True)
        if outcome[1].startswith(_OWN_FAULTS) and ledger.awaits(call_id):
            ledger.withdraw(call_id)
            ledger.ask(call_id, "exec", {"input": source}, "counted")
    elif state == "terminated":
        outcome = "failure", CANCELLED
    elif "tools.exec_command(" in source and '"exit_code"' not in output:
        outcome = outcome_of(output)
        outcome = ("unknown", "") if outcome[0] == "ok" else outcome  # it completes either way
    else:
        outcome = outcome_of(output)
    ledger.answer(call_id, outcome, output)
    ledger.give_up(call_id)


def _read_report(item: Json, log: Log) -> None:
    """Reports come before a call's output item, and say what that leaves out: whether it failed."""
    kind, ledger = KINDS.get(text_at(item, "type")), log.ledger
    if not kind or item.get("source") == "user_shell":
        return
    call_id = text_at(item, "call_id", "id")
    if ledger.awaits(call_id):
        code = exit_code(item.get("exit_code"))
        ran_to_its_end = code is not None and code >= 0
        if kind == COMMAND and not ran_to_its_end and item.get("status") != "declined":
            return  # the output item says why
    elif log.scripts or call_id.startswith(_FROM_A_SCRIPT):
        _ask_from_script(call_id, kind, item, log)
    ledger.answer(call_id, *ending_of(item))


def _ask_from_script(call_id: str, kind: str, item: Record, log: Log) -> None:
    ledger, call = log.ledger, call_in(kind, item)
    script_id, source = next(reversed(log.scripts.items()), ("", ""))
    if ledger.awaits(script_id):
        ledger.withdraw(script_id)
        if kind == PATCH and (written := lone_call(source)) and written[0] == call[0]:
            call = written  # the item has only the patch's effect
    outer = ledger.context
    ledger.set_cwd(folder_of(item))
    ledger.ask(call_id, *call, "unique")
    ledger.context = outer


def _read_exec_item(item: Json, ledger: Ledger) -> None:
    kind, item_id = KINDS.get(text_at(item, "type", "item_type")), text_at(item, "id")
    if kind:
        if not ledger.awaits(item_id):
            ledger.ask(item_id, *call_in(kind, item), "counted")
        ledger.answer(item_id, *ending_of(item))
