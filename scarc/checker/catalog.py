"""What a library knows of tools: its declarations, its aliases, and the coding agents' own."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from scarc.checker.aliases import Aliases, ToolRef
from scarc.checker.shapes import ANY, Shape, merged, tool_shape
from scarc.checker.suggestion import mistyped
from scarc.rules.model import AnyPart, Past, Rule, Subject, map_children
from scarc.syntax import tree
from scarc.syntax.parser import parse


class ToolFacts(NamedTuple):
    """All that a rule's check can learn from a name. The check holds while this is the same."""

    names: tuple[ToolRef, ...]  # with its aliases
    shapes: tuple[Shape, ...] = (ANY,)  # of each tool that it may be; ANY for an undeclared one
    meant: str | None = None  # a declared tool that it may be a slip for
    is_missing: bool = False  # the library declares tools, and not this one


@dataclass(eq=False)
class Catalog:
    """Declare everything first: answers are remembered."""

    declared: dict[str, Shape] = field(default_factory=dict)
    aliases: Aliases = field(default_factory=Aliases)
    has_types: bool = True
    consulted: dict[ToolRef, ToolFacts] = field(default_factory=dict)
    _known: dict[ToolRef, ToolFacts] = field(default_factory=dict)

    def for_one_check(self) -> Catalog:
        """The same, with nothing `consulted` yet."""
        return Catalog(self.declared, self.aliases, self.has_types, {}, self._known)

    def says_the_same_as(self, other: Catalog) -> bool:
        """Of two patterns that match a tool, the first declares it, so order counts."""
        is_declared_alike = list(self.declared.items()) == list(other.declared.items())
        return is_declared_alike and self.aliases.groups == other.aliases.groups

    def facts(self, ref: ToolRef) -> ToolFacts:
        if ref not in self._known:
            self._known[ref] = self._find(ref)
        facts = self.consulted[ref] = self._known[ref]
        return facts

    def shapes(self, named: Rule | Past) -> list[Shape]:
        return [shape for ref in self._distinct(named) for shape in self.facts(ref).shapes]

    def arguments(self, rule: Rule) -> Shape:
        return merged(self.shapes(rule))

    def as_written(self, rule: Rule) -> Rule:
        """Without the names that aliases bring in, so that it still follows them as text."""
        tools, patterns = self._fewest(rule)
        condition = self.as_written_in(rule.condition)
        return rule._replace(tools=tools, tool_patterns=patterns, condition=condition)

    def as_written_in(self, part: AnyPart) -> AnyPart:
        if not self.aliases.groups:
            return part
        if isinstance(part, Subject) and isinstance(part.root, Past):
            part = part._replace(root=Past(part.root.name, *self._fewest(part.root)))
        return map_children(part, self.as_written_in)

    def _fewest(self, named: Rule | Past) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return names_and_patterns(self._distinct(named))

    def _distinct(self, named: Rule | Past) -> list[ToolRef]:
        refs = refs_of(named)
        if not self.aliases.groups:
            return refs
        # What brings in the most goes first, and a main name before its others.
        refs.sort(key=lambda r: (not r.is_pattern, self.aliases.main_name(r.text) != r.text))
        return self.aliases.fewest(refs)

    def _find(self, ref: ToolRef) -> ToolFacts:
        names = tuple(self.aliases.names(ref))
        if not self.has_types:
            return ToolFacts(names)
        if shapes := self._declarations(names):
            return ToolFacts(names, shapes)
        if ref.is_pattern:
            some = [s for name, s in self.declared.items() if _fits(name, names)]
            return ToolFacts(names, (*some, ANY))
        if shapes := tuple(host_tools()[one.text] for one in names if one.text in host_tools()):
            return ToolFacts(names, shapes)
        # A framework's `read` is no slip for a coding agent's `Read`.
        hosts = [name for name in host_tools() if name[0].isupper() and name[0] == ref.text[:1]]
        known = [*map(self.aliases.main_name, self.declared), *self.declared, *hosts]
        meant = mistyped(ref.text, (name for name in known if "*" not in name))
        return ToolFacts(names, (ANY,), meant, bool(self.declared))

    def _declarations(self, names: tuple[ToolRef, ...]) -> tuple[Shape, ...]:
        """Those by name; or else the first by a pattern."""
        is_pattern = names[0].is_pattern
        alike = (one.text for one in names if one.is_pattern == is_pattern)
        exact = tuple(self.declared[name] for name in alike if name in self.declared)
        if exact or is_pattern:
            return exact
        patterns = (ToolRef(name, True) for name in self.declared if "*" in name)
        return tuple(self.declared[one.text] for one in patterns if any(map(one.includes, names)))[
            :1
        ]


def refs_of(named: Rule | Past) -> list[ToolRef]:
    return [*map(ToolRef, named.tools), *(ToolRef(one, True) for one in named.tool_patterns)]


def names_and_patterns(refs: Collection[ToolRef]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    names = tuple(text for text, is_pattern in refs if not is_pattern)
    return names, tuple(text for text, is_pattern in refs if is_pattern)


def _fits(name: str, refs: Iterable[ToolRef]) -> bool:
    return any(ref.includes(ToolRef(name)) for ref in refs)


@cache
def host_tools() -> dict[str, Shape]:
    """They are only assumed, since a user's own tool may have the same name."""
    text = Path(__file__).with_name("host_tools.scar").read_text(encoding="utf-8")
    nodes = (node for chunk in parse(text).chunks for node in chunk.declarations)
    return {
        node.name.text: replace(tool_shape(node, []), is_assumed=True)
        for node in nodes
        if isinstance(node, tree.Tool)
    }
