"""What a tool gave, without the wrapping of a protocol or a provider."""

from collections.abc import Mapping

from scarc.rules.values import Json
from scarc.traces.outcome import MCP_REPR_STARTS, MEDIA_BLOCKS, text_of_result

_BLOCKS = ("text", "input_text", "output_text", "resource", "resource_link", *MEDIA_BLOCKS)
_MCP_MEMBERS = frozenset(
    "content structuredContent structured_content isError is_error _meta meta resultType".split()
)


def unwrapped(result: Json) -> Json:
    """Content blocks become their text, and an MCP result its structured content, if it has any."""
    if type(result) is str and result.startswith(MCP_REPR_STARTS):
        from scarc.traces.decoding import mcp_repr  # too slow to load for every hook

        result = mcp_repr(result) or result
    if type(result) is list:
        return text_of_result(result) if result and all(map(_is_block, result)) else result
    if type(result) is not dict or not result.keys() <= _MCP_MEMBERS:
        return result
    has_blocks = type(content := result.get("content")) is list and all(map(_is_block, content))
    return mcp_result(result) if has_blocks or _structured(result) is not None else result


def mcp_result(result: Mapping[str, Json]) -> Json:
    """What a tool that is known to be MCP's gave: its structured content, or else its text."""
    structured = _structured(result)
    return text_of_result(result.get("content")) if structured is None else structured


def _structured(result: Mapping[str, Json]) -> Json:
    """Under its name on the wire, or in the Python SDK."""
    on_the_wire = result.get("structuredContent")
    return result.get("structured_content") if on_the_wire is None else on_the_wire


def _is_block(part: Json) -> bool:
    return type(part) is dict and (part.get("type") in _BLOCKS or part.keys() == {"text"})
