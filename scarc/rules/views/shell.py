"""The `shell` view: every simple command that a script would run."""

import re

from scarc.rules.limits import MAX_DEPTH, MAX_PIPELINE, LimitExceeded
from scarc.rules.values import Json, SharedList, Undecided, text_of
from scarc.rules.views.bash_grammar import Script, parse_script
from scarc.rules.views.bash_words import BashSyntaxError
from scarc.rules.views.wrappers import RUNNERS, commands_run_by

UNREADABLE = Undecided("the shell script is not valid bash")

_LOOSE_WORD = re.compile(r"""[^\s'"`;&|<>()]+""")
_CLUSTER = re.compile(r"-([A-Za-z0-9]+)")


def read_script(text: str) -> list[Json]:
    found: list[Json] = []
    _add_text(found, text, [], [], None, 0)
    return found


def is_command(items: list[Json]) -> bool:
    """Whether a list is one command's words, as opposed to a list of scripts."""
    if any(isinstance(item, list | dict) for item in items):
        return False
    return not any(map(str.isspace, text_of(items[0])))


def read_words(words: list[Json]) -> list[Json]:
    found: list[Json] = []
    _add_command(found, [text_of(word) for word in words if word is not None], [], [], None, 0)
    return found


def _add_text(
    found: list[Json],
    text: str,
    upstream: list[str],
    writes: list[str],
    stdin: str | None,
    depth: int,
) -> None:
    try:
        script = parse_script(text, depth)
    except BashSyntaxError:
        words = SharedList(dict.fromkeys([*_LOOSE_WORD.findall(text), *writes]))
        unknown = dict.fromkeys(("args", "flags", "operands", "stdin", "upstream"), UNREADABLE)
        for program in dict.fromkeys(_base_name(word.lstrip("\\")) for word in words):
            found.append({"program": program, "writes": words, **unknown})
    else:
        _add_script(found, script, upstream, writes, stdin, depth)


def _add_script(
    found: list[Json],
    script: Script,
    inherited: list[str],
    writes: list[str],
    stdin: str | None,
    depth: int,
) -> None:
    for pipeline in script:
        upstream, fed = inherited, stdin
        for stage in pipeline:
            start = len(found)
            fed = fed if stage.stdin is None else stage.stdin
            targets = writes + stage.writes if stage.writes else writes
            if stage.body:
                _add_script(found, stage.body, upstream, targets, fed, depth + 1)
            elif stage.words or stage.writes:
                _add_command(found, stage.words, upstream, targets, fed, depth)
            for inner in stage.substitutions:
                if isinstance(inner, str):
                    _add_text(found, inner, upstream, [], None, depth + 1)
                else:
                    _add_script(found, inner, upstream, [], None, depth + 1)
            if stage is not pipeline[-1]:
                upstream = upstream + [c["program"] for c in found[start:] if c["program"]]
                if len(pipeline) > MAX_PIPELINE:
                    raise LimitExceeded(f"a pipeline is past the limit of {MAX_PIPELINE:,} stages")
                # `cat <<EOF | sh` feeds the document to the shell.
                fed = fed if stage.words[:1] in (["cat"], ["tee"]) else None


def _add_command(
    found: list[Json],
    words: list[str],
    upstream: list[str],
    writes: list[str],
    stdin: str | None,
    depth: int,
) -> None:
    if depth > MAX_DEPTH:
        raise LimitExceeded(f"a shell script is nested past the limit of {MAX_DEPTH} levels")
    program = _base_name(words[0]) if words else None
    args = words[1:]
    flags, operands = _flags_and_operands(args)
    found.append(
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
    if program in RUNNERS:
        for inner in commands_run_by(program, args, stdin):
            if isinstance(inner, str):
                left = None if inner is stdin else stdin
                _add_text(found, inner, upstream, writes, left, depth + 1)
            elif inner:
                _add_command(found, inner, upstream, writes, stdin, depth + 1)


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
