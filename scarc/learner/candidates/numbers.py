"""Thresholds on numbers and lengths."""

import math
import re
from collections.abc import Iterable, Iterator

from scarc.learner.candidates.candidate import NAMED_BONUS, Candidate, Clue, Incident, prior_bonus
from scarc.learner.failures.causes import Cause
from scarc.rules.model import Move, Op, Subject, Test, constant
from scarc.rules.values import number_of

_EXCLUSIVE = (
    r"(?:(?<!not )be|is not) "
    r"(?:(?:less|fewer|lower|smaller|greater|more) than|below|under|[<>]) \W?"
)
_SIZE = re.compile(r"(\d+) ?(?:([kmg])i?b|k)\b")
_FEW = 20
_ENOUGH_VALUES = 4

STATED = "stated limit"


def finite(texts: Iterable[str]) -> list[float]:
    numbers = (number_of(text) for text in texts if len(text) < 30)
    return [float(one) for one in numbers if one is not None and math.isfinite(one)]


def thresholds(
    incident: Incident, subject: Subject, value: float, bits: float
) -> Iterator[Candidate]:
    """A limit that the error states, or else one at a failure's own value, for `loosened`."""
    clues = incident.mentions
    explains = incident.key_named_by_error(subject)
    if value in clues.numbers:
        explains += ((f"number {value}", 2.0),)
    is_limit = incident.cause is Cause.OVER_LIMIT
    if explains or is_limit or Move.LEN not in subject.steps:
        yield from _stated(incident, subject, value, bits, explains)
    if not incident.table.column(subject).worked:
        if incident.is_verdict and not clues.text and Move.LEN not in subject.steps:
            explains += prior_bonus(
                repr(subject), 8.5
            )  # nothing says that less would be refused too
        elif not (explains and is_limit):
            return
    if is_limit and not explains and any(number > 599 for number in clues.numbers):
        return  # the error measures something else, such as the size of a file
    bits += 3 * incident.caution
    explains += prior_bonus("limit", 2) if is_limit else ()
    others = sorted(set(finite(incident.table.column(subject).values_in(incident.group))))
    lower, higher = [n for n in others if n < value], [n for n in others if n > value]
    for bound in (value, *lower[:3], *lower[3:][-2:]):
        yield Candidate(Test(subject, ">=", constant(bound)), bits, subject, explains)
    if Move.LEN not in subject.steps:
        for bound in (value, *higher[-3:]):
            test = Test(subject, "<=", constant(bound))
            yield Candidate(test, bits + 2 * (value > 0), subject, explains)


def _stated(
    incident: Incident, subject: Subject, value: float, bits: float, explains: tuple[Clue, ...]
) -> Iterator[Candidate]:
    clues = incident.mentions
    worked = finite(incident.table.column(subject).worked)
    is_vague = incident.cause is not Cause.OVER_LIMIT and not explains
    for limit in dict.fromkeys([*clues.numbers, *_in_small_units(clues.text)]):
        written = re.escape(str(constant(limit)))
        if clues.says(rf"(?:^\W*|(?:http|status|code|error|errno|line)\W+){written}\b"):
            continue
        is_exclusive = clues.says(_EXCLUSIVE + written) and limit not in worked
        if limit == value and not is_exclusive:
            continue
        is_floor = limit > value or (limit == value and clues.says(r"greater|more than|>"))
        is_borne_out = _borders(worked, limit, is_floor=is_floor)
        is_said = explains and clues.says(r"least|min|greater|between|below|small|>")
        if is_floor and not (is_said or is_borne_out):
            continue
        op: Op = ("<=" if is_exclusive else "<") if is_floor else (">=" if is_exclusive else ">")
        # Of "between 1 and 100", the limit that was passed is the nearer one.
        distance = abs(value - limit) / (abs(value) + abs(limit) + 1)
        test = Test(subject, op, constant(limit))
        cost = min(bits + 4 * (is_vague and not is_borne_out), 8) - 1 + distance
        yield Candidate(test, cost, subject, (*explains, (STATED, NAMED_BONUS)))


def _in_small_units(error: str) -> Iterator[float]:
    """Tools take bytes and cents, and their errors speak of megabytes and dollars."""
    for size, prefix in _SIZE.findall(error):
        for kilo in (1000, 1024):
            yield float(size) * kilo ** ("kmg".index(prefix) + 1)
    for dollars, cents in re.findall(r"[$€£](\d+)\.(\d\d)\b", error):
        yield float(dollars + cents)


def _borders(worked: list[float], limit: float, *, is_floor: bool) -> bool:
    """The successes come close to a number and stop: it is a limit, in whatever words."""
    if len(worked) < _ENOUGH_VALUES:
        return False
    return limit <= min(worked) <= 1.5 * limit if is_floor else limit / 1.5 <= max(worked) <= limit


def loosened(test: Test, worked: list[float]) -> Test:
    """Moves a bound from a failure's value to a round number just past the successes."""
    sign = 1 if test.op == ">=" else -1
    failed = sign * float(test.operand)  # type: ignore[arg-type]
    below = sorted(sign * number for number in worked if sign * number < failed)
    if not below:
        return test
    top = low = below[-1]
    if sign < 0 and failed >= 0 > top:
        return Test(test.subject, "<" if failed else "<=", 0)
    if len(below) < _FEW or failed - top > 10 * (top - below[0]):
        low, high = (top + failed) / 2 if top <= 0 else math.sqrt(top * failed), failed
    else:
        high = min(failed, top + (top - below[-5]) * 0.75)
    bound = _roundest(low, high, failed)
    if all(number.is_integer() for number in (failed, *below)):
        bound = math.floor(bound)
    return Test(test.subject, ">" if sign > 0 else "<", constant(sign * bound))


def _roundest(low: float, high: float, excluded: float) -> float:
    for exponent in range(15, -7, -1):
        for step in (10.0**exponent, 10.0**exponent / 2):
            found = round(math.ceil(low / step) * step, 7)
            if low <= found <= high and found != excluded:
                return found
    return low
