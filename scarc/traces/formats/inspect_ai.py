"""The logs of Inspect, an evaluation framework. Each sample is a run."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at, time_of
from scarc.traces.formats.openai_chat import error_outcome
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of

NAME = "Inspect"
KEYS = ("eval", "epoch")
_ATTACHMENT = "attachment://"


def read(record: Record, log: Log) -> bool:
    if first(record.get("eval"), "task") is not None:
        samples = objects_at(record, "samples")
    elif "epoch" in record and "target" in record and "messages" in record:
        samples = [record]
    else:
        return False
    formats = log.formats | {NAME}
    for sample in samples:
        _read_sample(sample, log)
    log.formats = formats
    return True


def _read_sample(sample: Record, log: Log) -> None:
    """Only events have a subagent's calls, and only messages those of a bridged agent."""
    ledger = log.ledger
    name = f"{ledger.source}#{text_at(sample, 'id')}.{text_at(sample, 'epoch')}"
    outer, ledger.session = ledger.session, text_at(sample, "uuid") or name
    events = objects_at(sample, "events")
    by_people = [
        text_at(event.get("call"), "id")
        for event in events
        if event.get("event") == "approval" and event.get("approver") == "human"
    ]
    known = set()
    for event in events:
        if event.get("event") == "tool":
            known.add(call_id := text_at(event, "id"))
            _read_call(event, sample.get("attachments"), call_id in by_people, ledger)
    ledger.time = ""
    for message in objects_at(sample, "messages"):
        calls = [c for c in objects_at(message, "tool_calls") if text_at(c, "id") not in known]
        log.find(message | {"tool_calls": calls})
    ledger.session = outer


def _read_call(event: Record, attachments: Json, was_asked: bool, ledger: Ledger) -> None:
    call_id, result = text_at(event, "id"), _resolved(event.get("result"), attachments)
    args = _resolved(event.get("arguments"), attachments)
    ledger.time = time_of(event.get("timestamp"))
    ledger.new_turn()
    ledger.ask(call_id, event.get("function"), args, "counted")
    if error := _resolved(event.get("error"), attachments):
        ledger.answer(call_id, error_outcome(error), result, was_asked)
    elif not event.get("pending"):
        ledger.answer(call_id, outcome_of(result, event.get("failed") is True or None), result)


def _resolved(value: Json, attachments: Json) -> Json:
    """Long texts are kept once, among the attachments."""
    if isinstance(value, dict):
        return {key: _resolved(part, attachments) for key, part in value.items()}
    if isinstance(value, list):
        return [_resolved(part, attachments) for part in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return first(attachments, value.removeprefix(_ATTACHMENT)) or value
    return value
