"""Langfuse's observations: alone, in a page of the API's, or in their trace."""

import re

from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.decoding import embedded_json, first, objects_at, text_at, time_of
from scarc.traces.formats.langchain import result_of
from scarc.traces.formats.otel import ARGUMENTS, CALL_ID, TOOL_NAME, unwrapped_arguments
from scarc.traces.formats.otel_messages import chat_messages
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of

NAME = "Langfuse"
KEYS = ("observations", "traceId", "trace_id")
_TYPES = "TOOL GENERATION SPAN EVENT AGENT CHAIN RETRIEVER EVALUATOR EMBEDDING GUARDRAIL".split()
_PREFIX = re.compile(r"(?:running tool:|execute_tool|Tool:|Function:|ai\.toolCall) +")


def read(record: Record, log: Log) -> bool:
    # A trace's own input and output repeat the calls in its observations.
    observations = list(filter(_is_observation, objects_at(record, "observations") or [record]))
    if not observations:
        return False
    session = text_at(record.get("trace", record), "sessionId", "session_id") or log.ledger.session
    for observation in observations:
        run = text_at(observation, "sessionId", "session_id") or session
        _read_observation(observation, run or text_at(observation, "traceId", "trace_id"), log)
    log.formats.add(NAME)
    return True


def _is_observation(record: Record) -> bool:
    return record.get("type") in _TYPES and first(record, "traceId", "trace_id") is not None


def _read_observation(observation: Record, run: str, log: Log) -> None:
    time = time_of(first(observation, "startTime", "start_time"))
    attributes = embedded_json(first(embedded_json(observation.get("metadata")), "attributes"))
    given, output = (_decoded(observation.get(key)) for key in ("input", "output"))
    name = text_at(attributes, *TOOL_NAME[:-1])
    if observation["type"] == "GENERATION":
        sides = [side if isinstance(side, list) else [side] for side in (given, output)]
        messages = [message for side in sides for message in side if isinstance(message, dict)]
        log.find_in_span(chat_messages(messages), run, time)
    elif observation["type"] == "TOOL" or name:
        span = log.spans.tool(text_at(observation, "id"))
        span.tool = name or _PREFIX.sub("", text_at(observation, "name"), count=1)
        span.run, span.time = run, time
        span.set_arguments(
            unwrapped_arguments(first(attributes, *ARGUMENTS) if given is None else given)
        )
        call_id, outcome, result = result_of(output)
        span.call_id = text_at(attributes, *CALL_ID) or call_id
        span.result = NO_RESULT if output is None else result
        if observation.get("level") == "ERROR":
            said = text_at(observation, "statusMessage", "status_message")
            span.outcome = outcome_of(said or outcome[1] or result, failed=True)
        elif output is not None or first(observation, "endTime", "end_time"):
            span.outcome = outcome


def _decoded(value: Json) -> Json:
    """Exports hold JSON as text, which some encode twice."""
    return embedded_json(embedded_json(value))
