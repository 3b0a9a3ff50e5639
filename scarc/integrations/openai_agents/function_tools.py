"""Function tools, which MCP servers' tools and agents used as tools also are."""

import copy
import functools
import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agents import (
    FunctionTool,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOriginType,
)
from agents.exceptions import UserError
from agents.function_schema import function_schema
from agents.mcp import MCPServer
from agents.tool import get_function_tool_origin
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from scarc.gate.attempt import Attempt
from scarc.gate.nesting import Place
from scarc.integrations.checkpoint import turn_away
from scarc.integrations.mcp.results import finish_with
from scarc.integrations.openai_agents.invocation import READ_ARGUMENTS, current_invocation
from scarc.integrations.openai_agents.tool_gate import ToolGate, from_text
from scarc.integrations.returned import returned
from scarc.rules.values import Json

Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]

_mcp_attempts: ContextVar[tuple[Attempt, ...]] = ContextVar("scarc_mcp_attempts", default=())


def gated_function(tool: FunctionTool, gate: ToolGate) -> FunctionTool:
    """A copy, since the tool may serve other agents too."""
    gated, calls = copy.copy(tool), _Calls(tool, gate)
    vars(gated)[READ_ARGUMENTS] = calls.arguments
    guardrail: ToolInputGuardrail[Any] = ToolInputGuardrail(calls.guard, name="scarc")
    gated.tool_input_guardrails = [*(tool.tool_input_guardrails or []), guardrail]
    if gate.may_ask:
        gated.needs_approval = gate.approval_policy(
            lambda params: calls.arguments(json.dumps(params)), calls.own_policy
        )
    invoker: Any = gated.on_invoke_tool
    if invoker is not tool.on_invoke_tool and hasattr(invoker, "_invoke_tool_impl"):
        # Outside this, an exception has already become an ordinary result.
        invoker._invoke_tool_impl = watched = calls.watch(invoker._invoke_tool_impl)
        if gate.may_ask:
            # With this, the SDK asks a person about each call whose defaults it had to fill in.
            vars(watched).pop("__agents_prepare_arguments__", None)
    else:
        gated.on_invoke_tool = calls.watch(invoker)
    return gated


@dataclass(slots=True)
class _CallState:
    """What a call's guardrail leaves for its invocation."""

    args: Json
    place: Place
    attempt: Attempt | None = None


def _is_banned(attempt: Attempt) -> bool:
    """Guardrails can run before the approval step, so a rule that asks is enforced later."""
    return attempt.verdict.blocked and not attempt.verdict.ask


class _Calls:
    def __init__(self, tool: FunctionTool, gate: ToolGate) -> None:
        self._tool = tool
        self._gate = gate
        self._origin = getattr(get_function_tool_origin(tool), "type", None)

    @functools.cached_property
    def _model(self) -> object:
        function = getattr(self._tool, "__wrapped__", None)
        if function is None or self._origin is ToolOriginType.AGENT_AS_TOOL:
            return None
        try:
            schema = function_schema(function, use_docstring_info=False, strict_json_schema=False)
        except (UserError, AttributeError, NameError):
            return None  # a callable object, say: its JSON Schema serves
        return schema.params_pydantic_model

    def arguments(self, text: str) -> Json:
        return from_text(text, self._tool.params_json_schema, self._model)

    def _state(self, ctx: ToolContext[Any], text: str) -> _CallState:
        """One for the guardrail and the invocation, which get the same context."""
        states: dict[object, _CallState] = vars(ctx).setdefault("_scarc_states", {})
        if (key := (self, text)) not in states:
            states[key] = _CallState(
                self.arguments(text), self._gate.place_of(ctx, ctx.tool_call_id)
            )
        return states[key]

    async def own_policy(self, ctx: RunContextWrapper[Any], params: Json, call_id: str) -> bool:
        found = await evaluate_function_tool_approval(self._tool, ctx, json.dumps(params), call_id)
        return found.outcome != "invoke"

    def guard(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        """A call that passes may yet be rejected unseen, so it joins a run only when invoked."""
        ctx, gate = data.context, self._gate
        state = self._state(ctx, ctx.tool_arguments)
        if gate.reads_runs and not _is_banned(gate.preview(ctx, state.args, state.place)):
            return ToolGuardrailFunctionOutput.allow()
        attempt = state.attempt = gate.begin(ctx, state.args, state.place)
        if _is_banned(attempt):
            return ToolGuardrailFunctionOutput.reject_content(turn_away(attempt), attempt.verdict)
        return ToolGuardrailFunctionOutput.allow()

    def watch(self, invoke: Invoke) -> Invoke:
        async def watched(ctx: ToolContext[Any], text: str) -> Any:
            state = self._state(ctx, text)
            attempt = state.attempt or self._gate.begin(ctx, state.args, state.place)
            state.attempt = None
            if self._gate.stops(attempt, ctx, ctx.tool_call_id):
                return turn_away(attempt)
            shown = functools.partial(current_invocation(ctx).as_shown, ctx.tool_call_id)
            try:
                if self._origin is ToolOriginType.MCP:
                    return shown(await _call_mcp(invoke, ctx, text, attempt))
                with state.place:
                    result = await invoke(ctx, text)
            except BaseException as error:
                attempt.fail(error)
                raise
            # An agent that has paused for approval has no output yet, and will be called again.
            if not (self._origin is ToolOriginType.AGENT_AS_TOOL and result in (None, "")):
                attempt.finish(*returned(result), result)
            return shown(result)

        vars(watched).update(getattr(invoke, "__dict__", {}))  # the SDK's marks on it
        return watched


async def _call_mcp(invoke: Invoke, ctx: ToolContext[Any], text: str, attempt: Attempt) -> Any:
    token = _mcp_attempts.set((*_mcp_attempts.get(), attempt))
    try:
        result = await invoke(ctx, text)
    finally:
        _mcp_attempts.reset(token)
    attempt.finish("unknown")  # unless the server's own answer was seen
    return result


def watch_results(server: MCPServer) -> None:
    """The SDK hands on an MCP error as ordinary text, which would be recorded as a success."""
    call_tool = server.call_tool
    if getattr(call_tool, "_scarc_watched", False):
        return

    @functools.wraps(call_tool)
    async def watched(*args: Any, **kwargs: Any) -> Any:
        result = await call_tool(*args, **kwargs)
        for attempt in _mcp_attempts.get():
            finish_with(attempt, result.model_dump(by_alias=True))
        return result

    vars(watched)["_scarc_watched"] = True
    vars(server)["call_tool"] = watched
