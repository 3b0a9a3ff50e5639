"""Where a rule goes beyond an edit of it. Proofs rely on this being all of those places.

Two versions of a long rule share nearly everything, and the shared part needs no proof. So the two
are walked side by side, and each difference becomes a short rule of its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from scarc.prover.proof.cells import Fact
from scarc.prover.proof.formula import Wish, cases
from scarc.prover.proof.lists import Search
from scarc.prover.proof.pattern_differences import pattern_beyond
from scarc.rules.alternatives import first_either
from scarc.rules.codec import canonical
from scarc.rules.evaluator import applies
from scarc.rules.model import (
    And,
    AnyPart,
    Either,
    Not,
    Or,
    Part,
    Predicate,
    Rule,
    Subject,
    Sum,
    Test,
    all_of,
    children,
    conjuncts,
    constants_of,
    map_children,
    subjects_in,
    uses_element,
)


def beyond(rule: Rule, other: Rule, search: Search) -> list[Rule]:
    """Short rules that block all that it does and the other does not, or more. Raises TooHard."""
    tools = tuple(tool for tool in rule.tools if not applies(other, tool))
    # Only a `*` can match the `*` of a pattern, and then it matches all that this stands for.
    patterns = tuple(
        one for one in rule.tool_patterns if not applies(other._replace(tools=()), one)
    )
    found = [rule._replace(tools=tools, tool_patterns=patterns)] if tools or patterns else []
    conditions = _conditions_beyond(rule.condition, other.condition, search)
    return [*found, *(rule._replace(condition=one) for one in dict.fromkeys(conditions))]


def _conditions_beyond(own: Predicate, other: Predicate, search: Search) -> Iterator[Predicate]:
    """An edit of an `a | b` changes every test of it, so each alternative is taken by itself."""
    if (edited := _edited_either(own, other)) is None:
        yield from _truer(canonical(own), canonical(other), search)
        return
    ours, theirs = edited
    for option in ours.alternatives:
        case = _with_option(own, ours, option)
        if option in theirs.alternatives:
            yield from _truer(case, _with_option(other, theirs, option), search)
        else:
            yield case
    # With no alternative present, a rule reads its first. The other rule may still have one.
    first = ours.alternatives[0]
    case = _with_option(own, ours, first)
    for option in theirs.alternatives:
        if option not in ours.alternatives or option == theirs.alternatives[0] != first:
            allowed = Wish(_with_option(other, theirs, option), holds=False).formula
            formulas = [Fact("present", first, False), Wish(case).formula, allowed]
            if next(search.cases(formulas), None):
                yield own


def _edited_either(own: Predicate, other: Predicate) -> tuple[Either, Either] | None:
    """The one `a | b` that each has and the other lacks, if a whole rule picks from it once."""
    roots = [{subject.root for subject in subjects_in(one)} for one in (own, other)]
    if any(isinstance(root, Sum) for root in roots[0] | roots[1]):
        return None
    ours, theirs = (
        [root for root in one - another if isinstance(root, Either)]
        for one, another in (roots, roots[::-1])
    )
    if len(ours) != 1 or len(theirs) != 1 or first_either(ours[0].alternatives[0]):
        return None
    is_per_element = any(uses_element(Subject((), one)) for one in (*ours, *theirs))
    return None if is_per_element else (ours[0], theirs[0])


def _with_option(condition: Predicate, either: Either, option: Subject) -> Predicate:
    def chosen(part: AnyPart) -> AnyPart:
        if isinstance(part, Subject) and part.root == either:
            return cast(AnyPart, chosen(option.then(*part.steps)))
        changed: AnyPart = map_children(part, chosen)
        return changed

    return canonical(chosen(condition))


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
    elif isinstance(own, Test) and isinstance(other, Test) and _are_patterns(own, other):
        part = pattern_beyond(str(own.operand), str(other.operand))
        if part is not None and _may_be_truer(own._replace(operand=part), other, search):
            yield all_of(own._replace(operand=part), Not(other))
    elif _may_be_truer(own, other, search):
        yield all_of(own, Not(other))


def _options(predicate: Predicate) -> tuple[Predicate, ...]:
    return predicate.parts if isinstance(predicate, Or) else (predicate,)


def _are_lists_of_values(own: Test, other: Test) -> bool:
    return own.subject == other.subject and all(
        test.op in ("==", "in") and constants_of(test.operand) for test in (own, other)
    )


def _are_patterns(own: Test, other: Test) -> bool:
    return own.subject == other.subject and all(
        test.op == "matches" and isinstance(test.operand, str) for test in (own, other)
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
