"""How a call ended, where its tool returned normally. Many tools return their errors."""

from collections.abc import Mapping

from scarc.rules.values import Json
from scarc.traces.brief import brief
from scarc.traces.outcome import Ending, outcome_of, text_of_result


def returned(result: object) -> Ending:
    return outcome_of(brief(result))


def mcp_result(result: Mapping[str, Json]) -> Json:
    """What an MCP tool gave: its structured content, or else its text."""
    structured = result.get("structuredContent")
    return text_of_result(result.get("content")) if structured is None else structured
