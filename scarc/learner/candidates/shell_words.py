"""Tests on the words that one command is given."""

import re
from collections.abc import Iterator

from scarc.learner.candidates import (
    allowed,
    locations,
    numbers,
    scalars,
    shell,
    sql,
    text,
    values,
)
from scarc.learner.candidates.candidate import WIDEST, Place, Pool
from scarc.learner.failures.causes import POLICIES, STATES, Cause
from scarc.rules.model import Move

_NOT_THE_BRANCH = re.compile(r"^\w[^:]*:(?:refs/(?:heads/)?)?")


def draw(pool: Pool, scope: Place, command: shell.Command) -> None:
    """The command's program and subcommand are the scope's parents."""

    def each(name: str) -> Iterator[tuple[Place, str]]:
        place = scope.then(name, Move.EACH)._replace(kind=f"shell.{name}")
        return ((place, word) for word in list(command[name] or ())[:WIDEST])

    shell.flags(pool, scope, command)
    shell.operand_count(pool, scope, command)
    at = len(scope.parents) - 1
    for word in command["positionals"][at : at + 1]:
        pool.texts.append((scope.then("positionals", at)._replace(kind="shell.operands"), word))
    for at, word in enumerate(command["positionals"][:WIDEST]):
        numbers.of_a_word(pool, scope.then("positionals", at)._replace(kind="shell.number"), word)
    if "/" in command["executable"] and pool.mentions.repeats(command["executable"]):
        place = scope.then("executable")._replace(kind="shell.line", parents=())
        text.affixes(pool, place, command["executable"])
    for place, word in (*each("operands"), *each("writes")):
        if word in shell.subcommand_of(command):
            continue
        if (command["program"], command["subcommand"], place.kind) == (
            "git",
            "push",
            "shell.operands",
        ):
            values.equal(pool, place, word)
            text.affixes(pool, place, _NOT_THE_BRANCH.sub("", word))
            if word in command["positionals"][2:]:  # after the remote
                text.branch(pool, place, word)
            continue
        names = word, word.rstrip("/"), word.rpartition("/")[2]
        is_about = place.kind == "shell.writes" or any(map(pool.mentions.repeats, names))
        is_the_files = not (POLICIES | STATES).isdisjoint(pool.causes)
        anywhere = place._replace(parents=()) if is_the_files or "://" in word else place
        if scalars.URL.fullmatch(word):
            locations.url(pool, anywhere, word)
            line = scope.then("line")._replace(kind="shell.line")
            allowed.closed_after(pool, line, word, "://", r"/:\s")
        elif is_about and scalars.PATH.fullmatch(word):
            if Cause.DENIED not in pool.causes or word not in (command["changes"] or ()):
                locations.path(pool, anywhere, word)
        elif is_about:
            having = values.holding(pool.failures, place, [word])
            if wider := shell.for_any_subcommand(pool, place, having):
                values.equal(pool, wider, word)
        scalars.draw(pool, place, word)
    for place, word in each("changes"):
        if Cause.DENIED in pool.causes and pool.mentions.repeats(word):
            locations.path(pool, place._replace(parents=()), word)
    for place, word in each("args"):
        if sql.is_sql("", word):
            sql.verb_in(pool, place, word)
        elif word[:1] == "-" and word not in command["flags"] and pool.mentions.repeats(word):
            text.characters(pool, place, word)
    for name in ("upstream", "via", "env"):
        for place, word in each(name):
            if name == "upstream" or pool.mentions.names(word):
                values.equal(pool, place, word)
