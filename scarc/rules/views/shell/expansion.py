"""Expands braces, variables and substitutions, where the script's text alone decides them."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import pairwise

from scarc.rules.views.shell.builtins import DECLARERS, ELEMENT_END
from scarc.rules.views.shell.grammar import Script, Stage, parse_script
from scarc.rules.views.shell.options import split_arguments
from scarc.rules.views.shell.state import State, is_decided
from scarc.rules.views.shell.words import (
    BashSyntaxError,
    Expansion,
    Template,
    Unquoted,
    unescaped,
)

_MOST_WORDS = 256  # from the braces of one word
_MOST_BRACE_PIECES = 200
_DEEPEST = 8  # substitutions within substitutions
# A variable, and the operator if it is one that gives the value of a variable that is set.
_VARIABLE = r"(?s)\$(\w+)|\$\{(\w+(?:\[@\])?)(?:(:?[-=?])(.*))?\}"
_PRINTERS = frozenset({"echo", "printf", "cat", "tee", "pwd", "mktemp", "ls"})


class Expander:
    """What it cannot decide it leaves as written, as it does all once its allowance is spent."""

    def __init__(self, allowance: int) -> None:
        self._allowance = allowance  # in characters
        self._depth = 0
        self.undecided: list[str] = []  # the names of the variables that it has left
        self.has_defaults = False  # one of them was written as `${name:-default}`
        self.takes_defaults = False

    def words(self, words: list[str], state: State) -> list[str]:
        found: list[str] = []
        declares = bool(words) and words[0] in DECLARERS
        for word in words:
            if not isinstance(word, Template):
                found.append(word)
            elif declares and "=" in word:
                found.append(self.text(word, state))
            else:
                for pieces in self._without_braces(word):
                    found += self._fields(pieces, state)
        return found

    def readings(self, words: list[str], state: State) -> list[list[str]]:
        """The words and, if variables from outside have defaults, the words with those."""
        self.has_defaults = False
        found = [self.words(words, state)]
        if self.has_defaults:
            self.takes_defaults = True
            found.append(self.words(words, state))
            self.takes_defaults = False
        return found

    def text(self, word: str, state: State) -> str:
        """A word where bash does not split it, as in an assignment."""
        if not isinstance(word, Template):
            return word
        values = ((piece, self._value(piece, state)) for piece in word.pieces)
        return "".join(piece if value is None else value for piece, value in values)

    def output(
        self, stage: Stage, state: State, stdin: str | None, *, as_words: bool
    ) -> str | None:
        """What a command prints. A plain `ls` prints the words that `*` stands for."""
        if stage.keyword in ("(", "{"):
            return self._printed(stage.blocks[0], state, as_words=as_words)
        if as_words and stage.words in (["git", "ls-files"], ["git", "ls-files", "-z"]):
            return "*"
        if stage.keyword or not stage.words or stage.words[0] not in _PRINTERS:
            return None
        program, *args = self.words(stage.words, state)
        flags, operands, options, positionals = split_arguments(program, args)
        if program == "tee" or (program == "cat" and not operands):
            return stdin if stage.stdin is None else self.text(stage.stdin, state)
        if program == "echo":
            return _echoed(args)
        if program == "printf":
            return self._charged(_formatted(args, self._allowance))
        if program == "pwd":
            return _working_folder(state)
        if program == "mktemp":
            return _temporary(flags, options, positionals)
        if program == "ls" and as_words and "-d" not in flags and operands in ([], ["."]):
            return "*"
        return None

    def _printed(self, script: Script | str, state: State, *, as_words: bool) -> str | None:
        if self._depth == _DEEPEST:
            return None
        if isinstance(script, str):
            text, script = script, []
            with suppress(BashSyntaxError):
                script = parse_script(text, 0)
        if not script or any(len(stages) > 1 or stages[0].joiner == "||" for stages in script):
            return None
        self._depth += 1
        outputs = [self.output(stage, state, None, as_words=as_words) for (stage,) in script]
        self._depth -= 1
        return None if None in outputs else "".join(filter(None, outputs))

    def _fields(self, pieces: list[str], state: State) -> list[str]:
        """Bash splits what is expanded outside quotes, and drops a word that comes to nothing."""
        fields: list[list[str]] = [[]]
        for piece in pieces:
            value = self._value(piece, state)
            if value is None:
                fields[-1].append(piece)
            elif isinstance(piece, Expansion) and piece.is_quoted:
                first, *others = value.split(ELEMENT_END)
                fields[-1].append(first)
                fields += ([element] for element in others)
            else:
                for at, part in enumerate(re.split(r"[ \t\n\0]+", value)):
                    fields += [[]] if at else []
                    fields[-1] += [part] if part else []
        return ["".join(field) for field in fields if field]

    def _value(self, piece: str, state: State) -> str | None:
        if not isinstance(piece, Expansion):
            return None
        if piece.script is not None:
            output = self._printed(piece.script, state, as_words=not piece.is_quoted)
            return output and output.rstrip("\n")
        found = re.fullmatch(_VARIABLE, piece)
        if not found:
            return None
        name, operator = found[1] or found[2], found[3]
        value = state.variables.get(name)
        if value is None and name == "PWD" and (operator or state.folder != "."):
            return _working_folder(state)
        if value is None and name == "HOME" and operator:
            return "$HOME"
        if value is None and operator and operator[-1] != "?" and is_decided(found[4]):
            self.has_defaults = True
            if self.takes_defaults:
                return found[4].strip("\"'")
        if value is None:
            self.undecided.append(name)
        return None if operator and not value else self._charged(value)

    def _charged(self, text: str | None) -> str | None:
        if text is None or len(text) > self._allowance:
            return None
        self._allowance -= len(text)
        return text

    def _without_braces(self, word: Template) -> list[list[str]]:
        if "{" not in word or not ("," in word or ".." in word):
            return [word.pieces]
        pieces: list[str] = []
        for piece in word.pieces:
            if isinstance(piece, Unquoted):
                pieces += map(Unquoted, filter(None, re.split(r"([{,}])", piece)))
            else:
                pieces.append(piece)
        if len(pieces) > _MOST_BRACE_PIECES:
            return [word.pieces]
        done: list[list[str]] = []
        pending = [pieces]
        while pending:
            pieces = pending.pop()
            if len(done) + len(pending) >= _MOST_WORDS or self._charged(word) is None:
                return [word.pieces]
            if choices := _first_choices(pieces):
                pending += reversed(choices)
            else:
                done.append(pieces)
        return done


def _first_choices(pieces: list[str]) -> list[list[str]]:
    """The word with each choice of the first braces that offer any."""
    opened: list[list[int]] = []  # for each open brace, its place and those of its commas
    closed: list[list[int]] = []
    for at, piece in enumerate(pieces):
        if not isinstance(piece, Unquoted):
            continue
        if piece == "{":
            opened.append([at])
        elif piece == "," and opened:
            opened[-1].append(at)
        elif piece == "}" and opened:
            closed.append([*opened.pop(), at])
    for marks in sorted(closed):
        choices = [pieces[start + 1 : end] for start, end in pairwise(marks)]
        if len(choices) == 1:
            choices = [[item] for item in _sequence(choices[0])]
        if choices:
            return [[*pieces[: marks[0]], *one, *pieces[marks[-1] + 1 :]] for one in choices]
    return []


def _sequence(inside: list[str]) -> list[str]:
    """`1..3` or `a..c`."""
    pattern = r"(0|[1-9][0-9]{0,8})\.\.(0|[1-9][0-9]{0,8})|([a-z])\.\.([a-z])"
    found = (
        len(inside) == 1 and isinstance(inside[0], Unquoted) and re.fullmatch(pattern, inside[0])
    )
    if not found:
        return []
    first, last = map(int, found.group(1, 2)) if found[1] else map(ord, found.group(3, 4))
    step = 1 if first <= last else -1
    items = range(first, last + step, step)[: _MOST_WORDS + 1]
    return [str(item) if found[1] else chr(item) for item in items]


def _working_folder(state: State) -> str:
    """In what the view gives, `$PWD` is always the folder in which the script starts."""
    if state.folder.startswith(("/", "~")):
        return state.folder
    return "$PWD" if state.folder == "." else f"$PWD/{state.folder}"


def _echoed(args: list[str]) -> str:
    has_flags = bool(args) and args[0][:1] == "-" and args[0][1:] and not args[0][1:].strip("neE")
    flags, words = (args[0], args[1:]) if has_flags else ("", args)
    text = unescaped(" ".join(words)) if "e" in flags else " ".join(words)
    return text if "n" in flags else text + "\n"


def _formatted(args: list[str], longest: int) -> str | None:
    """What `printf` prints, if its format has only `%s`."""
    if not args or args[0].startswith("-"):
        return None
    first, *rest = unescaped(args[0]).split("%s")
    values = args[1:]
    if "%" in "".join([first, *rest]) or len(args[0]) * len(values) > longest:
        return None
    printed: list[str] = []
    for start in range(0, len(values), len(rest)) if rest and values else [0]:
        given = iter(values[start : start + len(rest)])
        printed += [first, *(next(given, "") + text for text in rest)]
    return "".join(printed)


def _temporary(flags: list[str], options: list[str], positionals: list[str]) -> str:
    """The path that `mktemp` prints, with `X` for each letter that it makes up."""
    name = positionals[0] if positionals else "tmp.XXXXXXXXXX"
    given = [one.partition("=")[2] for one in options if one.startswith(("-p=", "--tmpdir="))]
    if given and "$" not in given[0]:
        return f"{given[0]}/{name}"
    if positionals and not given and "-t" not in flags and "$" not in name:
        return name
    return "/tmp/" + name.rpartition("/")[2]
