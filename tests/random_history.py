"""Random rules with two subjects, filters, amounts, time and lists of the run; and calls with pasts."""

import json

from scarc.rules.amounts import amount_of
from scarc.rules.call import NO_RESULT, Call, Request
from scarc.rules.model import (
    Either,
    Element,
    Filter,
    Move,
    Not,
    Now,
    Past,
    Rule,
    Subject,
    Sum,
    Test,
    Truth,
    Variable,
    all_of,
    any_of,
)

TOOLS = ["t", "get", "get", "put"]
TOOL_SETS = [(("get",), ()), (("get",), ()), (("get", "put"), ()), (("t",), ()), ((), ("*",))]
KEYS = ["x", "y", "z"]
NUMBERS = [0, 1, 1, 2, 5, 0.1, 0.2, 0.3, -3, 1e-5]
SCALARS = [
    *NUMBERS,
    "a",
    "a",
    "b",
    "1",
    "1.0",
    "yes",
    True,
    False,
    None,
    "2030-01-01",
    "/p/a",
    "../p/a",
]
TIMES = ["2030-01-01T00:00:00Z", "2029-12-31T23:00:00Z", "2029-12-31T00:00:00.5Z", "2029-01-01"]
ORDERS = [">", "<", ">=", "<="]
NOW = Subject((), Now())


def _steps(rng):
    steps = [rng.choice(KEYS)]
    while rng.random() < 0.15:
        steps.append(rng.choice([*KEYS, 0, -1]))
    return steps


def _argument(rng):
    if rng.random() < 0.05:
        return Subject((), Variable("env"))
    return Subject(tuple(_steps(rng)))


def _field(rng, of):
    """A subject on the element of a filter, which is `of` calls, objects or anything."""
    if of == "calls":
        return Subject((rng.choice(["args", "args", "result"]), *_steps(rng)), Element())
    return Subject(() if of == "anything" and rng.random() < 0.4 else tuple(_steps(rng)), Element())


def _filter(rng, of, depth):
    def part():
        roll, field = rng.random(), _field(rng, of)
        if roll < 0.4:
            sides = [field, _scalar(rng, depth - 1)]
            if rng.random() < 0.15:
                sides = [field.then(Move.PATH), _argument(rng).then(Move.PATH)]
            elif rng.random() < 0.1:
                return Test(field, "==", Variable("env"))
            elif rng.random() < 0.1:
                sides[0] = field.then(Move.EACH)
            rng.shuffle(sides)
            return Test(sides[0], "==", sides[1])
        if roll < 0.6 and of == "calls":
            time, span = Subject(("time",), Element()), rng.choice([0, 3600, 86400])
            return rng.choice(
                [
                    Test(time, rng.choice(ORDERS), amount_of([NOW, span], "-")),
                    Test(amount_of([NOW, time], "-"), rng.choice(ORDERS), span),
                    Test(time, rng.choice(ORDERS), _argument(rng).then(Move.TIME)),
                    Test(Subject(("same",), Element()), "==", Truth(rng.random() < 0.8)),
                    Test(Subject(("tool",), Element()), "==", "get"),
                ]
            )
        if roll < 0.65 and depth:
            return Test(field.then(_filter(rng, "anything", depth - 1)), "exists")
        if roll < 0.68:
            other = _field(rng, of)
            viewed = field if other == field else Subject((), Either((field, other)))
            return Test(viewed.then(Move.LOWER), "==", "a")
        if roll < 0.71:
            return Test(Subject((), Sum(field)), rng.choice(ORDERS), _argument(rng))
        if roll < 0.74:
            return _test_of(rng, _argument(rng), 0)
        test = _test_of(rng, field, depth - 1)
        return Not(test) if rng.random() < 0.2 else test

    join = any_of if rng.random() < 0.1 else all_of
    return Filter(join(*(part() for _ in range(rng.choice([1, 1, 2, 2, 3])))))


def _list(rng, depth):
    """A filtered list or one of the run, and what its elements are."""
    if rng.random() < 0.25:
        start = _argument(rng)
        start = start.then(Move.EACH, rng.choice(KEYS)) if rng.random() < 0.05 else start
        return start.then(_filter(rng, "anything", depth)), "anything"
    name = rng.choice(["earlier", "earlier", "seen", "seen", "failed"])
    subject, of = (
        Subject((), Past(name, *rng.choice(TOOL_SETS))),
        "objects" if name == "seen" else "calls",
    )
    return subject.then(*(_filter(rng, of, depth) for _ in range(rng.choice([0, 1, 1, 1, 2])))), of


def _scalar(rng, depth):
    roll = rng.random()
    if depth < 0 or roll < (0.3 if depth else 0.8):
        subject = _argument(rng)
        if rng.random() < 0.04 and subject != (other := _argument(rng)):
            return Subject((Move.LOWER,), Either((subject, other)))
        return (
            subject.then(rng.choice([Move.EACH, Move.LEN, Move.TIME]))
            if rng.random() < 0.15
            else subject
        )
    if roll < 0.42:
        terms = [
            _scalar(rng, depth - 1),
            *(
                rng.choice([_scalar(rng, depth - 1), rng.choice(NUMBERS)])
                for _ in range(rng.choice([1, 1, 2]))
            ),
        ]
        total = amount_of(terms, "".join(rng.choices("+-*", k=len(terms) - 1)))
        return Subject((), Sum(total)) if rng.random() < 0.2 else total
    listed, of = _list(rng, depth)
    inside = _field(rng, of).steps
    if roll < 0.57:
        return listed.then(Move.LEN)
    if roll < 0.72:
        return Subject((), Sum(listed.then(*inside)))
    if of == "anything" and rng.random() < 0.5:
        return listed.then(*inside)
    one = listed.then(rng.choice([-1, -1, -1, 0, 0, 1, -2]), *inside)
    return Subject((), Sum(one)) if rng.random() < 0.1 else one


def _test_of(rng, subject, depth):
    op = rng.choice(["==", "==", "!=", *ORDERS, "exists", "in", "contains"])
    if op == "exists":
        return Test(subject, op)
    if op == "in":
        return Test(subject, op, tuple(rng.sample([1, 2, 0.3, Truth.TRUE], 2)))
    if op == "contains" or rng.random() < 0.3:
        return Test(subject, op, _scalar(rng, depth - 1))
    is_number = op in ORDERS or subject.steps[-1:] == (Move.TIME,)
    return Test(
        subject, op, rng.choice(NUMBERS if is_number else [*NUMBERS, "a", "b", "1", Truth.TRUE])
    )


def random_predicate(rng, depth=2):
    roll = rng.random()
    if depth and roll < 0.2:
        return Not(random_predicate(rng, depth - 1))
    if depth and roll < 0.5:
        join = all_of if roll < 0.42 else any_of
        return join(random_predicate(rng, depth - 1), random_predicate(rng, depth - 1))
    if rng.random() < 0.25:
        listed, _ = _list(rng, 1)
        return Test(listed.then(rng.choice([0, -1])) if rng.random() < 0.2 else listed, "exists")
    if rng.random() < 0.1:  # one element in two tests, which share the picks inside it
        listed, of = _list(rng, 0)
        return all_of(*(_test_of(rng, listed.then(-1, *_field(rng, of).steps), 0) for _ in "ab"))
    return _test_of(rng, _scalar(rng, 1), 1)


def random_rule(rng, name="r"):
    return Rule(name, ("t",), random_predicate(rng))


def _value(rng, depth):
    roll = rng.random()
    if depth and roll < 0.15:
        return [_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if depth and roll < 0.25:
        return _object(rng, depth - 1)
    return rng.choice(NUMBERS[:5] if rng.random() < 0.5 else SCALARS)


def _object(rng, depth=2):
    return {key: _value(rng, depth) for key in KEYS if rng.random() < 0.85}


def random_call(rng):
    """A call to `t`, with a past."""
    args, after = _object(rng), []
    for _ in range(rng.choice([0, 1, 2, 3, 4, 6])):
        status = rng.choice(["ok"] * 7 + ["failure", "refused", "unknown", "blocked"])
        result = rng.choice(
            [_object(rng)] * 6
            + [[_object(rng), _object(rng)], json.dumps(_object(rng)), "text", None, NO_RESULT]
        )
        own = rng.choice([args, args | {rng.choice(KEYS): 1}, _object(rng), _object(rng)])
        own = "{broken" if rng.random() < 0.02 else own
        after.append(
            Call(
                rng.choice(TOOLS),
                own,
                status,
                time=rng.choice(TIMES),
                result=NO_RESULT if status == "unknown" else result,
            )
        )
    context = {"cwd": rng.choice(["/p", "/p", "/"]), "home": "/home/user"}
    context |= {"now": "today" if rng.random() < 0.03 else rng.choice(TIMES[:2])}
    context |= {"env": _value(rng, 1)} if rng.random() < 0.8 else {}
    return Request("t", args, context, after=tuple(after))
