"""What the loop asks of a model, and a model on an OpenAI-compatible server."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from scarc.cohort.documents import encodable
from scarc.cohort.server import Server, ServerError
from scarc.cohort.tools import Tool


class Request(NamedTuple):
    """With `tools`, the reply should be one call."""

    system: str
    prompt: str
    temperature: float
    max_tokens: int
    seed: int
    tools: Sequence[Tool] = ()


class Reply(NamedTuple):
    """A call is the text `{"tool": …, "args": …}`, however the server sent it."""

    text: str
    prompt_tokens: int
    completion_tokens: int


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def complete(self, request: Request) -> Reply:
        """Raises ServerError where there is no reply."""


@dataclass(kw_only=True)
class ChatModel(Server):
    """`calls="json"` is for a model without tool calling: the server holds it to a JSON Schema.

    `options` are added to each request as they are.
    """

    calls: Literal["native", "json"] = "native"
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    options: dict[str, Any] = field(default_factory=dict)

    def complete(self, request: Request) -> Reply:
        names = _wire_names(request.tools)
        with self.asking():
            answer = self.client.chat.completions.create(
                **self._body(request, names), extra_body=self.options
            )
            if answer.usage is None:
                raise ServerError(f"{self.name} does not report token use, which CAS needs")
            text = _text(answer.choices[0].message, names) if answer.choices else ""
            used = int(answer.usage.prompt_tokens), int(answer.usage.completion_tokens)
            return Reply(encodable(text), *used)

    def _body(self, request: Request, names: dict[str, Tool]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "temperature": request.temperature,
            "seed": request.seed,
            self.limit_field: request.max_tokens,
        }
        system = request.system
        if names and self.calls == "native":
            body["tools"] = [_function(name, tool) for name, tool in names.items()]
        elif names:
            system += "\n\n" + tool_list(request.tools)
            schema = {"name": "call", "schema": _call_schema(request.tools)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        body["messages"] = [
            {"role": "system", "content": encodable(system)},
            {"role": "user", "content": encodable(request.prompt)},
        ]
        return body


def tool_list(tools: Sequence[Tool]) -> str:
    lines = [f"- {tool.name}: {tool.description} {json.dumps(tool.schema)}" for tool in tools]
    return "\n".join(['Reply with JSON: {"tool": NAME, "args": {...}}. The tools:', *lines])


def _wire_names(tools: Sequence[Tool]) -> dict[str, Tool]:
    """OpenAI takes at most 64 letters, digits, `_` and `-`; MCP also allows `.` and `/`."""
    names: dict[str, Tool] = {}
    for number, tool in enumerate(tools):
        name = re.sub(r"[^A-Za-z0-9_-]", "_", tool.name)[:64]
        names[f"{name[:56]}_{number}" if name in names else name] = tool
    return names


def _function(name: str, tool: Tool) -> dict[str, Any]:
    function = {"name": name, "description": tool.description, "parameters": tool.schema}
    return {"type": "function", "function": function}


def _call_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    calls = [
        {
            "type": "object",
            "properties": {"tool": {"const": tool.name}, "args": tool.schema},
            "required": ["tool", "args"],
            "additionalProperties": False,
        }
        for tool in tools
    ]
    # A `$ref` is resolved from the root, which the tool's schema no longer is.
    shared = {name: part for tool in tools for name, part in tool.schema.get("$defs", {}).items()}
    return {"anyOf": calls} | ({"$defs": shared} if shared else {})


def _text(message: Any, names: dict[str, Tool]) -> str:
    said = str(message.content or "")
    if not message.tool_calls:
        return said
    call = message.tool_calls[0].function
    name = names[call.name].name if call.name in names else call.name
    return json.dumps({"tool": name, "args": call.arguments or {}}) + said
