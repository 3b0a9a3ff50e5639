"""Gates the tools of a Pydantic AI agent."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import is_dataclass, replace
from functools import partial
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
    ToolReturn,
    ToolReturnPart,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import SkipToolExecution
from pydantic_ai.models import ModelRequestContext

from scarc.gate.attempt import Attempt
from scarc.gate.gate import Gate
from scarc.gate.nesting import Place
from scarc.integrations.checkpoint import Checkpoint, ContextOption, question, refuse, turn_away
from scarc.integrations.defaults import admits_object, with_defaults
from scarc.integrations.past import Messages, Reply, Sent
from scarc.integrations.returned import returned
from scarc.integrations.validated import as_json
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.outcome import outcome_of
from scarc.traces.unfinished import CANCELLED

__all__ = ["ScarcCapability"]

Args: TypeAlias = dict[str, Any]


class ScarcCapability(AbstractCapability[Any]):
    """`Agent(model, capabilities=[ScarcCapability(gate)])`.

    A `context` function that takes an argument gets the RunContext.
    """

    def __init__(self, gate: Gate, *, context: ContextOption = None) -> None:
        super().__init__()
        self._checkpoint = Checkpoint(gate, context)
        # By the call's identity, since models reuse ids.
        self._running: dict[int, tuple[Attempt, Place]] = {}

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
        place = self._place_of(ctx, call)
        attempt = self._begin(ctx, call, _arguments(args, call, tool_def), place)
        verdict = attempt.verdict
        if verdict.blocked and not (ctx.tool_call_approved and attempt.approve()):
            if attempt.verdict.ask and _can_ask(ctx):
                attempt.withdraw()
                raise ApprovalRequired({"rule": verdict.rule, "question": question(verdict)})
            raise ToolFailed(turn_away(attempt))
        self._running[id(call)] = attempt, place.__enter__()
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
        if attempt := self._leave(call):
            value = getattr(result, "return_value", result)
            attempt.finish(*returned(value), value)
            if warning := attempt.verdict.warning:
                return _with_warning(result, warning)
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
            run, args = self._place_of(ctx, call).run, _sent_arguments(ctx, call)
            attempt = self._checkpoint.preview(call.tool_name, args, ctx, run, call.tool_call_id)
            refuse(attempt, answer.model_response_str())
        return request_context

    def _place_of(self, ctx: RunContext[Any], call: ToolCallPart) -> Place:
        place = Place(ctx.conversation_id or ctx.run_id or "", call.tool_name, call.tool_call_id)
        if self._checkpoint.gate.reads_runs:
            messages = Messages(partial(_entries, ctx), partial(_call_of, ctx))
            self._checkpoint.recall(place, messages)
        return place

    def _begin(
        self, ctx: RunContext[Any], call: ToolCallPart, args: Json, place: Place | None = None
    ) -> Attempt:
        place = place or self._place_of(ctx, call)
        return self._checkpoint.begin(call.tool_name, args, ctx, place.run, place.id)

    def _leave(self, call: ToolCallPart) -> Attempt | None:
        if id(call) not in self._running:
            return None
        attempt, place = self._running.pop(id(call))
        place.__exit__()
        return attempt

    def _fail(self, call: ToolCallPart, error: BaseException) -> None:
        attempt = self._leave(call)
        if attempt is None:
            return
        if isinstance(error, ApprovalRequired):
            attempt.withdraw()
        elif isinstance(error, CallDeferred | SkipToolExecution):
            attempt.finish("unknown")
        else:
            attempt.fail(error)


def _with_warning(result: Any, warning: str) -> ToolReturn[Any]:
    """The model gets `content` after the result, and the result stays as it is."""
    if not isinstance(result, ToolReturn):
        return ToolReturn(result, content=warning)
    content = result.content or []
    return replace(result, content=[*([content] if isinstance(content, str) else content), warning])


def _entries(ctx: RunContext[Any]) -> Iterator[Sent | Reply]:
    for message in reversed(ctx.messages):
        for part in reversed(message.parts):
            if isinstance(part, ToolCallPart):
                yield Sent(part.tool_call_id, part.tool_name, part)
            elif isinstance(part, ToolReturnPart):
                yield Reply(part.tool_call_id, part)


def _call_of(ctx: RunContext[Any], call: ToolCallPart, answer: ToolReturnPart) -> Call:
    word = answer.outcome
    if word == "success":
        ending = returned(answer.content)
    elif word == "denied":
        ending = "refused", str(answer.content)
    else:
        is_cancelled = word in ("interrupted", "skipped")
        ending = outcome_of(CANCELLED if is_cancelled else str(answer.content), failed=True)
    args, time = _sent_arguments(ctx, call), answer.timestamp.isoformat()
    return Call(call.tool_name, args, *ending, time=time, result=answer.content)


def _sent_arguments(ctx: RunContext[Any], call: ToolCallPart) -> Json:
    """What the tool got, or would have got, for a call in the messages."""
    tools = ctx.tool_manager and ctx.tool_manager.tools
    if not tools or (tool := tools.get(call.tool_name)) is None:
        return call.args
    try:
        args = tool.args_validator.validate_json(
            call.args_as_json_str(), context=ctx.validation_context
        )
    except Exception:
        return call.args
    return _arguments(args, call, tool.tool_def)


def _arguments(args: Args, call: ToolCallPart, tool_def: ToolDefinition) -> Json:
    """Validated arguments go by the function's parameter names, and rules by the schema's."""
    schema, sent = tool_def.parameters_json_schema, call.args_as_dict()
    # `with_defaults` comes first, and so passes over models, which have their defaults already.
    if len(args) == 1 and _is_spread(args, sent, schema):
        return as_json(with_defaults(next(iter(args.values())), schema))
    aliased = {name: sent[name] for name in schema.get("properties", ()) if name in sent}
    return as_json(with_defaults(aliased | args, schema))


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
