"""Tests on one command of a script."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from scarc.learner.candidates import allowed, locations, values
from scarc.learner.candidates.candidate import FEW, Candidate, Place, Pool
from scarc.learner.candidates.knowledge import WORDS, name_parts, spellings
from scarc.learner.failures.causes import Cause
from scarc.learner.weights import once
from scarc.rules.model import Move, Not, Test, all_of
from scarc.rules.values import Json

Command = Mapping[str, Json]

_BARE_WORD = re.compile(r"[a-z][a-z0-9]+(?:[-:_][a-z]+)*")
_PLAIN = WORDS["everyday_programs"] | WORDS["file_programs"] | {"sudo", "doas", "ssh", "kill"}
_LONGEST_SUBCOMMAND = 4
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
    is_blamed = any(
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
            step := values.equal(pool, place, word, (), partial(spellings, program), breadth)
        ) is None:
            break
        found += (step,)
    if Cause.NO_PROGRAM in pool.causes:
        _not_on_the_path(pool, scope, command)
    if Cause.REFUSED in pool.causes and command is _innermost(script):
        _as_it_was_run(pool, scope, command, found)
    return found


def flags(pool: Pool, scope: Place, command: Command) -> None:
    place = scope.then("flags", Move.EACH)._replace(kind="shell.flags")
    for flag in command["flags"]:
        _flag(pool, place, command["program"], flag)
    line = scope.then("line")._replace(kind="shell.line")
    for flag, value in re.findall(r" (-[\w-]+)[ =](?=(\S+))", command["line"]):
        if pool.mentions.names(value):
            heads = scope.parents[: 1 if value == command["subcommand"] else None]
            allowed.closed_after(
                pool, line._replace(key=flag, parents=heads), value, f" {flag}[ =]", r"\s"
            )
    among = pool.within(place)[0]
    for flag, rows in pool.successes.column(place.column).values.items() if among else ():
        is_usual = pool.successes.count(among) >= FEW or pool.mentions.names(flag)
        if rows & among == among and flag not in command["flags"] and is_usual:
            pool.add(
                place,
                Not(Test(place.subject, "==", flag)),
                lambda table, flag=flag: table.rows & ~values.holding(table, place, [flag]),  # type: ignore[misc]
                once("test.absent"),
                named="value" if pool.mentions.names(flag) else "",
                about=flag,
                is_about_absence=True,
            )


def _flag(pool: Pool, place: Place, program: str, flag: str) -> Candidate | None:
    same = spellings(program, flag)
    is_risky = not WORDS["risky_flags"].isdisjoint(same) and (len(flag) > 2 or len(same) > 1)
    is_risky = is_risky and program not in WORDS["reporters"]
    return values.equal(
        pool, place, flag, once("value.risky" if is_risky else ""), partial(spellings, program)
    )


def _not_on_the_path(pool: Pool, scope: Place, command: Command) -> None:
    """The same name may still work with its folder, or behind a launcher that has its own."""
    place, via = scope.then("executable")._replace(kind="shell.program"), scope.then("via").subject
    name = command["executable"]
    if pool.mentions.names(name) or name == pool.mentions.speaker:
        pool.add(
            place,
            all_of(Test(place.subject, "==", name), Not(Test(via, "exists"))),
            lambda table: values.holding(table, place, [name]) & ~table.column(via).present,
            once("test.equals"),
            named="stated",
            about=name,
            fits=[Cause.NO_PROGRAM],
        )


def _innermost(script: Sequence[Command]) -> Command:
    """The command that a script is for."""

    def rank(command: Command) -> tuple[bool, ...]:
        program, words = command["program"], subcommand_of(command)
        return (
            bool(words or _risky_flags(command)) or program not in WORDS["everyday_programs"],
            not any(program in (other["via"] or ()) for other in script),
            program in WORDS["risky_programs"] or not WORDS["risky_verbs"].isdisjoint(words),
        )

    return max(reversed(script), key=rank)


def _risky_flags(command: Command) -> list[str]:
    known = ((flag, spellings(command["program"], flag)) for flag in command["flags"])
    return [f for f, same in known if (same[1:] or f[2:]) and WORDS["risky_flags"] & {*same}]


def _verbs_given(command: Command) -> list[str]:
    """What an option tells the program to do, as in `-X DELETE`."""
    given = (one for one in command["args"] if one not in command["positionals"])
    return [one for one in given if one.isupper() and one.lower() in WORDS["risky_verbs"]]


def _chosen_flags(pool: Pool, command: Command) -> list[str]:
    """A person types a flag for a reason, unless the subcommand is drastic without it."""
    flags, words = command["flags"], subcommand_of(command)
    named = [one for one in flags if one[3:] and pool.mentions.names(one.lstrip("-"))]
    is_drastic = command["program"] != "git" and not WORDS["risky_verbs"].isdisjoint(words)
    return named or _risky_flags(command) or ([] if is_drastic else flags)


def _as_it_was_run(
    pool: Pool, scope: Place, command: Command, found: tuple[Candidate, ...]
) -> None:
    """With nothing else to go on, a refusal is about the subcommand and what makes it drastic."""
    parts = [*found, *filter(None, _drastic_parts(pool, scope, command, found))]
    successes, failures = pool.within(scope._replace(parents=tuple(parts)))
    condition = all_of(*(part.predicate for part in parts))
    clues = {clue: features for part in parts for clue, features in part.clues.items()}
    pool.found[condition, tuple(parts)] = Candidate(
        condition, found[0].place, successes, failures, (), clues, "fits.refused"
    )


def _drastic_parts(
    pool: Pool, scope: Place, command: Command, parents: tuple[Candidate, ...]
) -> Iterator[Candidate | None]:
    place = scope.then("operands", Move.EACH)._replace(kind="shell.operands", parents=parents)
    operands = command["positionals"][len(parents) - 1 :]
    if command["program"] in WORDS["file_programs"] and operands:
        yield locations.exactly(pool, place, operands[-1])
    elif pool.is_typed and (verbs := _verbs_given(command)):
        place = scope.then("args", Move.EACH)._replace(kind="shell.args", parents=parents)
        yield values.equal(pool, place, verbs[0])
    elif chosen := _chosen_flags(pool, command) if pool.is_typed else _risky_flags(command):
        place = scope.then("flags", Move.EACH)._replace(kind="shell.flags", parents=parents)
        yield _flag(pool, place, command["program"], chosen[0])
    else:
        yield from (
            values.equal(pool, place, one) for one in operands if one in WORDS["risky_values"]
        )
