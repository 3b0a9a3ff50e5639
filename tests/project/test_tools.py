import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scarc.checker.library import library_from_text
from scarc.project.tool_types import type_of_schema
from scarc.project.tools import tool_declarations
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import parse
from tests.traces.logs import asks, lines

SCHEMA = {
    "type": "object",
    "properties": {"amount": {"type": "integer"}, "currency": {"enum": ["EUR", "USD"]}},
    "required": ["amount"],
}
PAY = {"name": "pay.send", "description": "Sends\nmoney.\n\nMore."}


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    path = tmp_path_factory.mktemp("tools") / "source.json"

    def declare(*records):
        path.write_text(lines(*records))
        text = tool_declarations(path)
        assert not library_from_text(text).diagnostics
        assert format_document(parse(text)) == text
        return text

    return declare


@pytest.mark.parametrize(
    "source",
    [
        {"tools": [{**PAY, "inputSchema": SCHEMA}]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{**PAY, "inputSchema": SCHEMA}]}},
        [{"type": "function", "function": {**PAY, "parameters": SCHEMA}}],
        [{"type": "function", **PAY, "parameters": SCHEMA}, {"type": "web_search"}],
        [{**PAY, "input_schema": SCHEMA}],
        {"tools": [{**PAY, "input_schema": SCHEMA}], "messages": [asks("1", {"x": 1}, "pay.send")]},
    ],
)
def test_tool_lists(declared, source):
    expected = '// Sends money.\nTool pay.send { amount: number, currency?: "EUR" | "USD" }\n'
    assert declared(source, source) == expected


def test_calls_give_types_and_no_choices_or_values(declared):
    first = {"env": "prod", "n": 1, "to": [{"id": 1}], "files": {"a/b.txt": "x"}, "or": None}
    second = {
        "env": "prod",
        "n": "1",
        "to": [{"id": 2, "cc": True}],
        "files": {},
        "ghp_" + "aB3" * 12: 1,
    }
    text = declared({"tool": "a b", "args": first}, {"tool": "a b", "args": second})
    fields = (
        "env: string, n: any, to: [{ id: number, cc?: bool }], files: { *: string }, `or`?: any"
    )
    assert text == format_document(parse(f'// From 2 calls.\nTool "a b" {{ {fields} }}\n'))


def test_a_result_comes_from_the_output_schema_or_else_from_calls_that_worked(declared):
    tools = [{"name": name, "inputSchema": {}} for name in "ab"]
    tools[0]["outputSchema"] = SCHEMA
    calls = [{"tool": name, "args": {}, "status": "ok", "result": '{"id": "W1"}'} for name in "ab"]
    failed = {"tool": "b", "args": {}, "status": "failure", "result": "No."}
    assert declared({"tools": tools}, *calls, failed) == (
        'Tool a {} -> { amount: number, currency?: "EUR" | "USD" }\n\nTool b {} -> { id: string }\n'
    )


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([{"card_4421486": {"left": 1}}], "{ *: { left: number } }"),
        ([{"mia@example.com": 1, "omar": 2}], "{ *: number }"),
        ([{"mia": {"login": "mia"}}], "{ *: { login: string } }"),
        ([{"mia": {"age": 1}, "omar": {"age": 2}}], "{ *: { age: number } }"),
        ([{"mia": 1}, {"omar": 2}], "{ *: number }"),
        ([[{"Oslo": 1, "Lima": 2}]], "[{ *: number }]"),
        ([{"width": 1, "height": 2}], "{ width: number, height: number }"),
    ],
)
def test_keys_that_are_data_stay_out_of_a_result(declared, results, expected):
    calls = [{"tool": "t", "args": {}, "status": "ok", "result": one} for one in results]
    assert declared(*calls).endswith(f"Tool t {{}} -> {expected}\n")


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "string"),
        ({"anyOf": [{"const": "a"}, {"const": "b"}]}, '"a" | "b"'),
        ({"anyOf": [{"const": "a"}, {"type": "string"}]}, "string"),
        ({"enum": [1, 2]}, "number"),
        ({"enum": ["a", 1]}, "any"),
        ({"enum": ["ghp_" + "aB3" * 12]}, "string"),
        ({"type": ["integer", "string"]}, "any"),
        ({"type": "array"}, "[any]"),
        ({"type": "strng"}, "string"),
        ({"type": "tuple", "items": {"type": "interger"}}, "[number]"),
        ({"type": "date"}, "any"),
        ({"type": "object", "additionalProperties": {"type": "string"}}, "{ *: string }"),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"type": "boolean"}}}, "bool"),
        ({"$ref": "other.json"}, "any"),
        ({"properties": {"next": {"$ref": "#"}}}, "{ next?: any }"),
        (
            {"allOf": [{"properties": {"a": {}}, "required": ["a"]}, {"properties": {"b": {}}}]},
            "{ a: any, b?: any }",
        ),
        (
            {"oneOf": [{"properties": {"a": {}}, "required": ["a"]}, {"properties": {"b": {}}}]},
            "{ a?: any, b?: any }",
        ),
    ],
)
def test_schemas(schema, expected):
    assert type_of_schema(schema).text() == expected


@pytest.mark.parametrize("name", ["objet", "dict", ["obejct", "null"], 7])
def test_a_misspelled_type_gives_the_clean_declaration(declared, name):
    misspelled = declared({**PAY, "inputSchema": {**SCHEMA, "type": name}})
    assert misspelled == declared({**PAY, "inputSchema": SCHEMA})


@pytest.mark.parametrize(
    "schema", [{"$ref": "other.json"}, {"city": {"type": "string"}}, {**SCHEMA, "type": "string"}]
)
def test_a_schema_of_no_object_rules_out_no_argument(declared, schema):
    assert declared({"name": "t", "inputSchema": schema}) == "Tool t { *: any }\n"


def test_references_that_multiply_end():
    levels = {
        str(n): {"properties": {k: {"$ref": f"#/d/{n + 1}"} for k in "abcdefgh"}} for n in range(40)
    }
    assert len(type_of_schema({"$ref": "#/d/0", "d": levels}).text()) < 100_000


KEYS = st.text(max_size=4) | st.sampled_from(
    "type properties items enum const anyOf allOf $ref required object array string # and".split()
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@given(st.text(min_size=1), st.text(), st.dictionaries(KEYS, VALUES))
def test_any_call_or_schema_gives_text_that_checks_and_is_formatted(declared, name, words, value):
    listed = {"name": name + "2", "description": words, "inputSchema": {"properties": value}}
    assert declared({"tool": name, "args": value}, {"tools": [listed]}).count("\nTool ") >= 1


def test_command(scarc, project):
    (project / "t.scar").write_text(
        scarc("tools", "-", stdin=json.dumps([{**PAY, "inputSchema": SCHEMA}])).stdout
    )
    scarc("fmt", "--check", "t.scar")
    (project / "r.scar").write_text("Constraint big { block (pay.send, amuont > 5) }")
    assert "amount" in scarc("check", ".", code=1).stdout
    scarc("tools", "-", stdin='{"name": "app"}', code=2)
