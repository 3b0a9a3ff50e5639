"""Tests that take out of a condition the few successes that it would block."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log2

from scarc.learner.candidates.candidate import Candidate, Pool
from scarc.learner.candidates.drawing import draw
from scarc.learner.candidates.table import Rows
from scarc.learner.failures.causes import Cause
from scarc.learner.failures.mentions import Mentions
from scarc.rules.model import Move, Not, Test
from scarc.secrets.scrub import scrub_call

_FORMS = ("test.", "at.")  # the features that say how long a test is
_VAGUE = ("prose", "incidental")


def exceptions(
    pool: Pool, parts: Sequence[Candidate], successes: Rows, failures: Rows
) -> Iterator[Candidate]:
    """Each negates a test that all these successes meet, and none of these failures.

    The tests are drawn from a success, just as a rule's are from a failure.
    """
    numbers = list(pool.successes.numbers(successes))
    call = pool.successes.calls[numbers[0]].call
    if scrub_call(call).args != call.args:
        return
    silence = [Mentions("", None)] * len(pool.successes.calls)
    mirror = Pool(pool.failures, pool.successes, silence, numbers[0], (Cause.RESTRICTED,))
    draw(mirror, reads_run=False)
    own = {part.predicate: part for part in parts}
    for one in mirror.found.values():
        is_plain = isinstance(one.predicate, Test) and one.values == 1 and not one.direction
        is_apart = one.failures & successes == successes and not one.successes & failures
        parents = [own.get(parent.predicate) for parent in one.place.parents]
        # One harmless path among a command's words must not excuse the others.
        is_loose = {Move.EACH, Move.PATH} <= {*one.place.subject.steps}
        is_vague = is_loose or one.place.kind in _VAGUE or ("value.particular", 1) in one.features
        if is_plain and is_apart and all(parents) and not is_vague:
            # It says little if successes meet it wherever they are.
            share = len(pool.successes.calls) / pool.successes.count(one.failures)
            form = (feature for feature in one.features if feature[0].startswith(_FORMS))
            yield replace(
                one,
                predicate=Not(one.predicate),
                place=one.place._replace(parents=(), key=""),
                successes=pool.successes.rows & ~one.failures,
                failures=pool.failures.rows & ~one.successes,
                features=(*form, ("test.exception", 1), ("at.choice", -log2(share))),
                clues={},
                fit="",
                alone=(),
                family=0,
            )
