"""Gates the tools of a Strands agent."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from strands.hooks import (
    AfterInvocationEvent,
    AfterToolCallEvent,
    BeforeToolCallEvent,
    HookOrder,
    HookProvider,
    HookRegistry,
)
from strands.interrupt import InterruptException
from strands.types.tools import AgentTool, ToolResult, ToolUse

from scarc.gate.attempt import Attempt
from scarc.gate.gate import Gate
from scarc.gate.nesting import Place
from scarc.integrations import unnamed
from scarc.integrations.checkpoint import (
    Checkpoint,
    ContextOption,
    is_warning,
    question,
    refuse,
    turn_away,
)
from scarc.integrations.defaults import with_defaults
from scarc.integrations.past import Messages, Reply, Sent
from scarc.integrations.printed import printed_value
from scarc.integrations.returned import returned
from scarc.integrations.validated import as_json, validated
from scarc.rules.call import NO_RESULT, Call
from scarc.rules.values import Json
from scarc.traces.formats import bedrock
from scarc.traces.outcome import outcome_of

__all__ = ["ScarcHooks"]

_REJECTED = "The user rejected this tool call."


class _Running(NamedTuple):
    attempt: Attempt
    place: Place
    use: ToolUse


class ScarcHooks(HookProvider):
    """`Agent(model, tools=tools, hooks=[ScarcHooks(gate)])`.

    A `context` function that takes an argument gets the BeforeToolCallEvent.
    """

    def __init__(self, gate: Gate, *, context: ContextOption = None) -> None:
        self._checkpoint = Checkpoint(gate, context)

    def register_hooks(self, registry: HookRegistry, **_: Any) -> None:
        """Nearest to the tool on both sides, so that it sees other hooks' edits to the call."""
        calls = _AgentCalls(self._checkpoint)
        registry.add_callback(BeforeToolCallEvent, calls.before, order=HookOrder.SDK_LAST + 1)
        registry.add_callback(AfterToolCallEvent, calls.after, order=HookOrder.SDK_FIRST - 1)
        registry.add_callback(AfterInvocationEvent, calls.leave_all)


class _AgentCalls:
    """The calls of one agent, which holds one conversation at a time."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._running: dict[int, _Running] = {}  # by the identity of the call: models reuse ids
        self._run = ""
        self._turn: str | None = None

    def before(self, event: BeforeToolCallEvent[Any]) -> None:
        if event.cancel_tool:
            return
        use, agent = event.tool_use, event.agent
        tools = agent.tool_registry.registry
        tool = event.selected_tool
        if tool is None or tool.tool_name != use["name"]:  # a hook changed one of the two
            tool = tools.get(use["name"]) if tool is tools.get(_first_name(event)) else tool
        name = tool.tool_name if tool else use["name"]
        place = Place(self._run_of(agent), name, use["toolUseId"])
        if self._checkpoint.gate.reads_runs:
            messages = Messages(partial(_entries, agent.messages), partial(_call_of, tools), use)
            self._checkpoint.recall(place, messages)
        attempt = self._checkpoint.begin(name, _arguments(use, tool), event, place.run, place.id)
        if attempt.verdict.ask and not _is_approved(event, attempt):
            event.cancel_tool = _REJECTED
            refuse(attempt, _REJECTED)
        elif attempt.approve():
            self._running[id(use)] = _Running(attempt, place.__enter__(), use)
        else:
            event.cancel_tool = turn_away(attempt)

    def after(self, event: AfterToolCallEvent[Any]) -> None:
        if event.cancel_message and id(event.tool_use) not in self._running:
            return
        if (running := self._take(event.tool_use)) is None:
            return
        (attempt, place, _), result = running, event.result
        place.__exit__()
        if event.cancel_message:
            attempt.withdraw()
        elif event.exception:
            attempt.fail(event.exception)
        elif result["status"] == "error":
            attempt.finish(*outcome_of(result["content"], failed=True))
        else:
            is_kept = self._checkpoint.gate.keeps_results
            attempt.finish(*returned(result["content"]), _result(result) if is_kept else NO_RESULT)
        if warning := attempt.verdict.warning:
            event.result = {**result, "content": [*result["content"], {"text": warning}]}

    def leave_all(self, event: AfterInvocationEvent) -> None:
        """A call that is left has paused, and will begin again, or goes on in the background."""
        for running in self._running.values():
            running.place.__exit__()
        self._running.clear()

    def _take(self, use: ToolUse) -> _Running | None:
        """An agent that has background tasks ends a call with a copy of it."""
        if id(use) in self._running:
            return self._running.pop(id(use))
        same = (key for key, one in self._running.items() if one.place.call[1] == use["toolUseId"])
        return self._running.pop(next(same, 0), None)

    def _run_of(self, agent: Any) -> str:
        """With no session, emptying or replacing the messages starts a conversation."""
        if getattr(agent, "_session_manager", None):
            return str(agent.session_id)
        marks = (message.get("tracking_id") for message in reversed(agent.messages))
        latest = agent.messages[-1].get("tracking_id") if agent.messages else None
        if not self._run or latest != self._turn:
            self._run, self._turn = unnamed.run_after(marks), latest
            unnamed.mark(self._run, latest or self._run)
        return self._run


def _first_name(event: BeforeToolCallEvent[Any]) -> str:
    """The tool that the model named."""
    id = event.tool_use["toolUseId"]
    sent = (one for one in _entries(event.agent.messages) if isinstance(one, Sent) and one.id == id)
    return next((one.tool for one in sent), "")


def _is_approved(event: BeforeToolCallEvent[Any], attempt: Attempt) -> bool:
    verdict = attempt.verdict
    try:
        answer = event.interrupt(f"scarc-{verdict.rule}", reason=question(verdict))
    except InterruptException:
        attempt.withdraw()
        raise
    return answer is True or (isinstance(answer, str) and answer.strip().lower() in ("y", "yes"))


def _arguments(use: ToolUse, tool: AgentTool | None) -> Json:
    args = use.get("input", {})
    if tool is None:
        return args
    model = validated(args, [getattr(getattr(tool, "_metadata", None), "input_model", None)])
    if model is None:
        return with_defaults(args, tool.tool_spec["inputSchema"].get("json"))
    return as_json(model)


def _entries(messages: list[Any]) -> Iterator[Sent | Reply]:
    for message in reversed(messages):
        for block in reversed(message["content"]):
            if use := block.get("toolUse"):
                yield Sent(use["toolUseId"], use["name"], use)
            elif result := block.get("toolResult"):
                yield Reply(result["toolUseId"], result)


def _call_of(tools: dict[str, AgentTool], use: ToolUse, result: ToolResult) -> Call:
    content = [block for block in result["content"] if not is_warning(block.get("text"))]
    ending = outcome_of(content, failed=True) if result["status"] == "error" else returned(content)
    args = _arguments(use, tools.get(use["name"]))
    return Call(use["name"], args, *ending, result=_result({**result, "content": content}))


def _result(result: ToolResult) -> Json:
    return printed_value(bedrock._result(result))
