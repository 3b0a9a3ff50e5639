"""The call that a host's event is about."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from scarc.errors import InputError
from scarc.rules.arguments import read_arguments
from scarc.rules.values import Json, Undecided

# Most hooks after a tool need only its name, so what builds a request is imported on use.
if TYPE_CHECKING:
    from scarc.rules.call import Request

# Codex's logs name its shell tool in these ways, and its hooks call each of them Bash.
CODEX_SHELLS = ("exec_command", "shell_command", "shell")

_FOLDER_ARGUMENTS = ("workdir", "working_directory", "dir_path", "cwd")
SKILL_COMMAND = "PreSkillShellCommand"  # Claude Code's, in place of PreToolUse
_CURSOR_EVENTS = {
    "beforeShellExecution": ("Shell", "command"),
    "beforeReadFile": ("Read", "file_path"),
}
_PATCHED_FILE = r"(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)"


class Event:
    """One event of any of the hosts, whose fields differ little."""

    def __init__(self, data: bytes) -> None:
        fields = read_arguments(data.removeprefix(b"\xef\xbb\xbf"))
        if isinstance(fields, Undecided) or not fields:
            raise InputError("the event on standard input is not a JSON object with distinct keys")
        self.data, self.fields = data, fields
        self.name = self.text("hook_event_name")
        self.is_after = self.name.lower().startswith(("post", "after"))
        self.session = self.text("session_id", "conversation_id", "sessionId")

    def text(self, *keys: str) -> str:
        """The first of these fields that holds text."""
        return _first_text(self.fields, keys)

    @property
    def workspace(self) -> str:
        """The folder that the host was started in, if it says. Gemini CLI sets the variable too."""
        return self._workspace() or os.environ.get("CLAUDE_PROJECT_DIR", "")

    @property
    def is_about_a_tool(self) -> bool:
        """An event that does not say what it is counts, so that it cannot slip through."""
        if "tool_name" in self.fields or self.name in _CURSOR_EVENTS or not self.name:
            return True
        return self.name.lower().endswith(("tooluse", "beforetool", "beforemcpexecution"))

    def request(self, context: dict[str, Json], bundle: str = "") -> Request:
        from scarc.integrations.hooks.git_facts import git_facts, project_root
        from scarc.rules.call import Request
        from scarc.rules.context import Deferred

        tool, args = self.tool_and_args()
        if tool == "apply_patch":
            args = _with_patched_files(args)
        cwd = self._folder(args)
        project = project_root(self._folder(None), self.workspace, bundle)
        git = Deferred(lambda: git_facts(project, cwd))
        context = {"cwd": cwd, "project": project, "git": git, **context}
        return Request(tool, args, context, self.session, self.text("tool_use_id") or None)

    def tool_and_args(self) -> tuple[str, Json]:
        if self.name in _CURSOR_EVENTS:
            tool, key = _CURSOR_EVENTS[self.name]
            if not isinstance(self.fields.get(key), str):
                raise InputError(f"the event has no {key}")
            return tool, {key: self.fields[key]}
        if not self.text("tool_name") or "tool_input" not in self.fields:
            raise InputError("the event lacks tool_name or tool_input")
        # Cursor gives an MCP tool this prefix in some events and not in others.
        tool, args = self.text("tool_name").removeprefix("MCP:"), self.fields["tool_input"]
        if isinstance(args, str) and args.lstrip().startswith("*** Begin Patch"):
            return tool, {"command": args}
        read = read_arguments(args)
        return tool, args if isinstance(read, Undecided) else read

    def _workspace(self) -> str:
        """Of Cursor's open folders, the one that holds the working folder, or else the first."""
        given = self.fields.get("workspace_roots")
        roots = list(map(str, given)) if isinstance(given, list) else []
        holders = (root for root in roots if f"{self.text('cwd')}/".startswith(f"{root}/"))
        return next(holders, roots[0] if roots else "")

    def _folder(self, args: Json) -> str:
        from scarc.rules.views.shell.arguments import HOST_SCRIPT_NAMES

        folder = self.text("cwd") or self._workspace() or os.getcwd()
        if isinstance(args, dict) and not args.keys().isdisjoint(HOST_SCRIPT_NAMES):
            return os.path.normpath(os.path.join(folder, _first_text(args, _FOLDER_ARGUMENTS)))
        return folder


def as_logged(args: Json, tool: str) -> Json:
    """The arguments of Codex's Bash call, as its logs would show them for one of CODEX_SHELLS."""
    if not isinstance(args, dict) or tool == "shell_command":
        return args
    command = args.get("command")
    if tool == "exec_command":
        return {"cmd": command}
    return {"command": ["bash", "-lc", command] if isinstance(command, str) else command}


def _with_patched_files(args: Json) -> Json:
    """Rules can then test a patch's paths as they do any other tool's."""
    if not isinstance(args, dict):
        return args
    patch = _first_text(args, ("command", "input", "patch"))
    return {"file_path": re.findall(_PATCHED_FILE, patch), "input": patch, **args}


def _first_text(fields: dict[str, Json], keys: tuple[str, ...]) -> str:
    return next((text for key in keys if isinstance(text := fields.get(key), str) and text), "")
