"""Messages of Amazon Bedrock's Converse API, which Strands keeps too."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of

NAME = "Bedrock Converse"
KEYS = ("role",)


def read(message: Record, log: Log) -> bool:
    ledger = log.ledger
    blocks = [b for b in objects_at(message, "content") if first(b, "toolUse", "toolResult")]
    if not blocks:
        return False
    ledger.new_turn()
    for block in blocks:
        if use := block.get("toolUse"):
            ledger.ask(text_at(use, "toolUseId"), first(use, "name"), first(use, "input"))
        else:
            reply = block["toolResult"]
            result, failed = _result(reply), first(reply, "status") == "error"
            ledger.answer(text_at(reply, "toolUseId"), outcome_of(result, failed or None), result)
    log.formats.add(NAME)
    return True


def _result(reply: Json) -> Json:
    if (structured := first(reply, "structuredContent")) is not None:
        return structured
    blocks = objects_at(reply, "content")
    values = [block["json"] for block in blocks if "json" in block]
    if values:
        return values[0] if len(values) == 1 else values
    return "\n".join(text_at(block, "text") for block in blocks if "text" in block)
