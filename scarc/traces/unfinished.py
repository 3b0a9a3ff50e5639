"""How hosts say that a command did not run to its end. Hooks import this, so it stays light.

Such a call is never `ok`: that would forbid every rule against it.
"""

from scarc.rules.call import Status
from scarc.rules.values import Json

QUESTION = "Allow this call? scarc asks because of"  # how a hook begins an "ask"
CANCELLED = "Cancelled before it finished"
STILL_RUNNING: tuple[Status, str] = "unknown", ""

# How Gemini CLI's output begins. For these it gives neither an error nor an exit code.
GEMINI_STOPPED = ("Command was automatically cancelled", "Command was cancelled by user")
GEMINI_RUNNING = ("Command moved to background", "Command is running in background")


def claude_unfinished(result: Json) -> tuple[Status, str] | None:
    """From a Claude Code tool's result. A command past its timeout goes on in the background."""
    if not isinstance(result, dict):
        return None
    if result.get("interrupted") is True or result.get("timedOut") is True:
        return "failure", CANCELLED
    is_launched = result.get("status") in ("async_launched", "remote_launched")
    if is_launched or result.get("backgroundTaskId") or result.get("timedOutAfterMs"):
        return STILL_RUNNING
    return None
