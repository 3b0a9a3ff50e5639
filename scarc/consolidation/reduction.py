"""Makes a library's rules fewer, in memory: drops the covered and merges siblings."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple

from scarc.checker.library import DeclaredRule
from scarc.consolidation.naming import merged_name
from scarc.library.check import never_blocks, weakest_first
from scarc.prover.implication import Prover
from scarc.prover.lattice import DIFFERENCES, Difference, families, least_upper_bound
from scarc.rules.call import Request
from scarc.rules.evaluator import blocks
from scarc.rules.model import Or, Rule, Test, conjuncts, is_as_strong, tests_in
from scarc.syntax import tree
from scarc.syntax.printer import Example

_WIDEST_OR = 16  # a longer one is harder to read than separate rules; an `in` list has no limit
_LONGEST_REASON = 400  # characters; past this, the reasons of merged rules become comments


class Fate(NamedTuple):
    """What became of a rule, and the rules that now do its work."""

    action: Literal["kept", "widened", "dropped", "merged", "generalized"] = "kept"
    heirs: tuple[Member, ...] = ()
    note: str = ""


@dataclass(eq=False)
class Member:
    """A declared rule on its way through consolidation."""

    declared: DeclaredRule
    is_fixed: bool  # it may cover others, and is itself left as it is
    rule: Rule = field(init=False)
    examples: list[Example] = field(init=False)
    fate: Fate = field(default_factory=Fate)
    absorbed: list[Member] = field(default_factory=list)  # whose comments and reasons it keeps
    witness: Request | None = None  # a call that only it blocks
    is_mistaken: bool = False

    def __post_init__(self) -> None:
        self.rule, self.examples = self.declared.rule, list(self.declared.examples)

    @property
    def is_gone(self) -> bool:
        return self.fate.action not in ("kept", "widened")

    def set_aside(self, mistake: str) -> None:
        """Leaves a likely typo for its author to see: it is not changed, and covers no other."""
        self.is_fixed = self.is_mistaken = True
        self.fate = Fate(note=f"{mistake}; see `scarc check`")

    def successors(self) -> list[Member]:
        found: dict[Member, None] = {}
        pending = list(self.fate.heirs)
        for heir in pending:
            if heir not in found:
                found[heir] = None
                pending += heir.fate.heirs if heir.is_gone else ()
        return [heir for heir in found if not heir.is_gone]


def reduce(entries: list[Member], intact: Container[Test]) -> None:
    """Goes on until nothing changes, so that a second run finds nothing to do."""
    while True:
        has_dropped = drop_covered(entries)
        has_merged = False
        while any(merge_siblings(entries, difference, intact) for difference in DIFFERENCES):
            has_merged = True
        if not has_merged and not has_dropped:
            return


def holds(example: Example, rule: Rule) -> bool:
    return blocks(rule, example.request) == example.blocked


def live(entries: Iterable[Member]) -> list[Member]:
    return [
        one for one in entries if not (one.is_gone or one.is_mistaken or one.rule.mode == "off")
    ]


def drop_covered(entries: list[Member]) -> bool:
    entries = live(entries)
    prover = Prover(entry.rule for entry in entries)
    entry_of = {id(entry.rule): entry for entry in entries}
    for entry in weakest_first(entries):
        if not entry.is_fixed:
            _drop_if_covered(entry, prover, lambda rule: entry_of[id(rule)])
    return any(entry.is_gone for entry in entries)


def _drop_if_covered(entry: Member, prover: Prover, entry_of: Callable[[Rule], Member]) -> None:
    rule = entry.rule

    def counts(other: Rule) -> bool:
        is_as_firm = other.risk >= rule.risk and is_as_strong(other.mode, rule.mode)
        return is_as_firm and other is not rule and not entry_of(other).is_gone

    if entry.witness and prover.first_blocker(entry.witness, counts) is None:
        return
    answer = prover.implication(rule, counts)
    if set_aside_if_contradictory(entry, answer.call or prover.latest_call):
        return
    entry.witness = answer.call
    note = "the prover could not tell whether others cover it" * (answer.status == "unknown")
    entry.fate = entry.fate._replace(note=note)
    if answer.proved:
        _bequeath(entry, tuple(map(entry_of, answer.by)))


def set_aside_if_contradictory(entry: Member, call: Request | None = None) -> bool:
    """Any rule covers one that blocks nothing, and dropping it would hide the typo."""
    if entry.fate.action == "kept" and never_blocks(entry.rule, call):
        entry.set_aside("it can never block a call")
    return entry.is_mistaken


def _bequeath(entry: Member, heirs: tuple[Member, ...]) -> None:
    """Drops a covered rule, if each of its examples has a rule to go to."""
    able = [heir for heir in heirs if not heir.is_fixed]
    homes = [next((h for h in able if holds(one, h.rule)), None) for one in entry.examples]
    if None in homes:
        note = "it blocks nothing more than the others do, but none of them can take its examples"
        entry.fate = entry.fate._replace(note=note)
        return
    for example, home in zip(entry.examples, filter(None, homes), strict=True):
        home.examples.append(example)
    entry.fate = Fate("dropped", heirs)
    if able:
        _absorb(able[0], entry)


def _absorb(heir: Member, entry: Member) -> None:
    heir.absorbed += [entry, *entry.absorbed]
    entry.absorbed = []


def merge_siblings(entries: list[Member], difference: Difference, intact: Container[Test]) -> bool:
    """One pass, in which the largest families come first and a rule joins one of them."""
    taken: set[Member] = set()
    for family in sorted(sibling_families(entries, difference), key=len, reverse=True):
        for members, bound in _mergers([one for one in family if one not in taken], intact):
            replace(members, bound, "merged")
            taken.update(members)
    return bool(taken)


def sibling_families(entries: list[Member], difference: Difference) -> list[list[Member]]:
    found: dict[object, list[Member]] = {}
    for entry in live(entries):
        names_a_let = isinstance(entry.declared.node.block.tools[0], tree.LetName)
        if not entry.is_fixed and not (difference == "tools" and names_a_let):
            for key in families(entry.rule, difference):
                found.setdefault(key, []).append(entry)
    return [family for family in found.values() if len(family) > 1]


def _mergers(family: list[Member], intact: Container[Test]) -> Iterator[tuple[list[Member], Rule]]:
    """Rules with different reasons are merged only if that saves tests, and not just a heading."""
    while len(family) > 1:
        bound = least_upper_bound([entry.rule for entry in family], intact)
        if _width(bound) > max(_WIDEST_OR, *(_width(entry.rule) for entry in family)):
            half = len(family) // 2
            yield from chain(_mergers(family[:half], intact), _mergers(family[half:], intact))
            return
        fitting = [one for one in family if all(holds(example, bound) for example in one.examples)]
        if len(fitting) < len(family):
            family = fitting
            continue
        by_reason: dict[str, list[Member]] = {}
        for entry in family:
            by_reason.setdefault(entry.rule.reason, []).append(entry)
        if len(by_reason) == 1 or _size(bound) < sum(_size(entry.rule) for entry in family):
            yield family, bound
        else:
            yield from (found for same in by_reason.values() for found in _mergers(same, intact))
        return


def _width(rule: Rule) -> int:
    alternatives = (part.parts for part in conjuncts(rule.condition) if isinstance(part, Or))
    return max(map(len, alternatives), default=1)


def _size(rule: Rule) -> int:
    return sum(1 for _ in tests_in(rule.condition))


def replace(members: list[Member], wider: Rule, action: Literal["merged", "generalized"]) -> None:
    """The first member becomes the wider rule, and takes in the others."""
    host, *others = members
    host.rule = wider._replace(
        name=host.rule.name,
        reason=_together(entry.rule.reason for entry in members),
        instead=_together(entry.rule.instead for entry in members),
    )
    host.fate = Fate("widened")
    for entry in others:
        entry.fate = Fate(action, (host,))
        host.examples += entry.examples
        _absorb(host, entry)


def rename_widened(entries: list[Member], taken: set[str]) -> None:
    """A rule may take the name of one of its members, but no other that is `taken`."""
    for entry in (one for one in entries if one.fate.action == "widened"):
        members = [entry, *(one for one in entry.absorbed if one.fate.action != "dropped")]
        names = [member.declared.rule.name for member in members]
        name = merged_name(names)
        if name in names or name not in taken:
            taken.add(name)
            entry.rule = entry.rule._replace(name=name)


def _together(texts: Iterable[str]) -> str:
    whole = ""
    for text in texts:
        if not whole:
            whole = text
        elif text not in whole and len(whole + text) < _LONGEST_REASON:
            whole += (" " if whole.endswith((".", "!", "?")) else "; ") + text
    return whole
