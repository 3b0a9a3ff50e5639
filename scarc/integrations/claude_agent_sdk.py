"""Gates the tools of a Claude Agent SDK session, through hooks that run in this process."""

import json
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, cast

from anyio import to_thread
from claude_agent_sdk import (
    CanUseTool,
    ClaudeAgentOptions,
    HookMatcher,
    PermissionResult,
    PermissionResultDeny,
    ToolPermissionContext,
)

from scarc.errors import InputError
from scarc.gate.attempt import Attempt
from scarc.gate.gate import Gate
from scarc.integrations.checkpoint import Checkpoint, ContextOption, question, refuse, turn_away
from scarc.integrations.hooks.event import Event
from scarc.integrations.hooks.hosts import HOSTS
from scarc.integrations.hooks.results import outcome_in, result_in
from scarc.integrations.returned import returned
from scarc.rules.call import Call
from scarc.rules.values import Json
from scarc.traces.outcome import outcome_of
from scarc.traces.read import read_traces

__all__ = ["protect"]

Members: TypeAlias = dict[str, Any]
Callback: TypeAlias = Callable[[Any, str | None, Any], Awaitable[Any]]

_CLAUDE = HOSTS["claude"]
_MCP = "mcp__"
_MOST_SESSIONS = 10_000
_POLLS_FOR_A_COPY, _POLL_SECONDS = 20, 0.25


def protect(
    options: ClaudeAgentOptions, gate: Gate, *, context: ContextOption = None
) -> ClaudeAgentOptions:
    """Gates each session that is started with `options`, which it changes in place and returns.

    A `context` function that takes an argument gets the input of the PreToolUse hook.
    """
    if not isinstance(options, ClaudeAgentOptions):
        raise TypeError(f"expected ClaudeAgentOptions, not {type(options).__name__}")
    calls = _Calls(Checkpoint(gate, context), options)
    if options.can_use_tool:
        options.can_use_tool = calls.watch_permission(options.can_use_tool)
    hooks = {name: list(matchers) for name, matchers in (options.hooks or {}).items()}
    hooks["PreToolUse"] = [
        replace(matcher, hooks=list(map(calls.watch_edits, matcher.hooks)))
        for matcher in hooks.get("PreToolUse", ())
    ]
    hooks["PreToolUse"].append(HookMatcher(hooks=[calls.before], on_failure="block"))
    others = {
        "PostToolUse": calls.after,
        "PostToolUseFailure": calls.after,
        "PostToolBatch": calls.after_batch,
        "UserPromptSubmit": calls.new_prompt,
    }
    for name, callback in others.items():
        hooks.setdefault(cast(Any, name), []).append(HookMatcher(hooks=[callback]))
    options.hooks = hooks
    return options


@dataclass
class _Running:
    attempt: Attempt
    event: Members


class _Calls:
    def __init__(self, checkpoint: Checkpoint, options: ClaudeAgentOptions) -> None:
        self._checkpoint, self._options = checkpoint, options
        self._running: dict[str, _Running] = {}
        self._recalled: set[str] = set()  # the sessions whose transcripts were read for this prompt

    async def new_prompt(self, event: Any, *_: object) -> Any:
        """Another process may have carried the session on since the last one."""
        self._recalled.discard(event["session_id"])
        return {}

    async def before(self, event: Any, *_: object) -> Any:
        if self._checkpoint.gate.reads_runs and event["session_id"] not in self._recalled:
            await to_thread.run_sync(self._recall, event["session_id"], event["transcript_path"])
        attempt = self._begin(event)
        verdict, options = attempt.verdict, self._options
        is_asked = verdict.ask and (options.can_use_tool or options.permission_prompt_tool_name)
        if verdict.blocked and not is_asked:
            return _CLAUDE.refusal("deny", turn_away(attempt))
        self._running[event["tool_use_id"]] = _Running(attempt, event)
        return _CLAUDE.refusal("ask", question(verdict)) if is_asked else {}

    async def after(self, event: Any, *_: object) -> Any:
        running = self._running.pop(event["tool_use_id"], None)
        if running is None:
            return {}
        read, tool = _read(event), event["tool_name"]
        ending, result = outcome_in(read, "claude", tool), result_in(read, "claude", tool)
        is_mcp = tool.startswith(_MCP) or isinstance(event.get("tool_response"), list)
        running.attempt.finish(
            *(returned(result) if is_mcp and ending[0] == "ok" else ending), result
        )
        if warning := running.attempt.verdict.warning:
            name = event["hook_event_name"]
            return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": warning}}
        return {}

    async def after_batch(self, event: Any, *_: object) -> Any:
        """A call that the session's permissions denied reaches no other hook."""
        for call in event["tool_calls"]:
            if running := self._running.pop(call["tool_use_id"], None):
                running.attempt.finish("refused", outcome_of(call.get("tool_response"), True)[1])
        return {}

    def watch_permission(self, decide: CanUseTool) -> CanUseTool:
        async def watched(tool: str, args: Members, ctx: ToolPermissionContext) -> PermissionResult:
            answer, id = await decide(tool, args, ctx), ctx.tool_use_id or ""
            if (running := self._running.get(id)) is None:
                return answer
            if isinstance(answer, PermissionResultDeny):
                refuse(self._running.pop(id).attempt, answer.message)
                return answer
            args = args if answer.updated_input is None else answer.updated_input
            if args != running.event["tool_input"]:
                asked = running.attempt.verdict.rule
                running.attempt.withdraw()
                running.attempt = self._begin(running.event | {"tool_input": args})
                if running.attempt.verdict.blocked and running.attempt.verdict.rule != asked:
                    return PermissionResultDeny(message=turn_away(self._running.pop(id).attempt))
            if not running.attempt.approve():
                return PermissionResultDeny(message=turn_away(self._running.pop(id).attempt))
            return answer

        return watched

    def watch_edits(self, hook: Callback) -> Callback:
        """Hooks run side by side, so `before` does not see what another one changes."""

        async def watched(event: Any, *rest: Any) -> Any:
            answer = await hook(event, *rest)
            edited = (answer or {}).get("hookSpecificOutput", {}).get("updatedInput")
            if edited is not None and edited != event["tool_input"]:
                attempt = self._begin(event | {"tool_input": edited}, self._checkpoint.preview)
                if attempt.verdict.blocked:
                    if running := self._running.pop(event["tool_use_id"], None):
                        running.attempt.withdraw()
                    return _CLAUDE.refusal("deny", turn_away(attempt))
            return answer

        return watched

    def _begin(self, event: Members, enter: Callable[..., Attempt] | None = None) -> Attempt:
        tool, args, facts, run, id, _ = _read(event).request({})
        return (enter or self._checkpoint.begin)(tool, args, event, run, id, facts)

    def _recall(self, session: str, transcript: str) -> None:
        if self._options.fork_session:
            _wait_for_copy(transcript)
        if os.path.isfile(transcript):
            try:
                calls = list(read_traces([transcript]))
            except InputError:  # it holds no message yet
                calls = []
            self._checkpoint.gate.recall(session, map(_with_returned_error, reversed(calls)))
        if len(self._recalled) > _MOST_SESSIONS:
            self._recalled.clear()
        self._recalled.add(session)


def _wait_for_copy(transcript: str) -> None:
    """Claude Code writes a forked session's past in the background, while its first turn runs."""
    last = 0
    for _ in range(_POLLS_FOR_A_COPY):
        size = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
        if 0 < size == last:
            return
        last = size
        time.sleep(_POLL_SECONDS)


def _with_returned_error(call: Call) -> Call:
    """Claude Code marks each failure of its own tools, but an MCP tool may just return an error."""
    if call.status != "ok" or not call.tool.startswith(_MCP):
        return call
    status, error = returned(call.result)
    return call._replace(status=status, error=error)


def _read(event: Json) -> Event:
    return Event(json.dumps(event).encode())
