"""Puts a gate in front of a Python function."""

import functools
import inspect
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

from scarc.errors import Blocked
from scarc.gate.attempt import Attempt
from scarc.traces.brief import brief
from scarc.traces.outcome import outcome_of

Function = TypeVar("Function", bound=Callable[..., Any])


def guarded(function: Function, begin: Callable[[dict[str, Any]], Attempt]) -> Function:
    """`begin` gets the arguments by name, with defaults filled in and `**kwargs` spread."""
    signature = inspect.signature(function)
    parameters = signature.parameters.values()
    spread = next((p.name for p in parameters if p.kind is p.VAR_KEYWORD), None)
    receiver = next(
        (name for name in list(signature.parameters)[:1] if name in ("self", "cls")), ""
    )

    def admit(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Attempt:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named = dict(bound.arguments)
        named.pop(receiver, None)
        extra = named.pop(spread) if spread else {}
        attempt = begin(extra | named)
        if attempt.verdict.blocked:
            attempt.finish("blocked")
            raise Blocked(attempt.verdict)
        if attempt.verdict.warning:
            logging.getLogger("scarc").warning("%s", attempt.verdict.warning)
        return attempt

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with admit(args, kwargs) as attempt:
            result = function(*args, **kwargs)
            _finish(attempt, result)
        return result

    @functools.wraps(function)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        with admit(args, kwargs) as attempt:
            result = await function(*args, **kwargs)
            _finish(attempt, result)
        return result

    return cast(Function, call_async if inspect.iscoroutinefunction(function) else call)


def _finish(attempt: Attempt, result: object) -> None:
    """Many tools return their errors."""
    if attempt.is_kept:
        attempt.finish(*outcome_of(brief(result)), result)
