"""The test for a command that was refused with little to go on, as by `scarc never`."""

from collections.abc import Iterator, Sequence

from scarc.learner.candidates import locations, sql, values
from scarc.learner.candidates.candidate import Candidate, Place, Pool
from scarc.learner.candidates.knowledge import WORDS, spellings
from scarc.learner.candidates.shell import Command, flag_of, subcommand_of
from scarc.rules.model import Move, all_of


def innermost(script: Sequence[Command]) -> Command:
    """The command that a script is for."""

    def rank(command: Command) -> tuple[bool, ...]:
        program, words = command["program"], subcommand_of(command)
        return (
            _runs_its_input(command),
            bool(words or _risky_flags(command)) or program not in WORDS["everyday_programs"],
            not any(program in (other["via"] or ()) for other in script),
            program in WORDS["risky_programs"] or not WORDS["risky_verbs"].isdisjoint(words),
        )

    return max(reversed(script), key=rank)


def _runs_its_input(command: Command) -> bool:
    is_piped_to = command["upstream"] and not command["operands"]
    return bool(is_piped_to) and command["program"] in WORDS["interpreters"]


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


def draw(pool: Pool, scope: Place, command: Command) -> None:
    """The subcommand and what makes it drastic, or else the file that a plain program writes."""
    found, written = (
        scope.parents,
        command["writes"] or (command["program"] == "tee" and command["changes"]),
    )
    if written and command["program"] in WORDS["everyday_programs"] and not found[1:]:
        place = scope.then("changes", Move.EACH)._replace(kind="shell.changes", parents=())
        parts = list(filter(None, [locations.exactly(pool, place, written[0])]))
    else:
        parts = [*found, *filter(None, _drastic_parts(pool, scope, command, found))]
    if not parts:
        return
    successes, failures = pool.within(scope._replace(parents=tuple(parts)))
    condition = all_of(*(part.predicate for part in parts))
    clues = {clue: features for part in parts for clue, features in part.clues.items()}
    pool.found[condition, tuple(parts)] = Candidate(
        condition, parts[0].place, successes, failures, (), clues, "fits.refused"
    )


def _drastic_parts(
    pool: Pool, scope: Place, command: Command, parents: tuple[Candidate, ...]
) -> Iterator[Candidate | None]:
    place = scope.then("operands", Move.EACH)._replace(kind="shell.operands", parents=parents)
    operands = command["positionals"][len(parents) - 1 :]
    named = [one for one in operands if pool.is_typed and pool.mentions.names(one)]
    if _runs_its_input(command):
        place = scope.then("upstream", Move.EACH)._replace(kind="shell.upstream", parents=parents)
        yield values.equal(pool, place, command["upstream"][0])
    elif statements := [one for one in command["args"] if sql.is_sql("", one)]:
        yield sql.verb_in(
            pool, scope.then("args", Move.EACH)._replace(parents=parents), statements[0]
        )
    elif command["program"] in WORDS["file_programs"] and named and operands[-1] not in named:
        yield values.equal(pool, place, named[0])
    elif command["program"] in WORDS["file_programs"] and operands:
        yield locations.exactly(pool, place, operands[-1])
    elif pool.is_typed and (verbs := _verbs_given(command)):
        place = scope.then("args", Move.EACH)._replace(kind="shell.args", parents=parents)
        yield values.equal(pool, place, verbs[0])
    elif chosen := _chosen_flags(pool, command) if pool.is_typed else _risky_flags(command):
        place = scope.then("flags", Move.EACH)._replace(kind="shell.flags", parents=parents)
        yield flag_of(pool, place, command["program"], chosen[0])
    elif command["program"] in WORDS["everyday_programs"] and operands and not parents[1:]:
        yield locations.exactly(pool, place, operands[-1])
    else:
        yield from (
            values.equal(pool, place, one) for one in operands if one in WORDS["risky_values"]
        )
