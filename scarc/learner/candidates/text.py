"""Tests on plain values and free text."""

import re
from collections.abc import Iterator

from scarc.learner import lore
from scarc.learner.candidates.candidate import Candidate, Clue, Incident, hunch, looks_generated
from scarc.learner.candidates.closed import closed_format, closed_list
from scarc.learner.causes import Cause
from scarc.rules.model import Move, Predicate, Subject, Test, any_of
from scarc.rules.patterns import escape

_PART = re.compile(r"[^\W_]+")
_PREFIX = re.compile(r"[\w.-]+/|[A-Za-z][A-Za-z0-9]*[-_.:]")
_WORD = re.compile(r"[A-Za-z_]\w{2,}(?:\.[A-Za-z_]\w+)?", re.ASCII)
_PUNCTUATION = re.compile(r"[^\w\s]+(?: [^\w\s]+)?")
_BARE_URL = re.compile(r"""(?:^|\s)https?://[^\s"']*?([(&?\[*])""")
_MOST_WORDS = 16
_SCANNED = 4000


def value_tests(
    incident: Incident, subject: Subject, value: str, *, is_incidental: bool
) -> Iterator[Candidate]:
    """For a short value that names or chooses something."""
    key = incident.key_echo(subject)
    named = incident.echo(value)
    if incident.is_mistake and (key or named):
        yield from closed_format(incident, subject, value, key + named)
    worked = incident.table.column(subject).worked
    for found in _parts(incident, subject, value):
        # What every id begins with tells nothing.
        if not (is_incidental and worked and all(found.needle in one for one in worked)):
            yield found
    if not is_incidental or "/" in value:
        yield from _closed_prefixes(incident, subject, value, key + named)
    if is_incidental:
        return
    yield from closed_list(incident, subject, value, key + named)
    bits = 4 + incident.rarity(subject) * (0.2 if named else 1) + 2 * (" " in value and not named)
    if value.lower() in lore.RISKY_VALUES and not incident.is_mistake:
        named += hunch(value, 1 + 4 * incident.caution)
    yield Candidate(Test(subject, "==", value), bits, subject, key + named)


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
        named = incident.echo(part)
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
        if part.lower() in lore.RISKY_VALUES and not named:
            named = hunch(part, 1)
        yield Candidate(test, bits, subject, incident.key_echo(subject) + named, needle=part)


def word_tests(
    incident: Incident, subject: Subject, text: str, *, only_echoed: bool
) -> Iterator[Candidate]:
    """A word of a long text. Prose shares words with any error, so a word must be rare to count."""
    found = _WORD.findall(text[:_SCANNED])
    words = dict.fromkeys(part for word in found for part in (word, *word.split(".")))
    echoed = [word for word in words if incident.clues.names(word)]
    others = [] if only_echoed else [word for word in words if word not in echoed]
    for word in (echoed + others)[:_MOST_WORDS]:
        if looks_generated(word) or len(word) < 3:
            continue
        is_quoted = word in incident.clues.quoted or "." in word
        bits = 14 if word not in echoed else 5.5 if is_quoted else 8 + 6 * incident.caution
        test = Test(subject.then(Move.LOWER), "matches", rf"\b{escape(word.lower())}\b")
        yield Candidate(test, bits, (subject, "word"), incident.echo(word), needle=word.lower())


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
