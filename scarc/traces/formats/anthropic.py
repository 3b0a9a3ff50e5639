"""Anthropic's messages, whose content holds `tool_use` and `tool_result` blocks."""

from collections.abc import Callable
from typing import TypeAlias

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at
from scarc.traces.ledger import Ids, Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, outcome_of

NAME = "Anthropic messages"
KEYS = ("role",)

Judge: TypeAlias = Callable[[str, Record], None]


def read(message: Record, log: Log) -> bool:
    # Gateways that translate between APIs may give the same calls in OpenAI's form too.
    body = message if "content" in message else message.get("message")  # as Cursor keeps them
    if message.get("tool_calls") or not read_blocks(body, log.ledger):
        return False
    log.formats.add(NAME)
    return True


def read_blocks(message: Json, ledger: Ledger, host: Judge | None = None) -> bool:
    """A host that logs messages gives each call its own id, and enters results its own way."""
    found = False
    ledger.new_turn()
    for block in objects_at(message, "content"):
        kind = text_at(block, "type")
        if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
            ids: Ids = "unique" if host else "reused"
            ledger.ask(text_at(block, "id"), block.get("name"), block.get("input"), ids)
        elif kind.endswith("tool_result") and "tool_use_id" in block:
            call_id = text_at(block, "tool_use_id")
            if host and ledger.awaits(call_id):
                host(call_id, block)
            elif ledger.awaits(call_id):
                ledger.answer(call_id, _outcome(block), block.get("content", ""))
        else:
            continue
        found = True
    return found


def _outcome(result: Record) -> Ending:
    """`is_error` is optional, and many programs put "Error: …" in the text instead."""
    content, flag = result.get("content"), result.get("is_error")
    failed = True if first(content, "error_code") else None if flag is None else bool(flag)
    return outcome_of(content, failed)
