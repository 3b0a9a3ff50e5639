"""Where each coding agent keeps its hooks, which events it sends, and how it is told no."""

import json
import os

from scarc.rules.values import Json

BLOCK = 2  # hosts block on this exit code, and run the call on any other


class Host:
    """Claude Code's form of settings and answers, from which the other hosts' derive."""

    name: str
    title: str
    settings: str  # relative to the project
    personal_settings = ""  # for use beside `settings` where that one is shared through git
    user_folder: tuple[str, str]  # the variable that moves it, and its usual place
    covers_worktrees = False  # whether a git worktree gets the main checkout's hooks
    start, end = "SessionStart", "SessionEnd"
    logs = ""  # a pattern for its logs of sessions, in its own folder, if they hold results
    logs_refusals = True  # whether a session's transcript is read for what the user turned down
    before: tuple[str, ...] = ("PreToolUse",)
    after: tuple[str, ...] = ("PostToolUse",)
    asks_in: tuple[str, ...] = ()  # the events in which the host can put "ask" to a person
    silence = ""  # the answer that leaves the host's own permissions to decide
    warns_before = True  # whether the event before a tool can give the model a message
    shows_notices = True  # whether an answer can hold a line for the user
    fails_closed: tuple[tuple[str, Json], ...] = ()  # the settings by which a hook's crash blocks
    fault_code = BLOCK
    shell = "Bash"
    next_step: str

    @property
    def events(self) -> tuple[str, ...]:
        return *self.before, *self.after, self.start, self.end

    def own_folder(self) -> str:
        """Where it keeps the user's settings and logs."""
        variable, usual = self.user_folder
        return os.environ.get(variable) or os.path.expanduser(usual)

    def user_settings(self) -> str:
        """The file whose hooks run in every project."""
        return os.path.join(self.own_folder(), self.settings.partition("/")[2])

    def on_crash(self) -> str:
        """The shell command that blocks the call if the hook cannot even start."""
        return f"exit {BLOCK}"

    def notes(self, event: str, warning: str, notice: str) -> dict[str, Json]:
        """The answer for a call that may run. `warning` is for the model, `notice` for the user."""
        relayed = (
            notice and f"{'The user was told' if self.shows_notices else 'Tell the user'}: {notice}"
        )
        for_model = " ".join(filter(None, (warning, relayed)))
        answer = self.warning(event, for_model) if for_model else {}
        return answer | {"systemMessage": notice} if notice and self.shows_notices else answer

    def refusal(self, decision: str, message: str) -> dict[str, Json]:
        """`decision` is "deny" or "ask"."""
        answer = {"permissionDecision": decision, "permissionDecisionReason": message}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}

    def warning(self, event: str, message: str) -> dict[str, Json]:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": message}}

    def entry(self, event: str, command: str, seconds: int) -> Json:
        """One item of an event's list in the settings."""
        hook: dict[str, Json] = {"type": "command", "command": command, "timeout": seconds}
        if event not in (*self.before, *self.after):
            return {"hooks": [hook]}
        hook.update(self.fails_closed if event in self.before else ())
        return {"matcher": "*", "hooks": [hook]}

    def required_settings(self) -> dict[str, Json]:
        return {}


class _Claude(Host):
    name, title = "claude", "Claude Code"
    settings, personal_settings = ".claude/settings.json", ".claude/settings.local.json"
    user_folder = "CLAUDE_CONFIG_DIR", "~/.claude"
    logs = "projects/**/*.jsonl"
    covers_worktrees = True
    before = ("PreToolUse", "PreSkillShellCommand")
    after = ("PostToolUse", "PostToolUseFailure")
    fails_closed = (("onFailure", "block"),)
    asks_in = ("PreToolUse",)
    next_step = "Start a new Claude Code session; /hooks lists the hook."


class _Codex(Host):
    """Codex, which takes "ask" for a faulty answer, and runs the call."""

    name, title = "codex", "Codex"
    settings = ".codex/hooks.json"
    user_folder = "CODEX_HOME", "~/.codex"
    logs = "*sessions/**/*.jsonl"
    covers_worktrees = True
    fails_closed = (("onFailure", "block"),)
    next_step = "Codex skips a new or changed hook until you trust it: start Codex, and run /hooks."


class _Copilot(Host):
    """Copilot CLI and VS Code, which read an answer at different depths."""

    name, title = "copilot", "GitHub Copilot"
    settings = ".github/hooks/scarc.json"
    user_folder = "COPILOT_HOME", "~/.copilot"
    logs, logs_refusals = "session-state/**/*.jsonl", False
    after = ("PostToolUse", "PostToolUseFailure")
    warns_before = shows_notices = False
    fault_code = 0  # some versions take any other for a warning, and drop the answer
    next_step = "Copilot runs the hook once the folder is trusted."

    def refusal(self, decision: str, message: str) -> dict[str, Json]:
        nested = super().refusal(decision, message)
        return {**nested, "permissionDecision": decision, "permissionDecisionReason": message}

    def warning(self, event: str, message: str) -> dict[str, Json]:
        return {**super().warning(event, message), "additionalContext": message}

    def on_crash(self) -> str:
        why = "Blocked by scarc, which cannot start. For the user: reinstall scarc."
        return f"echo '{json.dumps(self.refusal('deny', why))}'"

    def entry(self, event: str, command: str, seconds: int) -> Json:
        return {"type": "command", "command": command, "timeoutSec": seconds}

    def required_settings(self) -> dict[str, Json]:
        return {"version": 1}


class _Cursor(Host):
    """Cursor, which may run a call without putting a hook's "ask" to anyone."""

    name, title = "cursor", "Cursor"
    settings = ".cursor/hooks.json"
    user_folder = "", "~/.cursor"
    start, end = "sessionStart", "sessionEnd"
    logs_refusals = False
    shell = "Shell"
    before = ("beforeShellExecution", "beforeMCPExecution", "preToolUse")
    after = ("postToolUse", "postToolUseFailure")
    silence = "{}"  # with failClosed, no output at all is a failure
    warns_before = shows_notices = False
    next_step = "Cursor runs the hook once the workspace is trusted."

    def refusal(self, decision: str, message: str) -> dict[str, Json]:
        return {"permission": decision, "user_message": message, "agent_message": message}

    def warning(self, event: str, message: str) -> dict[str, Json]:
        return {"additional_context": message}

    def entry(self, event: str, command: str, seconds: int) -> Json:
        entry: dict[str, Json] = {"command": command, "timeout": seconds}
        if event == "preToolUse":  # it takes only what the other two do not
            entry["matcher"] = "^(?!Shell$|MCP:)"
        return entry | {"failClosed": True} if event in self.before else entry

    def required_settings(self) -> dict[str, Json]:
        return {"version": 1}


class _Gemini(Host):
    """Gemini CLI, whose "ask" is undocumented, and overrides a denial in the user's policies."""

    name, title = "gemini", "Gemini CLI"
    settings = ".gemini/settings.json"
    logs = "tmp/*/chats/**/*.json*"
    shell = "run_shell_command"
    before, after = ("BeforeTool",), ("AfterTool",)
    warns_before = False
    next_step = "Gemini CLI runs the hook once the folder is trusted; /hooks lists it."

    def own_folder(self) -> str:
        home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
        return os.path.join(home, ".gemini")

    def refusal(self, decision: str, message: str) -> dict[str, Json]:
        return {"decision": decision, "reason": message}

    def entry(self, event: str, command: str, seconds: int) -> Json:
        return super().entry(event, command, seconds * 1000)


HOSTS = {host.name: host for host in (_Claude(), _Codex(), _Copilot(), _Cursor(), _Gemini())}


def sender_of(event: dict[str, Json], installed_for: Host) -> Host:
    """Cursor and Copilot run Claude Code's hooks too, and send events of their own form."""
    if installed_for.name != "claude":
        return installed_for
    if "cursor_version" in event:
        return HOSTS["cursor"]
    is_copilot = "timestamp" in event and "permission_mode" not in event
    return HOSTS["copilot"] if is_copilot else installed_for
