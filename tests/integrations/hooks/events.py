"""Events in the shapes that Claude Code, Codex and Gemini CLI send, and that Cursor documents."""

HOSTS = ("claude", "codex", "cursor", "gemini")


def tool_event(name, tool, args, **more):
    common = {"session_id": "s1", "cwd": "/app", "tool_use_id": "t1"}
    return {**common, "hook_event_name": name, "tool_name": tool, "tool_input": args, **more}


def before_shell(host, command):
    if host == "cursor":
        common = {"conversation_id": "s1", "workspace_roots": ["/app"], "sandbox": False}
        return {**common, "hook_event_name": "beforeShellExecution", "command": command, "cwd": ""}
    if host == "gemini":
        return tool_event("BeforeTool", "run_shell_command", {"command": command})
    return tool_event("PreToolUse", "Bash", {"command": command})


def decision(host, answer):
    """What the host would read in an answer: its decision, and the message for the model."""
    if not answer:
        return None, None
    if host == "cursor":
        return answer["permission"], answer["agent_message"]
    if host == "gemini":
        return answer["decision"], answer["reason"]
    inner = answer["hookSpecificOutput"]
    assert inner["hookEventName"] == "PreToolUse"
    return inner["permissionDecision"], inner["permissionDecisionReason"]
