"""Gates the tools of a Pydantic AI agent."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import is_dataclass
from typing import Any, TypeAlias, get_args

from pydantic import BaseModel, ValidationError
from pydantic_ai import (
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    ModelRetry,
    RunContext,
    ToolCallPart,
    ToolDefinition,
    ToolFailed,
    ToolReturnPart,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import SkipToolExecution
from pydantic_ai.models import ModelRequestContext

from scarc.gate.attempt import Attempt
from scarc.gate.gate import Gate
from scarc.integrations.checkpoint import Checkpoint, ContextOption, question, turn_away
from scarc.integrations.defaults import admits_object, with_defaults
from scarc.integrations.returned import returned
from scarc.integrations.validated import as_json
from scarc.rules.values import Json

__all__ = ["ScarcCapability"]

Args: TypeAlias = dict[str, Any]


class ScarcCapability(AbstractCapability[Any]):
    """`Agent(model, capabilities=[ScarcCapability(gate)])`.

    A `context` function that takes an argument gets the RunContext.
    """

    def __init__(self, gate: Gate, *, context: ContextOption = None) -> None:
        super().__init__()
        self._checkpoint = Checkpoint(gate, context)
        self._running: dict[int, Attempt] = {}  # by the call's identity: models reuse call ids

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # a gate cannot be written into an agent spec

    def get_ordering(self) -> CapabilityOrdering:
        """Last before the tool, so that it sees other capabilities' edits."""
        return CapabilityOrdering(position="innermost")

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: Args
    ) -> Args:
        if tool_def.kind == "external":  # it runs outside the agent, past the hooks below
            attempt = self._begin(ctx, call, _arguments(args, call, tool_def))
            if attempt.verdict.blocked:
                raise ToolFailed(turn_away(attempt))
            attempt.finish("unknown")
        return args

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: Args
    ) -> Args:
        attempt = self._begin(ctx, call, _arguments(args, call, tool_def))
        verdict = attempt.verdict
        if verdict.blocked and not (verdict.ask and ctx.tool_call_approved):
            if verdict.ask and _can_ask(ctx):
                attempt.withdraw()
                raise ApprovalRequired({"rule": verdict.rule, "question": question(verdict)})
            raise ToolFailed(turn_away(attempt))
        self._running[id(call)] = attempt
        return args

    async def on_tool_execute_error(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Args,
        error: Exception,
    ) -> Any:
        """Another capability may turn the error into a result, so it is recorded now."""
        self._fail(call, error)
        raise error

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Args,
        handler: Callable[[Args], Awaitable[Any]],
    ) -> Any:
        try:
            result = await handler(args)
        except BaseException as error:
            self._fail(call, error)
            raise
        if attempt := self._running.pop(id(call), None):
            value = getattr(result, "return_value", result)
            attempt.finish(*returned(value), value)
        return result

    async def on_tool_validate_error(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: str | Args,
        error: ValidationError | ModelRetry,
    ) -> Args:
        self._begin(ctx, call, args).finish("failure", f"{type(error).__name__}: {error}")
        raise error

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """A call that a person denied reaches no tool hook, so it is recorded from its answer."""
        for call, answer in _denied(request_context):
            self._begin(ctx, call, call.args).finish("refused", answer.model_response_str())
        return request_context

    def _begin(self, ctx: RunContext[Any], call: ToolCallPart, args: Json) -> Attempt:
        run = ctx.conversation_id or ctx.run_id or ""
        return self._checkpoint.begin(call.tool_name, args, ctx, run, call.tool_call_id)

    def _fail(self, call: ToolCallPart, error: BaseException) -> None:
        attempt = self._running.pop(id(call), None)
        if attempt is None:
            return
        if isinstance(error, ApprovalRequired):
            attempt.withdraw()
        elif isinstance(error, CallDeferred | SkipToolExecution):
            attempt.finish("unknown")
        else:
            attempt.fail(error)


def _arguments(args: Args, call: ToolCallPart, tool_def: ToolDefinition) -> Json:
    """Validated arguments go by the function's parameter names, and rules by the schema's."""
    schema, sent = tool_def.parameters_json_schema, call.args_as_dict()
    if len(args) == 1 and _is_spread(args, sent, schema):
        return with_defaults(as_json(*args.values()), schema)
    aliased = {name: sent[name] for name in schema.get("properties", ()) if name in sent}
    return with_defaults(aliased | as_json(args), schema)


def _is_spread(args: Args, sent: Args, schema: Json) -> bool:
    """The schema of a function whose one parameter is a model is that model's own.

    That is not so for a union, such as `Options | None`. Only a model's schema has a title.
    """
    [(name, value)] = args.items()
    if "title" not in schema and "$ref" not in schema:
        return False
    if not isinstance(value, dict):
        return isinstance(value, BaseModel) or is_dataclass(value)
    # A TypedDict, or one argument of a tool whose schema came from elsewhere.
    if declared := schema.get("properties", {}).get(name):
        return not admits_object(declared, schema)
    return name not in sent or bool(schema.get("required"))


def _can_ask(ctx: RunContext[Any]) -> bool:
    """Where the run has nobody to ask, asking would end it with an error."""
    root = ctx.root_capability
    return bool(root and root._handles_deferred_tool_calls(ctx)) or _holds_requests(
        ctx.agent and ctx.agent.output_type
    )


def _holds_requests(output_type: Any) -> bool:
    parts = output_type if isinstance(output_type, list | tuple) else get_args(output_type)
    return output_type is DeferredToolRequests or any(map(_holds_requests, parts))


def _denied(request: ModelRequestContext) -> Iterator[tuple[ToolCallPart, ToolReturnPart]]:
    calls: dict[str, ToolCallPart] = {}
    answers: list[ToolReturnPart] = []
    for message in reversed(request.messages):
        if message.kind == "response":
            calls = {call.tool_call_id: call for call in message.tool_calls}
            break
        answers += [part for part in message.parts if isinstance(part, ToolReturnPart)]
    for answer in answers:
        if answer.outcome == "denied" and answer.tool_call_id in calls:
            yield calls[answer.tool_call_id], answer
