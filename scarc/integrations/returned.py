"""How a call ended, where its tool returned normally. Many tools return their errors."""

from collections.abc import Mapping
from itertools import islice

from scarc.rules.values import Json
from scarc.traces.outcome import Ending, outcome_of, text_of_result

# A result can be huge, and this runs on every call. An error shows at a result's ends.
_TEXT = 4_000
_MEMBERS = 20
_DEPTH = 3


def returned(result: object) -> Ending:
    return outcome_of(_brief(result, _DEPTH))


def mcp_result(result: Mapping[str, Json]) -> Json:
    """What an MCP tool gave: its structured content, or else its text."""
    structured = result.get("structuredContent")
    return text_of_result(result.get("content")) if structured is None else structured


def _brief(value: object, depth: int) -> Json:
    if isinstance(value, str):
        return value if len(value) <= 2 * _TEXT else value[:_TEXT] + value[-_TEXT:]
    if isinstance(value, dict) and depth:
        return {str(key): _brief(part, depth - 1) for key, part in islice(value.items(), _MEMBERS)}
    if isinstance(value, list) and depth:
        return [_brief(part, depth - 1) for part in value[:1]]
    return value if isinstance(value, int) and value.bit_length() < 64 else None
