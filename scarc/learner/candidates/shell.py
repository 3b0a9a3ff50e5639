"""Tests on shell scripts: programs, subcommands, flags, operands and what is piped or written."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from scarc.learner.candidates import priors
from scarc.learner.candidates.candidate import (
    NAMED_BONUS,
    Candidate,
    Incident,
    looks_generated,
    prior_bonus,
)
from scarc.learner.candidates.closed import one_of
from scarc.learner.candidates.places import URL, path_tests, url_tests
from scarc.learner.candidates.sql import sql_tests
from scarc.learner.failures.causes import Cause
from scarc.rules.model import Move, Subject, Test, any_of
from scarc.rules.values import Json
from scarc.rules.views.sql.reader import read_sql

_WORD = re.compile(r"[A-Za-z][\w:.-]*")
_A_PATH = r"""(?<![^\s'"`])[~.]{0,2}/[\w.]"""
_PROGRAM = re.compile(r"\w[\w.+-]*")
_PATH = re.compile(r"[\w.~/@+-]*[./~][\w.~/@+-]*")
_MOST_COMMANDS = 12
_MOST_WORDS = 12
_LITTLE_KNOWN = 0.8  # as an incident's caution


def shell_tests(
    incident: Incident, argument: Subject, commands: list[Json], text: str
) -> Iterator[Candidate]:
    view = argument.then(Move.SHELL)
    named = [command for command in commands if _is_program(incident, command)]
    named.sort(key=lambda command: not incident.mentions.names(command["program"]))
    programs = {command["program"] for command in named}
    for command in named[:_MOST_COMMANDS]:
        program = _program(incident, view, command)
        yield program
        yield from _same_job(incident, view, command["program"], program)
        if isinstance(command["args"], list) and incident.cause is not Cause.NO_PROGRAM:
            own = _without_wrapped(command, programs)
            yield from _Command(incident, argument, own, program, text).tests()


def _without_wrapped(command: Json, programs: set[str]) -> Json:
    """In `xargs -0 rm -f`, the words from `rm` on say nothing about `xargs`."""
    others = programs - {command["program"]}
    args = list(takewhile(lambda word: word not in others, command["args"]))
    operands = list(takewhile(lambda word: word not in others, command["operands"]))
    return command | {"args": args, "operands": operands}


def _is_program(incident: Incident, command: Json) -> bool:
    """In an unreadable script every word passes for one."""
    name = command["program"] or ""
    if not isinstance(command["args"], list):
        return name in priors.RISKY_PROGRAMS and incident.cause is Cause.DENIED
    return _PROGRAM.fullmatch(name) is not None


def _program(incident: Incident, view: Subject, command: Json) -> Candidate:
    name, clues = command["program"], incident.mentions
    test, slot = Test(view.then("program"), "==", name), (view, "program")
    if incident.cause is Cause.NO_PROGRAM:
        is_missing = clues.says(
            rf"(?<![\w-]){re.escape(name.lower())}\W*(?: is not rec|: \w* ?not|$)"
        )
        return Candidate(test, 3, slot, ((name, 4.0),) * is_missing, stands_alone=is_missing)
    if clues.says(rf"^\S*sh: .*bin/{re.escape(name.lower())}: "):  # the shell would not start it
        return Candidate(test, 2, slot, ((name, NAMED_BONUS),))
    # `tar: …` tells who is speaking, and not that `tar` is the trouble.
    is_speaker = name in clues.speakers
    named = () if is_speaker or incident.is_mistake else incident.named_by_error(name)
    bits = 3.0 if name in priors.RISKY_PROGRAMS else 5.0
    if named or is_speaker:
        bits = 2
    elif name in priors.EVERYDAY_PROGRAMS:
        bits = 6.5
    elif name in priors.SUITES:
        bits = 5.6
    is_staple = name in priors.EVERYDAY_PROGRAMS or name in priors.SUITES
    is_about_an_operand = (is_speaker and (is_staple or clues.says(r"/|'\S+'"))) or (
        name in priors.EVERYDAY_PROGRAMS and clues.says(_A_PATH)
    )
    needs_more = is_staple and not named and incident.caution > 0.2
    is_whole = not (_is_misused(incident, command) or is_about_an_operand or needs_more)
    return Candidate(test, bits, slot, named, stands_alone=is_whole)


def _is_misused(incident: Incident, command: Json) -> bool:
    """The error is about how the program was called, so the program itself is not to be banned."""
    if not incident.is_mistake:
        return False
    clues, name = incident.mentions, command["program"]
    if incident.cause is Cause.SYNTAX or name in clues.speakers or name in priors.EVERYDAY_PROGRAMS:
        return True
    return clues.says(r"option|flag|argument|usage") or any(map(clues.names, command["args"]))


def _same_job(
    incident: Incident, view: Subject, name: str, program: Candidate
) -> Iterator[Candidate]:
    """An error that speaks of the network, and not of `curl`, holds for `wget` too."""
    for programs, job in priors.SAME_JOB:
        if name in programs and not incident.mentions.names(name):
            test = Test(view.then("program"), "in", programs)
            named = (("job", 4.0),) if job.search(incident.mentions.text) else ()
            yield replace(program, predicate=test, bits=program.bits + 2, explains=named)


def _after(first: Candidate, found: Candidate) -> Candidate:
    return replace(found, parent=_after(first, found.parent) if found.parent else first)


def _as_the_point(found: Candidate) -> Candidate:
    """They share the clue, so a rule takes only the cheapest of them."""
    return replace(found, explains=found.explains + prior_bonus("argument", 0.9 * found.bits + 1))


class _Command:
    """The tests that go with one command's program."""

    def __init__(
        self, incident: Incident, argument: Subject, command: Json, program: Candidate, text: str
    ) -> None:
        self._incident = incident
        self._argument = argument
        self._view = argument.then(Move.SHELL)
        self._command = command
        self._name: str = command["program"]
        self._program = program
        self._text = text

    def tests(self) -> Iterator[Candidate]:
        subcommands = list(self._subcommands())
        flags, statements = list(self._flags()), list(self._statements())
        operands, sources = list(self._operands(skipping=len(subcommands))), list(self._sources())
        if not statements and self._needs_its_arguments():
            given = operands or subcommands[self._name in priors.SUITES :] or flags or sources
            yield from (_as_the_point(one) for one in given if one.lineage[0] is self._program)
        yield from (*subcommands, *flags, *statements, *operands)
        yield from self._pairs()
        yield from self._mentions([*subcommands, *flags])
        for target in self._command["writes"][:3]:
            if target != "/dev/null":
                for found in path_tests(self._incident, self._each("writes"), target):
                    yield replace(found, bits=found.bits + 1)
        yield from sources

    def _sources(self) -> Iterator[Candidate]:
        for source in dict.fromkeys(self._command["upstream"][-3:]):
            if source in self._incident.mentions.speakers:
                continue
            is_fetched = source in ("curl", "wget") and self._name.endswith("sh")
            named = self._incident.named_by_error(source) + prior_bonus("piped", 10) * is_fetched
            test = Test(self._each("upstream"), "==", source)
            yield Candidate(test, 2 if is_fetched else 7, test, named, self._program)

    def _mentions(self, found: list[Candidate]) -> Iterator[Candidate]:
        """Keeps a rule off unreadable scripts that worked, and that do not hold its words."""
        if self._incident.table.column(self._each("flags")).undecided:
            for one in found:
                if isinstance(test := one.predicate, Test):
                    words = test.operand if isinstance(test.operand, tuple) else (test.operand,)
                    mention = any_of(*(Test(self._argument, "contains", word) for word in words))
                    yield Candidate(mention, 1, mention, (), one, one.stands_alone)

    def _has_risky_subcommand(self) -> bool:
        return not priors.RISKY_SUBCOMMANDS.isdisjoint(self._command["operands"][:3])

    def _has_risky_flag(self) -> bool:
        return not priors.RISKY_FLAGS.isdisjoint(self._command["flags"])

    def _is_the_last_word(self, flag: str) -> bool:
        """Whoever refuses `docker compose down -v` may have nothing against it without `-v`."""
        is_judged = self._incident.is_verdict and self._incident.caution >= _LITTLE_KNOWN
        is_last = self._name in priors.SUITES and self._command["args"][-1] == flag
        return is_judged and is_last and not self._has_risky_flag()

    def _needs_its_arguments(self) -> bool:
        """Where little is known and nothing in a command is alarming, a rule stays close to it."""
        incident = self._incident
        if incident.caution < _LITTLE_KNOWN or not incident.is_verdict or self._program.is_named:
            return False
        is_alarming = self._name in priors.DRASTIC_PROGRAMS or self._has_risky_flag()
        return not is_alarming and not self._has_risky_subcommand()

    def _statements(self) -> Iterator[Candidate]:
        if self._name not in priors.SQL_CLIENTS:
            return
        for word in self._command["args"]:
            if " " in word and isinstance(statements := read_sql(word), list):
                for found in sql_tests(self._incident, self._each("args"), statements):
                    if isinstance(found.predicate, Test):
                        yield _after(self._program, found)

    def _each(self, field: str) -> Subject:
        return self._view.then(field, Move.EACH)

    def _subcommands(self) -> Iterator[Candidate]:
        """The words that say what is done, such as `s3 rm` after `aws`."""
        incident, parent = self._incident, self._program
        is_suite = self._name in priors.SUITES or self._name in priors.INTERPRETERS
        if not is_suite and self._name in priors.EVERYDAY_PROGRAMS | priors.FILE_PROGRAMS:
            return
        words = self._command["operands"][:3]
        last = next((n for n, word in enumerate(words) if word in priors.RISKY_SUBCOMMANDS), None)
        for depth, word in enumerate(words[: 2 if last is None else last + 1]):
            if not _WORD.fullmatch(word) or looks_generated(word):
                return
            named = incident.named_by_error(word)
            is_whole = bool(named) or not _is_misused(incident, self._command)
            bits = 2.5 if is_suite and (depth == 0 or last is not None) else 4 + depth
            if is_suite and (last is not None or (depth == 0 and incident.is_verdict)):
                named += prior_bonus(word, 3)
            elif is_suite and depth == 0:
                named += prior_bonus(word, 2 + 3 * incident.caution)
            if word == "run" and self._name in priors.LAUNCHERS:
                is_whole = False  # what is run is the point
            test = Test(self._each("operands"), "==", word)
            parent = Candidate(test, bits, test, named, parent, is_whole)
            yield parent

    def _flags(self) -> Iterator[Candidate]:
        incident, name = self._incident, self._name
        written = [word.partition("=")[0] for word in self._command["args"] if word[:1] == "-"]
        letters = [
            f"-{c}" for word in written if re.fullmatch(r"-[A-Za-z]{2,4}", word) for c in word[1:]
        ]
        flags = dict.fromkeys(written + ([] if name == "find" else letters))
        for flag in [flag for flag in flags if flag in self._command["flags"]][:_MOST_WORDS]:
            spellings = next((s for s in priors.FLAG_SPELLINGS.get(name, ()) if flag in s), (flag,))
            bare = [one.lstrip("-") for one in spellings]
            named = (
                incident.named_by_error(*spellings)[:1]
                or incident.named_by_error(*bare, bonus=5)[:1]
            )
            if flag in letters and not named:
                clusters = [word for word in written if flag[1] in word and word[1] != "-"]
                named = tuple((f"{c} {flag}", 6.0) for c, _ in incident.named_by_error(*clusters))
            is_named = bool(named)
            if (flag in priors.RISKY_FLAGS or len(spellings) > 1) and not incident.is_mistake:
                is_the_point = name == "find" or (
                    name in priors.SUITES and (incident.is_verdict or self._has_risky_subcommand())
                )
                named += prior_bonus(spellings[0], 5 if is_the_point else 2 + 3 * incident.caution)
            elif self._is_the_last_word(flag):
                named += prior_bonus(flag, 5)
            is_cluster = flag[1:2] != "-" and len(flag) > 2 and f"-{flag[1]}" in flags
            test = one_of(self._each("flags"), list(spellings))
            bits = 4 + 3 * is_cluster + (0 if is_named or not incident.is_mistake else 3)
            yield Candidate(test, bits, test, named, self._program)

    def _operands(self, skipping: int) -> Iterator[Candidate]:
        incident, args = self._incident, self._each("args")
        assignments = [word for word in self._command["args"] if word[:1] == "-" and "=" in word]
        if incident.is_mistake and incident.mentions.says(
            r"(?:unknown|unrecogni|invalid)\w* (?:opt|flag)"
        ):
            assignments = []  # the flag is wrong whatever its value
        for word in [*self._command["operands"][skipping:], *assignments][:_MOST_WORDS]:
            if URL.fullmatch(word):
                yield from self._on_any_program(url_tests(incident, self._each("operands"), word))
            elif _PATH.fullmatch(word) and not incident.is_mistake:
                yield from self._on_any_program(path_tests(incident, self._each("operands"), word))
            elif 0 < len(word) <= 40 and (word.isdigit() or not looks_generated(word)):
                value = word.rpartition("=")[2]
                named = incident.named_by_error(word, value)[:1]
                bits = 5 if named else 7.5
                if value in priors.RISKY_VALUES and not self._has_risky_flag():
                    named += prior_bonus(
                        value, 8 if incident.is_verdict else 3 + 5 * incident.caution
                    )
                test = Test(args, "==", word)
                yield Candidate(test, bits, test, named, self._program)

    def _on_any_program(self, found: Iterator[Candidate]) -> Iterator[Candidate]:
        """An operand's test is undecided in every unreadable script, so something must guard it."""
        for one in found:
            yield replace(one, bits=one.bits + 1, parent=self._program)
            literal = one.needle or next((clue for clue, _ in one.explains), "")
            is_speaker = self._name in self._incident.mentions.speakers
            if (
                (one.is_named or literal in priors.GUARDED_NAMES)
                and len(literal) > 2
                and literal in self._text
                and not is_speaker
            ):
                mention = Test(self._argument, "contains", literal)
                guard = Candidate(mention, 3.5, mention, stands_alone=False, needle=literal)
                yield replace(one, parent=guard)

    def _pairs(self) -> Iterator[Candidate]:
        """A flag and what follows it, as written, where the quoting or the order is the mistake."""
        if self._incident.cause is Cause.DENIED:
            return
        for flag in dict.fromkeys(self._command["flags"][:_MOST_WORDS]):
            found = re.search(rf"""(?<!\S){re.escape(flag)} (?:"[^"]*"|'[^']*'|\S+)""", self._text)
            if found and len(found[0]) <= 20 and not looks_generated(found[0]):
                test = Test(self._argument, "contains", found[0])
                named = self._incident.named_by_error(*found[0].split()[:2], flag[1:], bonus=3)[:1]
                yield Candidate(test, 7, test, named, self._program, needle=found[0])
