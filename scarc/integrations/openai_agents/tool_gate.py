"""What every kind of tool needs from the gate: a verdict, and the SDK's approval step."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from agents import RunContextWrapper

from scarc.gate.attempt import Attempt
from scarc.gate.nesting import Place
from scarc.integrations.checkpoint import Checkpoint, refuse
from scarc.integrations.defaults import with_defaults
from scarc.integrations.openai_agents.invocation import current_invocation
from scarc.integrations.validated import as_json, validated
from scarc.rules.arguments import read_arguments
from scarc.rules.call import Call
from scarc.rules.limits import LimitExceeded
from scarc.rules.values import Json

Value = TypeVar("Value")
Policy = Callable[[RunContextWrapper[Any], Any, str], Awaitable[bool]]


class ToolGate:
    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self._checkpoint = checkpoint
        self._name = name
        self.may_ask = "ask" in checkpoint.modes_for(name)

    @property
    def reads_runs(self) -> bool:
        return self._checkpoint.gate.reads_runs

    def place_of(self, ctx: RunContextWrapper[Any], call_id: str | None) -> Place:
        return current_invocation(ctx).place_of(self._checkpoint, self._name, call_id)

    def begin(self, ctx: RunContextWrapper[Any], args: Json, place: Place) -> Attempt:
        attempt = self._checkpoint.begin(self._name, args, ctx, place.run, place.id)
        if warning := attempt.verdict.warning:
            current_invocation(ctx).warn(place.call[1], warning)
        return attempt

    def preview(self, ctx: RunContextWrapper[Any], args: Json, place: Place) -> Attempt:
        return self._checkpoint.preview(self._name, args, ctx, place.run, place.id)

    def record_rejection(self, ctx: RunContextWrapper[Any], call: Call) -> None:
        refuse(self.preview(ctx, call.args, self.place_of(ctx, call.id)), call.error)

    def stops(self, attempt: Attempt, ctx: RunContextWrapper[Any], call_id: str | None) -> bool:
        if attempt.verdict.ask and call_id:
            name = getattr(ctx, "qualified_tool_name", self._name)
            is_approved = any(ctx.is_tool_approved(one, call_id) for one in (name, self._name))
            return not (is_approved and attempt.approve())
        return attempt.verdict.blocked

    def approval_policy(self, arguments: Callable[[Any], Json], otherwise: Policy) -> Policy:
        """A `needs_approval` that also says yes where a rule asks."""

        async def needs_approval(ctx: RunContextWrapper[Any], call: Any, call_id: str) -> bool:
            attempt = self.preview(ctx, arguments(call), self.place_of(ctx, call_id))
            if attempt.verdict.ask:
                attempt.finish("blocked")  # the run may never be resumed
                return True
            return await otherwise(ctx, call, call_id)

        return needs_approval


def from_text(text: str, schema: Json, model: object = None) -> Json:
    """Text that cannot be read is handed on as it is, for the gate to judge."""
    try:
        args = read_arguments(text)
    except LimitExceeded:
        return text
    if not isinstance(args, dict):
        return text
    parsed = validated(args, [model])
    return with_defaults(args, schema) if parsed is None else as_json(parsed)


async def settled(value: Value | Awaitable[Value]) -> Value:
    """Each function that the SDK takes from a user may be sync or async."""
    return await value if inspect.isawaitable(value) else value
