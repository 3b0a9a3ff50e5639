"""Shell, patch and custom tools: they run in this process, and take no guardrails."""

import copy
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from agents import (
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    CustomTool,
    LocalShellCommandRequest,
    LocalShellTool,
    RunContextWrapper,
    ShellCommandRequest,
    ShellResult,
    ShellTool,
    Tool,
)
from agents.tool import ShellActionRequest
from agents.tool_context import ToolContext

from scarc.errors import Blocked
from scarc.integrations.checkpoint import turn_away
from scarc.integrations.openai_agents.invocation import shell_arguments
from scarc.integrations.openai_agents.tool_gate import Policy, ToolGate, settled
from scarc.integrations.returned import returned
from scarc.rules.values import Json


def gated_local(tool: Tool, gate: ToolGate) -> Tool:
    """A gated copy. A hosted tool is given back as it is: it runs out of any gate's reach."""
    gated: Any = copy.copy(tool)
    match tool:
        case ShellTool(executor=execute) if execute:
            gated.executor = _shell(execute, gate)
            gated.needs_approval = _policy(gate, _shell_arguments, tool.needs_approval)
        case LocalShellTool():
            gated.executor = _local_shell(tool.executor, gate)
        case ApplyPatchTool():
            edits = ("create_file", "update_file", "delete_file")
            gated.editor = SimpleNamespace(
                **{name: _edit(getattr(tool.editor, name), gate) for name in edits}
            )
            gated.needs_approval = _policy(gate, _edit_arguments, tool.needs_approval)
        case CustomTool():
            gated.on_invoke_tool = _custom(tool.on_invoke_tool, gate)
            policy = _policy(gate, _custom_arguments, tool.runtime_needs_approval())
            gated.runtime_needs_approval = lambda: policy
        case _:
            return tool
    return gated  # type: ignore[no-any-return]


def _policy(gate: ToolGate, arguments: Callable[[Any], Json], own: Any) -> Policy | bool:
    async def otherwise(ctx: RunContextWrapper[Any], call: Any, call_id: str) -> bool:
        return bool(await settled(own(ctx, call, call_id)) if callable(own) else own)

    return gate.approval_policy(arguments, otherwise) if gate.may_ask else own


def _shell_arguments(action: ShellActionRequest) -> Json:
    return shell_arguments(action.commands)


def _edit_arguments(edit: ApplyPatchOperation) -> Json:
    return {"type": edit.type, "path": edit.path, "diff": edit.diff, "move_to": edit.move_to}


def _custom_arguments(text: str) -> Json:
    return {"input": text}


def _shell(execute: Callable[..., Any], gate: ToolGate) -> Callable[..., Any]:
    async def run(request: ShellCommandRequest) -> Any:
        args, call_id = _shell_arguments(request.data.action), request.data.call_id
        return await run_gated(gate, request.ctx_wrapper, call_id, args, lambda: execute(request))

    return run


def _local_shell(execute: Callable[..., Any], gate: ToolGate) -> Callable[..., Any]:
    async def run(request: LocalShellCommandRequest) -> Any:
        args = request.data.action.model_dump(exclude_none=True, exclude={"type"})
        try:
            return await run_gated(
                gate, request.ctx_wrapper, request.data.call_id, args, lambda: execute(request)
            )
        except Blocked as blocked:
            return str(blocked)  # for this tool alone, an exception would end the run

    return run


def _edit(apply: Callable[..., Any], gate: ToolGate) -> Callable[..., Any]:
    async def run(edit: ApplyPatchOperation) -> Any:
        ctx = edit.ctx_wrapper or RunContextWrapper(None)
        return await run_gated(gate, ctx, edit.call_id, _edit_arguments(edit), lambda: apply(edit))

    return run


def _custom(invoke: Callable[..., Any], gate: ToolGate) -> Callable[..., Any]:
    async def run(ctx: ToolContext[Any], text: str) -> Any:
        args = _custom_arguments(text)
        return await run_gated(gate, ctx, ctx.tool_call_id, args, lambda: invoke(ctx, text))

    return run


async def run_gated(
    gate: ToolGate,
    ctx: RunContextWrapper[Any],
    call_id: str | None,
    args: Json,
    execute: Callable[[], Any],
) -> Any:
    """Raises Blocked, whose text the SDK gives to the model as the tool's error."""
    place = gate.place_of(ctx, call_id)
    attempt = gate.begin(ctx, args, place)
    if gate.stops(attempt, ctx, call_id):
        turn_away(attempt)
        raise Blocked(attempt.verdict)
    with attempt, place:
        result = await settled(execute())
        failure = _failure(result)
        attempt.finish(*(("failure", failure) if failure else returned(result)), result)
    return result


def _failure(result: object) -> str:
    if isinstance(result, ApplyPatchResult) and result.status == "failed":
        return result.output or "failed"
    for output in result.output if isinstance(result, ShellResult) else []:
        if output.status == "timeout":
            return "timed out"
        if output.exit_code:
            return f"Exit code {output.exit_code}\n{output.stderr or output.stdout}"
    return ""
