"""Where a rule goes beyond an edit of it. Proofs rely on this being all of those places.

Two versions of a long rule share nearly everything, and the shared part needs no proof. So the two
are walked side by side, and each difference becomes a short rule of its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scarc.prover.proof.formula import Wish, cases
from scarc.prover.proof.lists import Search
from scarc.rules.codec import canonical
from scarc.rules.evaluator import applies
from scarc.rules.model import (
    And,
    Not,
    Or,
    Part,
    Predicate,
    Rule,
    Test,
    all_of,
    children,
    conjuncts,
    constants_of,
)


def beyond(rule: Rule, other: Rule, search: Search) -> list[Rule]:
    """Parts of the rule that block all that it does and the other does not. Raises TooHard."""
    tools = tuple(tool for tool in rule.tools if not applies(other, tool))
    patterns = tuple(one for one in rule.tool_patterns if one not in other.tool_patterns)
    found = [rule._replace(tools=tools, tool_patterns=patterns)] if tools or patterns else []
    conditions = _truer(canonical(rule.condition), canonical(other.condition), search)
    return [*found, *(rule._replace(condition=one) for one in dict.fromkeys(conditions))]


def _truer(own: Predicate, other: Predicate, search: Search) -> Iterator[Predicate]:
    """Conditions that imply `own`.

    Under a pick that makes it truer than `other`, one of them is as true as `own and not other`.
    """
    if own == other:
        return
    if isinstance(own, Not) and isinstance(other, Not):
        yield from (all_of(own, one) for one in _truer(other.part, own.part, search))
    elif isinstance(own, And) or (isinstance(other, And) and not isinstance(own, Or)):
        parts = conjuncts(own)
        for missing in (one for one in conjuncts(other) if one not in parts):
            changed = [one for one in parts if one not in conjuncts(other)]
            if (partner := _most_like(missing, changed)) is None:
                yield all_of(own, Not(missing))
                continue
            rest = [one for one in parts if one != partner]
            yield from (all_of(one, *rest) for one in _truer(partner, missing, search))
    elif isinstance(own, Or) or isinstance(other, Or):
        for extra in (one for one in _options(own) if one not in _options(other)):
            partner = _most_like(
                extra, [one for one in _options(other) if one not in _options(own)]
            )
            yield from [extra] if partner is None else _truer(extra, partner, search)
    elif isinstance(own, Test) and isinstance(other, Test) and _are_lists_of_values(own, other):
        if added := [v for v in constants_of(own.operand) if v not in constants_of(other.operand)]:
            yield Test(own.subject, "in", tuple(added))
    elif _may_be_truer(own, other, search):
        yield all_of(own, Not(other))


def _options(predicate: Predicate) -> tuple[Predicate, ...]:
    return predicate.parts if isinstance(predicate, Or) else (predicate,)


def _are_lists_of_values(own: Test, other: Test) -> bool:
    return own.subject == other.subject and all(
        test.op in ("==", "in") and constants_of(test.operand) for test in (own, other)
    )


def _may_be_truer(own: Predicate, other: Predicate, search: Search) -> bool:
    """Each `a | b` is taken the same way in the two, as a rule takes it in all of its tests."""
    for case in cases(Or((own, other))):
        one, another = _options(conjuncts(case)[-1])
        for decided in (True, False):
            wishes = Wish(one, decided), Wish(another, decided, False)
            if next(search.cases([wish.formula for wish in wishes]), None):
                return True
    return False


def _most_like(part: Predicate, among: Sequence[Predicate]) -> Predicate | None:
    own = set(_pieces(part))

    def likeness(one: Predicate) -> float:
        theirs = set(_pieces(one))
        return len(own & theirs) / len(own | theirs)

    best = max(among, key=likeness, default=None)
    return best if best is not None and likeness(best) else None


def _pieces(part: Part) -> Iterator[Part]:
    yield part
    for child in children(part):
        yield from _pieces(child)
