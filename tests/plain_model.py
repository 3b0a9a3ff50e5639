"""The language of docs/language.md and docs/history.md as a plain program, against which the rest is tested.

It tries every combination of picks, however many there are. With the evaluator it shares
only the node types, the views' readers and RE2.
"""

import json
import operator
import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal, localcontext
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import re2

from scarc.rules.call import NO_RESULT
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import (
    And,
    Arithmetic,
    Either,
    Element,
    Filter,
    Move,
    Not,
    Now,
    Or,
    Past,
    Subject,
    Sum,
    Test,
    Truth,
    Variable,
    run_lists_in,
    uses_element,
)
from scarc.rules.values import Undecided as Unreadable
from scarc.rules.values import Unreadable as PartlyRead
from scarc.rules.views.path import Wildcards, Word, placed, resolve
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
VIEWS = (Move.PATH, Move.TIME, *READERS)
WHOLE = object()  # a last step, which picks nothing
SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Scope(NamedTuple):
    """All that a condition can see. A place is the steps that lead to a value."""

    args: object
    context: dict
    picks: dict  # for the place of each list, which element
    after: tuple = ()
    unfinished: frozenset = frozenset()  # the TOOLS whose calls with no outcome count as worked
    element: tuple = ((), None)  # the place and the value of `.`
    searches: bool = False  # whether every element of a list counts, as after `[*]`


class Sifted(NamedTuple):
    """A filtered list, or one of the run: each member's place, value, and whether it is sure."""

    members: list
    lacking: object = None  # what an element past its ends is


class Unpicked(Exception):
    """Holds the place of a list that has no pick yet, and the choices."""


def blocks(rule, request):
    context = {"cwd": "/project", "home": "/home/user", **(request.context or {})}
    context = {"project": context["cwd"], **context}
    scope = Scope(arguments(request.args), context | {"tool": request.tool}, {}, request.after)
    every = {(one.tools, one.tool_patterns) for one in run_lists_in(rule.condition)}
    ways = (frozenset(way) for way in product(*((tools, None) for tools in every)))
    scopes = (scope._replace(unfinished=way) for way in ways)
    return names(rule, request.tool) and any(
        over_all_picks(rule.condition, one) != FALSE for one in scopes
    )


def names(rule, tool):
    patterns = (".*".join(map(re.escape, one.split("*"))) for one in rule.tool_patterns)
    return tool in rule.tools or any(re.fullmatch(pattern, tool, re.S) for pattern in patterns)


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


def over_all_picks(predicate, scope, inside=()):
    return max(under_each_pick(lambda scope: [truth(predicate, scope)], scope, inside))


def under_each_pick(function, scope, inside=()):
    """What a function gives under every pick of the lists inside a place."""
    try:
        return function(scope)
    except Unpicked as unpicked:
        place, choices = unpicked.args
        if place[: len(inside)] != inside:
            raise
    scopes = (scope._replace(picks=scope.picks | {place: choice}) for choice in choices)
    return [found for one in scopes for found in under_each_pick(function, one, inside)]


def picked(place, choices, scope):
    if scope.searches:
        return choices
    if place not in scope.picks:
        raise Unpicked(place, choices)
    return [scope.picks[place]]


def truth(predicate, scope):
    match predicate:
        case Not(part):
            return 1 - truth(part, scope)
        case And(parts):
            return min([truth(part, scope) for part in parts], default=TRUE)
        case Or(parts):
            return max([truth(part, scope) for part in parts], default=FALSE)
        case Test(_, _, Variable(name)) if name not in scope.context:
            return UNDECIDED
        case Test(subject, "exists") if is_taken_whole(subject):
            return max(map(exists, values(subject.then(WHOLE), scope)), default=FALSE)
        case Test(subject, op, Subject() as other):
            pairs = product(values(subject, scope), values(other, scope))
            return max((between(left, op, right) for left, right in pairs), default=FALSE)
        case Test(subject, op, operand):
            rights = operands(operand, scope)
            lefts = values(subject, scope)
            outcomes = (against_any(left, op, rights, subject.steps, scope) for left in lefts)
            return max(outcomes, default=FALSE)
    raise NotImplementedError(predicate)


def is_taken_whole(subject):
    steps = subject.steps[:-1] if [*map(type, subject.steps[-1:])] == [int] else subject.steps
    return isinstance(steps[-1], Filter) if steps else isinstance(subject.root, Past)


def exists(value):
    if isinstance(value, Sifted):
        return max((TRUE if is_sure else UNDECIDED for *_, is_sure in value.members), default=FALSE)
    if isinstance(value, Unreadable):
        return FALSE if value is UNSUPPLIED else UNDECIDED
    return int(value is not None)


def operands(operand, scope):
    match operand:
        case Variable(name):
            return list(values(Subject((), Variable(name)), scope._replace(searches=True)))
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
            chosen = picked(
                (*scope.element[0], root) if uses_element(subject) else (root,), present, scope
            )
            return [value for one in chosen for value in values(one.then(*subject.steps), scope)]
        case Element():
            return follow(scope.element[1], scope.element[0], subject.steps, scope)
        case Past() as root:
            return follow(
                Sifted(list(run_list(root, scope)), UNSUPPLIED), (root,), subject.steps, scope
            )
        case Now():
            return [now(scope.context)]
        case Sum(part):
            terms = under_each_pick(lambda own: values(part, own), scope._replace(picks={}))
            terms = [term for term in terms if term is not None]
            return [amount([0, *terms], "+" * len(terms))]
        case Arithmetic(terms, signs):
            each = [values(term, scope) if isinstance(term, Subject) else [term] for term in terms]
            return [amount(one, signs) for one in product(*each)]
    raise NotImplementedError(subject.root)


def run_list(past, scope):
    for step, call in enumerate(scope.after):
        is_open = call.status == "unknown" and (past.tools, past.tool_patterns) in scope.unfinished
        has_worked = call.status == "ok" or is_open
        if not names(past, call.tool) or not (call.failed if past.name == "failed" else has_worked):
            continue
        result = call.result
        if is_open or result is NO_RESULT:
            result = UNKNOWN if has_worked else None
        elif isinstance(result, str) and result.lstrip().startswith(("{", "[")):
            with suppress(ValueError):
                result = json.loads(result)
        if past.name == "seen":
            elements = [UNKNOWN] if result is UNKNOWN else objects(result)
        else:
            args = arguments(call.args)
            is_same = call.tool == scope.context["tool"] and spelled(args) == spelled(scope.args)
            time = now({"now": call.time or scope.context.get("now")} | (call.context or {}))
            fields = {
                "tool": call.tool,
                "args": args,
                "result": result,
                "error": call.error or None,
            }
            elements = [fields | {"time": time, "step": step, "same": is_same}]
        for number, element in enumerate(elements):
            yield (past, step, number), element, element is not UNKNOWN


def objects(value):
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [one for part in parts for one in objects(part)] + (
        [value] if isinstance(value, dict) else []
    )


def spelled(value):
    if isinstance(value, dict):
        return {key: spelled(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(spelled, value))
    return value if value is UNKNOWN else (isinstance(value, str), text(value))


def now(context):
    return seconds("2030-01-01" if context.get("now") is None else context["now"])


def seconds(scalar):
    if not isinstance(scalar, str):
        return UNKNOWN if isinstance(scalar, bool) or number(scalar) is None else scalar
    try:
        moment = datetime.fromisoformat(scalar.strip().upper())
    except ValueError:
        return UNKNOWN
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def amount(terms, signs):
    def is_too_long(exact):
        return (
            not exact.is_finite()
            or len(f"{abs(exact).normalize():f}".lstrip("0").replace(".", "")) > 100
        )

    if any(term is None or isinstance(term, Unreadable) or number(term) is None for term in terms):
        return UNKNOWN
    with localcontext(prec=1000):
        total, *others = exact = [decimal(number(term)) for term in terms]
        if any(map(is_too_long, exact)):
            return UNKNOWN
        for sign, other in zip(signs, others, strict=True):
            total = SIGNS[sign](total, other)
        return UNKNOWN if is_too_long(total) else total


def decimal(number):
    is_fraction = isinstance(number, float) and not number.is_integer()
    return Decimal(repr(number) if is_fraction else number)


def sifted(value, place, predicate, scope):
    """A filter. The lists outside an element are picked for the rule, even if there is none."""

    def outcome(element):
        own = (("element", *scope.element[0]),)
        return over_all_picks(
            predicate, scope._replace(element=(own, element), searches=False), own
        )

    outcome(None)
    if isinstance(value, Sifted):
        members = value.members
    elif isinstance(value, list):
        members = [((*place, at), element, True) for at, element in enumerate(value)]
    else:
        members = [] if value is None else [(place, value, True)]
    kept = [
        (at, one, is_sure and found == TRUE)
        for at, one, is_sure in members
        if (found := outcome(one))
    ]
    return Sifted(kept, value.lacking if isinstance(value, Sifted) else None)


def among(value, place, steps, scope):
    """Steps from a filtered list."""
    members, step = value.members, steps[0] if steps else None
    is_sure = all(is_sure for *_, is_sure in members)
    if isinstance(step, int):
        if not (is_sure or (step in (0, -1) and members[step][2])):
            return [UNKNOWN]
        at, element, _ = (
            members[step] if -len(members) <= step < len(members) else ((), value.lacking, True)
        )
        if value.lacking and steps[1:] == (WHOLE,):
            return [element]
        return follow(element, at, steps[1:], scope)
    if not is_sure:
        return [UNKNOWN]
    if not members or step is Move.LEN:
        return follow([element for _, element, _ in members], place, steps, scope)
    if step is Move.EACH:
        steps, scope = steps[1:], scope._replace(searches=True)
    chosen = picked(place, range(len(members)), scope)
    return [end for at in chosen for end in follow(members[at][1], members[at][0], steps, scope)]


def is_present(subject, scope):
    has_length = any(values(subject.then(Move.LEN), scope))
    return has_length or any(value is not None for value in values(subject, scope))


def follow(value, place, steps, scope):
    def into(keys, rest, scope=scope):
        return [end for key in keys for end in follow(value[key], (*place, key), rest, scope)]

    if isinstance(value, Unreadable):
        is_lost = isinstance(value, PartlyRead) or any(isinstance(step, Filter) for step in steps)
        return [UNKNOWN if is_lost else value]
    value = None if value in ([], {}) else value
    if steps == (WHOLE,):
        return [value]
    if steps and isinstance(steps[0], Filter):
        found = sifted(value, place, steps[0].predicate, scope)
        return follow(
            found, (*place, steps[0], *(one[0] for one in found.members)), steps[1:], scope
        )
    if isinstance(value, Sifted):
        return among(value, place, steps, scope)
    is_list = isinstance(value, list)
    keys = range(len(value)) if is_list else list(value) if isinstance(value, dict) else None
    if not steps:
        return into(picked(place, keys, scope), ()) if keys else [value]
    step, rest = steps[0], steps[1:]
    match step:
        case Move.EACH if is_list:
            return into(keys, rest, scope._replace(searches=True))
        case Move.EACH:
            return (
                [] if value is None else follow(value, place, rest, scope._replace(searches=True))
            )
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
            if isinstance(inner, PartlyRead):
                return [candidates(inner, rest, scope)]
            return follow(inner, (*place, step), rest, scope)
        case Move.TIME if not keys:
            return follow(None if value is None else seconds(value), place, rest, scope)
        case Move.SHELL if is_list and is_command(value):
            return follow(view(step, value, scope), (*place, step), rest, scope)
        case Move() if step in VIEWS and keys:
            return into(picked(place, keys, scope), steps)
        case Move() if step in VIEWS:
            seen = None if value is None else view(step, text(value), scope)
            return follow(seen, (*place, step), rest, scope)
    raise NotImplementedError(step)


def candidates(field, steps, scope):
    """What a field of a script that is not valid bash may be, after the steps."""
    found = field.candidates
    for step in steps:
        if step in (Move.LOWER, Move.PATH):
            found = [view(step, one, scope) for one in found]
        elif step is not Move.EACH and not isinstance(step, int):
            return UNKNOWN
    return PartlyRead(field.why, found)


def view(name, source, scope):
    if name is Move.LOWER and isinstance(source, Word):
        return placed(source.lower(), source.folder)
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


def between(left, op, right):
    """Two subjects."""
    if op != "!=" and PartlyRead in (type(left), type(right)):
        sides = (one.candidates if type(one) is PartlyRead else [one] for one in (left, right))
        return UNDECIDED if any(between(a, op, b) for a, b in product(*sides)) else FALSE
    if op == "!=":
        return 1 - between(left, "==", right)
    if left is None or right is None:
        return FALSE
    if isinstance(left, Unreadable) or isinstance(right, Unreadable):
        return UNDECIDED
    if op in ORDERS and None in (number(left), number(right)):
        return UNDECIDED
    if op == "==" and any(type(one) not in (str, bool) for one in (left, right)):
        return int(
            None not in (number(left), number(right))
            and decimal(number(left)) == decimal(number(right))
        )
    if op == "under" and isinstance(right, Wildcards):
        return fits(left, right.glob + "/**")
    if op == "==" and isinstance(left, bool):
        left, right = right, left
    return compared(left, op, right, (), None)


def against_any(left, op, rights, steps, scope):
    if op == "!=":
        left = UNKNOWN if isinstance(left, PartlyRead) else left
        return 1 - against_any(left, "==", rights, steps, scope)
    if isinstance(left, PartlyRead):
        may_meet = any(against_any(one, op, rights, steps, scope) for one in left.candidates)
        return UNDECIDED if may_meet else FALSE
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
            return int(
                text(left) == right
                if isinstance(right, str)
                else number(left) is not None and decimal(number(left)) == decimal(right)
            )
        case ">" | "<" | ">=" | "<=":
            size = number(left)
            return (
                UNDECIDED
                if size is None
                else int(ORDERS[op](decimal(size), decimal(number(right))))
            )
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
    """What a path is compared with is resolved too, but from the project's root."""
    views = [step for step in steps if step is not Move.EACH and not isinstance(step, int)]
    is_lowered = views[-2:] == [Move.PATH, Move.LOWER]
    if not is_lowered and views[-1:] != [Move.PATH]:
        return right
    if not right.startswith("**"):
        right = resolve(right, scope.context["project"], scope.context["home"])
    return right.lower() if is_lowered else right


def fits(whole, glob):
    pieces = re.findall(r"(?:^|(?<=/))\*\*/|/\*\*\Z|\*\*|.", glob, re.S)
    pattern = "".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    return int(bool(re.fullmatch(pattern, whole, re.S)))


def text(scalar):
    if isinstance(scalar, Decimal):
        return text(int(scalar) if scalar == int(scalar) else float(scalar))
    if isinstance(scalar, float) and scalar.is_integer():
        scalar = int(scalar)
    return scalar if isinstance(scalar, str) else json.dumps(scalar)


def number(scalar):
    if not isinstance(scalar, str):
        return scalar if scalar == scalar else None
    if re.fullmatch(r"[+-]?[0-9]+", scalar.strip()):
        return int(scalar)
    digits = re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", scalar.strip())
    return float(scalar) if digits else None
