"""What a rule blocks, in few words: a let that would take many is called by its name."""

from collections.abc import Iterator
from textwrap import shorten

from scarc.checker.library import DeclaredRule
from scarc.rules.model import ALWAYS
from scarc.rules.wording import describe, describe_condition
from scarc.syntax import tree
from scarc.syntax.spelling import joined, one_line

from .file import File
from .markdown import paragraphs, plain

_LONGEST_SENTENCE = 200  # characters
_LONGEST_TEST = 90
_LONGEST_PART = 240


def summary(file: File, declared: DeclaredRule) -> str:
    """One sentence if that is short; or else a line for each part of the condition."""
    rule, node = file.library.catalog.as_written(declared.rule), declared.node
    if len(sentence := describe(rule)) <= _LONGEST_SENTENCE:
        return plain(sentence)
    heading = describe(rule._replace(tools=("T",), tool_patterns=(), condition=ALWAYS))
    heading = heading.removesuffix("every call to T.")
    tools = shorten(joined(node.block.tools, " or "), _LONGEST_TEST, placeholder=" …")
    written = [*([node.when.condition] if node.when else []), *node.block.predicates]
    parts = [_words(file, part) for one in written for part in _conjuncts(one)]
    if not parts:
        return plain(f"{heading}every call to {tools}.")
    lines = (f"- {plain(shorten(part, _LONGEST_PART, placeholder=' …'))}" for part in parts)
    ending = "if all of these hold:" if parts[1:] else "if:"
    return paragraphs(plain(f"{heading}a call to {tools} {ending}"), "\n".join(lines))


def _conjuncts(node: tree.Predicate) -> Iterator[tree.Predicate]:
    if isinstance(node, tree.Group):
        yield from _conjuncts(node.part)
    elif isinstance(node, tree.Junction) and node.word == "and":
        yield from (inner for part in node.parts for inner in _conjuncts(part))
    else:
        yield node


def _words(file: File, node: tree.Predicate, *, is_inner: bool = False) -> str:
    match node:
        case tree.LetName():
            return one_line(node)
        case tree.Group():
            return _words(file, node.part, is_inner=is_inner)
        case tree.Junction():
            text = f" {node.word} ".join(_words(file, one, is_inner=True) for one in node.parts)
            return f"({text})" if is_inner else text
        case tree.Not(part=part) if not isinstance(next(_conjuncts(part)), tree.Test):
            return f"not {_words(file, part, is_inner=True)}"
    lowering = file.lowering()
    words = describe_condition(file.library.catalog.as_written_in(lowering.predicate(node)))
    if isinstance(node, tree.Not) and is_inner and len(list(_conjuncts(node.part))) > 1:
        words = f"({words})"
    return words if lowering.is_sound and len(words) <= _LONGEST_TEST else one_line(node)
