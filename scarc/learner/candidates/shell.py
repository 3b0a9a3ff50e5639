"""Tests on one command of a script."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from scarc.learner.candidates import allowed, text, values
from scarc.learner.candidates.candidate import FEW, Candidate, Place, Pool
from scarc.learner.candidates.knowledge import WORDS, name_parts, spellings
from scarc.learner.candidates.table import Rows
from scarc.learner.failures.causes import BY_VALUE, Cause
from scarc.learner.weights import Features, once
from scarc.rules.model import Move, Not, Test, all_of
from scarc.rules.patterns import escape
from scarc.rules.values import Json

Command = Mapping[str, Json]

_BARE_WORD = re.compile(r"[a-z][a-z0-9]+(?:[-:_][a-z]+)*")
_PLAIN = WORDS["everyday_programs"] | WORDS["file_programs"] | {"sudo", "doas", "ssh", "kill"}
_LONGEST_SUBCOMMAND = 4
_LONGEST_NUMBER = 18  # digits
_SHELL = re.compile(r"(?:\S*/)?(?:ba|da|z)?sh: |\(eval\)|.*: -c: line")
_PROGRAM = re.compile(r"(?![A-Z][a-z]*$)[\w.+-]+")


def subcommand_of(command: Command) -> list[str]:
    """The words that choose what a program does: up to a verb that is known, or else two."""
    program, words = command["program"], list(command["positionals"] or ())
    script = words[:1] if program in WORDS["interpreters"] and "-c" not in command["flags"] else []
    if program in _PLAIN and not script:
        return []
    found = [*script]
    for word in words[len(script) : _LONGEST_SUBCOMMAND]:
        verbs = {*name_parts(word), *spellings(program, word)} & WORDS["risky_verbs"]
        if not _BARE_WORD.fullmatch(max(spellings(program, word), key=len)):
            break
        if found[len(script) :] and f" {found[-1]} {word}" not in command["line"]:
            break  # it follows a flag, whose value it may be
        found.append(word)
        if verbs:
            return found
    return found[:2]


def likeliest_first(pool: Pool, script: Sequence[Command]) -> list[Command]:
    """The commands that may have failed. None ran if the shell itself could not read them."""
    mentions = pool.mentions
    if Cause.SYNTAX in pool.causes and _SHELL.match(mentions.text):
        return []
    commands = [one for one in script if _PROGRAM.fullmatch(one["program"] or "")]  # not prose
    named = [
        c for c in commands if mentions.names(c["program"]) or c["program"] == mentions.speaker
    ]
    others = [one for one in commands if one not in named]
    if any(one["program"] == mentions.speaker for one in named):  # it failed, and says so itself
        return named
    if named:  # and so an everyday program beside it is not to blame
        others = [one for one in others if one["program"] not in WORDS["everyday_programs"]]
    return named + others


def heads(
    pool: Pool, scope: Place, command: Command, script: Sequence[Command]
) -> tuple[Candidate, ...]:
    """Draws the program and its subcommand, and gives them: its other tests need these."""
    program, words = command["program"], subcommand_of(command)
    is_risky = program in WORDS["risky_programs"]
    is_launcher = not is_risky and any(program in (other["via"] or ()) for other in script)
    own = once("value.risky" if is_risky else "", "value.launcher" if is_launcher else "")
    place = scope.then("program")._replace(kind="shell.program")
    own += _typo(pool, place, program)
    is_blamed = BY_VALUE.issuperset(pool.causes) or any(
        "://" in one or " " in one or pool.mentions.repeats(one)
        for one in command["operands"]
        if one not in words
    )
    # Alone, a test costs more than it does as the start of a longer one.
    blamed = once(
        "broad.blamed" if is_blamed and (not is_risky or program in WORDS["file_programs"]) else ""
    )
    breadth = blamed + once(
        "broad.everyday" if program in WORDS["everyday_programs"] else "",
        "broad.suite" if words and not is_risky else "",
    )
    head = values.equal(
        pool, place, program, own, lambda name: spellings("programs", name), breadth
    )
    if head is None:
        return ()
    found: tuple[Candidate, ...] = (head,)
    for at, word in enumerate(words):
        steps = ("positionals", at) if at else ("subcommand",)
        place = scope.then(*steps)._replace(kind="shell.subcommand", parents=found)
        breadth = blamed + once(
            "broad.everyday" if f"{program}:{word}" in WORDS["everyday_programs"] else "",
            "broad.suite" if words[at + 1 :] else "",
        )
        if (
            step := values.equal(
                pool, place, word, _typo(pool, place, word), partial(spellings, program), breadth
            )
        ) is None:
            break
        found += (step,)
    if Cause.NO_PROGRAM in pool.causes:
        _not_on_the_path(pool, scope, command)
    return found


def flags(pool: Pool, scope: Place, command: Command) -> None:
    place = scope.then("flags", Move.EACH)._replace(kind="shell.flags")

    def having(flag: str) -> Rows:
        return values.holding(pool.failures, place, [flag])

    for flag in command["flags"]:
        if flag[1:].isdecimal():  # a negative number, or a count
            text.pattern(pool, place, flag, r"^-\d", "characters")
            continue
        found = flag_of(pool, place, command["program"], flag)
        if found and found.is_named and found.successes:
            _leading(pool, scope, flag)
        if found and found.is_named and (wider := for_any_subcommand(pool, place, having(flag))):
            flag_of(pool, wider, command["program"], flag)
    wanted = [one for one in pool.mentions.pieces if re.fullmatch(r"--\w[\w-]+", one)]
    for flag in [one for one in wanted if one not in command["flags"]] or _usual_flags(pool, place):
        _without(pool, place, flag)
        if flag in wanted and (wider := for_any_subcommand(pool, place, ~having(flag))):
            _without(pool, wider, flag)
    for flag, value in re.findall(r" (-[\w-]+)[ =](?=(\S+))", command["line"]):
        line = scope.then("line")._replace(kind="shell.line", key=flag)
        if value == command["subcommand"]:  # which it was mistaken for
            line = line._replace(parents=line.parents[:1])
        line = for_any_subcommand(pool, line, having(flag)) or line
        if value.isdecimal():
            allowed.at_most_after(pool, line, int(value[:_LONGEST_NUMBER]), f" {flag}[ =]")
        elif pool.mentions.names(value):
            allowed.closed_after(pool, line, value, f" {flag}[ =]", r"\s")


def _leading(pool: Pool, scope: Place, flag: str) -> None:
    """A flag before any operand. A later one may be for the command that this one starts."""
    pool.add_pattern(
        scope.then("line")._replace(kind="shell.line"),
        rf"^\S+( [^a-zA-Z]\S*)* {escape(flag)}",
        once("test.equals", "test.embedded"),
        named="value",
        about=flag,
        fits=[Cause.UNSUPPORTED],
    )


def operand_count(pool: Pool, scope: Place, command: Command) -> None:
    """A command may read with one operand and write with two, as `git config` does."""
    at = len(command["positionals"]) - 1
    place = scope.then("positionals", at)._replace(kind="shell.count")
    if at >= len(scope.parents) and pool.successes.count(pool.within(place)[0]) >= FEW:
        test, features = Test(place.subject, "exists"), once("test.present")
        pool.add(place, test, lambda table: table.column(place.column).present, features)


def for_any_subcommand(pool: Pool, place: Place, failures: Rows) -> Place | None:
    """The place under the program alone, if some of these failures have another subcommand."""
    wider = place._replace(parents=place.parents[:1])
    return wider if failures & pool.within(wider)[1] & ~pool.within(place)[1] else None


def _usual_flags(pool: Pool, place: Place) -> list[str]:
    """Those that every success of the command has."""
    among = pool.within(place)[0]
    found = pool.successes.column(place.column).values.items()
    is_known = pool.successes.count(among) >= FEW
    return [flag for flag, rows in found if is_known and rows & among == among]


def _without(pool: Pool, place: Place, flag: str) -> None:
    is_named = pool.mentions.names(flag)
    is_asked_for = is_named and bool(re.search(r"requir|missing|must", pool.mentions.text))
    pool.add(
        place,
        Not(Test(place.subject, "==", flag)),
        lambda table: table.rows & ~values.holding(table, place, [flag]),
        once("test.absent"),
        named="value" if is_named else "",
        about=flag,
        fits=[Cause.INVALID] if is_asked_for else [],
        is_about_absence=True,
    )


def flag_of(pool: Pool, place: Place, program: str, flag: str) -> Candidate | None:
    same = spellings(program, flag)
    is_risky = not WORDS["risky_flags"].isdisjoint(same) and (len(flag) > 2 or len(same) > 1)
    is_risky = is_risky and program not in WORDS["reporters"]
    return values.equal(
        pool,
        place,
        flag,
        once("value.risky" if is_risky else ""),
        partial(spellings, program),
    )


def _typo(pool: Pool, place: Place, word: str) -> Features:
    """A name with the letters of one that works is a slip, which is seldom made twice."""
    worked = pool.successes.column(place.column).values
    letters = {*word}
    is_slip = word not in worked and any({*one} == letters for one in worked)
    return once("value.typo" if is_slip and Cause.DENIED not in pool.causes else "")


def _not_on_the_path(pool: Pool, scope: Place, command: Command) -> None:
    """The same name may still work with its folder, or behind a launcher that has its own."""
    place, via = scope.then("executable")._replace(kind="shell.program"), scope.then("via").subject
    name = command["executable"]
    if pool.mentions.names(name) or name == pool.mentions.speaker:
        pool.add(
            place,
            all_of(Test(place.subject, "==", name), Not(Test(via, "exists"))),
            lambda table: values.holding(table, place, [name]) & ~table.column(via).present,
            once("test.equals") + _typo(pool, scope.then("program"), name),
            named="stated",
            about=name,
            fits=[Cause.NO_PROGRAM],
        )
