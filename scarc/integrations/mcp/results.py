"""The results of `tools/call` as they are on the wire, and as they are recorded."""

from scarc.gate.attempt import Attempt
from scarc.integrations.mcp.protocol import Params, members
from scarc.integrations.mcp.runs import new_name
from scarc.integrations.returned import returned
from scarc.rules.call import NO_RESULT, Status
from scarc.rules.values import Json
from scarc.traces.outcome import outcome_of
from scarc.traces.results import mcp_result

# The keywords of JSON Schema that never forbid a member which the schema does not name.
_OPEN_OBJECT = frozenset(
    "type properties required title description $schema $id $defs definitions".split()
)


def blocked_result(message: str, modern: bool) -> dict[str, Json]:
    """A tool error, which the model reads, and not a protocol error, which it may never see."""
    result = {"content": [{"type": "text", "text": message}], "isError": True}
    return result | {"resultType": "complete"} if modern else result


def finish_with(attempt: Attempt, result: Params, whole: bool = True) -> None:
    """A result that could not be read `whole` is not supplied, so no rule relies on it."""
    if result.get("resultType") == "input_required":
        attempt.withdraw()  # the client may send it again, with answers and under a new id
    else:
        status, error, supplied = ending_of(result)
        attempt.finish(status, error, supplied if whole else NO_RESULT)


def ending_of(result: Params) -> tuple[Status, str, Json]:
    if result.get("isError"):
        return *outcome_of(result.get("content"), failed=True), NO_RESULT
    if "task" in result or (result.get("resultType") or "complete") != "complete":
        return "unknown", "", NO_RESULT  # the result is fetched later, by another request
    return *returned(result.get("content")), mcp_result(result)


def call_id(request_id: Json) -> str:
    """Each request runs the tool anew. Clients reuse ids, and two calls must not count as one."""
    return new_name() if request_id is None else f"{request_id}-{new_name()}"


def warning_parts(result: Params, warning: str, schema: Json) -> dict[str, Json]:
    """What to add to the members of a result, so that the model reads `warning` with it.

    Some clients show the model only the structured content. It gets the warning too, where
    `schema`, the tool's output schema, has room for another member.
    """
    parts: dict[str, Json] = {}
    if isinstance(result.get("content"), list):
        parts["content"] = [{"type": "text", "text": warning}]
    limits = [key for key, value in members(schema).items() if value not in (True, {})]
    if isinstance(result.get("structuredContent"), dict) and _OPEN_OBJECT.issuperset(limits):
        parts["structuredContent"] = {"scarc_warning": warning}
    return parts
