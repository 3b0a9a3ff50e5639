"""What one load of a library leaves for the next, which then works on what has changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scarc.checker.declarations import (
    CheckedLet,
    CheckedRule,
    arguments_of,
    check_let,
    check_rule,
)
from scarc.checker.lowering import Binding, binding_of
from scarc.checker.shapes import Shape
from scarc.syntax import tree
from scarc.syntax.parser import Document


@dataclass
class CheckCache:
    """Results are kept by node, and the parser reuses the nodes of unchanged declarations."""

    documents: dict[Path | None, Document] = field(default_factory=dict, repr=False)
    lets: dict[tree.Let, CheckedLet] = field(default_factory=dict, repr=False)
    rules: dict[tree.Constraint, CheckedRule] = field(default_factory=dict, repr=False)
    tools: Mapping[str, Shape] = field(default_factory=dict, repr=False)
    run_examples: bool = True
    outdated: set[tree.Constraint] = field(default_factory=set, repr=False)  # left by `most_again`


class Recheck:
    """Checks a declaration again only if it, a let that it uses, or its tools have changed."""

    def __init__(
        self, memory: CheckCache, tools: Mapping[str, Shape], run_examples: bool, most_again: int
    ) -> None:
        self._memory = memory
        self._left = most_again
        self._outdated, memory.outdated = memory.outdated, set()
        self._lets = memory.lets
        self._rules = memory.rules if memory.run_examples == run_examples else {}
        self._are_tools_same = _in_order(memory.tools) == _in_order(tools)
        memory.lets, memory.rules, memory.tools, memory.run_examples = {}, {}, tools, run_examples

    def let(self, node: tree.Let, lets: Mapping[str, Binding]) -> CheckedLet:
        checked = self._lets.get(node)
        if checked is None or not _still_bound(checked.used, lets):
            checked = check_let(node, lets)
        self._memory.lets[node] = checked
        return checked

    def rule(
        self, node: tree.Constraint, lets: Mapping[str, Binding], is_standard: bool
    ) -> CheckedRule:
        """The standard rules fit many hosts' tools, whatever this library declares."""
        memory = self._memory
        tools = {} if is_standard else memory.tools
        checked = self._rules.get(node)
        is_outdated = checked is not None and (
            node in self._outdated
            or (checked.used and not _still_bound(checked.used, lets))
            or not (self._are_tools_same or arguments_of(checked.rule, tools) == checked.arguments)
        )
        if is_outdated and self._left:
            self._left -= 1
            checked = None
        elif is_outdated:
            memory.outdated.add(node)
        if checked is None:
            run_examples = memory.run_examples and not is_standard
            checked = check_rule(node, lets, tools, run_examples=run_examples)
        memory.rules[node] = checked
        return checked


def _in_order(tools: Mapping[str, Shape]) -> list[tuple[str, Shape]]:
    """Of two patterns that match a tool, the first declares it."""
    return list(tools.items())


def _still_bound(used: Mapping[str, Binding], lets: Mapping[str, Binding]) -> bool:
    return all(binding_of(name, lets) == binding for name, binding in used.items())
