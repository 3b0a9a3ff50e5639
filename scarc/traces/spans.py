"""Gathers tool spans, which tracers write in any order and sometimes in two halves."""

from collections.abc import Iterator
from dataclasses import dataclass

from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.decoding import arguments_of
from scarc.traces.ledger import MAX_WAIT, Ledger
from scarc.traces.outcome import Outcome


@dataclass(slots=True)
class ToolSpan:
    tool: str = ""
    args: Json = None
    outcome: Outcome | None = None
    call_id: str = ""
    run: str = ""
    time: str = ""


class Spans:
    """A tool's own span is the record of its call.

    The messages in a model's spans, kept in `said`, supply arguments that a tool span lacks,
    and stand in for tool spans in a file that has none.
    """

    def __init__(self, source: str) -> None:
        self.said = Ledger(source)
        self.tools: dict[str, ToolSpan] = {}
        self.without_arguments = 0
        self._said: dict[str, Call] = {}
        self._has_tool_spans = False

    def tool(self, span_id: str) -> ToolSpan:
        self._has_tool_spans = True
        return self.tools.setdefault(span_id or f"#{len(self.tools)}", ToolSpan())

    def set_arguments(self, span: ToolSpan, args: Json) -> None:
        if args is not None:
            span.args = arguments_of(args)

    @property
    def full(self) -> bool:
        return max(len(self.tools), len(self.said.queue)) > 2 * MAX_WAIT

    def ready(self, everything: bool = False) -> Iterator[Call]:
        """In the order in which they started."""
        said = list(self.said.ready(everything))
        if not self._has_tool_spans:
            yield from (call for _, call in said)
            return
        self._said = dict([*list(self._said.items())[-MAX_WAIT:], *said])
        unclaimed = self._by_run_and_tool(said)
        keys = list(self.tools) if everything else list(self.tools)[:-MAX_WAIT]
        for span in sorted(map(self.tools.pop, keys), key=lambda span: span.time):
            alike = unclaimed.get((span.run, span.tool))
            asked = self._said.get(span.call_id) if span.call_id else alike and alike.pop()
            if span.tool and (span.args is not None or asked):
                yield _call_of(span, asked or None)
            else:
                self.without_arguments += 1

    @staticmethod
    def _by_run_and_tool(said: list[tuple[str, Call]]) -> dict[tuple[str, str], list[Call]]:
        calls: dict[tuple[str, str], list[Call]] = {}
        for _, call in reversed(said):
            calls.setdefault((call.run, call.tool), []).append(call)
        return calls


def _call_of(span: ToolSpan, asked: Call | None) -> Call:
    status, error = span.outcome or ("unknown", "")
    args = span.args
    # Tracers log a tool's lone argument as bare text, without its name.
    if asked and (args is None or (isinstance(args, str) and span.call_id)):
        args = asked.args
        if asked.status != "unknown" and status in ("ok", "unknown"):
            status, error = asked.status, asked.error
    return Call(span.tool, args, status, error, span.run, None, span.time)
