"""Items of OpenAI's Responses API, which its Agents SDK and Codex also log."""

from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.decoding import first, text_at
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, outcome_of

NAME = "OpenAI Responses"
KEYS = ("type",)
# Built-in tools have no name of their own, and keep their arguments under these keys.
_BUILT_IN = {
    "local_shell_call": "action",
    "shell_call": "action",
    "computer_call": "action",
    "apply_patch_call": "operation",
}
_NAMED = ("function_call", "custom_tool_call", "mcp_call")


def read(item: Record, log: Log) -> bool:
    if item["type"] in ("response.output_item.added", "response.created", "response.in_progress"):
        return True  # a streamed call whose arguments are still to come
    if not read_item(item, log.ledger):
        return False
    log.formats.add(NAME)
    return True


def read_item(item: Json, ledger: Ledger) -> bool:
    kind, call_id = text_at(item, "type"), text_at(item, "call_id", "callId", "id")
    if kind in _NAMED or kind in _BUILT_IN:
        ledger.new_turn()
        ledger.ask(call_id, *_name_and_arguments(kind, item))
        if kind == "mcp_call" and first(item, "error", "output") is not None:
            _answer(call_id, item, ledger)
    elif kind.endswith("_call_output") or kind == "function_call_result":
        if ledger.awaits(call_id):
            _answer(call_id, item, ledger)
    elif kind == "mcp_approval_request":
        ledger.ask(call_id, item.get("name"), item.get("arguments"))
    elif kind == "mcp_approval_response":
        _answer_approval(item, ledger)
    else:
        return False
    return True


def _name_and_arguments(kind: str, item: Record) -> tuple[Json, Json]:
    if kind in _BUILT_IN:
        return kind.removesuffix("_call"), item.get(_BUILT_IN[kind])
    if kind == "custom_tool_call":
        return item.get("name"), {"input": item.get("input")}
    name, namespace = item.get("name"), text_at(item, "namespace")
    if namespace.startswith("mcp__") and isinstance(name, str):  # as Codex's hooks name it
        name = f"{namespace.removesuffix('__')}__{name}"
    return name, item.get("arguments")


def _answer_approval(item: Record, ledger: Ledger) -> None:
    request = text_at(item, "approval_request_id")
    if item.get("approve") is False:
        reason = text_at(item, "reason") or "Approval was refused."
        ledger.answer(request, ("refused", reason), was_asked=True)
    else:
        ledger.withdraw(request)  # it comes again as an `mcp_call`


def _answer(call_id: str, item: Record, ledger: Ledger) -> None:
    output = item.get("output", NO_RESULT)
    is_one_block = first(output, "type") == "text"  # as the SDK for JavaScript writes it
    ledger.answer(call_id, _outcome(item), [output] if is_one_block else output)


def _outcome(item: Record) -> Ending:
    if item.get("error") or item.get("status") == "failed":
        return outcome_of(first(item, "error", "output"), failed=True)
    output = item.get("output")
    if item["type"] == "shell_call_output" and isinstance(output, list):
        failures = (found for found in map(_command_outcome, output) if found[0] != "ok")
        return next(failures, ("ok", ""))
    return outcome_of(output)


def _command_outcome(output: Json) -> Ending:
    if first(first(output, "outcome"), "type") == "timeout":
        return outcome_of(f"The command timed out.\n{text_at(output, 'stderr')}", failed=True)
    return outcome_of(output)
