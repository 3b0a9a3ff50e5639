"""OpenTelemetry spans, by the GenAI or the OpenInference conventions.

They come as OTLP's JSON, or flat from an SDK's console exporter, Jaeger or Phoenix.
"""

from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.decoding import embedded_json, first, objects_at, text_at, time_of
from scarc.traces.formats.langchain import result_of
from scarc.traces.formats.otel_messages import attributes_of, messages_in
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, outcome_of

GENAI = "OpenTelemetry GenAI"
OPENINFERENCE = "OpenInference"
KEYS = ("spanId", "spanID", "span_id", "context", "context.span_id", "attributes")

TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_START = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
_RUN = ("gen_ai.conversation.id", "session.id", "mcp.session.id")
# The conventions' own names first, then those of instrumentations that predate them.
ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "input.value",
    "tool_call.function.arguments",
    "gen_ai.tool.arguments",
    "gen_ai.tool.input",
    "gcp.vertex.agent.tool_call_args",
    "tool_arguments",
    "ai.toolCall.args",
    "traceloop.entity.input",
)
_RESULT = (
    "gen_ai.tool.call.result",
    "output.value",
    "gen_ai.tool.output",
    "gcp.vertex.agent.tool_response",
    "tool_response",
    "ai.toolCall.result",
    "traceloop.entity.output",
)


def read(span: Record, log: Log) -> bool:
    span_id, trace_id = (
        _id(span, "spanId", "spanID", "span_id"),
        _id(span, "traceId", "traceID", "trace_id"),
    )
    attributes = attributes_of(span)
    convention = _convention(span, attributes)
    if not convention:
        return bool(span_id and attributes)  # HTTP, databases and the like
    run = text_at(attributes, *_RUN) or trace_id
    time = time_of(first(span, *_START))
    if _is_tool(span, attributes):
        tool = log.spans.tool(span_id and trace_id + span_id)
        tool.tool = text_at(attributes, *TOOL_NAME) or _name_of(span)
        tool.run, tool.time = run, time
        tool.set_arguments(_arguments(span, attributes))
        result = _result(span, attributes)
        call_id, outcome, given = result_of(result)
        tool.outcome = _outcome(span, attributes, outcome, result)
        tool.result = NO_RESULT if result is None else given
        tool.call_id = text_at(attributes, *CALL_ID) or call_id
    elif messages := messages_in(span, attributes):
        log.find_in_span(messages, run, time)
    log.formats.add(convention)
    return True


def _convention(span: Record, attributes: Record) -> str:
    if "openinference.span.kind" in attributes or span.get("span_kind") in ("TOOL", "LLM"):
        return OPENINFERENCE
    is_genai = any(name.startswith(("gen_ai.", "ai.", "traceloop.")) for name in attributes)
    return GENAI if is_genai else ""


def _id(span: Record, *keys: str) -> str:
    return text_at(span, *keys, f"context.{keys[-1]}") or text_at(span.get("context"), *keys)


def _name_of(span: Record) -> str:
    return text_at(span, "name", "operationName").removeprefix("execute_tool ")


def _is_tool(span: Record, attributes: Record) -> bool:
    if _name_of(span) in ("(merged)", "(merged tools)"):
        return False  # Google's ADK sums up parallel calls that have spans of their own
    if "TOOL" in (text_at(attributes, "openinference.span.kind").upper(), span.get("span_kind")):
        return True
    operation = attributes.get("gen_ai.operation.name")
    if operation is not None:
        return bool(operation == "execute_tool")
    is_named = "gen_ai.tool.name" in attributes or "ai.toolCall.name" in attributes
    return is_named or attributes.get("traceloop.span.kind") == "tool"


def _event(span: Record, name: str) -> Record:
    events = objects_at(span, "events", "span_events")
    named = [event for event in events if first(event, "name", "event_name") == name]
    return attributes_of(named[-1]) if named else {}


def _arguments(span: Record, attributes: Record) -> Json:
    given = first(attributes, *ARGUMENTS) or _event(span, "gen_ai.tool.message").get("content")
    return first(attributes, *ARGUMENTS) if given is None else unwrapped_arguments(given)


def unwrapped_arguments(given: Json) -> Json:
    wrapper = embedded_json(given)
    if not isinstance(wrapper, dict):
        return given
    # Decorators log the Python call around the arguments.
    if "input_str" in wrapper and "kwargs" in wrapper:
        return wrapper.get("inputs") or wrapper["input_str"]
    if wrapper.get("args") == [] and isinstance(wrapper.get("kwargs"), dict):
        return wrapper["kwargs"]
    return wrapper.get("args") if wrapper.get("type") == "tool_call" else given


def _result(span: Record, attributes: Record) -> Json:
    result = embedded_json(
        first(attributes, *_RESULT) or _event(span, "gen_ai.choice").get("message")
    )
    if isinstance(result, dict) and "output" in result and result.keys() <= {"output", "kwargs"}:
        return result["output"]
    return result


def _outcome(span: Record, attributes: Record, outcome: Ending, result: Json) -> Ending:
    """`outcome` is what the result says, which the span's status may overrule."""
    status = span.get("status")
    code = text_at(status, "code", "status_code") or text_at(span, "status_code", "status")
    code = code or text_at(attributes, "otel.status_code", "gen_ai.tool.status")
    if code.upper() not in ("2", "ERROR", "STATUS_CODE_ERROR") and "error.type" not in attributes:
        return outcome
    exception = _event(span, "exception")
    message = (
        text_at(status, "message", "description")
        or text_at(span, "status_message")
        or text_at(attributes, "otel.status_description")
    )
    parts = [text_at(exception, "exception.type"), text_at(exception, "exception.message")]
    raised = ": ".join(filter(None, parts)) if parts[1] else ""
    error = raised or outcome[1] or message or result or text_at(attributes, "error.type")
    return outcome_of(error, failed=True)
