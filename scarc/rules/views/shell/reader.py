"""Reads a script into the simple commands that it would run."""

import re
from typing import NamedTuple

from scarc.rules.limits import MAX_DEPTH, MAX_INHERITED, MAX_REREADING, LimitExceeded
from scarc.rules.values import Json, SharedList, Undecided, text_of
from scarc.rules.views.shell import SHELL
from scarc.rules.views.shell.grammar import Script, Stage, parse_script
from scarc.rules.views.shell.words import BashSyntaxError
from scarc.rules.views.shell.wrappers import RUNNERS, commands_run_by

UNREADABLE = Undecided("the shell script is not valid bash")

_UNKNOWN_FIELDS = {name: UNREADABLE for name, one in SHELL.fields.items() if one.may_be_unreadable}
_LOOSE_WORD = re.compile(r"""[^\s'"`;&|<>()]+""")
_CLUSTER = re.compile(r"-([A-Za-z0-9]+)")


class _Streams(NamedTuple):
    """What a command inherits from its pipeline, its compound statement or its wrapper."""

    upstream: list[str]
    writes: list[str]
    stdin: str | None


_NO_STREAMS = _Streams([], [], None)


def read_script(text: str) -> list[Json]:
    commands = _Commands(len(text))
    commands.add_text(text, _NO_STREAMS, 0)
    return commands.found


def read_words(items: list[Json]) -> list[Json]:
    words = [text_of(item) for item in items if item is not None]
    commands = _Commands(sum(map(len, words)))
    commands.add_command(words, _NO_STREAMS, 0)
    return commands.found


class _Commands:
    __slots__ = ("_unread", "found")

    def __init__(self, length: int) -> None:
        self.found: list[Json] = []
        # Shells that share a here-document each read it, and each level of them multiplies that.
        self._unread = MAX_REREADING * max(length, 10_000)

    def add_text(self, text: str, streams: _Streams, depth: int) -> None:
        self._unread -= len(text)
        if self._unread < 0:
            raise LimitExceeded(
                f"the inner scripts are past the limit of {MAX_REREADING} times the script's size"
            )
        try:
            script = parse_script(text, depth)
        except BashSyntaxError:
            words = SharedList(dict.fromkeys([*_LOOSE_WORD.findall(text), *streams.writes]))
            for program in dict.fromkeys(_base_name(word.lstrip("\\")) for word in words):
                self.found.append({"program": program, "writes": words, **_UNKNOWN_FIELDS})
        else:
            self._add_script(script, streams, depth)

    def _add_script(self, script: Script, inherited: _Streams, depth: int) -> None:
        for pipeline in script:
            streams = inherited
            for stage in pipeline:
                start = len(self.found)
                fed = self._add_stage(stage, streams, depth)
                if stage is not pipeline[-1]:
                    programs = [c["program"] for c in self.found[start:] if c["program"]]
                    # `cat <<EOF | sh` feeds the document to the shell.
                    fed = fed if stage.words[:1] in (["cat"], ["tee"]) else None
                    streams = _Streams(_extended(streams.upstream, programs), inherited.writes, fed)

    def _add_stage(self, stage: Stage, streams: _Streams, depth: int) -> str | None:
        if stage.writes or stage.stdin is not None:
            stdin = streams.stdin if stage.stdin is None else stage.stdin
            streams = _Streams(streams.upstream, _extended(streams.writes, stage.writes), stdin)
        if stage.body:
            self._add_script(stage.body, streams, depth + 1)
        elif stage.words or stage.writes:
            self.add_command(stage.words, streams, depth)
        for inner in stage.substitutions:
            captured = _Streams(streams.upstream, [], None)
            if isinstance(inner, str):
                self.add_text(inner, captured, depth + 1)
            else:
                self._add_script(inner, captured, depth + 1)
        return streams.stdin

    def add_command(self, words: list[str], streams: _Streams, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise LimitExceeded(f"a shell script is nested past the limit of {MAX_DEPTH} levels")
        program = _base_name(words[0]) if words else None
        args = words[1:]
        flags, operands = _flags_and_operands(args)
        upstream, writes, stdin = streams
        self.found.append(
            {
                "program": program,
                "args": args,
                "flags": flags,
                "operands": operands,
                "writes": writes,
                "stdin": stdin,
                "upstream": upstream,
            }
        )
        for inner in commands_run_by(program, args, stdin) if program in RUNNERS else ():
            if isinstance(inner, str):
                left = streams._replace(stdin=None) if inner is stdin else streams
                self.add_text(inner, left, depth + 1)
            elif inner:
                self.add_command(inner, streams, depth + 1)


def _extended(inherited: list[str], more: list[str]) -> list[str]:
    """Many commands may inherit the result, so it is shared and its length is bounded."""
    names = SharedList(dict.fromkeys([*inherited, *more]))
    if len(names) > MAX_INHERITED:
        limit = f"the limit of {MAX_INHERITED:,}"
        raise LimitExceeded(f"a command's pipeline or redirections are past {limit} names")
    return names


def _flags_and_operands(args: list[str]) -> tuple[list[str], list[str]]:
    flags: list[str] = []
    operands: list[str] = []
    remaining = iter(args)
    for word in remaining:
        if word[:1] != "-":
            operands.append(word)
        elif word == "--":
            operands += [rest for rest in remaining if rest != "--"]
        elif word[1:2] == "-":
            flags.append(word.partition("=")[0])
        else:
            flags.append(word)
            if len(word) > 2 and (cluster := _CLUSTER.match(word)):
                flags += ["-" + letter for letter in cluster[1]]
    return flags, operands


def _base_name(word: str) -> str:
    return word.rpartition("/")[2]
