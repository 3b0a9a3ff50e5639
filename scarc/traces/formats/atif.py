"""The Agent Trajectory Interchange Format: steps that hold their calls and an observation."""

from scarc.rules.call import NO_RESULT
from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at, time_of
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import outcome_of

NAME = "ATIF"
KEYS = ("schema_version", "step_id", "steps")


def read(record: Record, log: Log) -> bool:
    ledger = log.ledger
    steps = objects_at(record, "steps")
    if text_at(record, "schema_version").startswith("ATIF") or (steps and _is_step(steps[0])):
        ledger.new_run()
        ledger.named_run, ledger.context = text_at(record, "session_id", "trajectory_id"), None
        ledger.set_cwd(first(first(record.get("agent"), "extra"), "cwd"))
        for step in steps:
            _read_step(step, ledger)
        for trajectory in objects_at(record, "subagent_trajectories"):
            read(trajectory, log)
        ledger.named_run, ledger.context, ledger.time = "", None, ""
    elif _is_step(record):
        _read_step(record, ledger)
    else:
        return False
    log.formats.add(NAME)
    return True


def _is_step(record: Record) -> bool:
    return "step_id" in record and record.get("source") in ("system", "user", "agent")


def _read_step(step: Record, ledger: Ledger) -> None:
    if step.get("is_copied_context"):
        return  # from an earlier trajectory, which has the calls
    ledger.set_cwd(first(step.get("extra"), "cwd"))
    ledger.time = time_of(step.get("timestamp"))
    ledger.new_turn()
    calls = objects_at(step, "tool_calls")
    ids = [text_at(call, "tool_call_id") for call in calls]
    for call_id, call in zip(ids, calls, strict=True):
        ledger.ask(call_id, call.get("function_name"), call.get("arguments"), "counted")
    results = objects_at(step.get("observation"), "results")
    for place, result in enumerate(results):
        call_id = text_at(result, "source_call_id")
        if not call_id and len(results) == len(ids):
            call_id = ids[place]
        failed = _mark(result, step.get("extra") if len(ids) == 1 else None)
        ledger.answer(
            call_id, outcome_of(result.get("content"), failed), result.get("content", NO_RESULT)
        )


def _mark(result: Record, of_step: Json) -> bool | None:
    """The format has no mark for a failure, so converters put one among the extras."""
    for holder in (result, result.get("extra"), of_step):
        if isinstance(mark := first(holder, "is_error", "tool_result_is_error"), bool):
            return mark
    return None
