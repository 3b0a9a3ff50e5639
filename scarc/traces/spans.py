"""Gathers tool spans, which tracers write in any order and sometimes in two halves."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from scarc.rules.call import NO_RESULT, Call
from scarc.rules.values import Json
from scarc.traces.decoding import arguments_of, moment_of
from scarc.traces.ledger import MAX_WAIT, Ledger
from scarc.traces.outcome import Ending, refuser
from scarc.traces.results import unwrapped


@dataclass(slots=True)
class ToolSpan:
    tool: str = ""
    args: Json = None
    outcome: Ending | None = None
    call_id: str = ""
    run: str = ""
    time: str = ""
    result: Json = NO_RESULT
    span_id: str = ""

    def set_arguments(self, args: Json) -> None:
        if args is not None:
            self.args = arguments_of(args)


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
        self._names: dict[str, set[str]] = {}  # of the arguments that each tool has had
        self._has_tool_spans = False

    def tool(self, span_id: str) -> ToolSpan:
        self._has_tool_spans = True
        return self.tools.setdefault(span_id or f"#{len(self.tools)}", ToolSpan(span_id=span_id))

    @property
    def has_calls(self) -> bool:
        return self._has_tool_spans or bool(self.said.asked)

    @property
    def full(self) -> bool:
        return max(len(self.tools), len(self.said.queue)) > 2 * MAX_WAIT

    def ready(self, everything: bool = False) -> Iterator[Call]:
        """In the order in which they started."""
        said = list(self.said.ready(everything))
        if not self._has_tool_spans:
            yield from said
            return
        self._said = dict([*list(self._said.items())[-MAX_WAIT:], *((c.id or "", c) for c in said)])
        alike: dict[tuple[str, str], deque[Call]] = {}
        for call in said:
            alike.setdefault((call.run, call.tool), deque()).append(call)
        known: list[Call | ToolSpan] = [*self._said.values(), *self.tools.values()]
        for one in known:
            if isinstance(one.args, dict):
                self._names.setdefault(one.tool, set()).update(one.args)
        keys = list(self.tools) if everything else list(self.tools)[:-MAX_WAIT]
        for span in sorted(map(self.tools.pop, keys), key=_start):
            in_order = alike.get((span.run, span.tool))
            next_said = in_order.popleft() if in_order else None
            asked = self._said.get(span.call_id) if span.call_id else next_said
            if span.tool and (span.args is not None or asked):
                yield self._call_of(span, asked)
            else:
                self.without_arguments += 1

    def _call_of(self, span: ToolSpan, asked: Call | None) -> Call:
        status, error = span.outcome or ("unknown", "")
        args, result = span.args, unwrapped(span.result)
        if asked and result is NO_RESULT:
            result = asked.result
        if asked and (args is None or _is_lone_argument(args, asked.args)):
            args = asked.args
            if not error and asked.status != "unknown" and (asked.error or status != "failure"):
                status, error = asked.status, asked.error
        elif isinstance(args, str) and len(names := self._names.get(span.tool, ())) == 1:
            args = dict.fromkeys(names, args) if not args.startswith("{") else args
        call = Call(span.tool, args, status, error, span.run or self.said.source, None, span.time)
        call_id = span.call_id or span.span_id or None
        return call._replace(id=call_id, result=result, by=refuser((status, error)))


def _start(span: ToolSpan) -> float:
    moment = moment_of(span.time)
    return moment.timestamp() if moment else 0


def _is_lone_argument(logged: Json, args: Json) -> bool:
    """Tracers log a tool's only argument as bare text, without its name."""
    return isinstance(args, dict) and list(map(str, args.values())) == [logged]
