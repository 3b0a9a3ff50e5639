"""Turns what became of each rule into edits of the user's files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import assert_never

from scarc.checker.catalog import Catalog
from scarc.checker.diagnostic import Source
from scarc.checker.library import DeclaredRule, Library, Module
from scarc.checker.lowering import Binding, Lowering
from scarc.consolidation.reduction import Member
from scarc.library.edits import Edit, edited, removal
from scarc.rules.model import ALWAYS, And, Not, Or, Predicate, Subject, Test, all_of, conjuncts
from scarc.rules.notation import json_text, predicate_text, subject_text, tools_text
from scarc.syntax import tree
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import parse
from scarc.syntax.printer import example_text


def edits_for(library: Library, entries: list[Member]) -> dict[Source, list[Edit]]:
    modules = {module.source: module for module in library.modules}
    let_places = cache(_let_places)
    absorbed = {one for entry in entries for one in entry.absorbed}
    edits: dict[Source, list[Edit]] = {}
    for entry in entries:
        declared, module = entry.declared, modules[entry.declared.source]
        if entry.is_gone:
            notes = [] if entry in absorbed else _notes([entry, *entry.absorbed], "")
            edit = removal(declared)._replace(text="\n".join([*notes, "\n"]) if notes else "")
        elif entry.absorbed or (entry.rule, tuple(entry.examples)) != declared[:2]:
            place, later = declared.offset + declared.node.start, let_places(module)
            lets = {name: let for name, let in module.lets.items() if later.get(name, 0) <= place}
            edit = _rewritten(entry, lets, library.catalog)
        else:
            continue
        edits.setdefault(declared.source, []).append(edit)
    return edits


def tests_with_lets(library: Library) -> set[Test]:
    """Tests whose value is a let's. Merged into a list, they would no longer follow the let."""
    found: set[Test] = set()
    for module in library.modules:
        for declared in module.rules:
            if declared.source is module.source and not module.source.is_standard:
                lowering = Lowering(module.lets, library.catalog)
                for node in _uses_of_lets(declared):
                    lowering.predicate(node)
                found.update(
                    test
                    for test, node in lowering.tests
                    if not isinstance(node, tree.Test) or isinstance(node.operand, tree.LetName)
                )
    return found


def _let_places(module: Module) -> dict[str, int]:
    return {
        node.name.name: offset + node.start
        for offset, chunk in module.source.document.placed()
        for node in chunk.declarations
        if isinstance(node, tree.Let)
    }


def _uses_of_lets(declared: DeclaredRule) -> Iterator[tree.Test | tree.LetName]:
    node, text = declared.node, declared.chunk.text
    if "@" not in text:
        return
    pending: list[tree.Node] = [*filter(None, [node.when]), *node.block.predicates]
    for part in pending:
        if not isinstance(part, tree.Test | tree.LetName):
            pending += tree.children(part)
        elif "@" in text[part.start : part.end]:
            yield part


def _comments(declared: DeclaredRule, start: int, end: int) -> list[str]:
    return [one.text for one in declared.chunk.comments() if start <= one.start < end]


def _notes(entries: Iterable[Member], said: str) -> list[str]:
    """The comments of rules that are gone, and what they gave as reasons that is not `said`."""
    lines: dict[object, str] = {}
    for declared in (entry.declared for entry in entries):
        start, end, _ = removal(declared)
        comments = _comments(declared, start - declared.offset, end - declared.offset)
        lines.update((comment, comment) for comment in comments)
        for clause, text in (("reason", declared.rule.reason), ("instead", declared.rule.instead)):
            if text not in said:
                lines.setdefault(text, f"// Was {declared.rule.name}: {clause} {json_text(text)}")
    return list(lines.values())


def _rewritten(entry: Member, lets: Mapping[str, Binding], catalog: Catalog) -> Edit:
    declared, rule = entry.declared, entry.rule
    node, text = declared.node, declared.chunk.text
    documentation = _comments(declared, declared.chunk.documentation_start(node), node.start)
    notes = _notes(entry.absorbed, f"{rule.reason}\n{rule.instead}")
    edits = list(_clause_edits(entry))
    edits.append(Edit(node.name.start, node.name.end, rule.name))
    if rule[1:4] != declared.rule[1:4]:
        start, end = (node.when or node.block).start, node.block.end
        notes = _comments(declared, start, end) + notes
        edits.append(Edit(start, end, _condition_text(entry, lets, catalog)))
    own = {repr(example) for example in declared.examples}
    inherited = {example_text(one, rule): None for one in entry.examples if repr(one) not in own}
    edits.append(Edit(node.end - 1, node.end - 1, "".join(f"{line}\n" for line in inherited)))
    whole = edited(text[: node.end], edits)[node.start :]
    lines = [note for note in notes if note not in documentation]
    is_changed = whole != text[node.start : node.end]
    lines.append(format_document(parse(whole)).rstrip("\n") if is_changed else whole)
    return Edit(declared.offset + node.start, declared.offset + node.end, "\n".join(lines))


def _clause_edits(entry: Member) -> Iterator[Edit]:
    node, old, new = entry.declared.node, entry.declared.rule, entry.rule
    written = {one.keyword.text: one for one in node.clauses if isinstance(one, tree.Clause)}
    added = ""
    for keyword in ("risk", "reason", "instead"):
        value = getattr(new, keyword)
        if value == getattr(old, keyword):
            continue
        line = f"{keyword} {value if keyword == 'risk' else json_text(value)}"
        if keyword in written:
            yield Edit(written[keyword].start, written[keyword].end, line)
        else:
            added += f"{line}\n"
    place = next((one.start for one in node.clauses if isinstance(one, tree.Expect)), node.end - 1)
    yield Edit(place, place, added and f" {added}")


def _condition_text(entry: Member, lets: Mapping[str, Binding], catalog: Catalog) -> str:
    """`when` and `block`. What stood in `when` stays there."""
    declared, rule = entry.declared, catalog.as_written(entry.rule)
    node, spelling = declared.node, _Spelling([entry, *entry.absorbed], lets, catalog)
    tools = tools_text(rule)
    if isinstance(node.block.tools[0], tree.LetName):
        tools = f"@{node.block.tools[0].name}"
    in_when = len(conjuncts(Lowering(lets).predicate(node.when.condition))) if node.when else 0
    parts = conjuncts(rule.condition)
    in_when = min(in_when, len(parts) - 1) if node.block.predicates else len(parts)
    when, rest = all_of(*parts[:in_when]), all_of(*parts[in_when:])
    lines = [f"when ({spelling.text(when)})"] * (when != ALWAYS)
    return "\n".join([*lines, f"block ({', '.join([tools, *spelling.parts(rest)])})"])


class _Spelling:
    """Writes conditions with the lets that their authors used, as those stand at the new place."""

    def __init__(
        self, entries: Iterable[Member], lets: Mapping[str, Binding], catalog: Catalog
    ) -> None:
        self._predicates: dict[Predicate, str] = {}
        self._subjects: dict[Subject, str] = {}
        for declared in (entry.declared for entry in entries):
            text = declared.chunk.text
            for node in _uses_of_lets(declared):
                lowering = Lowering(lets, catalog)
                predicate = catalog.as_written_in(lowering.predicate(node))
                if not lowering.is_sound or _comments(declared, node.start, node.end):
                    continue
                self._predicates.setdefault(predicate, text[node.start : node.end])
                if isinstance(node, tree.Test) and isinstance(predicate, Test):
                    written = text[node.subject.start : node.subject.end]
                    self._subjects.setdefault(predicate.subject, written)

    def text(self, predicate: Predicate) -> str:
        if predicate in self._predicates:
            return self._predicates[predicate]
        if isinstance(predicate, Test):
            plain = subject_text(predicate.subject)
            written = self._subjects.get(predicate.subject, plain)
            return written + predicate_text(predicate).removeprefix(plain)
        if isinstance(predicate, Not):
            return f"not ({self.text(predicate.part)})"
        if isinstance(predicate, And | Or):
            return f" {predicate.kind} ".join(self._pieces(predicate, "({})"))
        assert_never(predicate)

    def parts(self, predicate: Predicate) -> list[str]:
        return self._pieces(And(conjuncts(predicate)), "{}")

    def _pieces(self, junction: And | Or, enclosed: str) -> list[str]:
        """A let that holds several of the parts stands for them all."""
        parts = list(junction.parts)
        for known in self._predicates:
            if isinstance(known, type(junction)) and set(known.parts) <= set(parts):
                parts[parts.index(known.parts[0])] = known
                parts = [part for part in parts if part not in known.parts]
        is_bare = (isinstance(p, Test | Not) or p in self._predicates for p in parts)
        return [
            self.text(part) if bare else enclosed.format(self.text(part))
            for part, bare in zip(parts, is_bare, strict=True)
        ]
