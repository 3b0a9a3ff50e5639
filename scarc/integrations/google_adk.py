"""Gates the tools of a Google ADK app."""

import inspect
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeAlias

from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.plugins import BasePlugin
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext
from google.genai.types import FunctionCall, FunctionResponse, Part

from scarc.gate.attempt import Attempt
from scarc.gate.gate import Gate
from scarc.gate.nesting import Place
from scarc.integrations.checkpoint import Checkpoint, ContextOption, question, refuse, turn_away
from scarc.integrations.defaults import with_defaults
from scarc.integrations.past import Messages, Reply, Sent
from scarc.integrations.returned import returned
from scarc.integrations.validated import as_json
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.decoding import time_of
from scarc.traces.formats.gemini_api import result_in
from scarc.traces.outcome import Ending
from scarc.traces.results import unwrapped

__all__ = ["ScarcPlugin"]

Members: TypeAlias = dict[str, Any]

# ADK's own words, by which its other parts and the readers of its sessions know these answers.
_AWAITED = "This tool call requires confirmation, please approve or reject."
_REJECTED = "This tool call is rejected."
_RUNNING = "_scarc_running"  # on a ToolContext: each plugin's call
_MOST_INVOCATIONS = 10_000


@dataclass
class _Running:
    attempt: Attempt
    place: Place
    args: Members | None  # as they were checked, where a callback may yet edit them


class ScarcPlugin(BasePlugin):
    """`App(name=name, root_agent=agent, plugins=[ScarcPlugin(gate)])`.

    A `context` function that takes an argument gets the ToolContext.
    """

    def __init__(self, gate: Gate, *, context: ContextOption = None, name: str = "scarc") -> None:
        super().__init__(name)
        self._checkpoint = Checkpoint(gate, context)
        self._tools: dict[str, BaseTool] = {}  # for the defaults of the calls in a session
        self._warnings: dict[str, dict[tuple[str, str], str]] = {}  # by invocation, agent and tool

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: Members, tool_context: ToolContext
    ) -> Members | None:
        self._tools[tool.name] = tool
        session = tool_context.session
        run = f"{session.app_name}/{session.user_id}/{session.id}"
        place = Place(run, tool.name, tool_context.function_call_id)
        if self._checkpoint.gate.reads_runs:
            messages = Messages(partial(_entries, session.events), self._call_of)
            self._checkpoint.recall(place, messages)
        return self._admit(tool, tool_args, tool_context, place)

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: Members, tool_context: ToolContext, result: Members
    ) -> None:
        if (attempt := self._leave(tool_context)) is None:
            return
        if tool_context.function_call_id in tool_context.actions.requested_tool_confirmations:
            attempt.withdraw()  # it begins again once a person has answered
        elif result == {"error": _REJECTED}:
            refuse(attempt, _REJECTED)
        elif tool.is_long_running and not result:
            attempt.finish("unknown")
        else:
            attempt.finish(*_outcome(result))
        if warning := attempt.verdict.warning:
            if len(self._warnings) > _MOST_INVOCATIONS:  # of those that ended in an error
                self._warnings.clear()
            warnings = self._warnings.setdefault(tool_context.invocation_id, {})
            warnings[tool_context.agent_name, tool.name] = warning

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: Members, tool_context: ToolContext, error: Exception
    ) -> None:
        if attempt := self._leave(tool_context):
            attempt.fail(error)

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        """Shows warnings to the model alone, so that the session has each result as it was."""
        self._tools |= llm_request.tools_dict
        warnings = self._warnings.get(callback_context.invocation_id)
        if warnings and llm_request.contents:
            last, agent = llm_request.contents[-1], callback_context.agent_name
            parts = [_with_warning(part, agent, warnings) for part in last.parts or ()]
            llm_request.contents[-1] = last.model_copy(update={"parts": parts})

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        self._warnings.pop(invocation_context.invocation_id, None)

    def _admit(
        self, tool: BaseTool, args: Members, ctx: ToolContext, place: Place
    ) -> Members | None:
        """An answer in place of the tool's. An exception would end the run."""
        attempt = self._checkpoint.begin(
            tool.name, _arguments(args, tool), ctx, place.run, place.id
        )
        if attempt.verdict.ask and ctx.tool_confirmation is None:
            attempt.withdraw()
            ctx.request_confirmation(hint=question(attempt.verdict))
            ctx.actions.skip_summarization = True
            return {"error": _AWAITED}
        if attempt.verdict.ask and ctx.tool_confirmation and not ctx.tool_confirmation.confirmed:
            refuse(attempt, _REJECTED)
            return {"error": _REJECTED}
        if not attempt.approve():
            return {"error": turn_away(attempt)}
        checked = deepcopy(args) if _follow_callbacks(ctx) else None
        vars(ctx).setdefault(_RUNNING, {})[self] = _Running(attempt, place.__enter__(), checked)
        return None

    def _leave(self, ctx: ToolContext) -> Attempt | None:
        running: _Running | None = vars(ctx).get(_RUNNING, {}).pop(self, None)
        if running is None:
            return None
        running.place.__exit__()
        return running.attempt

    def _call_of(self, call: FunctionCall, answer: tuple[FunctionResponse, float]) -> Call:
        name, (reply, time) = call.name or "", answer
        args = _arguments(call.args or {}, self._tools.get(name))
        status, error, result = _outcome(result_in({"response": reply.response}))
        return Call(name, args, status, error, time=time_of(time), result=result)


def _follow_callbacks(ctx: ToolContext) -> bool:
    """An agent's own callbacks come after plugins, and may edit the call. Whether it has any."""
    agent: Any = ctx._invocation_context.agent
    callbacks = getattr(agent, "canonical_before_tool_callbacks", ())
    if callbacks and callbacks[-1] is not _check_edits:
        agent.before_tool_callback = [*callbacks, _check_edits]
    return bool(callbacks)


def _check_edits(tool: BaseTool, args: Members, tool_context: ToolContext) -> Members | None:
    for plugin, running in list(vars(tool_context).get(_RUNNING, {}).items()):
        if running.args != args:
            plugin._leave(tool_context).withdraw()
            if answer := plugin._admit(tool, args, tool_context, running.place):
                return dict(answer)
    return None


def _outcome(result: object) -> tuple[*Ending, Json]:
    return *returned(result), unwrapped(result)


def _with_warning(part: Part, agent: str, warnings: dict[tuple[str, str], str]) -> Part:
    reply = part.function_response
    if not reply or not (warning := warnings.pop((agent, reply.name or ""), "")):
        return part
    response = {**(reply.response or {}), "scarc_warning": warning}
    return part.model_copy(
        update={"function_response": reply.model_copy(update={"response": response})}
    )


def _arguments(args: Members, tool: BaseTool | None) -> Json:
    if isinstance(tool, FunctionTool):
        converted, _ = tool._preprocess_args_with_validation(args)
        return as_json(_defaults(tool.func, tuple(tool._ignore_params)) | converted)
    declaration = tool and tool._get_declaration()
    if not declaration:
        return args
    schema = declaration.parameters_json_schema
    if schema is None and declaration.parameters:
        schema = declaration.parameters.json_schema.model_dump(
            mode="json", by_alias=True, exclude_none=True
        )
    return with_defaults(args, schema)


def _defaults(function: Callable[..., Any], injected: tuple[str, ...]) -> Members:
    try:
        return _known_defaults(function, injected)
    except TypeError:  # a callable object that cannot be hashed
        return _known_defaults.__wrapped__(function, injected)


@lru_cache(maxsize=1024)
def _known_defaults(function: Callable[..., Any], injected: tuple[str, ...]) -> Members:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return {}
    return {
        p.name: p.default for p in parameters if p.default is not p.empty and p.name not in injected
    }


def _entries(events: list[Event]) -> Iterator[Sent | Reply]:
    for event in reversed(events):
        for part in reversed((event.content and event.content.parts) or ()):
            if call := part.function_call:
                yield Sent(call.id or "", call.name or "", call)
            elif (reply := part.function_response) and (
                reply.id not in event.actions.requested_tool_confirmations
            ):
                yield Reply(reply.id or "", (reply, event.timestamp))
