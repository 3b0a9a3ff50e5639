"""The computer tool. Each action of its driver is a call to `computer`."""

import dataclasses
import functools
from typing import Any

from agents import AsyncComputer, ComputerTool, RunContextWrapper
from agents.tool import resolve_computer

from scarc.integrations.openai_agents.local_tools import run_gated
from scarc.integrations.openai_agents.tool_gate import ToolGate
from scarc.rules.values import Json

# The names of each method's positional arguments, as the Responses API and its logs have them.
_ACTIONS = {
    "click": ("x", "y", "button"),
    "double_click": ("x", "y"),
    "drag": ("path",),
    "keypress": ("keys",),
    "move": ("x", "y"),
    "scroll": ("x", "y", "scroll_x", "scroll_y"),
    "type": ("text",),
}


def gated_computer(tool: ComputerTool[Any], gate: ToolGate) -> ComputerTool[Any]:
    """A copy. The SDK still makes and disposes of the original's driver, once for each run."""

    async def create(*, run_context: RunContextWrapper[Any]) -> _Driver:
        return _Driver(
            await resolve_computer(tool=tool, run_context=run_context), gate, run_context
        )

    return dataclasses.replace(tool, computer=create)


@AsyncComputer.register
class _Driver:
    """A gated driver. A block raises and ends the run, as the model can get only a screenshot."""

    def __init__(self, driver: object, gate: ToolGate, ctx: RunContextWrapper[Any]) -> None:
        self._driver, self._gate, self._ctx = driver, gate, ctx

    def __getattr__(self, name: str) -> Any:
        member = getattr(object.__getattribute__(self, "_driver"), name)
        if name not in _ACTIONS:
            return member

        @functools.wraps(member)  # the SDK passes only the keywords that the signature has
        async def act(*values: Any, **keywords: Any) -> Any:
            args: dict[str, Json] = dict(zip(_ACTIONS[name], values, strict=False), **keywords)
            if "path" in args:
                args["path"] = [{"x": x, "y": y} for x, y in args["path"]]
            action = functools.partial(member, *values, **keywords)
            return await run_gated(self._gate, self._ctx, None, {"type": name, **args}, action)

        return act
