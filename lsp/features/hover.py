"""What the thing under the cursor means, as Markdown."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scarc.checker.aliases import ToolRef
from scarc.checker.library import DeclaredRule
from scarc.checker.scope import Scope
from scarc.checker.shapes import Shape
from scarc.rules.examples import setting_text
from scarc.rules.notation import json_text, key_text, tool_text
from scarc.rules.wording import describe_condition
from scarc.syntax import tree
from scarc.syntax.printer import Example
from scarc.syntax.spelling import one_line
from scarc.terminal import counted

from . import glossary
from .file import Cursor, File, Place, Span, filtered_around, type_text, up_to
from .markdown import code, paragraphs, plain
from .navigation import Symbol, symbol_at
from .summary import summary

_WORD = re.compile(r"\w+")
_LONGEST_CALL = 300  # characters


class Hover(NamedTuple):
    """Where there is a `rule`, example calls belong below the text's first line."""

    span: Span
    text: str
    rule: DeclaredRule | None = None


def hover(file: File, at: int) -> Hover | None:
    cursor = file.cursor(at)
    if declared := file.rule_headed_at(at):
        return Hover(Span.of(declared.node.name, declared.offset), _rule(file, declared), declared)
    symbol = symbol_at(file, at)
    if symbol and symbol.definition and symbol.kind != "argument":
        return Hover(symbol.span, _definition(file, symbol, symbol.definition))
    if len(cursor.nodes) > 1 and (text := _part(file, cursor)):
        return Hover(Span.of(cursor.nodes[-1], cursor.offset), text)
    return _keyword(cursor, at)


def with_examples(text: str, examples: Sequence[Example]) -> str:
    title, _, rest = text.partition("\n\n")
    return paragraphs(title, *map(_example, examples), rest)


def _example(example: Example) -> str:
    call = f"{tool_text(example.tool)} {json_text(example.args)}{setting_text(example.request)}"
    call = call if len(call) <= _LONGEST_CALL else call[:_LONGEST_CALL] + "…"
    return f"{'It blocks' if example.blocked else 'It allows'}\n{code(call)}"


def _rule(file: File, declared: DeclaredRule) -> str:
    rule = declared.rule
    return paragraphs(
        f"**{plain(rule.name)}** · risk {rule.risk}",
        plain(declared.chunk.documentation(declared.node)),
        rule.reason and f"Why: {plain(rule.reason)}",
        rule.instead and f"Instead: {plain(rule.instead)}",
        summary(file, declared),
    )


def _definition(file: File, symbol: Symbol, place: Place) -> str:
    module = next(one for one in file.library.modules if one.source is place.source)
    if symbol.kind == "file":
        return f"{counted(len(module.rules), 'rule')} and {counted(len(module.lets), 'let')}."
    home = File(file.library, module)
    chunk, _, nodes = home.cursor(place.span.start)
    if declared := home.rule_at(place.span.start):
        return _rule(home, declared)
    match nodes[0] if nodes else None:
        case tree.Let() as let:
            line = f"let @{let.name.name} = {one_line(let.value)}"
            return paragraphs(code(line), plain(chunk.documentation(let)))
        case tree.Tool() as tool:
            result = f" -> {one_line(tool.result)}" if tool.result else ""
            line = f"Tool {one_line(tool.name)} {one_line(tool.fields)}{result}"
            others = _other_names(file, ToolRef(symbol.name, "*" in symbol.name))
            return paragraphs(code(line), plain(chunk.documentation(tool)), others)
    return "Its declaration has an error."


def _undeclared_tool(file: File, ref: ToolRef) -> str:
    shape = file.library.catalog.facts(ref).shapes[0]
    fields = ", ".join(_field_text(*pair) for pair in shape.fields.items())
    known = [code(f"Tool {ref.text} {{ {fields} }}"), "As coding agents have it."]
    return paragraphs(*known if shape.is_assumed else (), _other_names(file, ref))


def _other_names(file: File, ref: ToolRef) -> str:
    others = [plain(one.text) for one in file.library.catalog.facts(ref).names[1:]]
    return f"Also called {', '.join(others)}." if others else ""


def _part(file: File, cursor: Cursor) -> str | None:
    *_, parent, node = cursor.nodes
    match parent, node:
        case _, tree.Variable(name=name):
            return glossary.VARIABLES.get(name, glossary.HOST_VARIABLE)
        case tree.View() | tree.Past(), tree.Word(text=name):
            return glossary.VIEWS.get(name) or glossary.FUNCTIONS.get(name)
        case _, tree.ToolName() as tool:
            return _undeclared_tool(file, ToolRef.of(tool))
        case tree.Clause(), tree.Word(text=word):
            return glossary.KEYWORDS.get(word) or glossary.SETTINGS.get(word)
        case tree.Test() as test, tree.Word(text=op):
            lowering = file.lowering(list(map(file.subject, filtered_around(cursor.nodes))))
            lowered = lowering.predicate(test)
            words = plain(f"True if {describe_condition(lowered)}.") if lowering.is_sound else ""
            return paragraphs(words, glossary.OPERATORS[op])
        case _, tree.Index(position=None):
            return "Looks through the whole list, for this one test: true if any element meets it."
        case _, tree.Element() | tree.Filter():
            return glossary.FILTER
        case _, tree.Literal(value=int(seconds) | float(seconds), spelling=spelling):
            return f"{seconds:,} seconds." if spelling[-1].isalpha() else None
        case tree.Subject(), tree.Star():
            return "Any scalar, anywhere in the arguments."
        case tree.Subject() as subject, tree.Word() as key:
            return _key(file, subject, key, file.scope_at(cursor))
    return None


def _key(file: File, subject: tree.Subject, key: tree.Word, scope: Scope) -> str | None:
    shape = file.shape(up_to(subject, key), scope)
    parts = [subject.head, *subject.steps]
    about = ""
    if key is not subject.head:
        owner = file.shape(up_to(subject, parts[parts.index(key) - 1]), scope)
        about = glossary.about_field(owner, key.text)
    return paragraphs(code(_field_text(key.text, shape)) if shape.kind != "any" else "", about)


def _field_text(key: str, shape: Shape) -> str:
    return f"{key_text(key)}{'?' if shape.is_optional else ''}: {type_text(shape)}"


def _keyword(cursor: Cursor, at: int) -> Hover | None:
    """Keywords have no nodes of their own: they lie between a node's children."""
    if not cursor.nodes or not any(tree.children(cursor.nodes[-1])):
        return None
    chunk, offset, nodes = cursor
    if any(one.start <= at - offset <= one.end for one in chunk.comments()):
        return None
    for word in _WORD.finditer(chunk.text, nodes[-1].start, nodes[-1].end):
        if word.start() <= at - offset <= word.end() and word[0] in glossary.KEYWORDS:
            key = "expect" if isinstance(nodes[-1], tree.Expect) and word[0] == "block" else word[0]
            return Hover(Span(offset + word.start(), offset + word.end()), glossary.KEYWORDS[key])
    return None
