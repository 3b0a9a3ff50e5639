"""Rules as their authors wrote them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from scarc.checker.library import DeclaredRule, load_library
from scarc.errors import ScarcError
from scarc.library.sources import is_bundle
from scarc.rules.codec import rule_id
from scarc.rules.model import Rule
from scarc.syntax import tree


class Written(NamedTuple):
    examples: list[str]
    condition: str  # its `when` and `block`, with the lets' names
    place: str


def as_written(rules: Iterable[Rule], paths: Sequence[Path]) -> dict[str, Written]:
    """By name. A bundle holds no source, so its rules are looked for in `scars/`."""
    try:
        library = load_library([path for path in paths if not is_bundle(path)], run_examples=False)
    except ScarcError:
        return {}
    declared = {one.rule.name: one for one in library.declared}
    return {
        rule.name: _written(declared[rule.name])
        for rule in rules
        if rule.name in declared and rule_id(declared[rule.name].rule) == rule_id(rule)
    }


def _written(declared: DeclaredRule) -> Written:
    node, text = declared.node, declared.chunk.text

    def clause(part: tree.Node) -> str:
        line = text[text.rfind("\n", 0, part.start) + 1 : part.start]
        return dedent(line[: len(line) - len(line.lstrip())] + text[part.start : part.end])

    line, _ = declared.source.position(declared.offset + node.start)
    condition = "\n".join(clause(part) for part in (node.when, node.block) if part)
    examples = [clause(part) for part in node.clauses if isinstance(part, tree.Expect)]
    return Written(examples, condition, f"{declared.source.name}:{line}")
