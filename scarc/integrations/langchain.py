"""Gates the tools of a LangChain agent or a LangGraph graph."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, Tool
from langchain_core.utils.pydantic import get_fields, model_json_schema
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.types import Command
from pydantic import BaseModel, create_model

from scarc.errors import Blocked
from scarc.gate.attempt import Attempt
from scarc.gate.gate import Gate
from scarc.integrations.checkpoint import Checkpoint, ContextOption, question, turn_away
from scarc.integrations.defaults import with_defaults
from scarc.integrations.returned import returned
from scarc.integrations.validated import as_json, validated
from scarc.rules.values import Json
from scarc.traces.outcome import outcome_of

__all__ = ["ScarcMiddleware", "tool_node"]

Result: TypeAlias = ToolMessage | Command[Any]

# Where LangGraph keeps the checkpointer, without which a paused run cannot be resumed.
_CHECKPOINTER = "__pregel_checkpointer"
# What a model is told to call the argument of a `Tool` that has no schema.
_ONLY_INPUT = "__arg1"


class ScarcMiddleware(AgentMiddleware[Any, Any]):
    """`create_agent(model, tools, middleware=[ScarcMiddleware(gate)])`.

    A `context` function that takes an argument gets the ToolCallRequest.
    """

    def __init__(self, gate: Gate, *, context: ContextOption = None) -> None:
        super().__init__()
        self._checkpoint = Checkpoint(gate, context)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        def run(request: ToolCallRequest) -> Result:
            return handler(passage.admit(request))

        with _Passage(self._checkpoint, request) as passage:
            watched, review = passage.request, passage.review
            passage.result = review.wrap_tool_call(watched, run) if review else run(watched)
        return passage.result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        def run(request: ToolCallRequest) -> Awaitable[Result]:
            return handler(passage.admit(request))

        with _Passage(self._checkpoint, request) as passage:
            watched, review = passage.request, passage.review
            passage.result = await (
                review.awrap_tool_call(watched, run) if review else run(watched)
            )
        return passage.result


def tool_node(
    tools: Sequence[BaseTool | Callable[..., Any]],
    gate: Gate,
    *,
    context: ContextOption = None,
    **options: Any,
) -> ToolNode:
    """LangGraph's `ToolNode(tools, **options)`, gated."""
    gated = ScarcMiddleware(gate, context=context)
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


class _Passage:
    """One call's way through the gate. Leaving it records the call, and answers a block."""

    result: Result

    def __init__(self, checkpoint: Checkpoint, request: ToolCallRequest) -> None:
        self._checkpoint = checkpoint
        self._admitted = False
        self._attempt = self._begin(request)
        self._first_verdict = self._attempt.verdict
        self.review = self._review(request)
        self.request = _WatchedRequest(
            request.tool_call, request.tool, request.state, request.runtime, self._on_edit
        )

    def admit(self, request: ToolCallRequest) -> ToolCallRequest:
        if self._stopped():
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

    def _begin(self, request: ToolCallRequest) -> Attempt:
        call, tool = request.tool_call, request.tool
        info = getattr(request.runtime, "execution_info", None)
        run = str(info.thread_id or info.run_id or "") if info else ""
        name = tool.name if tool else call["name"]
        return self._checkpoint.begin(
            name, _arguments(call["args"], tool), request, run, call["id"]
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

    def __enter__(self) -> _Passage:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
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
            _finish(attempt, self.result, self._admitted)
        return False


def _arguments(args: dict[str, Json], tool: BaseTool | None) -> Json:
    if tool is None:
        return args
    if isinstance(tool, Tool) and not tool.args_schema and len(args) == 1:
        return args | {_ONLY_INPUT: next(iter(args.values()))}  # it takes a value under any name
    shown, full = tool.tool_call_schema, tool.args_schema
    if isinstance(shown, dict):
        return with_defaults(args, shown)
    # Only the full schema has the tool's validators, but it wants values that the graph injects.
    injected: frozenset[str] = frozenset()
    if isinstance(full, type) and issubclass(full, BaseModel):
        injected = frozenset(full.model_fields.keys() - get_fields(shown).keys())
        full = _with_optional(full, injected)
    model = full and validated(args, [full, shown])
    if not isinstance(model, BaseModel):
        return with_defaults(args, model_json_schema(shown))
    members = as_json(model) | as_json(dict(model))  # LangChain shows names, and accepts aliases
    return {name: value for name, value in members.items() if name in args or name not in injected}


@lru_cache(maxsize=1024)
def _with_optional(model: type[BaseModel], names: frozenset[str]) -> type[BaseModel]:
    fields: dict[str, Any] = dict.fromkeys(names, (Any, None))
    return create_model(model.__name__, __base__=model, **fields) if fields else model


def _finish(attempt: Attempt, result: Result, admitted: bool) -> None:
    messages: Any = [result]
    if isinstance(result, Command) and isinstance(result.update, dict):
        messages = result.update.get("messages")
    last = messages[-1] if isinstance(messages, list) and messages else None
    if not isinstance(last, ToolMessage):
        attempt.finish("ok")
    elif last.status != "error":
        # LangChain's MCP adapters keep a tool's structured content in the artifact.
        artifact = last.artifact if isinstance(last.artifact, dict) else {}
        given = artifact.get("structured_content")
        attempt.finish(*returned(last.content), _content(last) if given is None else given)
    elif admitted:
        attempt.finish(*outcome_of(last.content, failed=True))
    else:
        attempt.finish("refused", last.text)


def _content(message: ToolMessage) -> Json:
    return str(message.text) or message.content
