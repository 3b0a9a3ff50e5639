"""What a tool gave, without the wrapping of a protocol or a provider."""

from scarc.rules.values import Json
from scarc.traces.decoding import mcp_repr
from scarc.traces.outcome import MCP_REPR_STARTS, MEDIA_BLOCKS, text_of_result

_BLOCKS = ("text", "input_text", "output_text", "resource", "resource_link", *MEDIA_BLOCKS)
_MCP_MEMBERS = frozenset(
    "content structuredContent structured_content isError is_error _meta meta resultType".split()
)


def unwrapped(result: Json) -> Json:
    """Content blocks become their text, and an MCP result its structured content, if it has any."""
    if type(result) is str and result.startswith(MCP_REPR_STARTS):
        result = mcp_repr(result) or result
    if type(result) is list:
        return text_of_result(result) if result and all(map(_is_block, result)) else result
    if type(result) is not dict:
        return result
    if result.keys() <= _MCP_MEMBERS:
        for key in ("structuredContent", "structured_content"):
            if result.get(key) is not None:
                return result[key]
        if type(content := result.get("content")) is list and all(map(_is_block, content)):
            return text_of_result(content)
    return result


def _is_block(part: Json) -> bool:
    return type(part) is dict and (part.get("type") in _BLOCKS or part.keys() == {"text"})
