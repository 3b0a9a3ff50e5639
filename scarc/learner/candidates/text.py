"""Tests on plain values and free text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from scarc.learner.candidates import priors
from scarc.learner.candidates.candidate import (
    NAMED_BONUS,
    Candidate,
    Clue,
    Incident,
    looks_generated,
    prior_bonus,
)
from scarc.learner.candidates.closed import closed_format, closed_list
from scarc.learner.failures.causes import Cause
from scarc.rules.model import Move, Not, Predicate, Subject, Test, all_of, any_of
from scarc.rules.patterns import escape, pattern_problem

_PART = re.compile(r"[^\W_]+")
_PREFIX = re.compile(r"[\w.-]+/|[A-Za-z][A-Za-z0-9]*[-_.:]")
_EXTENSION = re.compile(r"\.[a-z][a-z\d]{1,3}$")
_LEADING_CODE = re.compile(r"\+\d{1,3} ?|[A-Z]{2,4}(?=\d)")
_WORD = re.compile(r"[A-Za-z_]\w{2,}(?:\.[A-Za-z_]\w+)?", re.ASCII)
_PUNCTUATION = re.compile(r"[^\w\s]+(?: [^\w\s]+)?")
_BARE_URL = re.compile(r"""(?:^|\s)https?://[^\s"']*?([(&?\[*])""")
_MOST_WORDS = 16
_SCANNED = 4000
_COMPARED = 300


def value_tests(
    incident: Incident, subject: Subject, value: str, *, is_incidental: bool
) -> Iterator[Candidate]:
    """For a short value that names or chooses something."""
    key = incident.key_named_by_error(subject)
    named = incident.named_by_error(value)
    if incident.is_mistake and (key or named):
        yield from closed_format(incident, subject, value, key + named)
    if incident.is_mistake:
        yield from _malformed(incident, subject, value, key + named)
    worked = incident.table.column(subject).worked
    for found in _parts(incident, subject, value):
        # What every id begins with tells nothing.
        is_kind = value.startswith(found.needle) and found.needle.isalpha()
        is_common = worked and all(found.needle in one for one in worked)
        if not is_incidental or "/" in value or (is_kind and not is_common):
            yield found
    yield from _extension(incident, subject, value, key)
    yield from _leading_codes(incident, subject, value, key)
    if not is_incidental or "/" in value:
        yield from _closed_prefixes(incident, subject, value, key + named)
    if is_incidental:
        return
    yield from closed_list(incident, subject, value, key + named)
    if value in priors.HTTP_CHANGES:
        said = (("read-only", NAMED_BONUS),) if incident.mentions.says(priors.READ_ONLY) else ()
        yield Candidate(Test(subject, "in", priors.HTTP_CHANGES), 8, subject, key + named + said)
    bits = 4 + incident.rarity(subject) * (0.5 if named else 1) + 2 * (" " in value and not named)
    if value.lower() in priors.RISKY_VALUES and not incident.is_mistake:
        named += prior_bonus(value, 1 + 4 * incident.caution)
    yield Candidate(Test(subject, "==", value), bits, subject, key + named)


def _extension(
    incident: Incident, subject: Subject, value: str, explains: tuple[Clue, ...]
) -> Iterator[Candidate]:
    """For the name of an attachment or an upload, where successes end in a few known ways."""
    found = _EXTENSION.search(value)
    worked = list(islice(incident.table.column(subject).worked, _COMPARED))
    endings = [one[0] for one in map(_EXTENSION.search, worked) if one]
    is_new = found and found[0] not in endings
    if found and is_new and 2 * len(endings) > len(worked) >= 4 * len(set(endings)):
        named = incident.named_by_error(found[0], found[0][1:], value)[:1]
        test = Test(subject, "like", f"**{found[0]}")
        yield Candidate(test, 4.5, subject, explains + named, needle=found[0])


def _leading_codes(
    incident: Incident, subject: Subject, value: str, explains: tuple[Clue, ...]
) -> Iterator[Candidate]:
    """The country of a phone number or an account, where successes keep to a few of them."""
    found = _LEADING_CODE.match(value)
    worked = list(incident.table.column(subject).worked)[:_COMPARED]
    if not found or len(worked) < 20:
        return
    code = found[0]
    if 6 * len({one[: min(3, len(code))] for one in worked}) < len(worked):
        for prefix in dict.fromkeys([code[:3], code] if code[-1].isdigit() else [code]):
            test, named = (
                Test(subject, "like", f"{prefix}*"),
                incident.named_by_error(prefix.strip()),
            )
            yield Candidate(test, 5 + len(prefix) / 10, subject, explains + named, needle=prefix)


def _malformed(
    incident: Incident, subject: Subject, value: str, explains: tuple[Clue, ...]
) -> Iterator[Candidate]:
    """The pattern that the error gives, or else a character that no success has."""
    pattern = incident.mentions.pattern
    if explains and pattern and pattern_problem(pattern, is_regex=True) is None:
        outside = all_of(Test(subject, "exists"), Not(Test(subject, "matches", pattern)))
        yield Candidate(outside, 2, subject, (*explains, ("pattern", NAMED_BONUS)))
    if len(incident.table.column(subject).worked) >= 20:
        for character in dict.fromkeys(re.findall(r"\W", value)):
            test = Test(subject, "contains", character)
            yield Candidate(test, 5, subject, explains, needle=character)


def _closed_prefixes(
    incident: Incident, subject: Subject, value: str, explains: tuple[Clue, ...]
) -> Iterator[Candidate]:
    """`registry.example/` of an image, `team-` of a namespace."""

    def prefix_of(value: str) -> str:
        found = _PREFIX.match(value)
        return found[0] if found else ""

    def among(subject: Subject, prefixes: list[str]) -> Predicate:
        return any_of(*(Test(subject, "like", f"{prefix}**") for prefix in prefixes))

    yield from closed_list(
        incident, subject, value, explains, kind_of=prefix_of, among=among, bits=11
    )


def _parts(incident: Incident, subject: Subject, value: str) -> Iterator[Candidate]:
    """`prod` of `prod_replica`, `certificate` of `certificate_8544743`."""
    star = "**" if "/" in value else "*"
    for found in list(_PART.finditer(value))[:6]:
        part = found[0]
        if part == value or len(part) < 2 or looks_generated(part):
            continue
        named = incident.named_by_error(part)
        if found.start() == 0:
            test = Test(subject, "like", f"{part if named else value[: found.end() + 1]}{star}")
        elif found.end() == len(value):
            test = Test(subject, "like", "**" + value[found.start() - 1 :])
        else:
            test = Test(
                subject, "contains", part if named else value[found.start() - 1 : found.end() + 1]
            )
        if re.search(r"[*?]", value):
            test = Test(subject, "contains", part)
        bits = 4.5 if named else 5.5 + (found.start() > 0) + 3 * incident.caution
        if found.start() == 0 and value[found.end() + 1 :][:1].isdigit():
            bits = min(bits, 3.9 + 3 * incident.caution)  # the rest is a version or a serial number
        if not named:
            is_inner = found.start() > 0 and found.end() < len(value)  # an ending is likelier
            bits += 6 * _variety(incident, subject) + 0.2 * is_inner
        if found.start() == 0 and not named and _come_in_families(incident, subject):
            bits, named = min(bits, 3.9 + 3 * incident.caution), incident.named_by_error(value)
        if part.lower() in priors.RISKY_VALUES and not named:
            named = prior_bonus(part, 1)
        yield Candidate(
            test, bits, subject, incident.key_named_by_error(subject) + named, needle=part
        )


def _first_part(value: str) -> str:
    found = _PART.search(value)
    return found[0] if found else ""


def _variety(incident: Incident, subject: Subject) -> float:
    """How often a success's value begins as no other's does."""
    starts: Counter[str] = Counter()
    for value, times in islice(incident.table.column(subject).worked.items(), _COMPARED):
        starts[_first_part(value)] += times
    return sum(times == 1 for times in starts.values()) / (starts.total() + 4)


def _come_in_families(incident: Incident, subject: Subject) -> bool:
    """Many values with a few beginnings, as `dev/…` and `ci/…`: a new beginning is the news."""
    worked = list(islice(incident.table.column(subject).worked, _COMPARED))
    return 0 < 4 * len(set(map(_first_part, worked))) <= len(worked)


def word_tests(incident: Incident, subject: Subject, text: str) -> Iterator[Candidate]:
    """A word of a long text. Prose shares words with any error, so a word must be rare to count."""
    is_any_error = incident.is_mistake or incident.cause is Cause.OVER_LIMIT
    if is_any_error and not incident.mentions.says(r"support|deprecat|contain"):
        return  # a program's error names what it was working on, which is seldom the mistake
    found = _WORD.findall(text[:_SCANNED])
    words = dict.fromkeys(part for word in found for part in (word, *word.split(".")))
    echoed = [word for word in words if incident.mentions.names(word)]
    texts = set(incident.table.column(subject).values_in(incident.group))
    shared = Counter(
        word for one in sorted(texts)[:20] for word in {*_WORD.findall(one[:_SCANNED])}
    )
    others = sorted(
        (w for w in words if shared[w] > 1 and w not in echoed), key=lambda w: -shared[w]
    )
    worked = "\n".join(one[:_SCANNED] for one in list(incident.table.column(subject).worked)[:50])
    others.sort(key=worked.__contains__)
    for word in (echoed + others)[:_MOST_WORDS]:
        if looks_generated(word) or len(word) < 3:
            continue
        is_a_name = word in incident.mentions.quoted or f"@{word}" in text or not word.isalpha()
        bits = (8 if word in echoed else 13) + 11 * incident.caution
        bits = 5.5 if is_a_name and word in echoed else bits
        test = Test(subject.then(Move.LOWER), "matches", rf"\b{escape(word.lower())}\b")
        yield Candidate(
            test, bits, (subject, "word"), incident.named_by_error(word), needle=word.lower()
        )


def spelling_tests(incident: Incident, subject: Subject, text: str) -> Iterator[Candidate]:
    """How a script is written, where the mistake is one that a parser would hide."""
    if incident.cause in (Cause.DENIED, Cause.OVER_LIMIT):
        return
    text = text[:_SCANNED]
    slot = subject.then(Move.SHELL), "program"  # a slip of the pen is one with any program
    for character in dict.fromkeys(_BARE_URL.findall(text)):
        test = Test(subject, "matches", rf"(?:^|\s)https?://[^\s\x22']*{escape(character)}")
        yield Candidate(test, 4, slot, needle=character)
    runs = dict.fromkeys(run for run in _PUNCTUATION.findall(text) if 1 < len(run) <= 6)
    for run in list(runs)[:_MOST_WORDS]:
        yield Candidate(Test(subject, "contains", run), 11, slot, needle=run)
    if text.startswith("```"):
        test = Test(subject, "matches", "^```")
        yield Candidate(test, 5, slot, needle="```")
