"""The part of a call that a rule looks at."""

from collections.abc import Sequence

from scarc.rules.context import FOLDERS
from scarc.rules.model import Move, Rule, Variable, tests_in
from scarc.rules.values import Json


def tested_part(rule: Rule, args: Json, context: Json) -> tuple[Json, Json]:
    """Only what the rule looks at, which keeps ids and private text out of rule files."""
    subjects = [test.subject for test in tests_in(rule.condition)]
    names = {s.root.name for s in subjects if isinstance(s.root, Variable)}
    if any(Move.PATH in subject.steps for subject in subjects):
        names |= {*FOLDERS, "project"}
    routes = [subject.steps for subject in subjects if subject.root is None]
    return _pruned(args, routes), {k: v for k, v in (context or {}).items() if k in names} or None


def _pruned(value: Json, routes: Sequence[tuple[object, ...]]) -> Json:
    if any(not route or not isinstance(route[0], str) for route in routes):
        return value
    if isinstance(value, list):
        return [_pruned(element, routes) for element in value]
    if not isinstance(value, dict):
        return value
    below = {key: [route[1:] for route in routes if route[0] == key] for key in value}
    return {key: _pruned(value[key], rest) for key, rest in below.items() if rest}
