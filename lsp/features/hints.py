"""What a rule leaves unsaid, to be shown in place: defaults, lets' values and declared types."""

from collections.abc import Iterator
from typing import NamedTuple

from scarc.checker.scope import Scope
from scarc.rules.notation import operand_text, tool_text
from scarc.syntax import tree

from .file import File, Span, filtered_around, type_text

_LONGEST = 40


class Hint(NamedTuple):
    at: int
    text: str


def hints(file: File, span: Span) -> Iterator[Hint]:
    for offset, chunk in file.chunks_in(span):
        rules = (node for node in chunk.declarations if isinstance(node, tree.Constraint))
        for at, text in sorted(hint for rule in rules for hint in _in_rule(file, rule)):
            if span.start <= offset + at <= span.end:
                shown = text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
                yield Hint(offset + at, shown)


def _in_rule(file: File, node: tree.Constraint) -> Iterator[Hint]:
    lets, rule = file.module.lets, file.lowering().rule(node)
    yield from _types(file, node, file.scope(node))
    if not any(isinstance(one, tree.Clause) and one.keyword.text == "risk" for one in node.clauses):
        yield Hint(node.body_start, f" risk {rule.risk}")
    has_several_tools = len(rule.tools) + len(rule.tool_patterns) > 1
    for part in tree.walk(node):
        match part:
            case tree.LetName(name=name) if name in lets and lets[name].kind in ("value", "list"):
                yield Hint(part.end, f" = {operand_text(lets[name].value)}")
            case tree.Expect(tool=None) if has_several_tools and rule.tools:
                yield Hint(part.args.start, f"{tool_text(rule.tools[0])} ")


def _types(file: File, node: tree.Node, scope: Scope) -> Iterator[Hint]:
    """Of what the library declares. A view's fields and a call's are the same everywhere."""
    if isinstance(node, tree.Test) and isinstance(node.subject, tree.Subject):
        shape = file.shape(node.subject, scope)
        if shape.kind != "any" and shape.declaration and not shape.is_assumed:
            yield Hint(node.subject.end, f"{'?' * shape.is_optional}: {type_text(shape)}")
    for child in tree.children(node):
        filtered = map(file.subject, filtered_around([node, child]))
        yield from _types(file, child, scope.inside(filtered))
