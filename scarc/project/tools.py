"""`Tool` declarations, from the schemas in tool lists and from the calls in traces."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from textwrap import shorten

from scarc.project.tool_types import Type, type_of_schema
from scarc.rules.call import NO_RESULT
from scarc.rules.notation import json_text, tool_text
from scarc.rules.runs.elements import read_result
from scarc.rules.values import Json, Undecided
from scarc.secrets.scrub import has_secret, scrub
from scarc.syntax.formatter import WIDTH, format_document
from scarc.syntax.parser import parse
from scarc.terminal import counted
from scarc.traces.decoding import first, text_at
from scarc.traces.read import ReadReport, read_traces
from scarc.traces.sources import Paths

_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters", "parameters_json_schema")
_RESULT_KEYS = ("outputSchema", "output_schema", "responseJsonSchema", "response_json_schema")
_LIST_KEYS = ("tools", "functions", "tool_definitions")
# What a tool was given or gave back may look like a tool list, and is none.
_DATA_KEYS = ("args", "arguments", "input", "content", "structuredContent", "toolUseResult")
_DEEPEST_ENVELOPE = 8


@dataclass
class _Tool:
    arguments: Type = field(default_factory=Type)
    result: Type = field(default_factory=Type)
    description: str = ""


def tool_declarations(sources: Paths, report: ReadReport | None = None) -> str:
    """A schema is the tool's own word, so calls count only for a tool that has none."""
    listed: dict[str, _Tool] = {}
    called: dict[str, _Tool] = {}
    seen: set[int] = set()

    def take_definitions(record: Json) -> str | None:
        definitions = list(_definitions(record, is_listed=False, depth=0))
        for definition in definitions:
            if (key := hash(str(definition))) not in seen:  # every request repeats the list
                seen.add(key)
                tool = listed.setdefault(definition["name"], _Tool())
                tool.arguments.include(_arguments(first(definition, *_SCHEMA_KEYS)))
                if isinstance(schema := first(definition, *_RESULT_KEYS), dict):
                    tool.result.include(type_of_schema(schema))
                tool.description = tool.description or text_at(definition, "description")
        return "tool list" if definitions else None

    for call in read_traces(sources, report, also=take_definitions):
        if not isinstance(call.args, dict):
            continue
        tool = called.get(call.tool) or called.setdefault(call.tool, _Tool())
        tool.arguments.add(call.args)
        if call.status == "ok" and call.result is not NO_RESULT:
            result = read_result(call.result)
            tool.result.add(None if isinstance(result, Undecided) else result, depth=1)
    for name, tool in called.items():
        tool.description = f"From {counted(tool.arguments.objects, 'call')}."
        fields = {key: part.without_data() for key, part in tool.arguments.fields.items()}
        tool.arguments = replace(tool.arguments, fields=fields)
        tool.result = tool.result.without_data()
        if name in listed and listed[name].result == Type():
            listed[name].result = tool.result
    tools = sorted((called | listed).items())
    text = "\n\n".join(_declaration(name, tool) for name, tool in tools if not has_secret(name))
    return format_document(parse(text))


def _arguments(schema: Json) -> Type:
    """A schema that describes no object allows any argument, where `{}` would allow none."""
    found = type_of_schema(schema)
    return replace(found, rest=Type({"any"})) if schema and "object" not in found.kinds else found


def _definitions(value: Json, is_listed: bool, depth: int) -> Iterator[dict[str, Json]]:
    if depth > _DEEPEST_ENVELOPE:
        return
    if isinstance(value, list):
        for element in value:
            yield from _definitions(element, is_listed, depth + 1)
    elif isinstance(value, dict):
        inner = value["function"] if isinstance(value.get("function"), dict) else value
        if _is_definition(inner, is_listed or depth == 0, value.get("type") == "function"):
            yield inner
            return
        for key, part in value.items():
            if key not in _DATA_KEYS and isinstance(part, dict | list):
                yield from _definitions(part, key in _LIST_KEYS, depth + 1)


def _is_definition(value: dict[str, Json], is_listed: bool, is_function: bool) -> bool:
    if not (is_listed and value.get("name") and isinstance(value["name"], str)):
        return False
    schema = first(value, *_SCHEMA_KEYS)
    return isinstance(schema, dict) or (is_function and "arguments" not in value)


def _declaration(name: str, tool: _Tool) -> str:
    summary = scrub(tool.description.strip().partition("\n\n")[0])
    line = shorten(summary, WIDTH - len("// "), placeholder=" …")
    comment = f"// {line if line.isprintable() else json_text(line)[1:-1]}\n" if line else ""
    result = "" if (text := tool.result.text()) == "any" else f" -> {text}"
    return f"{comment}Tool {tool_text(name)} {tool.arguments.fields_text()}{result}"
