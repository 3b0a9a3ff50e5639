"""The one layout of `.scar` text."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from scarc.syntax import tree
from scarc.syntax.lexer import QUOTED_OR_COMMENT
from scarc.syntax.parser import Chunk, Document
from scarc.syntax.spelling import field_label, joined, json_items, one_line

WIDTH = 100
INDENT = "    "


def format_document(document: Document) -> str:
    """A chunk with a syntax error stays as it is, and so does a part with a comment inside it."""
    lines: list[str] = []
    is_apart = False
    for chunk in document.chunks:
        if chunk.problems:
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
        self._comment_starts = [comment.start for comment in self._comments]

    def lines(self) -> list[str]:
        lines: list[str] = []
        is_after_rule = False
        for node, gap in self._in_order(self._chunk.declarations, 0, len(self._text)):
            if _trails(node, gap) and lines:
                lines[-1] += "  " + self._as_written(node, "")[0]
                continue
            if is_after_rule or (lines and gap.count("\n") > 1):
                lines.append("")
            if is_after_rule := isinstance(node, tree.Constraint):
                _set_apart(lines)
            lines += self._declaration(node)
        return [*lines, ""] if is_after_rule else lines

    def _braced(
        self,
        head: str,
        nodes: Sequence[tree.Node],
        span: tuple[int, int],
        indent: str,
        layout: Callable[[Any, str], list[str]],
    ) -> list[str]:
        """Lays out nodes one below the other, with the comments between them."""
        lines = [f"{indent}{head}{{"]
        for node, gap in self._in_order(nodes, *span):
            if _trails(node, gap):
                lines[-1] += "  " + self._as_written(node, "")[0]
                continue
            if lines[1:] and gap.count("\n") > 1:
                lines.append("")
            write = self._as_written if isinstance(node, tree.Comment) else layout
            lines += write(node, indent + INDENT)
        return [*lines, indent + "}"]

    def _in_order(
        self, nodes: Sequence[tree.Node], start: int, end: int
    ) -> Iterator[tuple[tree.Node, str]]:
        """The nodes and the comments outside them, each with the text since the one before."""
        for node in [*nodes, None]:
            comments = self._comments_in(start, node.start if node else end)
            for one in [*comments, node] if node else comments:
                yield one, self._text[start : one.start]
                start = one.end

    def _comments_in(self, start: int, end: int) -> list[tree.Comment]:
        starts = self._comment_starts
        return self._comments[bisect_left(starts, start) : bisect_left(starts, end)]

    def _as_written(self, node: tree.Node, indent: str) -> list[str]:
        return [line.rstrip() for line in (indent + self._text[node.start : node.end]).split("\n")]

    def _declaration(self, node: tree.Node) -> list[str]:
        match node:
            case tree.Comment():
                return self._as_written(node, "")
            case tree.Constraint() if not self._comments_in(node.start, node.body_start):
                parts = [*filter(None, [node.when]), node.block, *node.clauses]
                span = node.body_start, node.end
                return self._braced(f"Constraint {node.name.text} ", parts, span, "", self._part)
            case tree.Tool() if not (
                self._comments_in(node.start, node.fields.start)
                or (node.result and self._has_loose_comment(node.fields.end, node.result))
            ):
                lines = self._typed(f"Tool {one_line(node.name)} ", node.fields, "", "")
                if node.result:
                    lines += self._typed(lines.pop() + " -> ", node.result, "", "")
                return lines
            case tree.Let() if not self._comments_in(node.start, node.end):
                return _fitted(f"let @{node.name.name} = ", node.value, "", "")
            case tree.Alias() if not self._comments_in(node.start, node.end):
                return _tool_rows(f"alias {one_line(node.name)} = ", node.others, INDENT)
        return self._part(node, "")

    def _part(self, node: tree.Node, indent: str) -> list[str]:
        if self._comments_in(node.start, node.end):
            return self._as_written(node, indent)
        if isinstance(node, tree.When):
            return _fitted("when ", node.condition, "", indent)
        if (
            isinstance(node, tree.Block)
            and len(indent + one_line(node)) > WIDTH
            and (node.predicates or node.tools[1:])
        ):
            lines = [f"{indent}block (", *_tool_rows(indent + INDENT, node.tools, indent + INDENT)]
            for predicate in node.predicates:
                lines[-1] += ","
                lines += _fitted("", predicate, "", indent + INDENT)
            return [*lines, indent + ")"]
        if isinstance(node, tree.Expect) and node.after and len(indent + one_line(node)) > WIDTH:
            calls = [f"{indent}{INDENT}{call}," for call in json_items(node.after)]
            if calls:
                head = one_line(replace(node, after=None))
                return [f"{indent}{head} after [", *calls[:-1], calls[-1][:-1], f"{indent}]"]
        return [indent + one_line(node)]

    def _typed(self, before: str, type: tree.Type, after: str, indent: str) -> list[str]:
        line = indent + before + one_line(type) + after
        if len(line) <= WIDTH and not self._comments_in(type.start, type.end):
            return [line]
        if isinstance(type, tree.ListType):
            return self._typed(before + "[", type.element, "]" + after, indent)
        if not isinstance(type, tree.Fields):
            return [line]
        *lines, last = self._braced(
            before, type.fields, (type.start, type.end), indent, self._field
        )
        return [*lines, last + after]

    def _has_loose_comment(self, start: int, type: tree.Type) -> bool:
        """Whether there is one from `start` to the type's end, outside the type's braces."""
        inner = type
        while isinstance(inner, tree.ListType):
            inner = inner.element
        body = (inner.start, inner.end) if isinstance(inner, tree.Fields) else (type.end, type.end)
        return bool(self._comments_in(start, body[0]) or self._comments_in(body[1], type.end))

    def _field(self, field: tree.Field, indent: str) -> list[str]:
        if self._has_loose_comment(field.start, field.type):
            *lines, last = self._as_written(field, indent)
            return [*lines, last + ","]
        return self._typed(field_label(field), field.type, ",", indent)


def _trails(node: tree.Node, gap: str) -> bool:
    return isinstance(node, tree.Comment) and "\n" not in gap


def _set_apart(lines: list[str]) -> None:
    """Puts an empty line above a rule and its documentation."""
    at = len(lines)
    while at and lines[at - 1].startswith("//"):
        at -= 1
    lines.insert(at, "")


def _tool_rows(before: str, tools: Sequence[tree.Node], indent: str) -> list[str]:
    rows = [before + one_line(tools[0])]
    for tool in map(one_line, tools[1:]):
        if len(rows[-1]) + len(tool) + len(" | ,") > WIDTH:
            rows.append(f"{indent}| {tool}")
        else:
            rows[-1] += f" | {tool}"
    return rows


def _fitted(before: str, node: tree.Node, after: str, indent: str) -> list[str]:
    line = indent + before + one_line(node) + after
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
            return _fitted(
                f"{before}{one_line(node.subject)} {node.op.text} ", items, after, indent
            )
        case tree.Amount():
            return _continued(before, node.parts, after, indent)
        case tree.Test(subject=left, op=op, operand=tree.Node() as right) if isinstance(
            left, tree.Amount
        ) or isinstance(right, tree.Amount):
            return _continued(before, [*_terms(left), op, *_terms(right)], after, indent)
        case tree.Test(subject=left, op=op, operand=right) if _has_filter(left):
            return _fitted(
                before, left, f" {op.text}{f' {one_line(right)}' if right else ''}{after}", indent
            )
        case tree.Test(subject=left, op=op, operand=tree.Node() as right) if _has_filter(right):
            return _fitted(f"{before}{one_line(left)} {op.text} ", right, after, indent)
        case tree.Subject() if _has_filter(node):
            return _with_filter_apart(before, node, after, indent)
        case tree.List(items=items) if items:
            rows = [indent + INDENT + items[0].spelling + ","]
            for item in items[1:]:
                if len(rows[-1]) + len(item.spelling) + 2 > WIDTH:
                    rows.append(indent + INDENT + item.spelling + ",")
                else:
                    rows[-1] += f" {item.spelling},"
            return [f"{indent}{before}[", *rows, f"{indent}]{after}"]
    return [line]


def _terms(node: tree.Node) -> Sequence[tree.Node]:
    return node.parts if isinstance(node, tree.Amount) else [node]


def _continued(before: str, parts: Sequence[tree.Node], after: str, indent: str) -> list[str]:
    """`parts` are terms and signs in turn. A line that is full goes on below, at a sign but `*`."""
    pieces = [(before, [parts[0]])]
    for sign, term in zip(parts[1::2], parts[2::2], strict=True):
        assert isinstance(sign, tree.Word)
        if sign.text == "*":
            pieces[-1][1].append(term)
        else:
            pieces.append((sign.text + " ", [term]))
    lines: list[str] = []
    for at, (lead, factors) in enumerate(pieces, 1):
        end = after if at == len(pieces) else ""
        text = lead + joined(factors, " * ") + end
        if lines and len(lines[-1]) + len(text) < WIDTH:
            lines[-1] += " " + text
            continue
        own = indent + INDENT if lines else indent
        if len(own + text) <= WIDTH:
            lines.append(own + text)
            continue
        for place, factor in enumerate(factors, 1):
            lines += _fitted(lead, factor, end if place == len(factors) else "", own)
            lead, own = "* ", indent + INDENT
    return lines


def _has_filter(node: tree.Node) -> bool:
    return any(isinstance(inner, tree.Filter) for inner in tree.walk(node))


def _with_filter_apart(before: str, node: tree.Node, after: str, indent: str) -> list[str]:
    """The longest filter's predicate goes on lines of its own."""
    filters = [inner for inner in tree.walk(node) if isinstance(inner, tree.Filter)]
    longest = max(filters, key=lambda one: len(one_line(one)))
    whole, written = one_line(node), one_line(longest)
    quoted = [found.span() for found in QUOTED_OR_COMMENT.finditer(whole)]
    at = whole.index(written)
    while any(start <= at < end for start, end in quoted):
        at = whole.index(written, at + 1)
    inside = _fitted("", longest.predicate, "", indent + INDENT)
    return [
        f"{indent}{before}{whole[:at]}[",
        *inside,
        f"{indent}]{whole[at + len(written) :]}{after}",
    ]
