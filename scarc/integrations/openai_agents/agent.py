"""Puts a gate before all that an agent can call, and before the agents that it can reach."""

from __future__ import annotations

import copy
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, cast

from agents import (
    Agent,
    AgentBase,
    ComputerTool,
    FunctionTool,
    Handoff,
    RunContextWrapper,
    Tool,
    handoff,
)

from scarc.errors import Blocked
from scarc.gate.gate import Gate
from scarc.integrations.checkpoint import Checkpoint, ContextOption, turn_away
from scarc.integrations.openai_agents.computer import gated_computer
from scarc.integrations.openai_agents.function_tools import gated_function, watch_results
from scarc.integrations.openai_agents.invocation import join_session, start_turn
from scarc.integrations.openai_agents.local_tools import gated_local
from scarc.integrations.openai_agents.tool_gate import ToolGate, from_text, settled

if TYPE_CHECKING:
    from agents.realtime import RealtimeAgent

EitherAgent: TypeAlias = "Agent[Any] | RealtimeAgent[Any]"
AnyAgent = TypeVar("AnyAgent", bound=EitherAgent)


def protect(agent: AnyAgent, gate: Gate, *, context: ContextOption = None) -> AnyAgent:
    """Gates `agent`, in place, and returns it.

    This covers tools added later, its MCP servers' tools, its clones, and the agents that it hands
    off to or uses as tools. A `context` function that takes an argument gets the RunContextWrapper.
    """
    if not isinstance(agent, AgentBase):
        raise TypeError(f"expected an Agent or a RealtimeAgent, not {type(agent).__name__}")
    _install(agent, _checkpoints(agent) | {gate: Checkpoint(gate, context)})
    return agent


def _checkpoints(agent: EitherAgent) -> dict[Gate, Checkpoint]:
    return getattr(agent, "_scarc_checkpoints", {})


def _pass_on(agent: EitherAgent, checkpoints: dict[Gate, Checkpoint]) -> None:
    if not checkpoints.keys() <= _checkpoints(agent).keys():
        _install(agent, checkpoints | _checkpoints(agent))


def _install(agent: EitherAgent, checkpoints: dict[Gate, Checkpoint]) -> None:
    """The runner asks `get_all_tools` on each turn. It is set on a class so that clones keep it."""
    base: Any = getattr(agent, "_scarc_base", type(agent))

    async def get_all_tools(self: EitherAgent, run_context: RunContextWrapper[Any]) -> list[Tool]:
        _spread(self)
        invocation = start_turn() if isinstance(self, Agent) else join_session(run_context)
        tools = _gated_tools(self, await base.get_all_tools(self, run_context))
        invocation.note_tools(tools)
        for call in invocation.rejected(run_context):
            for checkpoint in _checkpoints(self).values():
                ToolGate(checkpoint, call.tool).record_rejection(run_context, call)
        return tools

    members = {
        "get_all_tools": get_all_tools,
        "_scarc_base": base,
        "_scarc_checkpoints": checkpoints,
    }
    agent.__class__ = type(base.__name__, (base,), members)
    _spread(agent)  # now as well: a saved run may resume in any of those agents


def _spread(agent: EitherAgent) -> None:
    checkpoints = _checkpoints(agent)
    for server in agent.mcp_servers:
        watch_results(server)
    for reached in filter(None, map(_agent_behind, [*agent.tools, *agent.handoffs])):
        _pass_on(reached, checkpoints)
    handoffs: list[Any] = [_gated_handoff(entry, checkpoints) for entry in agent.handoffs]
    if any(new is not old for new, old in zip(handoffs, agent.handoffs, strict=True)):
        agent.handoffs = handoffs


def _agent_behind(entry: object) -> EitherAgent | None:
    if isinstance(entry, Handoff):
        return entry._agent_ref and entry._agent_ref()  # type: ignore[return-value]
    if isinstance(entry, AgentBase):
        return cast(EitherAgent, entry)
    return getattr(entry, "_agent_instance", None)


class _Copy(NamedTuple):
    original: Tool
    made_from: list[object]
    gated: Tool


def _gated_tools(agent: EitherAgent, tools: list[Tool]) -> list[Tool]:
    """A copy is kept while nothing changes: an approval holds only for the very same tool."""
    checkpoints = _checkpoints(agent).values()
    rules = [part for checkpoint in checkpoints for part in (checkpoint, checkpoint.gate.rules)]
    earlier: dict[int, _Copy] = vars(agent).get("_scarc_copies", {})
    copies = {}
    for tool in tools:
        made_from = [*vars(tool).values(), *rules]
        if isinstance(tool, FunctionTool):
            made_from += tool.tool_input_guardrails or []
        kept = earlier.get(id(tool))
        if not kept or list(map(id, kept.made_from)) != list(map(id, made_from)):
            gated = tool
            for checkpoint in checkpoints:
                gated = _gated_tool(gated, checkpoint)
            kept = _Copy(tool, made_from, gated)
        copies[id(tool)] = kept
    vars(agent)["_scarc_copies"] = copies
    return [copies[id(tool)].gated for tool in tools]


def _gated_tool(tool: Tool, checkpoint: Checkpoint) -> Tool:
    if isinstance(tool, ComputerTool):
        # With no rule, it would only put all that is typed, passwords too, on record.
        name = tool.trace_name
        return (
            gated_computer(tool, ToolGate(checkpoint, name)) if checkpoint.modes_for(name) else tool
        )
    gate = ToolGate(checkpoint, tool.name)
    if not isinstance(tool, FunctionTool):
        return gated_local(tool, gate)
    if inner := _agent_behind(tool):
        _pass_on(inner, {checkpoint.gate: checkpoint})
    return gated_function(tool, gate)


def _gated_handoff(
    entry: EitherAgent | Handoff[Any, Any], checkpoints: dict[Gate, Checkpoint]
) -> EitherAgent | Handoff[Any, Any]:
    if not isinstance(entry, Handoff):
        name = Handoff.default_tool_name(entry)
        if not any(checkpoint.modes_for(name) for checkpoint in checkpoints.values()):
            return entry
        entry = _handoff_to(entry)
    transfer = entry.on_invoke_handoff
    if isinstance(transfer, _Transfer):
        if checkpoints.items() <= transfer.checkpoints.items():
            return entry
        entry, checkpoints = transfer.original, transfer.checkpoints | checkpoints
    gated, checked = copy.copy(entry), _Transfer(entry, checkpoints)
    gated.on_invoke_handoff, gated.failure_error_function = checked, checked.explain
    return gated


def _handoff_to(agent: EitherAgent) -> Handoff[Any, Any]:
    if isinstance(agent, Agent):
        return handoff(agent)
    from agents.realtime import realtime_handoff  # slow to load, and few programs use it

    return realtime_handoff(agent)


@dataclass(frozen=True)
class _Transfer:
    """A handoff is a tool call too, and may choose its agent only when it is made."""

    original: Handoff[Any, Any]
    checkpoints: dict[Gate, Checkpoint]

    async def __call__(self, ctx: RunContextWrapper[Any], text: str) -> EitherAgent:
        with ExitStack() as attempts:
            for checkpoint in self.checkpoints.values():
                gate = ToolGate(checkpoint, self.original.tool_name)
                args = from_text(text, self.original.input_json_schema)
                attempt = gate.begin(ctx, args, gate.place_of(ctx, None))
                if attempt.verdict.blocked:
                    turn_away(attempt)
                    raise Blocked(attempt.verdict)
                attempts.enter_context(attempt)
            agent: EitherAgent = await self.original.on_invoke_handoff(ctx, text)
        _pass_on(agent, self.checkpoints)
        return agent

    async def explain(self, ctx: RunContextWrapper[Any], error: Exception) -> str:
        if isinstance(error, Blocked):
            return str(error)
        if self.original.failure_error_function is None:
            raise error
        return await settled(self.original.failure_error_function(ctx, error))
