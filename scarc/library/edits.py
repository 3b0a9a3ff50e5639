"""Changes to a rule's declaration that leave the rest of its file as it was written."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from scarc.checker.library import DeclaredRule
from scarc.rules.model import Mode
from scarc.syntax import tree

_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\n]*)?(?:\n(?:[ \t\r]*\n)*|\Z)|")


class Edit(NamedTuple):
    """`start` and `end` count characters from the start of the file."""

    start: int
    end: int
    text: str


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The edits must not overlap."""
    pieces, at = [], 0
    for edit in sorted(edits):
        pieces += [text[at : edit.start], edit.text]
        at = edit.end
    return "".join([*pieces, text[at:]])


def removal(declared: DeclaredRule) -> Edit:
    """Takes out a rule, its documentation and the empty lines after it."""
    chunk, node = declared.chunk, declared.node
    rest = _REST_OF_LINE.match(chunk.text, node.end)
    assert rest is not None
    return Edit(declared.offset + chunk.documentation_start(node), declared.offset + rest.end(), "")


def mode_change(declared: DeclaredRule, mode: Mode) -> Edit:
    node, offset, text = declared.node, declared.offset, declared.chunk.text
    written = "" if mode == "block" else f"mode {mode}"
    last: tree.Node = node.block
    for clause in node.clauses:
        if isinstance(clause, tree.Clause) and clause.keyword.text == "mode":
            start = clause.start
            if not written:
                before = text[:start].rstrip()
                is_after_comment = any(one.end == len(before) for one in declared.chunk.comments())
                is_alone = text[clause.end :].lstrip(" \t").startswith(("\n", "\r"))
                start = len(before) if is_alone or not is_after_comment else start
            return Edit(offset + start, offset + clause.end, written)
        if isinstance(clause, tree.Clause) and clause.keyword.text == "risk":
            last = clause
    if "\n" not in text[last.end : node.end]:
        return Edit(offset + last.end, offset + last.end, written and f" {written}")
    following = re.compile(r"[ \t]*//[^\r\n]*|").match(text, last.end)
    assert following is not None
    end = offset + following.end()
    return Edit(end, end, written and f"\n    {written}")
