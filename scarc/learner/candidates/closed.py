"""Closed lists: block whatever is not among the few values that are known to work."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator

from scarc.learner.candidates.candidate import Candidate, Clue, Incident, last_key, prior_bonus
from scarc.rules.model import Not, Predicate, Subject, Test, all_of
from scarc.rules.patterns import escape
from scarc.secrets.scrub import scrub

_MOST_VALUES = 12
_SEEN_EACH = 6  # successes a value, below which the list is probably not complete
_SETTLED = 200
_RUN = re.compile(r"([0-9]+)|([A-Za-z]+)|.", re.DOTALL)


def one_of(subject: Subject, values: list[str]) -> Predicate:
    if len(values) == 1:
        return Test(subject, "==", values[0])
    return Test(subject, "in", tuple(values))


def closed_list(
    incident: Incident,
    subject: Subject,
    value: str,
    explains: tuple[Clue, ...],
    *,
    bits: float = 10,
    kind_of: Callable[[str], str] = str,
    among: Callable[[Subject, list[str]], Predicate] = one_of,
) -> Iterator[Candidate]:
    """`kind_of` gives the part of a value that is listed, such as an address's domain."""
    worked = incident.table.column(subject).worked
    if kind_of is str and len(worked) > 4 * _MOST_VALUES:
        return
    kinds: Counter[str] = Counter()
    for one, times in worked.items():
        kinds[kind_of(one)] += times
        if len(kinds) > 4 * _MOST_VALUES:
            return
    clues = incident.mentions
    listed = clues.listed if kind_of is str and (explains or kinds.keys() & clues.listed) else []
    allowed = sorted({*kinds, *listed})
    if not allowed or kind_of(value) in allowed or "" in allowed:
        return
    if scrub(named_values := {last_key(subject): allowed}) != named_values:
        return
    named = tuple(clue for kind in allowed for clue in incident.named_by_error(kind, bonus=2))[:2]
    if listed:
        bits = 1
    elif _is_complete(kinds) or (len(named) == len(allowed) and clues.suggests_allow_list):
        bits = max(2, bits - 0.7 * math.log2(kinds.total() / len(kinds)))
        # That the first new value in hundreds should be refused is no chance.
        if kinds.total() >= _SETTLED and not clues.names(value):
            bits = max(2, bits - 2)
    else:
        return
    explains += named + (prior_bonus("allow-list", 3) if clues.suggests_allow_list else ())
    outside = all_of(Test(subject, "exists"), Not(among(subject, allowed)))
    yield Candidate(outside, bits, subject, explains)


def _is_complete(kinds: Counter[str]) -> bool:
    once = sum(times == 1 for times in kinds.values())
    enough = _SEEN_EACH * (len(kinds) + 1)
    return len(kinds) <= _MOST_VALUES and kinds.total() >= max(enough, 100 * once)


def closed_format(
    incident: Incident, subject: Subject, value: str, explains: tuple[Clue, ...]
) -> Iterator[Candidate]:
    """Every success is written one way, as dates are, and this value is not."""

    def among(subject: Subject, formats: list[str]) -> Predicate:
        return Test(subject, "matches", f"^(?:{'|'.join(formats)})$")

    worked = incident.table.column(subject).worked
    if len(worked) > _MOST_VALUES and len({_format_of(one) for one in list(worked)[:50]}) <= 2:
        yield from closed_list(incident, subject, value, explains, kind_of=_format_of, among=among)


def _format_of(value: str) -> str:
    return _RUN.sub(
        lambda run: r"\d+" if run[1] else "[A-Za-z]+" if run[2] else escape(run[0]), value[:40]
    )
