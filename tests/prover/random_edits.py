"""Small random edits of the rules of `random_history`."""

from scarc.rules.amounts import amount_of
from scarc.rules.model import (
    ALWAYS,
    Move,
    Past,
    Subject,
    Test,
    all_of,
    any_of,
    children,
    map_children,
)
from tests.random_history import NUMBERS, ORDERS, TOOL_SETS, _argument, _test_of


def edited(rng, part):
    """A rule's condition after a small edit: of a cap, a window, a list, a filter or the tools."""
    places = [*_parts_of(part)]
    chosen = rng.choice([one for one in places if isinstance(one, Test) or _has_tools(one)])

    def changed(one):
        if one is not chosen:
            return map_children(one, changed)
        if _has_tools(one):
            return Subject(one.steps, Past(one.root.name, *rng.choice(TOOL_SETS)))
        subject, op, operand = one
        roll = rng.random()
        if roll < 0.25 or op in ("exists", "contains"):
            other = _test_of(rng, rng.choice([subject, _argument(rng)]), 0)
            is_whole_list = op == "exists" and other.subject is subject
            return ALWAYS if is_whole_list else rng.choice([all_of, any_of])(one, other)
        if op == "in":
            return Test(subject, op, (*operand[: rng.choice([1, 2])], rng.choice(NUMBERS)))
        if isinstance(operand, Subject) and operand.steps[-1:] == (Move.PATH,):
            return Test(operand, op, subject)
        if roll < 0.55:
            return Test(subject, rng.choice(ORDERS if op in ORDERS else ["==", "!="]), operand)
        if isinstance(operand, Subject):
            span = rng.choice([1, 3600])
            return Test(subject, op, amount_of([operand, span], rng.choice("+-")))
        return Test(subject, op, rng.choice([*NUMBERS, 3600]))

    return changed(part)


def _parts_of(part):
    yield part
    for child in children(part):
        yield from _parts_of(child)


def _has_tools(part):
    return isinstance(part, Subject) and isinstance(part.root, Past)
