"""What Codex reports of a command, a patch or an MCP call, in any of its spellings."""

import shlex
from urllib.parse import unquote, urlsplit

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at
from scarc.traces.log import Record
from scarc.traces.outcome import Ending, exit_code, exit_outcome, outcome_of, refusal

COMMAND, PATCH, MCP = "command", "patch", "mcp"
KINDS = {
    spelling: kind
    for kind, spellings in {
        COMMAND: ("CommandExecution", "command_execution", "exec_command_end"),
        PATCH: ("FileChange", "file_change", "patch_apply_end"),
        MCP: ("McpToolCall", "mcp_tool_call", "mcp_tool_call_end"),
    }.items()
    for spelling in spellings
}


def call_in(kind: str, item: Record) -> tuple[str, Json]:
    """Named as where the model calls the tool itself, so that one rule holds for both."""
    if kind == PATCH:
        return "apply_patch", {"input": _patch(item)}
    if kind == MCP:
        call = first(item, "invocation") or item
        return f"mcp__{text_at(call, 'server')}__{text_at(call, 'tool')}", first(call, "arguments")
    words = item.get("command")
    if not isinstance(words, list):
        return "Bash", {"command": words}  # as Codex's hooks name it
    is_script = len(words) >= 3 and words[-2] in ("-lc", "-c", "-Command")
    return "exec_command", {"cmd": words[-1] if is_script else shlex.join(map(str, words))}


def folder_of(item: Record) -> str:
    folder = text_at(item, "cwd")
    return unquote(urlsplit(folder).path) if folder.startswith("file:///") else folder


def ending_of(item: Record) -> tuple[Ending, Json]:
    """How the call ended, and its result."""
    status, code, reply = item.get("status"), exit_code(item.get("exit_code")), item.get("result")
    output = text_at(item, "aggregated_output") or text_at(item, "stdout") + text_at(item, "stderr")
    if status == "in_progress":
        return ("unknown", ""), output
    if status == "declined":
        return refusal(outcome_of(output or "The call was declined.", failed=True)), output
    if code is not None:
        return exit_outcome(code, output), output
    error = first(item.get("error"), "message") or first(reply, "Err")
    result = error or first(reply, "Ok") or reply or output
    failed = bool(error) or status == "failed" or item.get("success") is False
    said = (first(result, "content") or result) if failed else result
    return outcome_of(said, failed or None), result


def _patch(item: Record) -> str:
    changes = item.get("changes")
    if not isinstance(changes, dict):  # `codex exec --json` lists only the paths
        changes = {text_at(change, "path"): change for change in objects_at(item, "changes")}
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        action = text_at(change, "type", "kind") or "update"
        lines.append(f"*** {action.capitalize()} File: {path}")
        if moved := text_at(change, "move_path"):
            lines.append(f"*** Move to: {moved}")
        if action == "add":
            lines += [f"+{line}" for line in text_at(change, "content").splitlines()]
        lines += text_at(change, "unified_diff").splitlines()
    return "\n".join([*lines, "*** End Patch\n"])
