"""Decisions as OpenTelemetry events, spans and counters. None holds an argument or a message."""

from functools import lru_cache

from opentelemetry import metrics, trace

from scarc import __version__
from scarc.gate.matcher import RequestFields
from scarc.gate.verdict import Verdict

Attributes = dict[str, str | int | bool | tuple[str, ...]]

# Both pass on to the providers that the program sets, even if it sets them later.
_tracer = trace.get_tracer("scarc", __version__)
_decisions = metrics.get_meter("scarc", __version__).create_counter(
    "scarc.decisions", "{decision}", "Tool calls judged, by rule and verdict."
)


def report(request: RequestFields, verdict: Verdict) -> None:
    tool, _, _, _, id, _ = request
    counted, described = _attributes(verdict)
    for one in counted:
        _decisions.add(1, one)
    span = trace.get_current_span()
    if verdict.blocked or span.is_recording():
        attributes = {**described, "gen_ai.tool.name": tool}
        if id:
            attributes["gen_ai.tool.call.id"] = id
        if verdict.blocked:  # the tool never runs, so it may get no span from its host
            _tracer.start_span("scarc.block", attributes=attributes).end()
        else:
            span.add_event("scarc.decision", attributes)


@lru_cache(maxsize=1024)
def _attributes(verdict: Verdict) -> tuple[list[Attributes], Attributes]:
    """What to count, once for each rule that fired; and what to say of the whole decision."""
    outcome = "ask" if verdict.ask else "block" if verdict.blocked else "allow"
    fired = [(verdict.rule, outcome)] if verdict.rule else []
    fired += [(name, "warn") for name in verdict.warned]
    fired += [(name, "shadow") for name in verdict.shadowed]
    common: Attributes = {"scarc.verdict": outcome, "scarc.undecided": verdict.undecided}
    counted = [{**common, "scarc.rule": name, "scarc.mode": mode} for name, mode in fired] or [
        common
    ]
    described = dict(counted[0])
    if len(fired) > 1:
        described["scarc.rules"] = verdict.fired
    if verdict.generation is not None:
        described["scarc.bundle.generation"] = verdict.generation
        described["scarc.bundle.digest"] = verdict.digest
    return counted, described
