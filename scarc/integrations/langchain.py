"""Gates the tools of a LangChain agent or a LangGraph graph."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from threading import Lock
from typing import Any, TypeAlias, cast
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware, ModelRequest
from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool, Tool
from langchain_core.utils.pydantic import get_fields, model_json_schema
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.types import Command
from pydantic import BaseModel, create_model

from scarc.errors import Blocked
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
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.outcome import Ending, outcome_of
from scarc.traces.results import unwrapped

__all__ = ["ScarcMiddleware", "tool_node"]

Result: TypeAlias = ToolMessage | Command[Any]

# Where LangGraph keeps the checkpointer, without which a paused run cannot be resumed.
_CHECKPOINTER = "__pregel_checkpointer"
# What a model is told to call the argument of a `Tool` that has no schema.
_ONLY_INPUT = "__arg1"
# In the metadata of a ToolMessage, which no model is sent.
_WARNING = "scarc_warning"

_naming = Lock()


class ScarcMiddleware(AgentMiddleware[Any, Any]):
    """`create_agent(model, tools, middleware=[ScarcMiddleware(gate)])`.

    A `context` function that takes an argument gets the ToolCallRequest.
    """

    def __init__(self, gate: Gate, *, context: ContextOption = None) -> None:
        super().__init__()
        self._checkpoint = Checkpoint(gate, context)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]
    ) -> Any:
        """Shows warnings to the model alone, so that the program gets each result as it was."""
        if any(_WARNING in message.response_metadata for message in request.messages):
            request = request.override(messages=list(map(_with_warning_shown, request.messages)))
        return handler(request)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        return await self.wrap_model_call(request, handler)

    def _messages_in(self, state: Any) -> Sequence[Any]:
        return _messages_at(state, "messages")

    def _warn(self, message: ToolMessage, warning: str) -> None:
        message.response_metadata[_WARNING] = warning

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        def run(request: ToolCallRequest) -> Result:
            return handler(gated.admit(request))

        with _GatedCall(self, request) as gated:
            watched, review = gated.request, gated.review
            gated.result = review.wrap_tool_call(watched, run) if review else run(watched)
        return gated.result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        def run(request: ToolCallRequest) -> Awaitable[Result]:
            return handler(gated.admit(request))

        with _GatedCall(self, request) as gated:
            watched, review = gated.request, gated.review
            gated.result = await (review.awrap_tool_call(watched, run) if review else run(watched))
        return gated.result


class _NodeMiddleware(ScarcMiddleware):
    """For a graph of the user's own, whose calls to the model pass no middleware."""

    messages_key = "messages"

    def _messages_in(self, state: Any) -> Sequence[Any]:
        return _messages_at(state, self.messages_key)

    def _warn(self, message: ToolMessage, warning: str) -> None:
        message.content = _blocks_with(message, warning)


def tool_node(
    tools: Sequence[BaseTool | Callable[..., Any]],
    gate: Gate,
    *,
    context: ContextOption = None,
    **options: Any,
) -> ToolNode:
    """LangGraph's `ToolNode(tools, **options)`, gated."""
    gated = _NodeMiddleware(gate, context=context)
    gated.messages_key = options.get("messages_key", gated.messages_key)
    return ToolNode(
        tools, wrap_tool_call=gated.wrap_tool_call, awrap_tool_call=gated.awrap_tool_call, **options
    )


@dataclass
class _WatchedRequest(ToolCallRequest):
    """Tells of edits by a reviewer or by later middleware, which would else run unchecked."""

    on_edit: Callable[[ToolCallRequest], None]

    def override(self, **overrides: Any) -> ToolCallRequest:
        edited = super().override(**overrides)
        if "tool_call" in overrides or "tool" in overrides:
            self.on_edit(edited)
        return edited


class _GatedCall:
    """One call, from its check to its result. Leaving it records the call, and answers a block."""

    result: Result

    def __init__(self, middleware: ScarcMiddleware, request: ToolCallRequest) -> None:
        self._middleware, self._checkpoint = middleware, middleware._checkpoint
        self._place = self._place_of(request)
        self._admitted = False
        self._attempt = self._begin(request)
        self._first_verdict = self._attempt.verdict
        self.review = self._review(request)
        self.request = _WatchedRequest(
            request.tool_call, request.tool, request.state, request.runtime, self._on_edit
        )

    def admit(self, request: ToolCallRequest) -> ToolCallRequest:
        if self._stopped() or not self._attempt.approve():
            raise Blocked(self._attempt.verdict)
        self._admitted = True
        return request

    def _on_edit(self, request: ToolCallRequest) -> None:
        self._attempt.withdraw()
        self._attempt = self._begin(request)
        self.admit(request)

    def _stopped(self) -> bool:
        verdict = self._attempt.verdict
        approved = self.review and verdict.ask and verdict.rule == self._first_verdict.rule
        return verdict.blocked and not approved

    def _place_of(self, request: ToolCallRequest) -> Place:
        call, runtime = request.tool_call, request.runtime
        messages = self._middleware._messages_in(request.state)
        thread = getattr(getattr(runtime, "execution_info", None), "thread_id", None)
        self._unnamed_run = "" if thread else _run_of_invocation(runtime, messages)
        place = Place(str(thread or self._unnamed_run), call["name"], call["id"], bool(thread))
        if self._checkpoint.gate.reads_runs:
            read = partial(_call_of, getattr(runtime, "tools", ()))
            self._checkpoint.recall(place, Messages(partial(_entries, messages), read, call))
        return place

    def _begin(self, request: ToolCallRequest) -> Attempt:
        call, tool, place = request.tool_call, request.tool, self._place
        name = tool.name if tool else call["name"]
        return self._checkpoint.begin(
            name, _arguments(call["args"], tool), request, place.run, place.id
        )

    def _review(self, request: ToolCallRequest) -> HumanInTheLoopMiddleware[Any, Any] | None:
        verdict = self._first_verdict
        if not verdict.ask or not request.runtime.config.get("configurable", {}).get(_CHECKPOINTER):
            return None
        return HumanInTheLoopMiddleware(
            {
                request.tool_call["name"]: {
                    "allowed_decisions": ["approve", "edit", "reject"],
                    "description": question(verdict),
                }
            },
            interrupt_mode="per_call",
        )

    def __enter__(self) -> _GatedCall:
        self._place.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self._place.__exit__()
        attempt, call = self._attempt, self.request.tool_call
        if self._stopped() and isinstance(error, Exception | None):
            self.result = ToolMessage(
                turn_away(attempt), name=call["name"], tool_call_id=call["id"], status="error"
            )
            return True
        if isinstance(error, GraphInterrupt):
            # It begins again, with the same id, on resuming. A tool that paused may have acted.
            if not self._admitted:
                attempt.withdraw()
        elif isinstance(error, GraphBubbleUp):
            attempt.finish("unknown")
        elif error is not None:
            attempt.fail(error)
        else:
            self._finish(_answer_in(self.result, self._middleware._messages_in))
        return False

    def _finish(self, answer: ToolMessage | None) -> None:
        attempt = self._attempt
        if answer is None:
            return attempt.finish("ok")
        if self._admitted:
            is_kept = self._checkpoint.gate.keeps_results
            attempt.finish(*_ending(answer), _result(answer) if is_kept else answer.content)
        else:  # the person rejected it
            refuse(attempt, answer.text)
        if warning := attempt.verdict.warning:
            self._middleware._warn(answer, warning)
        if self._unnamed_run:
            answer.id = answer.id or str(uuid4())
            unnamed.mark(self._unnamed_run, answer.id)


def _run_of_invocation(runtime: Any, messages: Sequence[Any]) -> str:
    """LangGraph gives an invocation no id, but it does make each a stream writer of its own."""
    writer, info = getattr(runtime, "stream_writer", None), getattr(runtime, "execution_info", None)
    if not info or "<locals>" not in getattr(writer, "__qualname__", ""):
        return ""
    graph = info.checkpoint_ns.rpartition("|")[0]  # subgraphs share their parent's writer
    with _naming:
        runs: dict[str, str] = vars(writer).setdefault("scarc_runs", {})
        if graph not in runs:
            runs[graph] = unnamed.run_after(getattr(one, "id", None) for one in reversed(messages))
        return runs[graph]


def _messages_at(state: Any, key: str) -> Sequence[Any]:
    if not isinstance(state, list):
        state = state.get(key) if isinstance(state, dict) else getattr(state, key, None)
    return state if isinstance(state, list | tuple) else ()


def _entries(messages: Sequence[Any]) -> Iterator[Sent | Reply]:
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            yield Reply(message.tool_call_id, message)
        elif isinstance(message, AIMessage):
            for call in reversed(message.tool_calls):
                yield Sent(call["id"] or "", call["name"], call)


def _call_of(tools: Sequence[BaseTool], call: ToolCall, answer: ToolMessage) -> Call:
    tool = next((one for one in tools if one.name == call["name"]), None)
    if isinstance(blocks := answer.content, list) and blocks and is_warning(unwrapped(blocks[-1:])):
        answer = answer.model_copy(update={"content": blocks[:-1]})
    args = _arguments(call["args"], tool)
    return Call(call["name"], args, *_ending(answer), result=_result(answer))


def _arguments(args: dict[str, Json], tool: BaseTool | None) -> Json:
    if tool is None:
        return args
    if isinstance(tool, Tool) and not tool.args_schema and len(args) == 1:
        return args | {_ONLY_INPUT: next(iter(args.values()))}  # it takes a value under any name
    shown, full = tool.tool_call_schema, tool.args_schema
    if isinstance(shown, dict):
        return with_defaults(args, shown)
    full, injected = _model_of(cast(Hashable, full), cast(Hashable, shown))
    model = full and validated(args, [full, shown])
    if not isinstance(model, BaseModel):
        return with_defaults(args, model_json_schema(shown))
    # LangChain shows names, and accepts aliases.
    members = as_json(model)
    if members.keys() != vars(model).keys():
        members |= as_json(dict(model))
    if not injected:
        return members
    return {name: value for name, value in members.items() if name in args or name not in injected}


@lru_cache(maxsize=1024)
def _model_of(full: Any, shown: Any) -> tuple[Any, frozenset[str]]:
    """Only the full schema has the tool's validators, but it wants values that the graph injects.

    This gives it with those made optional, and their names.
    """
    if not (isinstance(full, type) and issubclass(full, BaseModel)):
        return full, frozenset()
    injected = frozenset(full.model_fields.keys() - get_fields(shown).keys())
    fields: dict[str, Any] = dict.fromkeys(injected, (Any, None))
    return create_model(full.__name__, __base__=full, **fields) if fields else full, injected


def _answer_in(result: Result, messages_in: Callable[[Any], Sequence[Any]]) -> ToolMessage | None:
    if isinstance(result, ToolMessage):
        return result
    messages = messages_in(result.update) if isinstance(result, Command) else ()
    return next((one for one in reversed(messages) if isinstance(one, ToolMessage)), None)


def _ending(answer: ToolMessage) -> Ending:
    content = answer.content
    return outcome_of(content, failed=True) if answer.status == "error" else returned(content)


def _result(answer: ToolMessage) -> Json:
    artifact = answer.artifact
    if isinstance(artifact, dict):  # where LangChain's MCP adapters keep structured content
        artifact = artifact.get("structured_content", artifact)
    if artifact is None or isinstance(artifact, str | bytes):
        return printed_value(unwrapped(answer.content))
    return artifact


def _with_warning_shown(message: Any) -> Any:
    if warning := message.response_metadata.get(_WARNING):
        shown = {"content": _blocks_with(message, warning), "response_metadata": {}}
        return message.model_copy(update=shown)
    return message


def _blocks_with(message: ToolMessage, warning: str) -> list[str | dict[Any, Any]]:
    content = message.content
    blocks = content if isinstance(content, list) else [content] if content else []
    return [
        {"type": "text", "text": one} if isinstance(one, str) else one for one in [*blocks, warning]
    ]
