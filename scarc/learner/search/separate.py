"""The search on its own: a condition that tells two sets of calls apart."""

from collections import Counter
from collections.abc import Sequence

from scarc.learner.failures.causes import Cause
from scarc.learner.failures.error_text import Complaint
from scarc.learner.failures.evidence import Failure
from scarc.learner.search.fitting import Fitter
from scarc.learner.search.successes import pack
from scarc.learner.settings import DEFAULT, Settings
from scarc.rules.call import Call, Request
from scarc.rules.evaluator import blocks
from scarc.rules.model import Predicate, Rule, all_of
from scarc.secrets.scrub import scrub_call


def separate(
    blocked: Sequence[Request], allowed: Sequence[Request], settings: Settings = DEFAULT
) -> Predicate | None:
    """The shortest condition found that blocks all of `blocked` and none of `allowed`."""
    if not blocked:
        return None
    refusal = Complaint(Cause.DENIED, "", "")
    failures = [
        Failure(pack(call), scrub_call(call), refusal, False) for call in map(_call, blocked)
    ]
    fitter = Fitter(Counter(pack(_call(one)) for one in allowed), failures, settings)
    group = fitter.set_of(failures)
    parts = fitter.fit(failures[0], group, lambda draft: draft.failures == group)
    if parts is None:
        return None
    rule = Rule("separating", (), all_of(*parts), ("*",))
    is_right = all(blocks(rule, c) for c in blocked) and not any(blocks(rule, c) for c in allowed)
    return rule.condition if is_right else None


def _call(request: Request) -> Call:
    return Call(request.tool, request.args, context=dict(request.context or {}) or None)
