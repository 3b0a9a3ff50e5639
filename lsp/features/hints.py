"""What a rule leaves unsaid, to be shown in place: defaults, lets' values and declared types."""

from collections.abc import Iterator
from typing import NamedTuple

from scarc.checker.lowering import Lowering
from scarc.rules.notation import operand_text, tool_text
from scarc.syntax import tree

from .file import File, Span, type_text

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
    lets, arguments = file.module.lets, file.arguments(node)
    rule = Lowering(lets).rule(node)
    if not any(isinstance(one, tree.Clause) and one.keyword.text == "risk" for one in node.clauses):
        yield Hint(node.body_start, f" risk {rule.risk}")
    has_several_tools = len(rule.tools) + len(rule.tool_patterns) > 1
    for part in tree.walk(node):
        match part:
            case tree.LetName(name=name) if name in lets and lets[name].kind in ("value", "list"):
                yield Hint(part.end, f" = {operand_text(lets[name].value)}")
            case tree.Test(subject=tree.Subject(head=tree.Word()) as subject):
                shape = file.shape(subject, arguments)
                if shape.kind != "any":
                    yield Hint(subject.end, f"{'?' * shape.is_optional}: {type_text(shape)}")
            case tree.Expect(tool=None) if has_several_tools and rule.tools:
                yield Hint(part.args.start, f"{tool_text(rule.tools[0])} ")
