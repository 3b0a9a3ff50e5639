"""Where a rule goes beyond an edit of it. Proofs rely on this being all of those places.

Two versions of a long rule share nearly everything, and the shared part needs no proof. So the two
are walked side by side, and each difference becomes a short rule of its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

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


class _Piece(NamedTuple):
    """Where only the one rule blocks, `condition` is not false and `exemption` is true."""

    condition: Predicate
    exemption: Test | None = None

    def beside(self, *parts: Predicate) -> _Piece:
        return self._replace(condition=all_of(self.condition, *parts))


def beyond(rule: Rule, other: Rule, search: Search) -> list[Rule]:
    """Short rules that block all that it does and the other does not, or more. Raises TooHard."""
    tools = tuple(tool for tool in rule.tools if not applies(other, tool))
    # Only a `*` can match the `*` of a pattern, and then it matches all that this stands for.
    patterns = tuple(
        one for one in rule.tool_patterns if not applies(other._replace(tools=()), one)
    )
    found = [rule._replace(tools=tools, tool_patterns=patterns)] if tools or patterns else []
    pieces = dict.fromkeys(_pieces_beyond(rule.condition, other.condition, search))
    conditions = (piece.condition for piece in pieces if _may_differ(piece, search))
    return [*found, *(rule._replace(condition=one) for one in dict.fromkeys(conditions))]


def _pieces_beyond(own: Predicate, other: Predicate, search: Search) -> Iterator[_Piece]:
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
            yield _Piece(case)
    # With no alternative present, a rule reads its first. The other rule may still have one.
    first = ours.alternatives[0]
    case = _with_option(own, ours, first)
    for option in theirs.alternatives:
        if option not in ours.alternatives or option == theirs.alternatives[0] != first:
            allowed = Wish(_with_option(other, theirs, option), holds=False).formula
            formulas = [Fact("present", first, False), Wish(case).formula, allowed]
            if next(search.cases(formulas), None):
                yield _Piece(own)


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


def _truer(
    own: Predicate, other: Predicate, search: Search, is_negated: bool = False
) -> Iterator[_Piece]:
    """Conditions that imply `own`.

    Under a pick that makes it truer than `other`, one of them is as true as `own and not other`.
    If `is_negated`, `own` lets the other rule's call through, which it does only where it is true.
    """

    def changed_test(test: Test, *rest: Predicate) -> _Piece:
        return _Piece(all_of(test, *rest), test if is_negated else None)

    if own == other:
        return
    if isinstance(own, Not) and isinstance(other, Not):
        yield from (one.beside(own) for one in _truer(other.part, own.part, search, not is_negated))
    elif isinstance(own, And) or (isinstance(other, And) and not isinstance(own, Or)):
        parts = conjuncts(own)
        for missing in (one for one in conjuncts(other) if one not in parts):
            changed = [one for one in parts if one not in conjuncts(other)]
            if (partner := _most_like(missing, changed)) is None:
                yield _Piece(all_of(own, Not(missing)))
                continue
            rest = [one for one in parts if one != partner]
            yield from (one.beside(*rest) for one in _truer(partner, missing, search, is_negated))
    elif isinstance(own, Or) or isinstance(other, Or):
        for extra in (one for one in _options(own) if one not in _options(other)):
            partner = _most_like(
                extra, [one for one in _options(other) if one not in _options(own)]
            )
            if partner is None:
                yield _Piece(extra)
            else:
                yield from _truer(extra, partner, search, is_negated)
    elif isinstance(own, Test) and isinstance(other, Test) and _are_lists_of_values(own, other):
        if added := [v for v in constants_of(own.operand) if v not in constants_of(other.operand)]:
            yield changed_test(Test(own.subject, "in", tuple(added)))
    elif isinstance(own, Test) and isinstance(other, Test) and _are_patterns(own, other):
        part = pattern_beyond(str(own.operand), str(other.operand))
        if part is not None and _may_be_truer(own._replace(operand=part), other, search):
            yield changed_test(own._replace(operand=part), Not(other))
    elif _may_be_truer(own, other, search):
        yield _Piece(all_of(own, Not(other)))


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
    return any(
        _may_hold(search, Wish(one, decided), Wish(another, decided, False))
        for one, another in _paired_cases(own, other)
        for decided in (True, False)
    )


def _may_differ(piece: _Piece, search: Search) -> bool:
    """An exemption changes nothing if it is only true of calls that the rule never blocks."""
    return piece.exemption is None or any(
        _may_hold(search, Wish(condition), Wish(exemption, decided=True))
        for condition, exemption in _paired_cases(piece.condition, piece.exemption)
    )


def _paired_cases(one: Predicate, other: Predicate) -> Iterable[tuple[Predicate, ...]]:
    """Each `a | b` is taken the same way in the two, as a rule takes it in all of its tests."""
    return dict.fromkeys(_options(conjuncts(case)[-1]) for case in cases(Or((one, other))))


def _may_hold(search: Search, *wishes: Wish) -> bool:
    return next(search.cases([wish.formula for wish in wishes]), None) is not None


def _most_like(part: Predicate, among: Sequence[Predicate]) -> Predicate | None:
    own = set(_parts(part))

    def likeness(one: Predicate) -> float:
        theirs = set(_parts(one))
        return len(own & theirs) / len(own | theirs)

    best = max(among, key=likeness, default=None)
    return best if best is not None and likeness(best) else None


def _parts(part: Part) -> Iterator[Part]:
    yield part
    for child in children(part):
        yield from _parts(child)
