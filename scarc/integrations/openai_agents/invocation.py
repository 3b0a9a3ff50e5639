"""One call of `Runner.run`, or a realtime session: its items so far, and its run's name.

The SDK shows a tool none of these, nor the session. They are read from the runner's own frame,
which is on the stack whenever it asks an agent for its tools.
"""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from agents import RunContextWrapper, RunItem, RunState, Tool, ToolCallOutputItem, get_current_trace
from agents.tool import DEFAULT_APPROVAL_REJECTION_MESSAGE

from scarc.gate.nesting import Place
from scarc.integrations import unnamed
from scarc.integrations.checkpoint import Checkpoint, is_warning, with_warning, without_warning
from scarc.integrations.past import Messages, Reply, Sent, is_random
from scarc.integrations.printed import printed_value
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.formats.openai_responses import read_item
from scarc.traces.ledger import Ledger

READ_ARGUMENTS = "_scarc_arguments"  # on a gated function tool

_SESSION = "_scarc_session"
_FRAMES_TO_THE_RUNNER = 12


class Invocation:
    """A conversation. With no state, as where a program invokes a tool itself, it has no run."""

    def __init__(self, state: RunState[Any] | None = None, session: object = None) -> None:
        self.input: Sequence[Any] = ()
        self.items: Sequence[RunItem] = ()
        self._name = _given_name(state, session)
        # The earlier items are then at the provider, so only a name can lead to the past.
        self._is_unnamed = bool(state and not self._name and not state._previous_response_id)
        self._run = self._name
        self._paused = state.get_interruptions() if state else []
        self._readers: dict[str, Callable[[str], Json]] = {}
        self._warnings: dict[str | None, list[str]] = {}

    def note_tools(self, tools: list[Tool]) -> None:
        for tool in tools:
            if read := getattr(tool, READ_ARGUMENTS, None):
                self._readers[tool.name] = read

    def place_of(self, checkpoint: Checkpoint, tool: str, call_id: str | None) -> Place:
        if self._is_unnamed:
            self._run = self._run or unnamed.run_after(entry.id for entry in self._entries())
            if call_id and is_random(call_id, tool):
                unnamed.mark(self._run, call_id)
        place = Place(self._run, tool, call_id, bool(self._name))
        if checkpoint.gate.reads_runs:
            checkpoint.recall(place, Messages(self._entries, self._call_of))
        return place

    def warn(self, call_id: str | None, warning: str) -> None:
        self._warnings.setdefault(call_id, []).append(warning)

    def show_warnings(self) -> None:
        """In each item's form for the model. Its `output`, which the program reads, stays."""
        for item in reversed(self.items if self._warnings else ()):
            if isinstance(item, ToolCallOutputItem) and isinstance(item.raw_item, dict):
                for warning in self._warnings.pop(item.call_id, ()):
                    _add_warning(item.raw_item, warning)
        self._warnings.clear()

    def as_shown(self, call_id: str, result: object) -> object:
        """A function tool's result. Its warnings wait for `show_warnings`."""
        return result

    def rejected(self, ctx: RunContextWrapper[Any]) -> Iterator[Call]:
        """The calls that a person rejected while the run was paused, once. No tool hears of it."""
        paused, self._paused = self._paused, []
        for item in paused:
            call = _fields(item.raw_item)
            name, call_id = item.name or "", call.get("call_id")
            if call_id and ctx.get_approval_status(name, call_id, existing_pending=item) is False:
                words = ctx.get_rejection_message(name, call_id, existing_pending=item)
                error = words or DEFAULT_APPROVAL_REJECTION_MESSAGE
                yield self._call_of(call, {})._replace(error=error)

    def _entries(self) -> Iterator[Sent | Reply]:
        for item in reversed(self.items):
            # A handoff has no id when it is checked, so its item would count it again.
            if item.type in ("tool_call_item", "tool_call_output_item"):
                yield from _entry(item.raw_item)
        for given in reversed(self.input):
            yield from _entry(given)

    def _call_of(self, sent: Mapping[str, Json], reply: Mapping[str, Json]) -> Call:
        ledger, output = Ledger(""), reply.get("output")
        if isinstance(output, str):
            output = printed_value(without_warning(output))
        elif isinstance(output, list):
            output = [part for part in output if not is_warning(_fields(part).get("text"))]
        read_item(dict(sent), ledger)
        read_item({**reply, "output": output}, ledger)
        call = next(ledger.ready(everything=True))
        if sent["type"] == "function_call" and call.tool in self._readers:
            return call._replace(args=self._readers[call.tool](sent["arguments"]))
        if sent["type"] == "shell_call":
            return call._replace(args=shell_arguments(call.args["commands"]))
        return call


class _RealtimeSession(Invocation):
    """A session, which is one run. It keeps no items, so a warning goes with the result itself."""

    def __init__(self) -> None:
        super().__init__()
        self._run = self._run or os.urandom(8).hex()

    def as_shown(self, call_id: str, result: object) -> object:
        if warnings := self._warnings.pop(call_id, None):
            from agents.realtime.session import _serialize_tool_output

            return with_warning(_serialize_tool_output(result), " ".join(dict.fromkeys(warnings)))
        return result


_current = ContextVar[Invocation]("scarc_invocation")


def current_invocation(ctx: RunContextWrapper[Any]) -> Invocation:
    return getattr(ctx.usage, _SESSION, None) or _current.get(None) or Invocation()


def join_session(ctx: RunContextWrapper[Any]) -> Invocation:
    """For a realtime agent's `get_all_tools`. Each context of a session has the same `usage`."""
    session: Invocation = vars(ctx.usage).setdefault(_SESSION, _RealtimeSession())
    return session


def start_turn() -> Invocation:
    """For `get_all_tools`, which the runner calls before each turn, in the task of that turn."""
    names = _runner_names()
    state = names.get("run_state")
    if state is None:
        invocation = Invocation()
    else:
        invocation = vars(state).get("_scarc_invocation")
        if invocation is None or "original_pre_step_items" in names:  # new, or resumed
            invocation = vars(state)["_scarc_invocation"] = Invocation(state, names.get("session"))
        if streamed := names.get("streamed_result"):
            given, items = streamed.input, streamed._model_input_items
        else:
            given, items = names["original_input"], names.get("generated_items", ())
        invocation.input = () if isinstance(given, str) else given
        invocation.items = names.get("original_pre_step_items", items)
        invocation.show_warnings()
    _current.set(invocation)
    return invocation


def shell_arguments(commands: list[str]) -> Json:
    """As one script: a list whose first item is a lone word would be read as one command."""
    return {"command": "\n".join(commands), "commands": commands}


def _runner_names() -> dict[str, Any]:
    """The local names of the SDK's frames, out to the first that has the session."""
    names: dict[str, Any] = {}
    frame = inspect.currentframe()
    for _ in range(_FRAMES_TO_THE_RUNNER):
        if frame is None or "session" in names:
            break
        is_sdk = frame.f_globals.get("__name__", "").startswith("agents.")
        if is_sdk and "run_state" in (*frame.f_code.co_varnames, *frame.f_code.co_cellvars):
            names = dict(frame.f_locals) | names
        frame = frame.f_back
    return names


def _given_name(state: RunState[Any] | None, session: object) -> str:
    trace = get_current_trace()
    group = getattr(trace, "group_id", None)
    return str(
        getattr(session, "session_id", "") or (state and state._conversation_id) or group or ""
    )


def _fields(item: Any) -> Mapping[str, Json]:
    if isinstance(item, Mapping):
        return item
    return item.model_dump() if hasattr(item, "model_dump") else {}


def _entry(item: Any) -> Iterator[Sent | Reply]:
    fields = item if isinstance(item, Mapping) else getattr(item, "__dict__", {})
    kind, call_id = str(fields.get("type")), fields.get("call_id")
    if kind.startswith("computer_call"):
        return  # its actions were checked one by one, with no id, and would count again
    if call_id and kind.endswith("_call_output"):
        yield Reply(call_id, _fields(item))
    elif call_id and kind.endswith("_call"):
        tool = fields.get("name") or kind.removesuffix("_call")
        yield Sent(call_id, tool, fields if "name" in fields else _fields(item))


def _add_warning(item: Any, warning: str) -> None:
    output = item.get("output")
    if not isinstance(output, list):
        item["output"] = with_warning(output or "", warning)
    elif item["type"] != "shell_call_output":
        item["output"] = [*output, {"type": "input_text", "text": warning}]
    elif output:
        stderr = with_warning(output[-1].get("stderr", ""), warning)
        item["output"] = [*output[:-1], output[-1] | {"stderr": stderr}]
