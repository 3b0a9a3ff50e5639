"""Examples that fail, and those that hold only because a name in them is mistyped."""

from collections.abc import Iterator, Sequence

from scarc.checker.aliases import ToolRef
from scarc.checker.catalog import Catalog, refs_of
from scarc.checker.shapes import merged
from scarc.checker.suggestion import mistyped, unknown
from scarc.rules.evaluator import applies, evaluate
from scarc.rules.model import Rule, run_lists_in, subjects_in
from scarc.rules.notation import json_text, tool_text
from scarc.rules.values import Advice, Json, Undecided
from scarc.syntax import tree
from scarc.syntax.printer import Example
from scarc.syntax.problem import Problem

Examples = Sequence[tuple[Example, tree.Expect]]

_NEEDED: dict[str, dict[str, Json]] = {"failed": {"status": "failure"}, "seen": {"result": {}}}


def failures(rule: Rule, examples: Examples) -> Iterator[Problem]:
    for example, node in examples:
        outcome = evaluate(rule, example.request)
        if (outcome is not False) != example.blocked:
            verb = "lets this call through" if example.blocked else "blocks this call"
            advice = _advice(rule, example, outcome)
            yield Problem("example-fails", node.start, node.end, f"`{rule.name}` {verb}", advice)


def _advice(rule: Rule, example: Example, outcome: bool | Undecided) -> str:
    if not applies(rule, example.tool):
        return f"the rule does not apply to the tool `{example.tool}`"
    why = outcome.why if isinstance(outcome, Undecided) else ""
    lists = [] if example.after else run_lists_in(rule.condition)
    if lists and (not why or isinstance(why, Advice)):
        call: dict[str, Json] = {"tool": next(iter(lists[0].tools), "…"), "args": {}}
        call |= _NEEDED.get(lists[0].name, {})
        return f"its run is empty; give the earlier calls, as in `after {json_text([call])}`"
    if isinstance(why, Advice):
        return f"the calls in `after` leave the rule undecided, and the agent would be told: {why}"
    if why:
        return f"a rule blocks what it cannot decide, and here {why}"
    return "change the rule, or the example if it is wrong"


def lint_examples(rule: Rule, examples: Examples, catalog: Catalog) -> Iterator[Problem]:
    """Only warnings, since an example may well show a call that is wrong."""
    if not examples:
        return
    subjects = list(subjects_in(rule.condition))
    read = {step for subject in subjects for step in subject.steps if isinstance(step, str)}
    for example, node in examples:
        if node.tool and not applies(rule, example.tool):
            meant = mistyped(example.tool, rule.tools) or catalog.facts(ToolRef(example.tool)).meant
            if meant:
                message = f"the rule does not apply to `{example.tool}`, so this tests nothing"
                found = unknown("unknown-tool", node.tool, message, meant, [meant], tool_text)
                yield found._replace(severity="warning")
        yield from _arguments(example.tool, example.args, node.args, read, catalog)
        if node.after:
            yield from _earlier_calls(rule, example, node.after, read, catalog)


def _earlier_calls(
    rule: Rule, example: Example, node: tree.Object, read: set[str], catalog: Catalog
) -> Iterator[Problem]:
    listed = [ref for past in run_lists_in(rule.condition) for ref in refs_of(past)]
    for call in example.after:
        is_listed = any(ref.includes(ToolRef(call.tool)) for ref in listed)
        if not is_listed and (meant := mistyped(call.tool, (ref.text for ref in listed))):
            message = f"no list of the rule holds calls to `{call.tool}`"
            yield _in_json("unknown-tool", node, message, call.tool, [meant])
        yield from _arguments(call.tool, call.args, node, read, catalog)


def _arguments(
    tool: str, args: Json, node: tree.Object, read: set[str], catalog: Catalog
) -> Iterator[Problem]:
    """`read` holds the keys that the rule names, which its own diagnostics answer for."""
    unread = [key for key in args if key not in read] if isinstance(args, dict) else []
    declared = merged(catalog.facts(ToolRef(tool)).shapes) if unread else None
    for key in unread:
        if declared is None or key in declared.fields:
            continue
        if declared.kind == "object" and not declared.rest:
            message = f"`{tool}` has no argument `{key}`"
            yield _in_json("unknown-argument", node, message, key, list(declared.fields))
        elif (meant := mistyped(key, [*sorted(read), *declared.fields])) and meant not in args:
            message = f"the rule reads no argument `{key}`"
            yield _in_json("unknown-argument", node, message, key, [meant])


def _in_json(code: str, node: tree.Object, message: str, name: str, known: list[str]) -> Problem:
    spelling = json_text(name)
    at = node.text.find(spelling)
    place = tree.Node(node.start + at, node.start + at + len(spelling)) if at >= 0 else node
    found = unknown(code, place, message, name, known, json_text)
    return found._replace(severity="warning", fix=found.fix if at >= 0 else None)
