"""The results of `tools/call` as they are on the wire, and as they are recorded."""

import hashlib
from collections.abc import Mapping

from scarc.integrations.returned import returned
from scarc.rules.values import Json
from scarc.traces.outcome import Ending, outcome_of


def blocked_result(message: str, modern: bool) -> dict[str, Json]:
    """A tool error, which the model reads, and not a protocol error, which it may never see."""
    result = {"content": [{"type": "text", "text": message}], "isError": True}
    return result | {"resultType": "complete"} if modern else result


def needs_input(result: Mapping[str, Json]) -> bool:
    """The call is not over: the client will send it again, with answers."""
    return result.get("resultType") == "input_required"


def outcome(result: Mapping[str, Json]) -> Ending:
    if result.get("isError"):
        return outcome_of(result.get("content"), failed=True)
    if "task" in result or (result.get("resultType") or "complete") != "complete":
        return "unknown", ""  # the result is fetched later, by another request
    return returned(result.get("content"))


def run_name(session: str) -> str:
    """Whoever has a session's id can speak in it, so records hold only a digest."""
    return session and hashlib.sha256(session.encode()).hexdigest()[:16]
