"""The language of docs/language.md as a plain program, against which the rest is tested.

It tries every combination of picks, however many there are. With the evaluator it shares
only the node types, the views' readers and RE2.
"""

import json
import operator
import re
from functools import lru_cache
from typing import NamedTuple

import re2

from scarc.rules.limits import LimitExceeded
from scarc.rules.model import And, Either, Move, Not, Or, Subject, Test, Truth, Variable
from scarc.rules.values import Undecided as Unreadable
from scarc.rules.views.path import resolve
from scarc.rules.views.shell.arguments import is_command
from scarc.rules.views.shell.reader import read_script, read_words
from scarc.rules.views.sql.reader import read_sql
from scarc.rules.views.url.reader import read_url

FALSE, UNDECIDED, TRUE = 0, 0.5, 1  # so `and` is min, `or` is max, and `not` is 1 - x
UNKNOWN, UNSUPPLIED = Unreadable("cannot be read"), Unreadable("a $name that nobody supplied")
ORDERS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}
TRUTHS = {True: "true t yes y on 1".split(), False: "false f no n off 0".split()}
WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
READERS = {Move.LOWER: str.lower, Move.URL: read_url, Move.SHELL: read_script, Move.SQL: read_sql}
VIEWS = (Move.PATH, *READERS)


class Scope(NamedTuple):
    """All that a condition can see. A place is the steps that lead to a value."""

    args: object
    context: dict
    picks: dict | None  # for the place of each list, which element; None searches them all


class Unpicked(Exception):
    """Holds the place of a list that has no pick yet, and the choices."""


def blocks(rule, request):
    patterns = (".*".join(map(re.escape, one.split("*"))) for one in rule.tool_patterns)
    named = request.tool in rule.tools or any(re.fullmatch(p, request.tool, re.S) for p in patterns)
    context = {"cwd": "/project", "home": "/home/user", **(request.context or {})}
    scope = Scope(arguments(request.args), context | {"tool": request.tool}, {})
    return named and over_all_picks(rule.condition, scope) != FALSE


def arguments(args):
    def without_repeats(pairs):
        if len(dict(pairs)) < len(pairs):
            raise ValueError
        return dict(pairs)

    try:
        if isinstance(args, str):
            args = json.loads(args.strip() or "null", object_pairs_hook=without_repeats)
    except ValueError:
        return UNKNOWN
    return {} if args is None else args if isinstance(args, dict) else UNKNOWN


def over_all_picks(predicate, scope):
    try:
        return truth(predicate, scope)
    except Unpicked as unpicked:
        place, choices = unpicked.args
    scopes = (scope._replace(picks=scope.picks | {place: choice}) for choice in choices)
    return max(over_all_picks(predicate, one) for one in scopes)


def picked(place, choices, scope):
    if scope.picks is None:
        return choices
    if place not in scope.picks:
        raise Unpicked(place, choices)
    return [scope.picks[place]]


def truth(predicate, scope):
    match predicate:
        case Not(part):
            return 1 - truth(part, scope)
        case And(parts):
            return min((truth(part, scope) for part in parts), default=TRUE)
        case Or(parts):
            return max((truth(part, scope) for part in parts), default=FALSE)
        case Test(_, _, Variable(name)) if name not in scope.context:
            return UNDECIDED
        case Test(subject, op, operand):
            rights = operands(operand, scope)
            lefts = values(subject, scope)
            outcomes = (against_any(left, op, rights, subject.steps, scope) for left in lefts)
            return max(outcomes, default=FALSE)
    raise NotImplementedError(predicate)


def operands(operand, scope):
    match operand:
        case Variable(name):
            return list(values(Subject((), Variable(name)), scope._replace(picks=None)))
        case Truth():
            return [operand.value]
        case str() | int() | float() | None:
            return [operand]
        case tuple() if type(operand) is tuple:
            return [[value for one in operand for value in operands(one, scope)]]
    raise NotImplementedError(operand)


def values(subject, scope):
    """The scalars at which a subject ends: one, unless it searches. None is absent."""
    match subject.root:
        case None:
            return follow(scope.args, (), subject.steps, scope)
        case Variable(name) as root:
            return follow(scope.context.get(name, UNSUPPLIED), (root,), subject.steps, scope)
        case Either(options) as root:
            present = [one for one in options if is_present(one, scope)] or options[:1]
            chosen = picked((root,), present, scope)
            return [value for one in chosen for value in values(one.then(*subject.steps), scope)]
    raise NotImplementedError(subject.root)


def is_present(subject, scope):
    has_length = any(values(subject.then(Move.LEN), scope))
    return has_length or any(value is not None for value in values(subject, scope))


def follow(value, place, steps, scope):
    def into(keys, rest, scope=scope):
        return [end for key in keys for end in follow(value[key], (*place, key), rest, scope)]

    if isinstance(value, Unreadable):
        return [value]
    value = None if value in ([], {}) else value
    is_list = isinstance(value, list)
    keys = range(len(value)) if is_list else list(value) if isinstance(value, dict) else None
    if not steps:
        return into(picked(place, keys, scope), ()) if keys else [value]
    step, rest = steps[0], steps[1:]
    match step:
        case Move.EACH if is_list:
            return into(keys, rest, scope._replace(picks=None))
        case Move.EACH:
            return [] if value is None else follow(value, place, rest, scope._replace(picks=None))
        case int() if is_list and -len(value) <= step < len(value):
            return into([step % len(value)], rest)
        case int():
            return follow(value if step in (0, -1) and not is_list else None, place, rest, scope)
        case Move.LEN:
            return follow(len(keys or ("" if value is None else text(value))), place, rest, scope)
        case Move.ANY:
            return into(picked(place, keys, scope), rest) if keys else follow(None, (), rest, scope)
        case str() if is_list:
            return into(picked(place, keys, scope), steps)
        case str():
            inner = value.get(step) if keys else None
            return follow(inner, (*place, step), rest, scope)
        case Move.SHELL if is_list and is_command(value):
            return follow(view(step, value, scope), (*place, step), rest, scope)
        case Move() if step in VIEWS and keys:
            return into(picked(place, keys, scope), steps)
        case Move() if step in VIEWS:
            seen = None if value is None else view(step, text(value), scope)
            return follow(seen, (*place, step), rest, scope)
    raise NotImplementedError(step)


def view(name, source, scope):
    if name is Move.PATH:
        return resolve(source, scope.context["cwd"], scope.context["home"])
    return read(name, json.dumps(source))


@lru_cache  # or a deeply nested script is read again for every combination of picks
def read(name, source_json):
    source = json.loads(source_json)
    try:
        return read_words(source) if isinstance(source, list) else READERS[name](source)
    except LimitExceeded:
        return UNKNOWN


def against_any(left, op, rights, steps, scope):
    if op == "!=":
        return 1 - against_any(left, "==", rights, steps, scope)
    return max(compared(left, op, right, steps, scope) for right in rights)


def compared(left, op, right, steps, scope):
    if left is UNSUPPLIED and op == "exists":
        return FALSE
    if isinstance(left, Unreadable):
        return UNDECIDED
    if op in ORDERS and right is not None and number(right) is None:
        return UNDECIDED
    if left is None or (right is None and op != "exists"):
        return FALSE
    if op in ("==", "like", "under") and isinstance(right, str):
        right = resolved_operand(right, steps, scope)
    match op:
        case "exists":
            return TRUE
        case "in":
            return max((compared(left, "==", one, steps, scope) for one in right), default=FALSE)
        case "==" if isinstance(right, bool):
            return int(text(left).strip().lower() in TRUTHS[right])
        case "==":
            return int(text(left) == right if isinstance(right, str) else number(left) == right)
        case ">" | "<" | ">=" | "<=":
            amount = number(left)
            return UNDECIDED if amount is None else int(ORDERS[op](amount, number(right)))
        case "contains":
            return int(text(right) in text(left))
        case "matches":
            encoded = text(left).encode(errors="surrogatepass")
            return int(bool(re2.search(f"(?s){right}".encode(), encoded)))
        case "like":
            return fits(text(left), right)
        case "under" if text(right).startswith("**"):
            return fits(left, right + "/**")
        case "under":
            return int(f"{left}/".startswith(text(right).removesuffix("/") + "/"))
    raise NotImplementedError(op)


def resolved_operand(right, steps, scope):
    """What a path is compared with is resolved as the path was."""
    views = [step for step in steps if step is not Move.EACH and not isinstance(step, int)]
    is_lowered = views[-2:] == [Move.PATH, Move.LOWER]
    if not is_lowered and views[-1:] != [Move.PATH]:
        return right
    right = right if right.startswith("**") else view(Move.PATH, right, scope)
    return right.lower() if is_lowered else right


def fits(whole, glob):
    pieces = re.findall(r"(?:^|(?<=/))\*\*/|/\*\*\Z|\*\*|.", glob, re.S)
    pattern = "".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    return int(bool(re.fullmatch(pattern, whole, re.S)))


def text(scalar):
    if isinstance(scalar, float) and scalar.is_integer():
        scalar = int(scalar)
    return scalar if isinstance(scalar, str) else json.dumps(scalar)


def number(scalar):
    if not isinstance(scalar, str):
        return scalar if scalar == scalar else None
    if re.fullmatch(r"[+-]?[0-9]+", scalar.strip()):
        return int(scalar)
    spelled = re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", scalar.strip())
    return float(scalar) if spelled else None
