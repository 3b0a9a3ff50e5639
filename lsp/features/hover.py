"""What the thing under the cursor means, as Markdown."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scarc.checker.library import DeclaredRule
from scarc.checker.lowering import Lowering
from scarc.rules.notation import json_text, tool_text
from scarc.rules.views import VIEWS
from scarc.rules.wording import describe, describe_condition
from scarc.syntax import tree
from scarc.syntax.printer import Example
from scarc.syntax.spelling import one_line
from scarc.terminal import counted

from . import glossary
from .file import Cursor, File, Place, Span, type_text, up_to
from .navigation import Symbol, symbol_at

_WORD = re.compile(r"\w+")
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~!$]|(?<=:)/|^[-+=]")


class Hover(NamedTuple):
    """Where there is a `rule`, example calls belong below the text."""

    span: Span
    text: str
    rule: DeclaredRule | None = None


def hover(file: File, at: int) -> Hover | None:
    cursor = file.cursor(at)
    if declared := file.rule_headed_at(at):
        return Hover(Span.of(declared.node.name, declared.offset), _rule(declared), declared)
    symbol = symbol_at(file, at)
    if symbol and symbol.definition and symbol.kind != "argument":
        return Hover(symbol.span, _definition(file, symbol, symbol.definition))
    if len(cursor.nodes) > 1 and (text := _part(file, cursor)):
        return Hover(Span.of(cursor.nodes[-1], cursor.offset), text)
    return _keyword(cursor, at)


def with_examples(text: str, examples: Sequence[Example]) -> str:
    for example in examples:
        context = f" with {json_text(example.context)}" if example.context else ""
        call = f"{tool_text(example.tool)} {json_text(example.args)}{context}"
        text += f"\n\n{'It blocks' if example.blocked else 'It allows'}\n{_code(call)}"
    return text


def _rule(declared: DeclaredRule) -> str:
    rule = declared.rule
    return _paragraphs(
        f"**{_plain(rule.name)}** · risk {rule.risk}",
        _plain(describe(rule)),
        _plain(declared.chunk.documentation(declared.node)),
        rule.reason and f"Why: {_plain(rule.reason)}",
        rule.instead and f"Instead: {_plain(rule.instead)}",
    )


def _definition(file: File, symbol: Symbol, place: Place) -> str:
    module = next(one for one in file.library.modules if one.source is place.source)
    if symbol.kind == "file":
        return f"{counted(len(module.rules), 'rule')} and {counted(len(module.lets), 'let')}."
    home = File(file.library, module)
    chunk, _, nodes = home.cursor(place.span.start)
    if declared := home.rule_at(place.span.start):
        return _rule(declared)
    match nodes[0] if nodes else None:
        case tree.Let() as let:
            code = f"let @{let.name.name} = {one_line(let.value)}"
            return _paragraphs(_code(code), _plain(chunk.documentation(let)))
        case tree.Tool() as tool:
            code = f"Tool {one_line(tool.name)} {one_line(tool.fields)}"
            return _paragraphs(_code(code), _plain(chunk.documentation(tool)))
    return "Its declaration has an error."


def _part(file: File, cursor: Cursor) -> str | None:
    *_, parent, node = cursor.nodes
    match parent, node:
        case _, tree.Variable(name=name):
            return glossary.VARIABLES.get(name, glossary.HOST_VARIABLE)
        case tree.View(), tree.Word(text=name):
            return glossary.VIEWS.get(name)
        case tree.Clause(), tree.Word(text=word):
            return glossary.KEYWORDS.get(word) or glossary.SETTINGS.get(word)
        case tree.Test() as test, tree.Word(text=op):
            lowering = Lowering(file.module.lets)
            lowered = lowering.predicate(test)
            words = _plain(f"True if {describe_condition(lowered)}.") if lowering.is_sound else ""
            return _paragraphs(words, glossary.OPERATORS[op])
        case _, tree.Index(position=None):
            return "Looks through the whole list, for this one test: true if any element meets it."
        case tree.Subject(), tree.Star():
            return "Any scalar, anywhere in the arguments."
        case tree.Subject() as subject, tree.Word() as key:
            return _key(file, subject, key, cursor.nodes[0])
    return None


def _key(file: File, subject: tree.Subject, key: tree.Word, declaration: tree.Node) -> str | None:
    arguments = file.arguments(declaration)
    shape = file.shape(up_to(subject, key), arguments)
    if shape.kind == "any":
        return None
    parts = [subject.head, *subject.steps]
    before = parts[parts.index(key) - 1] if key is not subject.head else None
    view = before and file.shape(up_to(subject, before), arguments).view
    label = one_line(key) + ("?" if shape.is_optional else "")
    field = VIEWS[view].fields.get(key.text) if view else None
    return _paragraphs(_code(f"{label}: {type_text(shape)}"), field.about if field else "")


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


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _plain(text: str) -> str:
    """Users' text, which must not become a link, an image or any other markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _code(line: str) -> str:
    return f"```scar\n{line}\n```"
