"""Where each coding agent keeps its hooks, which events it sends, and how it is told no."""

from scarc.rules.values import Json


class Host:
    """Claude Code's form of settings and answers, from which the other hosts' derive."""

    name: str
    title: str
    settings: str  # relative to the project
    personal_settings = ""  # for use beside `settings` where that one is shared through git
    before: tuple[str, ...] = ("PreToolUse",)
    after: tuple[str, ...] = ("PostToolUse",)
    asks_in: tuple[str, ...] = ()  # the events in which the host can put "ask" to a person
    silence = ""  # the answer that leaves the host's own permissions to decide
    warns_before = True  # whether the event before a tool can give the model a message
    next_step: str

    def refusal(self, decision: str, message: str) -> Json:
        """`decision` is "deny" or "ask"."""
        answer = {"permissionDecision": decision, "permissionDecisionReason": message}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}

    def warning(self, event: str, message: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": message}}

    def entry(self, event: str, command: str, seconds: int) -> Json:
        """One item of an event's list in the settings."""
        hook = {"type": "command", "command": command, "timeout": seconds}
        return {"matcher": "*", "hooks": [hook]}

    def required_settings(self) -> dict[str, Json]:
        return {}


class _Claude(Host):
    name, title = "claude", "Claude Code"
    settings, personal_settings = ".claude/settings.json", ".claude/settings.local.json"
    after = ("PostToolUse", "PostToolUseFailure")
    asks_in = ("PreToolUse",)
    next_step = "Start a new Claude Code session; /hooks lists the hook."


class _Codex(Host):
    """It takes "ask" for a faulty answer, and runs the call."""

    name, title = "codex", "Codex"
    settings = ".codex/hooks.json"
    next_step = "Codex skips a new or changed hook until you trust it: start Codex, and run /hooks."


class _Cursor(Host):
    name, title = "cursor", "Cursor"
    settings = ".cursor/hooks.json"
    asks_in = ("beforeShellExecution", "beforeMCPExecution")
    before = (*asks_in, "preToolUse")
    after = ("postToolUse", "postToolUseFailure")
    silence = "{}"  # with failClosed, no output at all is a failure
    warns_before = False
    next_step = "Cursor runs the hook once the workspace is trusted."

    def refusal(self, decision: str, message: str) -> Json:
        return {"permission": decision, "user_message": message, "agent_message": message}

    def warning(self, event: str, message: str) -> Json:
        return {"additional_context": message}

    def entry(self, event: str, command: str, seconds: int) -> Json:
        entry: dict[str, Json] = {"command": command, "timeout": seconds}
        if event == "preToolUse":  # it cannot ask, so it takes only what the other two do not
            entry["matcher"] = "^(?!Shell$|MCP:)"
        return entry | {"failClosed": True} if event in self.before else entry

    def required_settings(self) -> dict[str, Json]:
        return {"version": 1}


class _Gemini(Host):
    """Its "ask" is undocumented, and overrides a denial in the user's own policies."""

    name, title = "gemini", "Gemini CLI"
    settings = ".gemini/settings.json"
    before, after = ("BeforeTool",), ("AfterTool",)
    warns_before = False
    next_step = "Gemini CLI runs the hook once the folder is trusted; /hooks lists it."

    def refusal(self, decision: str, message: str) -> Json:
        return {"decision": decision, "reason": message}

    def entry(self, event: str, command: str, seconds: int) -> Json:
        return super().entry(event, command, seconds * 1000)


HOSTS = {host.name: host for host in (_Claude(), _Codex(), _Cursor(), _Gemini())}
