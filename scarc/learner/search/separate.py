"""The search on its own: a condition that tells two sets of calls apart."""

import math
from collections.abc import Sequence

from scarc.learner.failures.causes import Cause
from scarc.learner.failures.error_text import Complaint
from scarc.learner.failures.evidence import Failure
from scarc.learner.search.fitting import Fitter, Successes, fit_of
from scarc.learner.settings import DEFAULT, Settings
from scarc.rules.call import Call, Request
from scarc.rules.evaluator import blocks
from scarc.rules.model import Predicate, Rule


def separate(
    blocked: Sequence[Request], allowed: Sequence[Request], settings: Settings = DEFAULT
) -> Predicate | None:
    """The shortest condition found that blocks all of `blocked` and none of `allowed`."""
    if not blocked:
        return None
    failures = [Failure(_call(one), -1, Complaint((Cause.DENIED,))) for one in blocked]
    successes = Successes(dict(enumerate(map(_call, allowed))), {})
    fitter = Fitter(successes, failures, settings._replace(margin=math.inf))
    found = [
        (answer, space.pool)
        for space in fitter.searches(0, range(len(failures)), -math.inf)
        for answer in space.answers
        if not answer.missed
    ]
    if not found:
        return None
    best, pool = max(found, key=lambda pair: pair[0].rank)
    rule = Rule("separating", (), fit_of(pool, best, best.parts).condition, ("*",))
    is_right = all(blocks(rule, c) for c in blocked) and not any(blocks(rule, c) for c in allowed)
    return rule.condition if is_right else None


def _call(request: Request) -> Call:
    return Call(request.tool, request.args, context=dict(request.context or {}) or None)
