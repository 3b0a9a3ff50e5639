"""The results of `tools/call` as they are on the wire, and as they are recorded."""

import hashlib
from collections.abc import Mapping

from scarc.gate.attempt import Attempt
from scarc.integrations.returned import mcp_result, returned
from scarc.rules.values import Json
from scarc.traces.outcome import outcome_of


def blocked_result(message: str, modern: bool) -> dict[str, Json]:
    """A tool error, which the model reads, and not a protocol error, which it may never see."""
    result = {"content": [{"type": "text", "text": message}], "isError": True}
    return result | {"resultType": "complete"} if modern else result


def finish_with(attempt: Attempt, result: Mapping[str, Json]) -> None:
    kind = result.get("resultType") or "complete"
    if kind == "input_required":
        attempt.withdraw()  # the client may send it again, with answers and under a new id
    elif result.get("isError"):
        attempt.finish(*outcome_of(result.get("content"), failed=True))
    elif "task" in result or kind != "complete":
        attempt.finish("unknown")  # the result is fetched later, by another request
    else:
        attempt.finish(*returned(result.get("content")), mcp_result(result))


def call_id(request_id: int | str | None) -> str | None:
    return None if request_id is None else str(request_id)


def run_name(session: str) -> str:
    """Whoever has a session's id can speak in it, so records hold only a digest."""
    return session and hashlib.sha256(session.encode()).hexdigest()[:16]
