"""Which of a search's answers becomes the rule, and which further tests keep it narrow."""

from collections.abc import Sequence
from math import log2

from scarc.learner.candidates.candidate import MANY, Candidate, Pool
from scarc.learner.candidates.knowledge import WORDS
from scarc.learner.candidates.table import Rows
from scarc.learner.failures.causes import Cause
from scarc.learner.search.score import BLOCKS_FROM
from scarc.learner.search.space import Scored, SearchSpace

_MOST_TESTS = 5
_SURPRISING = 4  # failures, which seldom share a value by chance
_FAR_BETTER = 20  # bits
_FAILURES_A_CONTRADICTION = 8


def best_of(answers: Sequence[Scored]) -> Scored:
    return max(answers, key=lambda one: one.rank)


def what_is_named(space: SearchSpace, answers: Sequence[Scored]) -> Scored | None:
    """What the errors name, where the best answer ignores it and may well be an accident.

    It may be if it explains few of the failures, or is a count or a past that denials share.
    """
    best = best_of(answers) if answers else None
    if best is None or any(part.clues for part in best.parts):
        return None
    is_guess = any(part.direction or part.place.fact for part in best.parts)
    is_shared = is_guess and space.pool.causes == (Cause.DENIED,)
    named = [
        one
        for one in space.singles
        if one.parts[-1].is_mentioned
        and space.is_allowed(one)
        and one.posterior.confidence >= BLOCKS_FROM
        if best.missed > 1 / 2 or (is_shared and one.is_list and one.runs >= best.runs)
    ]
    return best_of(named) if named else None


def contradicted(space: SearchSpace, answers: Sequence[Scored]) -> Scored | None:
    """A test that blocks a few successes, and explains far more than any answer.

    The policy may have come in partway through the log. No small rules are fitted around that.
    """
    rank = max((answer.rank for answer in answers), default=0) + _FAR_BETTER
    runs = max((answer.runs for answer in answers), default=0)
    found = [
        one
        for one in space.singles
        if one.rank > rank and one.runs > runs
        if 0 < space.pool.successes.count(one.successes) * _FAILURES_A_CONTRADICTION <= one.runs
    ]
    return best_of(found) if found else None


def most_general(space: SearchSpace) -> Scored:
    """The best answer. A list catches no new value, so it yields to a cause of most of it."""
    best = best_of(space.answers)
    general = [one for one in space.answers if best.is_list and _stands_for(one, best, space.pool)]
    return best_of(general or [best])


def _stands_for(general: Scored, listed: Scored, pool: Pool) -> bool:
    """Where the errors name the listed values, the cause must be about those values."""
    named = {clue for part in listed.parts if part.values > 1 for clue in part.clues}
    return (
        not general.is_list
        and general.runs > 1
        and 2 * pool.failures.count(general.failures) > pool.failures.count(listed.failures)
        and general.posterior.confidence >= BLOCKS_FROM
        and (not named or any(named & part.clues.keys() for part in general.parts))
    )


def narrowed(best: Scored, space: SearchSpace, margin: float) -> list[Candidate]:
    """Where another condition explains the same failures nearly as well, the rule needs both."""
    parts, rows, table = list(best.parts), best.failures, space.pool.failures
    is_named = any(part.is_named for part in parts)
    is_mentioned = all(part.is_mentioned for part in parts)
    for rival in sorted(space.answers, key=lambda one: -one.rank):
        topics = {topic for part in parts for topic in _topics(part)}
        new = [part for part in rival.parts if topics.isdisjoint(_topics(part))]
        if (
            rival.rank > best.rank - margin
            and (best.is_list or not rival.is_list)
            and (not is_named or all(part.is_named for part in new))
            and (not is_mentioned or all(part.is_mentioned for part in new))
            and not any(part.is_presence and not part.is_mentioned for part in new)
            and table.ends(rival.failures & rows) == table.ends(rows)
            and len(parts) + len(new) <= _MOST_TESTS
            and not any(part.place.fact for part in (*new, *parts))
        ):
            parts, rows = parts + new, rows & rival.failures
    parts += _only_writes(parts, rows, space.pool) + _own_table(parts, rows, space.pool)
    return parts + _coincidence(parts, rows, space)


def _coincidence(parts: Sequence[Candidate], rows: Rows, space: SearchSpace) -> list[Candidate]:
    """With few successes, what all the failures share and they seldom do is likely to matter."""
    pool = space.pool
    draws = min(space.draws(rows)[0], pool.failures.distinct(pool.failures.numbers(rows)))
    total = len(pool.successes.calls)
    is_known = total >= MANY and Cause.UNEXPLAINED not in pool.causes
    is_told = draws < _SURPRISING and any(part.is_named for part in parts)
    if is_known or is_told or any(part.place.fact for part in parts):
        return []
    topics = {topic for part in parts for topic in _topics(part)}

    def odds(one: Candidate) -> float:
        return one.bits + draws * log2((total + 2) / (pool.successes.count(one.successes) + 1))

    shared = [
        one
        for one in pool.found.values()
        if one.failures & rows == rows and one.values == 1 and not (one.direction or one.place.fact)
        if one.place.kind not in ("prose", "incidental", "text")
        if not one.is_presence
        if total < MANY or one.place.key in WORDS["operation_keys"]
        if 2 * pool.successes.count(one.successes) < total
        if {*one.place.parents} <= {*parts} and topics.isdisjoint(_topics(one))
    ]
    return [one for one in sorted(shared, key=odds)[-1:] if draws > 1 and odds(one) > 0]


def _only_writes(parts: Sequence[Candidate], rows: Rows, pool: Pool) -> list[Candidate]:
    """Where every call that was denied is a write, reading may well be allowed."""
    is_proof = pool.failures.count(rows) > 1 or not any(part.is_named for part in parts)
    if Cause.DENIED not in pool.causes or not is_proof:
        return []
    families = [
        one
        for one in pool.found.values()
        if one.family and one.failures & rows == rows and not one.place.parents
    ]
    widest = max(families, key=lambda one: one.family, default=None)
    is_implied = any(part.place.kind == "sql.targets" for part in parts)
    is_tested = widest and any(part.place.column == widest.place.column for part in parts)
    return [widest] if widest and not is_implied and not is_tested else []


def _own_table(parts: Sequence[Candidate], rows: Rows, pool: Pool) -> list[Candidate]:
    """What one table asks of a row's fields says nothing of another table's."""
    keys = WORDS["scope_keys"]
    is_field = any(part.is_mentioned and part.place.subject.steps[1:] for part in parts)
    if not is_field or Cause.UNSUPPORTED in pool.causes or any(p.place.key in keys for p in parts):
        return []
    return [
        one
        for one in pool.found.values()
        if keys.intersection(one.place.subject.steps) and ("value.selector", 1) in one.features
        if one.values == 1 and one.failures & rows == rows
    ]


def _topics(part: Candidate) -> set[object]:
    """What a test is about: its value, however that is viewed, and what the error says of it."""
    root, steps = part.place.subject.root, part.place.subject.steps
    return {(root, *(step for step in steps if isinstance(step, str | int))), *part.clues}
