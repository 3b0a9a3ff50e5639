"""LangSmith's runs: whole, nested in `child_runs`, or as a `post` and a later `patch`."""

from scarc.rules.values import Json
from scarc.traces.decoding import embedded_json, first, objects_at, text_at, time_of
from scarc.traces.formats.langchain import result_of
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of, text_of_result
from scarc.traces.spans import ToolSpan

NAME = "LangSmith"
KEYS = ("run_type", "dotted_order", "operation")
_TRACEBACK = "Traceback (most recent call last):"


def read(run: Record, log: Log) -> bool:
    if not ("run_type" in run or "dotted_order" in run or run.get("operation") == "patch"):
        return False
    run_id, time = text_at(run, "id", "run_id"), time_of(run.get("start_time"))
    metadata = first(run.get("extra"), "metadata") or run.get("metadata")
    trace = text_at(metadata, "thread_id") or text_at(run, "trace_id")
    if text_at(run, "run_type").lower() == "tool" or run_id in log.spans.tools:
        span = log.spans.tool(run_id)
        span.tool = span.tool or text_at(run, "name")
        span.run, span.time = span.run or trace, span.time or time
        span.set_arguments(_arguments(run.get("inputs")))
        _finish(span, run)
    elif run.get("run_type") in ("llm", None) or not run.get("parent_run_id"):
        log.find_in_span([run.get("inputs"), run.get("outputs")], trace, time)
    for child in objects_at(run, "child_runs"):
        read({"trace_id": trace or run_id} | child, log)
    log.formats.add(NAME)
    return True


def _arguments(inputs: Json) -> Json:
    """Older tracers put all of the arguments under `input`, as text."""
    if isinstance(inputs, dict) and list(inputs) == ["input"]:
        inner = embedded_json(inputs["input"])
        if isinstance(inner, dict):
            return inner.get("args") if inner.get("type") == "tool_call" else inner
    return inputs


def _finish(span: ToolSpan, run: Record) -> None:
    outputs = first(run, "outputs")
    if run.get("error"):
        error = text_of_result(run["error"])  # the exception's repr, then its traceback
        span.outcome = outcome_of(error.partition(_TRACEBACK)[0] or error, failed=True)
    elif outputs or run.get("end_time"):
        is_wrapped = isinstance(outputs, dict) and list(outputs) == ["output"]
        span.call_id, span.outcome, result = result_of(outputs["output"] if is_wrapped else outputs)
        if outputs:  # they may be hidden
            span.result = result
