"""Aliases: the names that a library says are one tool."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from scarc.rules.call import Call
from scarc.rules.patterns import tool_matches
from scarc.syntax import tree
from scarc.syntax.problem import Problem


class ToolRef(NamedTuple):
    """A tool's name, or a pattern in which `*` is any run of characters."""

    text: str
    is_pattern: bool = False

    @classmethod
    def of(cls, node: tree.ToolName) -> "ToolRef":
        return cls(node.text, node.is_pattern)

    def includes(self, other: "ToolRef") -> bool:
        return self == other or (self.is_pattern and tool_matches(self.text, other.text))


class Aliases:
    """Groups of names, each with its main name first. A group is all names, or all patterns."""

    def __init__(self) -> None:
        self.groups: dict[ToolRef, list[ToolRef]] = {}  # by each of its members
        self._prefixed: list[ToolRef] = []  # the patterns, longest first

    def declare(self, node: tree.Alias) -> list[Problem]:
        problems = list(self._problems(node))
        if not problems:
            main = ToolRef.of(node.name)
            group = self.groups.setdefault(main, [main])
            for other in map(ToolRef.of, node.others):
                if other not in self.groups:
                    group.append(other)
                    self.groups[other] = group
            if main.is_pattern:
                patterns = (ref for ref in self.groups if ref.is_pattern)
                self._prefixed = sorted(patterns, key=lambda ref: -len(ref.text))
        return problems

    def names(self, ref: ToolRef) -> list[ToolRef]:
        """The name or pattern, and then what else stands for the same tools."""
        found = {ref: None}
        # Twice, since `a = b` and `* = mcp_*` together make `mcp_a` and `mcp_b` one tool.
        for step in (self._by_name, self._by_pattern) * 2 if self.groups else ():
            for other in [other for one in found for other in step(one)]:
                if not any(one.includes(other) for one in found):
                    found[other] = None
        return list(found)

    def main_name(self, tool: str) -> str:
        if not self.groups:
            return tool
        names = self.names(ToolRef(tool))
        if mains := [self.groups[one][0].text for one in names if one in self.groups]:
            return min(mains)
        return next(self._by_pattern(names[0]), names[0]).text

    def renamed(self, calls: Iterable[Call]) -> Iterable[Call]:
        """Each under its tool's main name, so that what is learned of the tool is pooled."""
        if not self.groups:
            return calls
        main_name = lru_cache(maxsize=4096)(self.main_name)
        return (call._replace(tool=main_name(call.tool)) for call in calls)

    def fewest(self, refs: Iterable[ToolRef]) -> list[ToolRef]:
        """Without those that the ones before them bring in anyway."""
        kept: list[ToolRef] = []
        implied: set[ToolRef] = set()
        for ref in refs:
            if ref not in implied:
                kept.append(ref)
                implied.update(self.names(ref))
        return kept

    def _by_name(self, ref: ToolRef) -> Iterator[ToolRef]:
        if not ref.is_pattern:
            yield from self.groups.get(ref, ())
            return
        for member, group in self.groups.items():
            if not member.is_pattern and ref.includes(member):
                yield from group

    def _by_pattern(self, ref: ToolRef) -> Iterator[ToolRef]:
        """A name belongs to the longest pattern that it fits."""
        for side in self._prefixed:
            for middle in _middles(ref, side):
                is_pattern = ref.is_pattern and "*" in middle
                for other in self.groups[side]:
                    # "All of this server's tools" must not become "all tools".
                    if not (is_pattern and middle == other.text == "*"):
                        yield ToolRef(other.text.replace("*", middle), is_pattern)
            if side.includes(ref):
                return

    def _problems(self, node: tree.Alias) -> Iterator[Problem]:
        main = ToolRef.of(node.name)
        for name in (node.name, *node.others):
            ref = ToolRef.of(name)
            if ref.is_pattern != main.is_pattern or (ref.is_pattern and ref.text.count("*") > 1):
                message = "the names of an alias have one `*` each, or none has any"
                advice = "write `alias refund = mcp__shop__refund`, or `alias * = mcp__shop__*`"
                yield Problem("type", name.start, name.end, message, advice)
            elif (first := self.groups.get(ref, [main])[0]) != main:
                message = f"`{ref.text}` already has an alias, whose main name is `{first.text}`"
                advice = f"give all of a tool's names after `alias {first.text} =`"
                yield Problem("duplicate", name.start, name.end, message, advice)


def _middles(ref: ToolRef, side: ToolRef) -> list[str]:
    """What the `*` of an alias's pattern stands for, in the names that also fit `ref`."""
    before, after = side.text.split("*")
    if not ref.is_pattern:
        fits = side.includes(ref) and len(ref.text) > len(before + after)
        return [ref.text[len(before) : len(ref.text) - len(after)]] if fits else []
    rests = (rest[::-1] for rest in _after(ref.text, before))
    return [middle[::-1] for rest in rests for middle in _after(rest, after[::-1]) if middle]


def _after(pattern: str, prefix: str) -> list[str]:
    """What may be left of a pattern once it has matched the prefix."""
    rests = [pattern]
    for char in prefix:
        starred = [rest for rest in rests if rest.startswith("*")]
        matched = [rest.lstrip("*")[1:] for rest in rests if rest.lstrip("*").startswith(char)]
        rests = list(dict.fromkeys([*starred, *matched]))
    return rests
