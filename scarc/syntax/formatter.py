"""The one layout of `.scar` text."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from scarc.rules.notation import json_text, key_text
from scarc.syntax import tree
from scarc.syntax.parser import Chunk, Document

WIDTH = 100
INDENT = "    "

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s"]')


def format_document(document: Document) -> str:
    """A chunk with a syntax error stays as it is, and so does a part with a comment inside it."""
    lines: list[str] = []
    is_apart = False
    for chunk in document.chunks:
        if chunk.problem:
            lines += ["", *chunk.text.replace("\r\n", "\n").strip().split("\n"), ""]
            continue
        lines += [""] if is_apart else []
        lines += _ChunkLayout(chunk).lines()
        is_apart = chunk.text[len(chunk.text.rstrip()) :].count("\n") > 1
    kept = [line for at, line in enumerate(lines) if line or (at and lines[at - 1])]
    return "\n".join(kept).strip("\n") + "\n" if any(kept) else ""


class _ChunkLayout:
    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._text = chunk.text
        self._comments = chunk.comments()

    def lines(self) -> list[str]:
        return self._sequence(self._chunk.declarations, 0, len(self._text), "", self._declaration)

    def _sequence(
        self,
        nodes: Sequence[tree.Node],
        start: int,
        end: int,
        indent: str,
        layout: Callable[[Any, str], list[str]],
        lines: list[str] | None = None,
    ) -> list[str]:
        """Lays out nodes one below the other, with the comments between them."""
        lines = lines or []
        between = [
            comment
            for comment in self._comments
            if start <= comment.start < end
            and not any(node.start <= comment.start < node.end for node in nodes)
        ]
        previous: tree.Node | None = None
        for node in sorted([*nodes, *between], key=lambda node: node.start):
            gap = self._text[previous.end if previous else start : node.start]
            if node in between and "\n" not in gap and lines:
                lines[-1] += "  " + self._text[node.start : node.end].rstrip()
            else:
                if previous and (gap.count("\n") > 1 or isinstance(previous, tree.Constraint)):
                    lines.append("")
                if isinstance(node, tree.Constraint):
                    _set_apart(lines)
                is_comment = node in between and isinstance(node, tree.Word)
                lines += [indent + node.text] if is_comment else layout(node, indent)  # type: ignore[attr-defined]
            if not (isinstance(previous, tree.Constraint) and "\n" not in gap and node in between):
                previous = node
            else:
                previous = tree.Node(previous.start, node.end)
        ends_with_rule = nodes and isinstance(nodes[-1], tree.Constraint)
        return [*lines, ""] if ends_with_rule else lines

    def _holds_comment(self, start: int, end: int) -> bool:
        return any(start <= comment.start < end for comment in self._comments)

    def _as_written(self, node: tree.Node, indent: str) -> list[str]:
        return [line.rstrip() for line in (indent + self._text[node.start : node.end]).split("\n")]

    def _declaration(self, node: tree.Declaration, indent: str) -> list[str]:
        if isinstance(node, tree.Constraint) and not self._holds_comment(
            node.start, node.body_start
        ):
            parts = [*filter(None, [node.when]), node.block, *node.clauses]
            head = [f"Constraint {node.name.text} {{"]
            return [
                *self._sequence(parts, node.body_start, node.end, INDENT, self._part, head),
                "}",
            ]
        if isinstance(node, tree.Tool) and not self._holds_comment(node.start, node.fields.start):
            return self._typed(f"Tool {_flat(node.name)} ", node.fields, "", "")
        if isinstance(node, tree.Let) and not self._holds_comment(node.start, node.end):
            return _fitted(f"let @{node.name.name} = ", node.value, "", "")
        return self._part(node, indent)

    def _part(self, node: tree.Node, indent: str) -> list[str]:
        if self._holds_comment(node.start, node.end):
            return self._as_written(node, indent)
        if isinstance(node, tree.When):
            return _fitted("when ", node.condition, "", indent)
        if isinstance(node, tree.Block) and len(indent + _flat(node)) > WIDTH and node.predicates:
            lines = [f"{indent}block (", f"{indent}{INDENT}{_joined(node.tools, ' | ')}"]
            for predicate in node.predicates:
                lines[-1] += ","
                lines += _fitted("", predicate, "", indent + INDENT)
            return [*lines, indent + ")"]
        return [indent + _flat(node)]

    def _typed(self, before: str, type: tree.Type, after: str, indent: str) -> list[str]:
        line = indent + before + _flat(type) + after
        if len(line) <= WIDTH and not self._holds_comment(type.start, type.end):
            return [line]
        if isinstance(type, tree.ListType):
            return self._typed(before + "[", type.element, "]" + after, indent)
        if not isinstance(type, tree.Fields):
            return [line]
        head = [indent + before + "{"]
        lines = self._sequence(
            type.fields, type.start, type.end, indent + INDENT, self._field, head
        )
        return [*lines, indent + "}" + after]

    def _field(self, field: tree.Field, indent: str) -> list[str]:
        inner = field.type
        while isinstance(inner, tree.ListType):
            inner = inner.element
        body = (
            (inner.start, inner.end) if isinstance(inner, tree.Fields) else (field.end, field.end)
        )
        if self._holds_comment(field.start, body[0]) or self._holds_comment(body[1], field.end):
            *lines, last = self._as_written(field, indent)
            return [*lines, last + ","]
        return self._typed(_field_label(field), field.type, ",", indent)


def _set_apart(lines: list[str]) -> None:
    """Puts an empty line above a rule and its documentation."""
    at = len(lines)
    while at and lines[at - 1].startswith("//"):
        at -= 1
    lines.insert(at, "")


def _fitted(before: str, node: tree.Node, after: str, indent: str) -> list[str]:
    line = indent + before + _flat(node) + after
    if len(line) <= WIDTH:
        return [line]
    match node:
        case tree.Group(part=part):
            inside = _fitted("", part, "", indent + INDENT)
            return [f"{indent}{before}(", *inside, f"{indent}){after}"]
        case tree.Not(part=part):
            return _fitted(before + "not ", part, after, indent)
        case tree.Junction(word=word, parts=parts):
            leads = [before, *[f"{word} "] * (len(parts) - 1)]
            lines = [
                line
                for lead, part in zip(leads, parts, strict=True)
                for line in _fitted(lead, part, "", indent)
            ]
            return [*lines[:-1], lines[-1] + after]
        case tree.Test(operand=tree.List() as items):
            return _fitted(f"{before}{_flat(node.subject)} {node.op.text} ", items, after, indent)
        case tree.List(items=items) if items:
            rows = [indent + INDENT + items[0].spelling + ","]
            for item in items[1:]:
                if len(rows[-1]) + len(item.spelling) + 2 > WIDTH:
                    rows.append(indent + INDENT + item.spelling + ",")
                else:
                    rows[-1] += f" {item.spelling},"
            return [f"{indent}{before}[", *rows, f"{indent}]{after}"]
    return [line]


def _joined(nodes: Sequence[tree.Node], separator: str) -> str:
    return separator.join(map(_flat, nodes))


def _field_label(field: tree.Field) -> str:
    return key_text(field.key.text) + ("?: " if field.is_optional else ": ")


def _flat(node: tree.Node) -> str:
    match node:
        case tree.Word():
            return key_text(node.text)
        case tree.Literal():
            return node.spelling
        case tree.LetName():
            return "@" + node.name
        case tree.Variable():
            return "$" + node.name
        case tree.Star():
            return "*"
        case tree.Index():
            return f"[{'*' if node.position is None else node.position}]"
        case tree.List():
            return f"[{_joined(node.items, ', ')}]"
        case tree.View():
            return f"{_flat(node.name)}({_joined(node.inputs, ' | ')})"
        case tree.Subject():
            steps = ("." * isinstance(step, tree.Word) + _flat(step) for step in node.steps)
            return _flat(node.head) + "".join(steps)
        case tree.Test():
            operand = f" {_flat(node.operand)}" if node.operand else ""
            return f"{_flat(node.subject)} {node.op.text}{operand}"
        case tree.Not():
            return "not " + _flat(node.part)
        case tree.Junction():
            return _joined(node.parts, f" {node.word} ")
        case tree.Group():
            return f"({_flat(node.part)})"
        case tree.ToolName():
            return json_text(node.text) if node.is_quoted else node.text
        case tree.Block():
            return (
                f"block ({', '.join([_joined(node.tools, ' | '), *map(_flat, node.predicates)])})"
            )
        case tree.Clause():
            return f"{node.keyword.text} {_flat(node.value)}"
        case tree.Object():
            tokens = _JSON_TOKEN.findall(node.text)
            return "".join(token + " " if token in ",:" else token for token in tokens)
        case tree.Expect():
            call = _joined([*filter(None, [node.tool]), node.args], " ")
            context = f" with {_flat(node.context)}" if node.context else ""
            return f"expect {'block' if node.blocked else 'allow'} {call}{context}"
        case tree.ListType():
            return f"[{_flat(node.element)}]"
        case tree.ChoiceType():
            return _joined(node.choices, " | ")
        case tree.Field():
            return _field_label(node) + _flat(node.type)
        case tree.Fields():
            return f"{{ {_joined(node.fields, ', ')} }}" if node.fields else "{}"
        case tree.Import():
            excepted = f" except {_joined(node.excepted, ', ')}" if node.excepted else ""
            return f"import {node.path.spelling}{excepted}"
    assert isinstance(node, tree.Null)
    return "null"
