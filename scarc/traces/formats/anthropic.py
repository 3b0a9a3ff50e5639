"""Anthropic's messages, whose content holds `tool_use` and `tool_result` blocks."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at
from scarc.traces.ledger import Ids, Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of

NAME = "Anthropic messages"
KEYS = ("role",)


def read(message: Record, log: Log) -> bool:
    # Gateways that translate between APIs may give the same calls in OpenAI's form too.
    if message.get("tool_calls") or not read_blocks(message, log.ledger):
        return False
    log.formats.add(NAME)
    return True


def read_blocks(message: Json, ledger: Ledger, from_host: bool = False) -> bool:
    """A host gives each call its own id and marks each failure; API users often do neither."""
    found = False
    ids: Ids = "unique" if from_host else "reused"
    ledger.new_turn()
    for block in objects_at(message, "content"):
        kind = text_at(block, "type")
        if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
            ledger.ask(text_at(block, "id"), block.get("name"), block.get("input"), ids)
        elif kind.endswith("tool_result") and "tool_use_id" in block:
            call_id = text_at(block, "tool_use_id")
            if ledger.awaits(call_id):
                ledger.answer(call_id, outcome_of(block.get("content"), _failed(block, from_host)))
        else:
            continue
        found = True
    return found


def _failed(result: Record, from_host: bool) -> bool | None:
    if result.get("is_error") or first(result.get("content"), "error_code"):
        return True
    content = result.get("content")
    if isinstance(content, str) and content.startswith("<tool_use_error>"):
        return True
    return False if from_host or result.get("is_error") is False else None
