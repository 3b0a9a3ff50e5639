"""Changes that the editor can offer at a place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scarc.checker.diagnostic import Diagnostic
from scarc.checker.library import DeclaredRule
from scarc.library.edits import Edit
from scarc.rules.notation import operand_text
from scarc.syntax import tree
from scarc.syntax.formatter import INDENT, format_document
from scarc.syntax.parser import changed_span
from scarc.syntax.printer import Example, example_text

from .file import File, Span


class Action(NamedTuple):
    """`fixes` is the diagnostic that it answers, if any."""

    title: str
    edits: Mapping[Path | None, Sequence[Edit]]
    fixes: Diagnostic | None = None


def fixes(file: File, span: Span, findings: Iterable[Diagnostic]) -> Iterator[Action]:
    """Those that the checker's diagnostics, and the prover's `findings`, carry."""
    for found in (*file.library.diagnostics, *findings):
        is_here = (
            found.source is file.source and found.start <= span.end and span.start <= found.end
        )
        if is_here and (fix := found.fix):
            yield Action(fix.title, {file.source.path: [Edit(fix.start, fix.end, fix.text)]}, found)


def raw_string(file: File, at: int) -> Iterator[Action]:
    """For a pattern whose backslashes are doubled."""
    _, offset, nodes = file.cursor(at)
    match nodes[-2:]:
        case [tree.Test() | tree.Let(), tree.Literal(value=str(text), spelling=spelling) as node]:
            if (raw := operand_text(text)).startswith("r") and raw != spelling:
                edit = Edit(*Span.of(node, offset), raw)
                yield Action("Use a raw string", {file.source.path: [edit]})


def is_mistaken(file: File, declared: DeclaredRule) -> bool:
    """Examples made from such a rule would pass, and only confirm its mistake."""
    return any(one.code.startswith("unknown-") for one in file.library.diagnostics_in(declared))


def lacks_examples(declared: DeclaredRule) -> bool:
    return len({example.blocked for example in declared.examples}) < 2


def added_examples(declared: DeclaredRule, examples: Iterable[Example]) -> Iterator[Action]:
    """One action for each kind of `expect` line that the rule has none of."""
    node, text = declared.node, declared.chunk.text
    present = {example.blocked for example in declared.examples}
    body = text[: node.end - 1].rstrip()
    is_closed_below = "\n" in text[len(body) : node.end]
    is_first_tool_known = not declared.rule.tool_patterns
    for example in examples:
        if example.blocked not in present:
            named = declared.rule if is_first_tool_known else declared.rule._replace(tools=())
            line = ("\n" + INDENT if is_closed_below else " ") + example_text(example, named)
            at = declared.offset + len(body)
            title = f"Add an `expect {'block' if example.blocked else 'allow'}` line"
            yield Action(title, {declared.source.path: [Edit(at, at, line)]})


def formatting(file: File) -> list[Edit]:
    """One edit that is no wider than it must be, so that marks and the cursor stay put."""
    old, new = file.source.text, format_document(file.source.document)
    start, end = changed_span(old, new)
    return [Edit(start, end - len(new) + len(old), new[start:end])] if old != new else []
